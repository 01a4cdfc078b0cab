"""Reading, taking away and finding again what the page's runs have found."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support import reports
from support.browser import CHROMIUM, PHONE, scrolls_sideways
from support.page import Held, ask, button, follow_up, in_turn, reaches, staged
from support.processes import eventually
from support.reports import FARE, SEATS, SPEED, cited, with_numbers
from support.servers import Refusal, Reply, draft, navigate, search
from webthinker.app.web.offer import offer
from webthinker.core import Settings

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
TOKEN = "open sesame"
CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
SIGNED = {"extra_http_headers": {"Authorization": f"Bearer {TOKEN}"}}


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    environment = {**os.environ, "WEBTHINKER_TOKEN": TOKEN}
    with staged(tmp_path_factory.mktemp("home"), "--model", "gpt-4o", "--explorer", env=environment) as shared:
        shared.web.pages = dict(reports.PAGES)
        shared.model.cards = [{"id": "gpt-4o"}]
        yield shared


def opening(stage, *paths, **more):
    return Reply(calls=[call for path in paths for call in navigate(stage.web.url + path).calls], **more)


def test_each_answer_is_set_properly_copied_exported_and_found_again(stage):
    table = f"| Ferry | Fact |\n| --- | --- |\n| Skua | {SPEED[:-1]} [3] |\n| Tern | {SEATS[:-1]} [2] |"
    thought = f"## Speed\n**Skua** is quick [3], fares [1] are not asked; see [this]({stage.web.url}/x) and `a[3]`."
    stage.model.script = [
        opening(stage, "/fares", "/tern", "/skua"),
        Reply(table, reasoning=thought),
        f"Answer: *Four* crowns, as `fare_of(*args)` says\n{FARE[:-1]} [1]. It is paid at the Café Müller.",
    ]
    with stage.tab(**SIGNED, **CLIPBOARD) as tab:
        ask(tab, "Compare the boats")
        reaches(tab, "Done")
        expect(tab.get_by_role("table")).to_be_visible()
        expect(tab.locator(".answer")).to_have_count(0)
        expect(tab.locator(".thought")).to_have_text("SpeedSkua is quick [1], fares are not asked; see this and a[3].")
        expect(tab.locator(".thought strong")).to_have_text(["Speed", "Skua"])
        expect(tab.locator(".thought a")).to_have_count(0)
        numbered = tab.locator(".pages a:has(.source-number)")
        expect(numbered.nth(0)).to_have_accessible_name(re.compile("^2 Tern"))
        expect(numbered.nth(1)).to_have_accessible_name(re.compile("^1 Skua"))

        follow_up(tab, "And the price of a crossing?")
        expect(tab.locator(".answer")).to_have_text("Four crowns, as fare_of(*args) says")
        expect(tab.locator(".answer :is(em, code)")).to_have_text(["Four", "fare_of(*args)"])
        reaches(tab, "Done")
        button(tab, "Copy this answer").first.click()
        expect(tab.get_by_text("Copied")).to_be_visible()
        copied = tab.evaluate("navigator.clipboard.readText()")
        assert copied.startswith("# Compare the boats\n\n| Ferry") and "/skua" in copied and "crowns" not in copied
        button(tab, "Export this answer").last.click()
        with tab.expect_download() as download:
            tab.get_by_role("button", name="CSV").click()
        assert download.value.suggested_filename == "And-the-price-of-a-crossing.csv"
        assert FARE in (exported := Path(download.value.path()).read_text()) and "Skua" not in exported

        tab.get_by_role("link", name="New research").click()
        for query, excerpt in (("PRICE boats crossing", "And the price"), ("cafe muller", "paid at the Café Müller")):
            tab.get_by_label("Search past runs").fill(query)
            expect(tab.locator("#runs .excerpt")).to_contain_text(excerpt)
        expect(tab.locator("#runs mark")).to_have_text(["Café", "Müller"])
        expect(tab.locator("#runs")).to_contain_text(re.compile(r"Today.*Answer · \d\d?:\d\d"))
        tab.set_viewport_size({"width": 1400, "height": 400})
        tab.locator("#runs a").click()
        expect(tab.get_by_role("heading", name="And the price")).to_be_in_viewport()
        tab.get_by_label("Search past runs").fill("cafe zeppelin")
        expect(tab.get_by_text("No run matches.")).to_be_visible()


def test_a_reports_tally_matches_its_marks_and_the_report_is_found_and_copied(stage):
    claims = "The Tern carries 200 passengers and a ticket costs 4 crowns {200}{crowns}."
    claims += " The Tern carries 999 passengers {200}. The Skua was built in 1999."
    stage.model.aux = {"plan": ["Title: Seating\nSection: Capacity"], "section": cited(claims)}
    stage.model.script = [
        opening(stage, "/tern", "/fares"),
        draft("Capacity", "passengers and crowns"),
        "The report is complete.",
    ]
    with stage.tab(**SIGNED, **CLIPBOARD) as tab:
        ask(tab, "Write on boats", "Report")
        reaches(tab, "Done")
        report = tab.get_by_role("article")
        marked = [report.locator("p:has(.mark.supported)").count()]
        marked += [report.get_by_text(flag, exact=True).count() for flag in ("unsupported", "no source")]
        assert min(marked) > 0
        tally = "{} supported, 0 uncertain, {} unsupported. Claims with no source: {}. A claim with several marks"
        expect(report).to_contain_text(tally.format(*marked))
        tab.evaluate("delete Navigator.prototype.clipboard")  # as over plain HTTP from another machine
        button(tab, "Copy the report").click()
        expect(tab.get_by_text("Copied")).to_be_visible()
        tab.reload()
        assert tab.evaluate("navigator.clipboard.readText()").startswith("# Seating")
        tab.get_by_label("Search past runs").fill("built 1999")
        expect(tab.locator("#runs a")).to_have_text([re.compile("Write on boats.*built in 1999")])


def test_on_a_phone_the_meter_runs_and_a_stop_keeps_the_pages_and_shows_resume(stage):
    stopped, resumed = Held(""), Held(f"{SEATS[:-1]} [1].")
    explored = [search("launch"), opening(stage, "/skua"), stopped, resumed]
    stage.model.script = in_turn(*explored, lambda body: with_numbers("Answer: 200 [1]", body))
    with stage.tab(**SIGNED, **PHONE) as tab:
        ask(tab, "How many seats?" + "\nAnd be exact." * 40)
        eventually(stopped.asked.is_set)
        meter = tab.locator("#meter")
        expect(meter).to_have_text(re.compile(r"0:\d\d · [\d.]+K tokens · US\$0\.\d*[1-9]"))
        time, _, spent = meter.inner_text().partition(" · ")
        expect(meter).not_to_contain_text(time)
        button(tab, "Stop").tap()
        expect(button(tab, "Resume")).to_be_in_viewport(ratio=1)
        assert not scrolls_sideways(tab)
        tab.reload()
        expect(meter).to_contain_text(spent)
        button(tab, "Activity").tap()
        pages = tab.locator("#trace .explorer").get_by_role("link")
        expect(pages).to_have_text([re.compile("Tern ferry"), re.compile("Skua ferry")])
        button(tab, "Resume").tap()
        eventually(resumed.asked.is_set)
        reaches(tab, "Working")
        expect(pages).to_have_count(2)
        expect(meter).to_contain_text(spent)
        resumed.released.set()
        reaches(tab, "Done")
        expect(pages).to_have_count(2)


def test_errors_are_in_the_interfaces_language(stage):
    stage.model.script = [Refusal(401, "Incorrect key")]
    with stage.tab(**SIGNED, locale="zh-CN") as tab:
        tab.get_by_text("选项", exact=True).click()
        tab.get_by_label("起始日期").fill("last week")
        tab.get_by_label("问题").fill("灯塔是哪一年点亮的？")
        button(tab, "开始").click()
        expect(tab.locator("#ask > .problem")).to_have_text(re.compile("^日期[^a-z]*$"))
        tab.get_by_label("起始日期").fill("")
        button(tab, "开始").click()
        reaches(tab, "失败")
        cause = tab.locator(".cause").inner_text()
        assert "密钥" in cause and not re.search("[a-z]+ [a-z]+", cause.replace("Incorrect key", ""))
        address = tab.url.removeprefix(stage.server.url)
    with stage.tab(address, **SIGNED, locale="zh-TW") as tab:
        expect(tab.locator(".cause")).to_contain_text("金鑰")


def test_with_only_a_small_model_the_page_says_what_a_larger_one_adds(stage):
    small = offer(Settings(), has_token=True)
    with stage.tab(**SIGNED, **PHONE) as tab:
        tab.route("**/page/offer", lambda route: route.fulfill(json=small))
        tab.reload()
        expect(tab.get_by_text("This server has only a small model (SmolLM3-3B).")).to_be_visible()
        tab.get_by_text("How to connect a larger model").tap()
        expect(tab.get_by_text("webthinker serve --offer-model")).to_be_visible()
        assert not scrolls_sideways(tab)


def test_signing_out_ends_every_tab_and_leaves_no_draft(stage):
    with stage.tab() as tab:
        tab.get_by_label("Token").fill(TOKEN)
        button(tab, "Sign in").click()
        expect(button(tab, "Sign out")).to_be_visible()
        tab.get_by_label("Question").fill("A private thought")
        other = tab.context.new_page()
        other.goto(f"{stage.server.url}/?collections")
        expect(button(other, "Sign out")).to_be_visible()
        button(tab, "Sign out").click()
        for each in (tab, other):
            expect(each.get_by_role("dialog", name="Sign in")).to_be_visible()
        assert not tab.context.cookies() and tab.evaluate("localStorage.length") == 0
    for method, path in (("GET", "collections"), ("GET", "offer"), ("PUT", "collections/1/files"), ("POST", "search")):
        assert stage.client.request(method, f"/page/{path}").status_code == 401
