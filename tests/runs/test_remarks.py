"""A remark reaches the next turn, whenever it is sent."""

import asyncio
import json
import threading

import pytest

from support.reports import TOPIC
from support.servers import Refusal, Reply, draft, is_explorer, judge, page, prompt_of, search
from support.steering import kept
from webthinker.core import UsageError, WebThinkerError

QUESTION = "When was the lighthouse lit?"
ANSWER = "Answer: 1874 [1]"
REMARK = "Name the rock too"


def kinds(stored):
    return [entry["kind"] for entry in stored.transcript]


async def test_a_remark_follows_the_results_as_the_users_own_message(settings, model):
    async with kept(settings) as run:
        model.script = [run.during(search("lighthouse"), REMARK), search("ferry"), ANSWER]
        stored = await run.begin(QUESTION)
    first, second, third = (body["messages"] for body in model.requests)
    assert [message["role"] for message in second[len(first) :]] == ["assistant", "tool", "assistant", "user"]
    assert REMARK in second[-1]["content"] and third[: len(second)] == second
    assert kinds(stored).count("remark") == 1 and stored.record.remarks == []


async def test_an_inline_thought_is_not_broken_by_a_remark(settings, model):
    async with kept(settings, protocol="inline") as run:
        model.script = [run.during("<|begin_search_query|>lighthouse<|end_search_query|>", REMARK), "\\boxed{1874}"]
        await run.begin(QUESTION)
    thought = model.requests[1]["messages"][-1]
    assert thought["role"] == "assistant" and "granite ledge" in thought["content"] and REMARK in thought["content"]


async def test_a_remark_during_the_last_turn_reopens_the_answer(settings, model):
    async with kept(settings) as run:
        model.script = [search("lighthouse"), run.during(ANSWER, REMARK), "Answer: granite [1]"]
        stored = await run.begin(QUESTION)
    assert stored.result["answer"] == "granite" and kinds(stored).count("ending") == 1


@pytest.mark.parametrize("moment", ["check", "limit"])
async def test_a_remark_that_comes_too_late_becomes_a_follow_up(settings, model, moment):
    async with kept(settings, max_steps=2 if moment == "limit" else None) as run:
        model.script = [search("lighthouse"), ANSWER, "Answer: granite [1]"]
        if moment == "check":
            model.aux["judge"] = [run.during(judge, REMARK), judge]
        else:
            model.script[1] = run.during(ANSWER, REMARK)
        stored = await run.begin(QUESTION)
    assert [entry["text"] for entry in stored.transcript if entry["kind"] == "question"] == [QUESTION, REMARK]
    assert (stored.result["answer"], stored.remarks) == ("granite", []) and "remark" not in kinds(stored)


async def test_a_remark_during_an_explorers_work_is_kept_for_the_thinker(settings, model):
    async with kept(settings, explorer=True) as run:
        found = "Final Information: It was lit in 1874 [1]."
        model.script = [search("lighthouse"), run.during(search("ferry"), REMARK), found, ANSWER]
        await run.begin(QUESTION)
    heard = [(is_explorer(body), REMARK in prompt_of(body)) for body in model.requests]
    assert heard == [(False, False), (True, False), (True, False), (False, True)]


async def test_a_remark_reaches_the_writer_of_the_next_section(settings, ferries):
    async with kept(settings) as run:
        write = ferries.aux["section"]
        ferries.aux["section"] = [run.during(write, "Write for children"), write, write]
        ferries.script = [search("ferry"), Reply(calls=draft("Capacity").calls + draft("Speed").calls), "Done."]
        await run.begin(TOPIC, "report")
    heard = ["Write for children" in prompt_of(body) for body in ferries.aux_requests["section"]]
    assert heard == [False, True, True] and "Write for children" in prompt_of(ferries.requests[-1])
    assert "Write for children" in prompt_of(ferries.aux_requests["summary"][0])
    assert "asked to leave it out" in prompt_of(ferries.aux_requests["section"][-1])  # It is the plan's last section.


async def test_after_a_remark_the_check_does_not_press_for_the_first_length(settings, ferries):
    async with kept(settings) as run:
        checking = Reply(calls=[("check", {})])
        speed = run.during(draft("Speed"), "Keep it under 100 words")
        ferries.script = [search("ferry"), draft("Capacity"), checking, speed, checking, "Done."]
        await run.begin(TOPIC, "report")
    before, after = (
        each["content"] for each in ferries.requests[-1]["messages"] if "Outline (" in str(each["content"])
    )
    assert "was asked for" in before and "Thin section" in before
    assert "was asked for" not in after and "Thin section" not in after


async def test_a_remark_outlasts_the_thoughts_around_it(settings, model, web):
    for n in range(6):
        web.pages[f"/k{n}x"] = page(f"List {n}", "".join(f"<p>Fact {k} of list k{n}x.</p>" for k in range(60)))
    async with kept(settings, context=3000, checker="lexical") as run:
        turns = [Reply(" ".join(f"t{n}w{k}" for k in range(250)), search(f"k{n}x").calls) for n in range(6)]
        model.script = [run.during(turns[0], REMARK), *turns[1:], ANSWER]
        await run.begin(QUESTION)
    last = json.dumps(model.requests[-1])
    assert "t1w0" not in last and last.count(REMARK) == 1


async def test_a_remark_outlives_a_stop_and_its_process(settings, model, web):
    stalled = threading.Event()
    web.before_search = lambda *_: not stalled.is_set() and (stalled.set() or web.closing.wait())
    model.script = [search("lighthouse"), ANSWER]
    async with kept(settings) as run:
        working = asyncio.create_task(run.begin(QUESTION))
        await asyncio.to_thread(stalled.wait, 60)
        await run.runs.remark("r", REMARK)
        working.cancel()
        await asyncio.wait([working])
    async with kept(settings) as run:
        await run.runs.remark("r", "And be brief")
        assert [remark["text"] for remark in (await run.read()).remarks] == [REMARK, "And be brief"]
        await run.go_on()
    last = prompt_of(model.requests[-1])
    assert last.index("granite ledge") < last.index(REMARK) < last.index("And be brief")


async def test_a_remark_that_was_taken_up_is_not_taken_again_after_a_failure(settings, model):
    async with kept(settings) as run:
        model.script = [run.during(search("lighthouse"), REMARK), Refusal(400, "no"), ANSWER]
        with pytest.raises(WebThinkerError):
            await run.begin(QUESTION)
        await run.go_on()
        assert prompt_of(model.requests[-1]).count(REMARK) == 1
        for text in (" ", "x" * 4001):
            with pytest.raises(UsageError, match="at most 4,000"):
                await run.runs.remark("r", text)
