"""Steering a run and working on its report, in Chromium against the real server."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.browser import CHROMIUM, PHONE, scrolls_sideways, tab_to
from support.forms import BOOKED, ORDER, fill, note_bodies
from support.page import Held, ask, button, follow_up, reaches, staged
from support.reports import PAGES, PLAN, SEATS, SPEED, TOPIC, by_heading, cited
from support.servers import Reply, draft, edit, judge, prompt_of, search
from support.sites import html
from support.steering import clarify

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
MARKUP = '<img src=x onerror="alert(1)"> **this**'
CAPACITY = f"{SEATS[:-1]} [1]."


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with staged(tmp_path_factory.mktemp("home"), "--no-explorer", "--no-browser") as stage:
        stage.web.pages |= PAGES
        yield stage


@pytest.fixture
def stage(shared):
    shared.model.requests.clear()
    shared.model.aux = {
        "plan": lambda _: PLAN,
        "section": by_heading(
            Capacity=f"{SEATS[:-1]} {{200}}.",
            Speed=f"{SPEED[:-1]} {{knots}}.",
            Speed_edit="The Skua reaches 30 knots on its hydrofoils {knots}.",
        ),
        "summary": cited("The Tern carries 200 passengers {200}."),
    }
    return shared


def reported(stage):
    """The address of a finished report."""
    stage.model.script = [search("tern skua"), Reply(calls=draft("Capacity").calls + draft("Speed").calls), "Done."]
    run = stage.client.post("/page/runs", json={"question": TOPIC, "mode": "report", "review_plan": False}).json()["id"]
    stage.client.get(f"/page/runs/{run}/changes")
    return f"/?run={run}"


def test_a_question_is_answered_by_keyboard_on_a_phone(stage):
    stage.model.script = [clarify(f"Which {MARKUP}?", [MARKUP, "Marrow Head"]), search("granite"), "Answer: 1874 [1]"]
    with stage.tab(**PHONE) as tab:
        ask(tab, "When was it lit?")
        reaches(tab, "Waiting for you")
        tab.get_by_label("Your answer").fill("The old")
        tab.reload()
        expect(tab.get_by_label("Your answer")).to_have_value("The old")
        expect(tab.locator("#asking-text")).to_have_text(f"Which {MARKUP}?")
        assert not scrolls_sideways(tab) and not tab.locator("#asking img").count()
        tab_to(tab, button(tab, MARKUP))
        tab.keyboard.press("Enter")
        reaches(tab, "Done")
        expect(tab.locator("#thread .remarks")).to_contain_text(MARKUP)
        assert f"answers: {MARKUP}" in prompt_of(stage.model.requests[1])

        # A follow-up may be asked about too, and an answer to another question is refused.
        stage.model.script = [clarify("Which rock?", []), "Answer: granite [1]"]
        follow_up(tab, "And the rock?")
        expect(tab.locator("#asking-text")).to_have_text("Which rock?")
        stale = {"question": f"Which {MARKUP}?", "answer": "Marrow Head"}
        assert stage.client.post(f"/page/runs/{tab.url.rpartition('=')[2]}/answer", json=stale).status_code == 409
        button(tab, "Skip, and let the model decide").click()
        expect(tab.get_by_text("You left it to the model.")).to_be_visible()
        reaches(tab, "Done")
        assert "No answer came" in prompt_of(stage.model.requests[-1])


@pytest.mark.parametrize(("locale", "skip"), [("zh-CN", "跳过，由模型决定"), ("zh-TW", "跳過，由模型決定")])
def test_a_planners_question_is_answered_in_chinese(stage, locale, skip):
    stage.model.aux["plan"] = ["Ask: 哪个年代的渡轮？\nChoice: 现在", PLAN]
    run = stage.client.post("/page/runs", json={"question": "比较两艘渡轮", "mode": "report"}).json()["id"]
    with stage.tab(f"/?run={run}", locale=locale) as tab:
        expect(button(tab, skip)).to_be_visible()
        tab.get_by_label("你的回答").fill("五十年代")
        tab.keyboard.press("Enter")
        expect(tab.locator("#plan")).to_be_visible()
    assert "五十年代" in prompt_of(stage.model.aux_requests["plan"][-1])


def test_remarks_wait_and_are_taken_up_through_a_stop_and_at_the_end(stage):
    first, second = Held(search("granite")), Held("Answer: 1874 [1]")
    checking = Held("1 «first lit in 1874» yes")
    stage.model.script = [first, search("granite"), second, "Answer: granite [1]"]
    stage.model.aux["judge"] = [checking, judge]
    with stage.tab() as tab:
        ask(tab, "When was it lit?")
        assert first.asked.wait(60)
        expect(tab.get_by_placeholder("Add a remark")).to_be_visible()
        follow_up(tab, MARKUP)
        expect(tab.locator("#remarks li")).to_have_text(f"{MARKUP}Waiting for its next turn")
        button(tab, "Stop").click()
        reaches(tab, "Stopped")
        first.released.set()
        tab.reload()
        expect(tab.locator("#remarks li")).to_contain_text("Waiting until the run goes on")
        button(tab, "Resume").click()
        expect(tab.locator("#remarks li")).to_contain_text("Taken up")
        second.released.set()

        assert checking.asked.wait(60)
        follow_up(tab, "And the rock?")
        expect(tab.locator("#remarks li").last).to_have_text("And the rock?Waiting for its next turn")
        checking.released.set()
        reaches(tab, "Done")
        expect(tab.locator(".asked")).to_have_text("And the rock?")
        expect(tab.locator(".answer")).to_have_text(["1874", "granite"])
        expect(tab.locator(".headline .mark")).to_have_count(2)
        expect(tab.locator("#thread .remarks")).to_have_text(f"{MARKUP}Taken up")
        assert MARKUP in prompt_of(stage.model.requests[1])

        # One that was sent as the run ended is not lost either.
        stage.model.script = ["Answer: Brandt"]
        stage.client.post(f"/page/runs/{tab.url.rpartition('=')[2]}/remark", json={"text": "Who kept it?"})
        expect(tab.locator(".answer").last).to_have_text("Brandt")


def test_a_change_is_shown_and_an_earlier_version_brought_back(stage):
    with stage.tab(reported(stage)) as tab:
        report = tab.locator(".report")
        stage.model.script = [edit("Speed", "Say how"), "Done."]
        follow_up(tab, "Say how it is so fast")
        expect(tab.get_by_label("Version")).to_have_value("2")
        reaches(tab, "Done")
        tab.get_by_text("See what changed", exact=True).click()
        expect(tab.locator(".exchange del")).to_have_text("in calm water")
        expect(tab.locator(".exchange ins")).to_have_text("on its hydrofoils")

        tab.get_by_label("Version").focus()
        tab.keyboard.press("ArrowUp")
        expect(report).to_contain_text("in calm water")
        expect(button(tab, "Edit the section Speed")).to_be_hidden()
        button(tab, "Show the latest").click()
        expect(report).to_contain_text("on its hydrofoils")
        tab.get_by_label("Version").select_option("1")
        button(tab, "Go back to this version").click()
        expect(tab.get_by_label("Version")).to_have_value("3")
        expect(report).to_contain_text("in calm water")
        tab.get_by_label("Version").select_option("2")
        expect(report).to_contain_text("on its hydrofoils")


def test_a_section_is_edited_checked_and_exported(stage):
    with stage.tab(reported(stage), **PHONE) as tab:
        text = tab.get_by_label("Text", exact=True)
        tab_to(tab, button(tab, "Edit the section Capacity"))
        tab.keyboard.press("Enter")
        expect(text).to_have_value(CAPACITY)
        text.fill("The Tern carries 900 passengers [9].")
        tab.keyboard.press("Control+Enter")
        expect(tab.locator("#editor .problem")).to_contain_text("no source [9]")
        assert not scrolls_sideways(tab)

        tab.reload()
        button(tab, "Edit the section Capacity").click()
        expect(text).to_have_value("The Tern carries 900 passengers [9].")
        text.fill(f"The Tern carries 900 passengers [1].\n\nMind {MARKUP}.")
        button(tab, "Save and check").click()
        expect(tab.locator(".report mark.unsupported").last).to_contain_text("900 passengers")
        reaches(tab, "Done")
        expect(tab.locator(".report")).to_contain_text('Mind <img src=x onerror="alert(1)"> this.')
        tab.locator("#export").click()
        with tab.expect_download() as download:
            tab.get_by_role("button", name=re.compile("^Markdown")).click()
        assert "900 passengers [1] (*unsupported*)" in Path(download.value.path()).read_text()


def test_a_tab_that_is_out_of_date_overwrites_nothing(stage):
    address = reported(stage)
    run = f"/page/runs/{address.rpartition('=')[2]}"
    with stage.tab(address) as tab:
        button(tab, "Edit the section Capacity").click()
        tab.get_by_label("Text", exact=True).fill("From the old tab.")
        newer = {"section": "Capacity", "before": CAPACITY, "heading": "Capacity", "text": "Newer work."}
        assert stage.client.post(f"{run}/section", json=newer).status_code == 204
        stage.client.get(f"{run}/changes")
        button(tab, "Save and check").click()
        expect(tab.locator(".conflict pre")).to_have_text("Newer work.")
        expect(tab.get_by_label("Text", exact=True)).to_have_value("From the old tab.")
        assert stage.client.get(f"{run}/section", params={"heading": "Capacity"}).json()["text"] == "Newer work."
        button(tab, "Replace it with my text").click()
        expect(tab.locator(".report")).to_contain_text("From the old tab.")
        reaches(tab, "Done")


def test_a_form_is_approved_in_place(stage, site):
    site.pages |= {"/": html(ORDER), "/book": BOOKED}
    sent = note_bodies(site)
    stage.model.script = [search("granite"), "Answer: 1874 [1]", fill(f"{site.url}/", who="Odile"), "Answer: booked"]
    run = stage.client.post("/page/runs", json={"question": "When was it lit?", "mode": "ask"}).json()["id"]
    with stage.tab(f"/?run={run}", **PHONE) as tab:
        reaches(tab, "Done")
        follow_up(tab, "Book a seat")
        expect(tab.get_by_role("heading", name="May this form be sent?")).to_be_in_viewport()
        assert tab.locator(".asked").bounding_box()["y"] < tab.locator("#approval").bounding_box()["y"]
        assert not sent and not scrolls_sideways(tab)
        tab.get_by_role("checkbox", name='"who" = "Odile"').check()
        button(tab, "Send what is ticked").click()
        reaches(tab, "Done")
        assert len(sent) == 1
