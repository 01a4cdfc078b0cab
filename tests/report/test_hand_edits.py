"""A section that the user edits by hand, and the report's versions."""

import asyncio
import shutil
import threading
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from support.reports import SEATS, SPEED, TOPIC, cited, sections_of
from support.servers import Refusal, Reply, draft, edit, judge, page, prompt_of, search
from support.steering import kept
from webthinker.core import UsageError, WebThinkerError
from webthinker.core.transcript import Transcript
from webthinker.report.assembly import renderer_for
from webthinker.report.hand_edit import editable_text
from webthinker.report.history import version_ends
from webthinker.runs.errors import NotNow

CAPACITY = f"{SEATS[:-1]} [1]."


@pytest.fixture
def written(settings, ferries):
    @asynccontextmanager
    async def open_run():
        ferries.script = [search("ferry"), Reply(calls=draft("Capacity").calls + draft("Speed").calls), "Done."]
        async with kept(settings) as run:
            await run.begin(TOPIC, "report")
            yield run

    return open_run


async def text_of(run, heading):
    transcript = Transcript((await run.read()).transcript)
    [section] = [each for each in transcript.sections if each["heading"] == heading]
    return editable_text(section, await renderer_for(transcript, run.runs.store))


async def save(run, section, text, **more):
    given = {"section": section, "before": await text_of(run, section), "heading": section, "text": text}
    return await run.go_on({"edit": given | more})


async def test_an_edit_is_checked_and_never_reworded(written, ferries):
    ferries.aux["rewrite"] = cited("1. The Tern carries 200 passengers {200}.")
    async with written() as run:
        assert await text_of(run, "Capacity") == CAPACITY
        turns = len(ferries.requests)
        text = f"The Tern carries 900 passengers [1]. {SPEED[:-1]} [2]. It was built in 1999.\n\nSo book early."
        stored = await save(run, "Capacity", text, heading="Seats")
        assert sections_of(stored.result["report"])["Seats"].strip() == (
            f"The Tern carries 900 passengers [1] (*unsupported*). {SPEED[:-1]} [2]. "
            "It was built in 1999 (*no source*).\n\nSo book early."
        )
        assert await text_of(run, "Seats") == text
        assert (stored.result["status"], len(ferries.requests)) == ("done", turns)
        assert "900 passengers" in prompt_of(ferries.aux_requests["summary"][-1])

        # The next follow-up reads the edit, and a writer that repeats the user's sentence does not get it reworded.
        ferries.script = [edit("Seats", "Add the ramp"), "Done."]
        ferries.aux["section"] = lambda body: "REPLACE ¶1\n" + prompt_of(body).split("¶1\n")[1].split("\n")[0] + " So."
        stored = await run.go_on("Add a word")
        assert "900 passengers" in prompt_of(ferries.requests[turns]) and "by hand" in prompt_of(
            ferries.requests[turns]
        )
        assert "900 passengers [1] (*unsupported*)" in stored.result["report"] and " So." in stored.result["report"]


async def test_a_new_fact_is_looked_for_in_the_whole_source(written, web):
    filler = "".join(f"<h2>Deck {n}</h2><p>{f'Deck {n} is painted grey every spring. ' * 20}</p>" for n in range(4))
    web.pages["/tern"] = page("Tern ferry", f"<p>{SEATS}</p>{filler}<h2>Engine</h2><p>Its engine dates from 1987.</p>")
    async with written() as run:
        stored = await save(run, "Capacity", f"{CAPACITY} The engine dates from 1987 [1].")
    [citation] = [each for each in stored.result["citations"] if "1987" in each["claim"]]
    assert (citation["verdict"], citation["source"]) == ("supported", 1) and "1987" in citation["quote"]


@pytest.mark.parametrize(
    "text",
    [
        "### Sources\n\nSource: my own notes.\n\n### Later",
        "- One thing [1].\n    - Under it.\n- Two.\n\n> A quotation.\n\n```python\nrow[7] = 1\n```",
        "<!-- chart: bar -->\n\n| Ferry | Seats |\n| --- | --- |\n| Tern | 200 [1] |\n| Skua | 30 [2] |",
        "Tern 号载客 200 人 [1]。我认为**够用**，见 https://example.org/a 和 <b>这里</b>。",
        "The list is `[7]`, and $x^2$ is a square.",
        "That is how big it is [1][2]. It returns \\[2\\].",
    ],
)
async def test_what_is_saved_comes_back_as_it_was_typed(written, text):
    async with written() as run:
        await save(run, "Capacity", text)
        assert await text_of(run, "Capacity") == text


