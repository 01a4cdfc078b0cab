"""A recording as the model, the judge and the user meet it."""

import csv
from dataclasses import replace

import docx
import pypdfium2
import pytest

from support.recordings import SRT, recording
from support.servers import Model, Reply, navigate, prompt_of, search
from webthinker.agent.templates import TEMPLATES
from webthinker.app.export import export
from webthinker.app.text import quote_text
from webthinker.core.evidence import Page, Passage
from webthinker.core.state import empty_result

ANSWER = "Answer: 212\nThe ferry carries 212 passengers [2]."


def last_result(model):
    return model.requests[-1]["messages"][-1]["content"]


def read(target, **more):
    return Reply(calls=[("read", {"target": target, **more})])


@pytest.fixture
def offline(ask, corpus):
    recording(corpus / "harbour tour.mkv", colours=("red", "blue"), subtitles=[("eng", SRT)], seconds_each=80)
    return lambda **more: ask("How many?", corpus=corpus, search_url=None, allow_host=(), **more)


@pytest.fixture
def eye():
    server = Model()
    yield server
    server.close()


async def test_a_passage_and_its_citation_have_their_time(offline, model):
    model.script = [search("ferry passengers"), ANSWER]
    result = await offline()
    assert "[2] Same source, at 1:23" in last_result(model)
    assert "harbour tour, at 1:23" in prompt_of(model.aux_requests["judge"][0])
    assert quote_text(result["citations"][0]) == "[1] at 1:23 “The ferry carries 212 passengers.”"


@pytest.mark.parametrize(
    "call",
    [read("harbour tour.mkv", part="1:24-2:00"), read("harbour tour.mkv#t=84"), navigate("harbour tour.mkv#t=1:24")],
)
async def test_a_stretch_is_read_by_its_time(offline, model, call):
    model.script = [call, "Answer: x"]
    await offline()
    shown = last_result(model).partition("Outline:")[0]
    assert "at 1:23" in shown and "212" in shown and "Welcome" not in shown and "1874" not in shown
    assert "a length of 2:40" in last_result(model)


async def test_a_time_past_the_end_names_the_length(offline, model):
    model.script = [read("harbour tour.mkv", part="1:00:00-1:05:00"), "Answer: x"]
    await offline()
    assert "it runs from 0:00 to 2:40" in last_result(model)


async def test_a_frame_is_offered_looked_at_and_cited_by_its_time(offline, model, eye):
    eye.script = ["The slide is blue."]
    opening = [navigate("harbour tour.mkv", intent="ferry passengers"), navigate("harbour tour.mkv#t=1:30")]

    def answer(body):
        number = body["messages"][-1]["content"].partition("]")[0].rpartition("[")[2]
        return f"Answer: blue\nThe slide is blue [{number}]."

    model.script = [*opening, answer]
    result = await offline(vision_base_url=eye.base_url)
    assert "harbour%20tour.mkv#t=84>" in prompt_of(model.requests[1])
    assert result["citations"][0]["time"] == 90 and result["citations"][0]["quote"] == "The slide is blue."
    assert result["sources"][0]["url"].endswith("#t=90") and "The frame at 1:30" in result["sources"][0]["title"]


async def test_a_time_on_a_web_page_only_opens_the_page(ask, model, web, eye):
    model.script = [navigate(f"{web.url}/ferry#t=5"), "Answer: x"]
    await ask(vision_base_url=eye.base_url)
    assert "212 passengers" in last_result(model) and not eye.requests


def test_the_judge_is_told_what_was_recognised():
    page = Page("file:///a.mp3", "Talk", "It carries 212.", times=((0, 83), (15, 90)))
    for recognised, origin in (((), "Talk, at 1:23\n"), (((0, 15),), "Talk, at 1:23, machine-recognised\n")):
        passages = [(1, Passage(replace(page, recognised=recognised), 0, 15))]
        flags = {"has_computation": False, "question": "", "has_uncited": False}
        assert origin in _task("judge", passages=passages, lines=[], **flags)


def _task(template, **values):
    return TEMPLATES.get_template(template).make_module(values).task


def exported(tmp_path, suffix, question="How many?", claim="It carries 212"):
    cited = {"claim": f"{claim}.", "source": 1, "quote": "It carries 212.", "page": None, "verdict": "supported"}
    result = empty_result("r1", "done", []) | {
        "answer": "212",
        "explanation": f"{claim} [1].",
        "sources": [{"id": 1, "url": "http://example.org/a.mp3", "title": "Talk", "date": "", "partial": ""}],
        "citations": [cited | {"time": 83.5, "recognised": True}],
    }
    export(result, tmp_path / f"out{suffix}", question)
    return tmp_path / f"out{suffix}"


def test_every_export_gives_the_time_and_says_that_the_quote_was_recognised(tmp_path):
    place = "at 1:23 · machine-recognised"
    webpage = exported(tmp_path, ".html").read_text("utf-8")
    assert place in webpage and 'href="http://example.org/a.mp3#t=83"' in webpage
    assert any(place in each.text for each in docx.Document(exported(tmp_path, ".docx")).paragraphs)
    assert place in pypdfium2.PdfDocument(exported(tmp_path, ".pdf"))[0].get_textpage().get_text_range()
    assert "a.mp3), 1:23, machine-recognised" in exported(tmp_path, ".md").read_text("utf-8")
    [row] = csv.DictReader(exported(tmp_path, ".csv").read_text("utf-8-sig").splitlines())
    assert (row["time"], row["recognised"]) == ("0:01:23", "True")


@pytest.mark.parametrize(
    ("question", "place"), [("渡轮载客多少？", "1:23 处 · 机器识别"), ("渡輪載客多少？", "1:23 處 · 機器辨識")]
)
def test_they_say_so_in_both_chinese_scripts(tmp_path, question, place):
    assert place in exported(tmp_path, ".html", question, question[:4]).read_text("utf-8")
