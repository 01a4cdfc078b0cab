"""Opening a citation's source in Chromium, against the real server."""

import re
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import expect

from support.browser import CHROMIUM, PHONE, Profile, chromium, scrolls_sideways, tab_to
from support.evidence import answered, budget
from support.files import saved
from support.recordings import SRT, recording, silence
from support.reports import cited
from support.servers import Reply, page, search

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens a run's page. Nothing may go wrong in it, and it may ask only its own server."""
    visits = []

    def open_run(server, run_id, **options):
        visits.append((Profile(browser, **options), server))
        return visits[-1][0].open(f"{server.url}/?run={run_id}")

    yield open_run
    for profile, server in visits:
        profile.context.close()
        assert not profile.faults
        assert all(url.startswith((f"{server.url}/", "data:")) for url in profile.requested)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def marks(tab):
    return tab.locator(".prose .mark")


def ink_under(tab, highlight):
    """The share of dark pixels where the browser really shows the highlight."""
    expect(highlight).to_be_in_viewport()
    shot = Image.open(BytesIO(tab.screenshot(clip=highlight.bounding_box()))).convert("L")
    return sum(shot.histogram()[:128]) / (shot.width * shot.height)


def test_pdfs_open_at_their_quotes_from_the_keyboard(serve, visit, model, corpus):
    for year, amount in ((2023, 410), (2024, 530)):
        (corpus / str(year)).mkdir()
        (corpus / f"{year}/budget.pdf").write_bytes(budget(amount))
    server = serve("--corpus", corpus)
    text = "Answer: more\nThe harbour budget is 410 crowns {410}. The harbour budget is 530 crowns {530}."
    tab = visit(server, answered(server, model, search("harbour budget"), cited(text)))
    panel = tab.get_by_role("dialog", name="Citation")
    expect(marks(tab)).to_have_count(2)
    tab_to(tab, marks(tab).first)
    tab.keyboard.press("Enter")
    expect(panel).to_be_focused()
    expect(panel).to_contain_text("2023/budget.pdf")
    expect(panel.get_by_role("img", name="Page 2, with the quote highlighted")).to_be_visible()
    expect(panel.locator("[data-drawn] polygon")).to_have_count(1)
    assert ink_under(tab, panel.locator("polygon")) > 0.03
    text_box = tab.locator(".prose").bounding_box()
    assert text_box["x"] + text_box["width"] <= panel.bounding_box()["x"]

    tab.keyboard.press("j")
    expect(panel).to_contain_text(re.compile("Citation 2 of 2.*2024/budget.pdf", re.DOTALL))
    width = panel.locator("[data-drawn] polygon").bounding_box()["width"]
    tab_to(tab, button(panel, "Zoom in"))
    tab.keyboard.press("Enter")
    assert panel.locator("polygon").bounding_box()["width"] == pytest.approx(1.5 * width, rel=0.05)
    button(panel, "Next page").click()
    expect(panel.get_by_role("img", name="Page 3.")).to_be_visible()
    expect(button(panel, "Next page")).to_be_disabled()
    panel.get_by_label("Page number").fill("-4")
    tab.keyboard.press("Enter")
    expect(panel.get_by_role("img", name="Page 1.")).to_be_visible()
    button(panel, "Go to the quote").click()
    expect(panel.locator("[data-drawn] polygon")).to_be_in_viewport()
    button(panel, "Text").click()
    expect(panel.get_by_role("region", name="The source")).to_contain_text(
        "Start of the quote: The harbour budget is 530 crowns. End of the quote."
    )
    with tab.expect_download() as download:
        panel.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "budget.pdf"
    assert Path(download.value.path()).read_bytes() == budget(530)
    tab.keyboard.press("Escape")
    expect(panel).to_be_hidden()
    expect(marks(tab).last).to_be_focused()

    (corpus / "2023/budget.pdf").write_bytes(budget(140))
    (corpus / "2024/budget.pdf").unlink()
    for mark, amount, state in zip(marks(tab).all(), (410, 530), ("has changed", "has been deleted"), strict=True):
        mark.click()
        expect(panel.get_by_text(f"The file {state}")).to_be_visible()
        expect(panel.locator("mark")).to_have_text(f"The harbour budget is {amount} crowns.")
        expect(panel.locator("img, a")).to_have_count(0)


def test_a_long_web_page_opens_in_windows_and_links_to_its_quote(serve, visit, browser, model, web):
    def filler(first):
        return "".join(f"<p>Entry {day} of the log tells of calm weather.</p>" for day in range(first, first + 400))

    tags = "&lt;img src=x onerror=alert(1)&gt;"
    quote = "Kestrel Point, a well-known light, was first lit in 1874."
    web.pages = {"/log": page("Log", f"{filler(0)}<p>😀 {tags}. {quote}</p>{filler(400)}")}
    server = serve()
    tab = visit(server, answered(server, model, search("Kestrel"), cited(f"Answer: 1874\n{quote[:-1]} {{1874}}.")))
    marks(tab).click()
    source = tab.get_by_role("region", name="The source")
    expect(source.locator("mark")).to_have_text(quote)
    expect(source.locator("mark")).to_be_in_viewport(ratio=1)
    expect(source).to_contain_text("<img src=x")
    expect(source).not_to_contain_text("Entry 250 ")
    button(source, "Show earlier text").click()
    expect(source).to_contain_text("Entry 250 ")
    assert web.fetches == ["/log"]

    with browser.new_page() as live:
        live.goto(tab.get_by_role("link", name="Live page").get_attribute("href"))
        expect(live.get_by_text(quote)).to_be_in_viewport()