async def test_an_edit_that_cannot_be_kept_whole_is_refused(written):
    refusals = {
        "It seats 200 [7].": r"no source \[7\]",
        "It is roomy.\n\n| Only | Header |\n| --- | --- |": "cannot be kept",
        " ": "is empty",
        "x" * 60_001: "over 60,000",
    }
    async with written() as run:
        for text, cause in refusals.items():
            with pytest.raises(UsageError, match=cause):
                await save(run, "Capacity", text)
        with pytest.raises(UsageError, match="Another section"):
            await save(run, "Capacity", CAPACITY, heading="speed")
        await save(run, "Capacity", "Newer work.")
        with pytest.raises(NotNow, match="has changed since"):
            await save(run, "Capacity", "From an old tab.", before=CAPACITY)
        assert await text_of(run, "Capacity") == "Newer work."


async def test_an_edit_is_kept_when_its_check_fails(written, ferries, settings):
    async with written() as run:
        ferries.aux["judge"] = lambda _: Refusal(401, "wrong key")
        for text in ("The Tern carries 300 passengers [1].", "The Tern carries 200 passengers [1]."):
            with pytest.raises(WebThinkerError):
                await save(run, "Capacity", text)
        assert "200 passengers [1] (*uncertain*)" in sections_of((await run.read()).report["report"])["Capacity"]
    ferries.aux["judge"] = judge
    async with kept(settings) as run:
        stored = await run.go_on()
    assert sections_of(stored.result["report"])["Capacity"].strip() == "The Tern carries 200 passengers [1]."


async def test_the_users_summary_is_not_written_again(written, ferries):
    async with written() as run:
        await save(run, "Summary", "Take the Tern.")
        stored = await save(run, "Capacity", "It is roomy.")
    assert stored.result["answer"] == "Take the Tern." and len(ferries.aux_requests["summary"]) == 1


async def test_going_back_loses_no_version(written):
    async with written() as run:
        first = (await run.read()).report["report"]
        second = (await save(run, "Capacity", "It is roomy.")).report["report"]
        third = (await save(run, "Speed", "It is fast.")).report["report"]
        record = await run.runs.open("r")
        assert (await run.runs.restore(record, 1)).report["report"] == first
        assert (await run.runs.undo(record)).report["report"] == third
        assert (await run.runs.undo(record)).report["report"] == second
        stored = await run.runs.restore(record, 3)
        assert stored.report["report"] == third and len(version_ends(stored.transcript)) == 7
        with pytest.raises(UsageError, match="no version 8"):
            await run.runs.restore(record, 8)


async def test_an_edit_takes_the_place_of_a_follow_up_that_was_stopped(written, ferries, web):
    stalled = threading.Event()
    web.before_search = lambda query, _: query == "slow" and (stalled.set() or web.closing.wait())
    async with written() as run:
        ferries.script = [Reply(calls=search("fares").calls + search("slow").calls)]
        working = asyncio.create_task(run.go_on("Add the fares"))
        await asyncio.to_thread(stalled.wait, 60)
        working.cancel()
        await asyncio.wait([working])
        stored = await save(run, "Capacity", f"{SPEED[:-1]} [2].")
    assert stored.finished and sections_of(stored.result["report"])["Capacity"].strip() == f"{SPEED[:-1]} [2]."
    assert web.searches.count("slow") == 1


async def test_a_report_that_version_0_1_0_stored_is_edited_and_brought_back(settings, ferries, home):
    shutil.unpack_archive(Path(__file__).parents[1] / "runs/stored-by-0.1.0.zip", home)
    async with kept(settings, run_id="reported") as run:
        first = (await run.read()).report["report"]
        assert "It is roomy." in (await save(run, "Capacity", f"{CAPACITY} It is roomy.")).result["report"]
        assert (await run.runs.restore(await run.runs.open("reported"), 1)).result["report"] == first


async def test_remarks_and_edits_are_kept_in_postgresql(settings, ferries, database):
    async with kept(settings, database=database) as run:
        ferries.script = [run.during(search("ferry"), "Be brief"), draft("Capacity"), "Done."]
        await run.begin(TOPIC, "report")
        assert "Be brief" in prompt_of(ferries.requests[1])
        assert "It is roomy." in (await save(run, "Capacity", "It is roomy.")).result["report"]
