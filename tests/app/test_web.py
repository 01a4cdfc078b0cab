"""The web page in Chromium, against the real server."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.browser import CHROMIUM, PHONE, Elsewhere, Profile, chromium, scrolls_sideways, tab_to
from support.forms import BOOKED, ORDER, fill
from support.page import Held, ask, button, follow_up, in_turn, reaches
from support.processes import WebThinker, eventually
from support.reports import FARE, PLAN, SEATS, SPEED, TOPIC, cited
from support.servers import Refusal, Reply, draft, is_explorer, judge, page, prompt_of, search
from webthinker.runs.record import Record, now

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
DONE = "The report is complete."
LIT = "Kestrel Point Lighthouse was first lit in 1874."
ANSWER = f"Answer: 1874\n{LIT[:-1]} [1]."


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def profile(browser):
    profiles = []

    def make(**options):
        profiles.append(Profile(browser, **options))
        return profiles[-1]

    yield make
    for each in profiles:
        each.context.close()
    assert not [fault for each in profiles for fault in each.faults]


def test_a_report_from_its_plan_to_its_deletion(serve, profile, ferries, home):
    ferries.aux["plan"] = [PLAN, PLAN + "\nSection: Safety"]
    ferries.script = [search("ferry"), draft("Capacity"), DONE, draft("Access"), DONE]
    tab = profile().open(serve().url)
    tab.get_by_label("Question").fill(TOPIC)
    tab.get_by_role("radio", name="Report").check()
    tab.get_by_label("Words").fill("900")
    tab.reload()
    button(tab, "Start").click()
    reaches(tab, "Plan to review")

    tab.get_by_label("Or say what to change").fill("Cover safety")
    button(tab, "Accept and start").click()
    expect(tab.get_by_text("is not sent yet")).to_be_visible()
    button(tab, "Revise").click()
    expect(tab.get_by_label("Section 4", exact=True)).to_have_value("Safety")
    tab.get_by_label("Title").fill("渡轮: Tern/Skua?")
    button(tab, "Remove section 2").click()
    button(tab, "Move section 3 up").click()
    button(tab, "+ Add a section").click()
    tab.keyboard.type("Noise: engines")
    tab.reload()
    button(tab, "Accept and start").click()
    reaches(tab, "Done")
    guide = prompt_of(ferries.requests[0])
    assert "- Capacity: seats\n- Safety\n- Fares: tickets\n- Noise: engines" in guide and "900" in guide

    button(tab, "Source 1, Supported").last.click()
    card = tab.get_by_role("dialog", name="Citation")
    expect(card).to_contain_text(re.compile(f"Supported.*{SEATS}"))
    expect(card.get_by_role("link", name="Tern ferry")).to_have_attribute("href", re.compile("/tern$"))
    follow_up(tab, "Add a section on access")
    expect(tab.get_by_text("Added the section “Access”.")).to_be_visible()
    expect(tab.get_by_role("heading", name="Access", exact=True)).to_be_visible()
    button(tab, "Undo the last change").click()
    expect(tab.get_by_text("Removed the section “Access”.", exact=True)).to_be_visible()
    expect(tab.get_by_role("heading", name="Access", exact=True)).to_be_hidden()
    expect(button(tab, "Undo the last change")).to_be_hidden()

    openings = {"PDF": b"%PDF", "Word": b"PK", "HTML": b"<!doctype", "Markdown": b"# ", "CSV": b"\xef\xbb\xbfclaim"}
    for (name, opening), suffix in zip(openings.items(), ["pdf", "docx", "html", "md", "csv"], strict=True):
        button(tab, "Export").click()
        with tab.expect_download() as download:
            tab.get_by_role("button", name=name).click()
        assert download.value.suggested_filename == f"渡轮-Tern-Skua.{suffix}"
        assert Path(download.value.path()).read_bytes().lower().startswith(opening.lower())

    address = tab.url
    button(tab, "Delete").click()
    button(tab, "Keep it").click()
    assert list(home.glob("runs/*"))
    button(tab, "Delete").click()
    tab.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(tab.get_by_text("Your research will be kept here.")).to_be_visible()
    assert not list(home.glob("runs/*"))
    tab.goto(address)
    expect(tab.get_by_role("heading", name="This run is not here")).to_be_visible()


def test_a_growing_report_does_not_disturb_its_reader(serve, profile, ferries):
    second, checking = Held(draft("Speed")), Held("1 «reaches 30 knots» yes")
    ferries.script = in_turn(
        Reply(calls=search("ferry").calls, reasoning="Seats first."), draft("Capacity"), second, DONE
    )
    speed = cited("The Skua can do 30 knots when it is calm {knots}.")
    ferries.aux["section"] = in_turn(ferries.aux["section"], speed, "SKIP")
    ferries.aux["judge"] = lambda body: (checking if "can do 30 knots" in prompt_of(body) else judge)(body)
    tab = profile(viewport={"width": 1400, "height": 320}).open(serve().url)
    ask(tab, TOPIC, "Report")
    report, activity = tab.get_by_role("article"), tab.locator("#activity")
    expect(activity).to_contain_text(re.compile("Seats first.*Search ?ferry.*Tern ferry.*Wrote Capacity"))
    reaches(tab, "Working")
    tab.get_by_label("Follow-up").fill("And the")

    report.get_by_role("button").click()
    paragraph = report.locator("p", has_text="on each crossing")
    paragraph.evaluate("p => getSelection().setBaseAndExtent(p.firstChild, 4, p.firstChild, 16)")
    tab.evaluate("scrollBy(0, document.querySelector('article h3').getBoundingClientRect().top - 40)")
    activity.evaluate("pane => pane.scrollTop = 0")
    top = paragraph.bounding_box()["y"]
    second.released.set()
    expect(tab.locator(".writing")).to_have_text("The Skua can do 30 knots when it is calm.")
    checking.released.set()
    reaches(tab, "Done")

    expect(report.get_by_role("heading", level=3)).to_have_text(["Summary", "Capacity", "Speed", "Sources"])
    expect(tab.get_by_role("dialog", name="Citation")).to_be_focused()
    expect(tab.get_by_label("Follow-up")).to_have_value("And the")
    assert tab.evaluate("getSelection().toString()") == "Tern carries"
    assert paragraph.bounding_box()["y"] == pytest.approx(top, abs=2)
    assert activity.evaluate("pane => pane.scrollTop") == 0


def test_neither_a_closed_tab_nor_a_killed_server_loses_anything(serve, profile, model, web):
    stopped, killed, last = Held(""), Held(""), Held(ANSWER)
    model.script = in_turn(search("lighthouse"), stopped, killed, last)
    server, person = serve(), profile()
    tab = person.open(server.url)
    ask(tab, "When was it lit?")
    eventually(stopped.asked.is_set)
    button(tab, "Stop").click()
    expect(button(tab, "Resume")).to_be_focused()
    button(tab, "Resume").click()
    eventually(killed.asked.is_set)
    tab.get_by_label("Follow-up").fill("Who kept")
    tab.close()

    tab = person.open(server.url)
    tab.get_by_role("link", name="When was it lit?").click()
    reaches(tab, "Working")
    expect(tab.get_by_label("Follow-up")).to_have_value("Who kept")
    server.kill()
    expect(tab.get_by_text("The server is away")).to_be_visible()
    button(tab, "Stop").click()
    expect(tab.get_by_text("this was not sent")).to_be_visible()
    serve("--port", server.port)
    expect(tab.get_by_text("The server is away")).to_be_hidden()
    last.released.set()
    expect(tab.locator(".answer")).to_have_text("1874")
    expect(tab.locator("#trace").get_by_role("link")).to_have_text([re.compile("Kestrel Point")])
    assert web.searches == ["lighthouse"]
    tab.go_back()
    expect(tab.get_by_label("Question")).to_be_focused()


def test_what_went_wrong_is_explained_and_earlier_answers_stay(serve, profile, model):
    busy, retried = Refusal(503, "busy"), Held(Refusal(400, "out of order"))
    model.script = in_turn(busy, retried, search("zebra"), "Answer: maybe", search("lighthouse"), ANSWER)
    person = profile()
    tab = person.open(serve("--max-steps", 6).url)
    ask(tab, "When was it lit?")
    expect(tab.get_by_text("Model: scripted", exact=True)).to_be_visible()
    expect(tab.get_by_text("503: busy. Trying again")).to_be_visible()
    retried.released.set()
    reaches(tab, "Failed")
    expect(tab.locator(".banner")).to_contain_text("out of order")
    button(tab, "Resume").click()
    expect(tab.get_by_text("Try other words")).to_be_visible()

    other = person.open(tab.url)
    reaches(other, "Done")
    follow_up(tab, "Try the lighthouse")
    expect(other.locator(".answer")).to_have_text(["Nothing was found.", "1874"])
    reaches(tab, "Done")
    model.script = lambda body: search(f"ferry {len(model.requests)}")
    follow_up(tab, "And the ferry?")
    reaches(tab, "Reached its limit")
    expect(tab.get_by_text("it may be incomplete")).to_be_visible()
    tab.reload()
    tab.locator(".exchange", has_text="Try the lighthouse").get_by_role("button").first.click()
    expect(tab.get_by_role("dialog").get_by_role("blockquote")).to_have_text(LIT)


def test_scripts_and_images_of_pages_and_models_stay_text(serve, profile, model, web, request):
    elsewhere = Elsewhere()
    request.addfinalizer(elsewhere.close)
    url = elsewhere.url
    tags = f'<img src={url}/i onerror="window.ran=1"><script src={url}/s></script><script>window.ran=1</script>'
    hostile = f"{tags} ![i]({url}/m) [j](javascript:window.ran=1)"
    written = hostile.replace("<", "&lt;")
    web.pages = {"/tern": page(f"Tern {written}", f"{tags}<p>{SEATS[:-1]} {written} and more.</p>")}
    model.aux = {"plan": [f"Title: Tern {hostile}\nSection: Seats {tags}"], "section": [f"{SEATS[:-1]} {hostile} [1]."]}
    thought = Reply(calls=search(f"tern {tags}").calls, reasoning=hostile)
    model.script = [thought, draft("Seats"), DONE, f"Answer: {tags}\n{SEATS[:-1]} [1].\n\n{hostile} <{url}/a>"]
    server, person = serve(), profile()
    tab = person.open(server.url)
    ask(tab, f"Tern {hostile}", "Report", review=True)
    expect(tab.get_by_label("Title")).to_have_value(re.compile("<img"))
    button(tab, "Accept and start").click()
    reaches(tab, "Done")
    follow_up(tab, f"How many? {hostile}")
    tab.locator(".exchange .mark").first.click()

    for part in ("#topic", "#runs", ".report", ".asked", ".answer", ".thought", ".pages", "#citation footer"):
        expect(tab.locator(part).first).to_contain_text("<script>window.ran=1</script>")
    expect(tab.locator("#citation blockquote").first).to_contain_text("<img")
    assert (tab.locator("img").count(), tab.locator("script").count(), tab.evaluate("window.ran")) == (1, 1, None)
    links = tab.locator("a:not([href^='/'])").evaluate_all("links => links.map(a => [a.protocol, a.rel])")
    assert set(map(tuple, links)) == {("http:", "noreferrer")}
    assert all(each.startswith(f"{server.url}/") for each in person.requested)
    assert not person.faults

    # Were some markup to get through, the policy would still hold.
    tab.evaluate("url => new Promise(end => Object.assign(new Image(), {onerror: end, onload: end, src: url}))", url)
    assert "TypeError" in tab.evaluate("() => { try { document.body.innerHTML = '<b>' } catch (e) { return e.name } }")
    person.faults.clear()
    assert not elsewhere.asked


def test_signing_in_and_researching_from_the_keyboard_alone(serve, profile, ferries, monkeypatch):
    monkeypatch.setenv("WEBTHINKER_TOKEN", "open sesame")
    ferries.script = [search("ferry"), draft("Capacity"), DONE]
    tab = profile().open(serve().url)
    keys = tab.keyboard
    expect(tab.get_by_label("Token")).to_be_focused()
    keys.type("open barley\n")
    expect(tab.get_by_text("That is not this server's token.")).to_be_visible()
    keys.press("ControlOrMeta+a")
    keys.type("open sesame\n")
    expect(tab.get_by_text("Your research will be kept here.")).to_be_visible()

    keys.type(TOPIC)
    keys.press("Shift+Enter")
    for key in ("Tab", "ArrowRight", "Tab", "Enter"):
        keys.press(key)
    reaches(tab, "Plan to review")
    tab_to(tab, button(tab, "Move section 1 down"))
    keys.press("Enter")
    expect(button(tab, "Move section 2 down")).to_be_focused()
    tab_to(tab, button(tab, "Accept and start"))
    keys.press("Enter")
    reaches(tab, "Done")
    expect(tab.get_by_role("heading", level=1)).to_be_focused()

    mark = button(tab, "Source 1, Supported").first
    for opener, way, role in ((mark, "Tab", "Citation"), (button(tab, "Delete"), "Shift+Tab", "Delete this run?")):
        tab_to(tab, opener, way)
        expect(opener).to_have_css("outline-style", "solid")
        keys.press("Enter")
        expect(tab.get_by_role("dialog", name=role)).to_be_visible()
        keys.press("Escape")
        expect(tab.get_by_role("dialog")).to_have_count(0)
        expect(opener).to_be_focused()
    keys.press("/")
    expect(tab.get_by_label("Follow-up")).to_be_focused()


def test_in_chinese_on_a_dark_phone(serve, profile, ferries):
    long = "x" * 90
    table = f"| Ferry | {long} | Fact |\n| --- | --- | --- |\n| Tern | {long} | {SEATS[:-1]} {{200}} |"
    ferries.aux["plan"] = [f"Title: 两艘渡轮\nSection: 载客量\nSection: {long}"]
    ferries.aux["section"] = cited(f"{table}\n\n{FARE[:-1].replace('4', '9')} {{crowns}}.")
    ferries.script = [search(f"ferry {long}"), draft("载客量", "ferry"), DONE]
    server = serve()
    tab = profile(**PHONE, locale="zh-CN", color_scheme="dark").open(server.url)
    expect(tab.locator("html")).to_have_attribute("lang", "zh-Hans")
    expect(tab.locator("body")).to_have_css("background-color", "rgb(25, 27, 28)")
    question = tab.get_by_label("问题")
    question.fill(f"比较两艘渡轮的载客量和票价 {long}")
    for picking in ({"isComposing": True}, {"keyCode": 229}):
        question.dispatch_event("keydown", {"key": "Enter", **picking})
    tab.get_by_role("radio", name="报告").tap()
    assert not scrolls_sideways(tab)
    question.press("Enter")
    reaches(tab, "大纲待审阅")
    assert not scrolls_sideways(tab)
    button(tab, "确认并开始").tap()
    reaches(tab, "已完成")

    expect(tab.get_by_role("article")).to_have_attribute("lang", "zh-Hans")
    expect(tab.get_by_role("table")).to_be_visible()
    tab.get_by_role("button", name="有依据").last.tap()
    expect(tab.get_by_role("dialog")).to_be_in_viewport(ratio=1)
    expect(tab.get_by_role("dialog").get_by_role("blockquote")).to_have_attribute("lang", "en")
    assert not scrolls_sideways(tab)
    button(tab, "关闭").tap()
    button(tab, "过程").tap()
    expect(tab.locator("#trace").get_by_role("link", name="Tern ferry")).to_be_visible()
    assert not scrolls_sideways(tab)
    button(tab, "历史研究").tap()
    expect(tab.locator("#runs a")).to_have_count(1)
    tab.get_by_role("link", name="新的研究").tap()
    expect(tab.get_by_role("navigation")).to_be_hidden()

    traditional = profile(locale="zh-TW").open(server.url)
    expect(traditional.get_by_role("radio", name="報告")).to_be_attached()
    keys = """async name => {
        const paths = (words) => Object.entries(words).flatMap(
            ([key, value]) => typeof value === "object" ? paths(value).map((rest) => `${key}.${rest}`) : key);
        return paths((await import(`/static/words-${name}.js`)).words);
    }"""
    assert traditional.evaluate(keys, "en") == traditional.evaluate(keys, "zh-Hant")


def test_explorers_that_run_side_by_side_keep_their_own_steps(serve, profile, ferries):
    findings = {"Tern": Held(f"{SEATS[:-1]} [1]."), "Skua": Held(f"{SPEED[:-1]} [1].")}
    main = in_turn(Reply(calls=[*search("Tern").calls, *search("Skua").calls]), "Answer: the Skua [2]")

    def script(body):
        return (findings[re.search(r"Searched for: (\w+)", prompt_of(body))[1]] if is_explorer(body) else main)(body)

    ferries.script = script
    tab = profile().open(serve("--explorer").url)
    ask(tab, "Which is faster?")
    tern, skua = (tab.locator("#trace > .action").nth(place).locator("details") for place in range(2))
    expect(tern.get_by_role("link", name="Tern ferry")).to_be_visible()
    findings["Skua"].released.set()
    expect(skua).to_contain_text("30 knots")
    expect(tern).not_to_contain_text("Skua")
    live = skua.inner_text()
    tern.get_by_text("Explorer").click()
    findings["Tern"].released.set()
    reaches(tab, "Done")
    assert (skua.inner_text(), tern.inner_text()) == (live, "Explorer")


def test_hundreds_of_runs_and_one_in_another_process(serve, profile, model, flags, home, request):
    for number in range(300):
        (home / f"runs/old{number}").mkdir(parents=True)
        record = Record(f"old{number}", f"Question number {number}", now(), status="failed")
        (home / f"runs/old{number}/run.json").write_text(record.to_json())
    held = Held(ANSWER)
    model.script = in_turn(search("lighthouse"), held)
    command = WebThinker("ask", "When was it lit?", *flags, "--no-explorer")
    request.addfinalizer(command.close)
    tab = profile().open(serve().url)
    command.wait_until(held.asked.is_set)
    runs = tab.locator("#runs a")
    expect(runs).to_have_count(50)
    button(tab, "Show older").click()
    expect(runs).to_have_count(100)
    tab.get_by_label("Search past runs").fill("LIT when")
    runs.click()
    reaches(tab, "Running elsewhere")
    expect(button(tab, "Stop")).to_be_hidden()
    held.released.set()
    expect(tab.locator(".answer")).to_have_text("1874")


def test_only_the_ticked_query_goes_to_the_web(serve, profile, model, web, corpus):
    (corpus / "vault.md").write_text("The vault code is zebra7741.")
    wanted = Reply(calls=[*search("<b>zebra7741</b>").calls, *search("lighthouse").calls])
    model.script = ["Nothing.", search("vault"), wanted, search("ferry"), search("granite"), "Answer: zebra7741 [1]"]
    tab = profile().open(serve("--corpus", corpus, "--search", "searxng").url)
    ask(tab, "Code?")
    reaches(tab, "Waiting for you")
    tab.reload()
    expect(tab.locator("#trace > .action b").first).to_have_text("Research the public web")
    expect(tab.get_by_label("search: <b>zebra7741</b>")).not_to_be_checked()
    button(tab, "Send what is ticked").click()
    expect(tab.get_by_text("Tick what may be sent")).to_be_visible()
    tab.get_by_label("search: lighthouse").check()
    tab.keyboard.press("Enter")
    expect(button(tab, "Send what is ticked")).to_be_focused()
    tab.keyboard.press("Enter")
    tab.get_by_label("search: ferry").check()
    button(tab, "Send nothing, and stop asking").click()
    reaches(tab, "Done")
    assert web.searches == ["vault", "lighthouse"]


def test_a_form_is_sent_once_it_is_ticked(serve, profile, model, site):
    site.pages |= {"/": ORDER, "/book": BOOKED}
    model.script = [fill(site.url + "/", who="<b>Odile</b>"), "Answer: 41 [1]"]
    tab = profile().open(serve().url)
    ask(tab, "Which seat?")
    expect(tab.get_by_role("heading", name="May this form be sent?")).to_be_visible()
    tab.get_by_label('"who" = "<b>Odile</b>" "token" = "TOKEN"').check()
    assert not site.posts
    button(tab, "Send what is ticked").click()
    reaches(tab, "Done")
    assert site.posts == ["/book"]