def test_a_computation_leads_to_its_table_and_a_row_stands_under_its_header(serve, visit, model, corpus):
    rows = "".join(f"Pier {number},{number}\n" for number in range(1000, 2000))
    (corpus / "berths.csv").write_text(f"place,berths\n{rows}Gannet Quay,7654\n{rows}")
    code = "sql('select sum(berths) as total from \"berths.csv\"')[0]['total'] - 7654"
    steps = [search("Gannet Quay"), Reply(calls=[("compute", {"code": code})])]
    server = serve("--corpus", corpus)
    text = "Answer: 2999000\nGannet Quay has 7654 berths {Gannet}. The total is 2999000 {2999000}."
    tab = visit(server, answered(server, model, *steps, cited(text)))
    panel = tab.get_by_role("dialog")
    marks(tab).first.click()
    expect(panel.locator("tr.quoted")).to_have_text(re.compile("Gannet Quay.*7654"))
    expect(panel.locator("tr.quoted")).to_be_in_viewport()
    expect(panel.get_by_role("columnheader", name="berths")).to_be_in_viewport()

    button(panel, "Next citation").click()
    expect(panel.locator("pre")).to_have_text(code)
    expect(panel.locator("mark")).to_contain_text("2999000")
    panel.get_by_role("button", name="has 2,001 rows").click()
    expect(panel.get_by_role("cell", name="Pier 1000")).to_be_in_viewport()
    expect(panel.get_by_role("link", name="Download")).to_be_visible()
    panel.get_by_role("button", name="Back").click()
    panel.locator("button.input").last.click()
    expect(panel.locator("tr.quoted", has_text="Gannet Quay")).to_be_visible()


def test_a_scan_on_a_dark_phone_in_chinese(serve, visit, model, corpus):
    scan = Image.new("RGB", (900, 400), "white")
    for top, line in ((60, "The ferry sails at noon."), (260, "The keeper is paid 95 crowns.")):
        ImageDraw.Draw(scan).text((60, top), line, "black", ImageFont.load_default(40))
    (corpus / "notice.png").write_bytes(saved(scan.rotate(3, fillcolor="white"), "PNG"))
    server = serve("--corpus", corpus)
    run_id = answered(server, model, search("keeper"), cited("Answer: 95\nThe keeper is paid 95 crowns {95}."))
    tab = visit(server, run_id, **PHONE, locale="zh-TW", color_scheme="dark")
    marks(tab).tap()
    panel = tab.get_by_role("dialog")
    expect(panel.get_by_text("這段引文識別自掃描件")).to_be_visible()
    expect(panel).to_be_in_viewport(ratio=1)
    assert panel.evaluate("panel => panel.matches(':modal')") and not scrolls_sideways(tab)
    highlight = panel.locator("[data-drawn] polygon")
    assert ink_under(tab, highlight) > 0.03
    assert all(float(point.split(",")[1]) > 0.55 for point in highlight.get_attribute("points").split())
    button(panel, "關閉").tap()
    expect(marks(tab)).to_be_focused()

    keys = """async name => Object.entries((await import(`/static/evidence-words-${name}.js`)).words)
        .map(([key, value]) => [key, typeof value === "object" ? Object.keys(value) : typeof value])"""
    assert tab.evaluate(keys, "en") == tab.evaluate(keys, "zh-Hant")


def test_a_recording_plays_from_its_quote(serve, visit, model, corpus):
    recording(corpus / "talk.ogg", silence(160), codec="libopus")
    (corpus / "talk.srt").write_text(SRT)
    server = serve("--corpus", corpus)
    read = Reply(calls=[("read", {"target": "talk.ogg"})])
    tab = visit(server, answered(server, model, read, cited("Answer: 212\nThe ferry carries 212 passengers {212}.")))
    with tab.expect_response(re.compile("/file$")) as loaded:
        marks(tab).click()
    assert (loaded.value.status, loaded.value.headers["content-type"]) == (206, "audio/ogg")
    player = tab.get_by_label("The recording")
    expect(player).to_have_js_property("currentTime", 83.5)
    expect(tab.locator("#evidence mark")).to_have_text("The ferry carries 212 passengers.")
    button(tab, "Play from 2:30").click()
    expect(player).to_have_js_property("paused", False)
    assert player.evaluate("player => player.currentTime") >= 150
    tab.keyboard.press("Escape")
    expect(player).to_have_count(0)


def test_a_mark_with_several_quotes_says_so_and_leads_through_them(serve, visit, model, web):
    facts = ["The Kestrel light was first lit in 1874.", "The Kestrel tower is 41 metres tall."]
    web.pages = {"/light": page("Kestrel", f"<p>{facts[0]}</p><h2>Tower</h2><p>{facts[1]}</p>")}
    server = serve()
    text = "Answer: 1874\nThe Kestrel light was first lit in 1874 and its tower is 41 metres tall {first}{metres}."
    tab = visit(server, answered(server, model, search("Kestrel"), cited(text)))
    marks(tab).click()
    for place in (0, 1, 0):
        expect(tab.get_by_text(f"Quote {place + 1} of 2")).to_be_visible()
        expect(tab.locator("#evidence mark")).to_have_text(facts[place])
        button(tab, "Next quote").click()
        expect(button(tab, "Next quote")).to_be_focused()
