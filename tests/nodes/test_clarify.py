"""The model may ask what a request means, once, and only where somebody can answer."""

import json

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from support.reports import PLAN, TOPIC
from support.servers import Reply, draft, is_explorer, prompt_of, search
from support.steering import CHOICES, WHICH, clarify, kept
from webthinker.graphs import research_graph

QUESTION = "When was the lighthouse lit?"
ANSWER = "Answer: 1874 [1]"
ASKS = "Ask: Which ferries?\nChoice: Those of today\nChoice: Those of 1950"


def offers(body):
    return "Ask the user what" in json.dumps(body)


async def test_a_graph_pauses_before_anything_is_searched_and_goes_on_with_the_answer(settings, model, web):
    model.script = [Reply(calls=search("ferry").calls + clarify().calls), search("lighthouse"), ANSWER]
    graph = research_graph(settings(), checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "t", "ask_to_clarify": True}}
    paused = await graph.ainvoke({"question": QUESTION}, config)
    assert paused["__interrupt__"][0].value == {"clarify": WHICH, "choices": CHOICES}
    assert (paused["status"], paused["explanation"], web.searches) == ("paused", WHICH, [])
    assert "__interrupt__" in await graph.ainvoke(Command(resume=7), config)

    result = await graph.ainvoke(Command(resume="The granite one"), config)
    assert (result["answer"], result["usage"]["searches"], web.searches) == ("1874", 1, ["lighthouse"])
    assert result["usage"]["by_role"]["main"]["model_calls"] == 3
    first, second, _ = model.requests
    assert second["messages"][: len(first["messages"])] == first["messages"] and second["tools"] == first["tools"]
    assert second["messages"][-1]["role"] == "user" and "The granite one" in second["messages"][-1]["content"]
    assert "The granite one" in prompt_of(model.aux_requests["judge"][0])


@pytest.mark.parametrize("configurable", [{}, {"ask_user": True}])
async def test_with_nobody_to_ask_the_model_is_told_to_state_its_assumption(settings, model, configurable):
    model.script = [clarify(), search("lighthouse"), ANSWER]
    graph = research_graph(settings(), checkpointer=InMemorySaver())
    result = await graph.ainvoke({"question": QUESTION}, {"configurable": {"thread_id": "t", **configurable}})
    assert result["answer"] == "1874" and not any(map(offers, model.requests))
    assert "say what you assumed" in prompt_of(model.requests[0])


async def test_the_model_asks_once_and_only_as_its_first_step(settings, model):
    model.script = [clarify(), clarify("And which year?"), search("lighthouse"), ANSWER]
    async with kept(settings) as run:
        await run.begin(QUESTION)
        assert (await run.go_on({"answer": ""})).result["answer"] == "1874"
        assert "No answer came" in prompt_of(model.requests[1])
        assert "cannot be asked now" in model.requests[2]["messages"][-1]["content"]

        model.script = [search("ferry"), clarify(), "Answer: 212 [2]", clarify()]
        assert (await run.go_on("How many passengers?")).result["answer"] == "212"
        assert (await run.go_on("And the other one?")).asking["text"] == WHICH


@pytest.mark.parametrize(("reply", "read"), [("Kestrel Point", "answers: Kestrel Point"), ("", "No answer came")])
async def test_the_pause_outlives_its_process_and_never_holds_a_program(settings, model, reply, read):
    model.script = [clarify(), search("lighthouse"), ANSWER]
    async with kept(settings) as run:
        await run.begin(QUESTION)
    async with kept(settings) as run:
        assert (await run.read()).asking["choices"] == CHOICES
        assert (await run.go_on()).asking and len(model.requests) == 1
        assert (await run.go_on(reply, attended=False)).result["answer"] == "1874"
    assert read in prompt_of(model.requests[1])
    assert model.requests[1]["tools"] == model.requests[0]["tools"]


@pytest.mark.parametrize("review", [True, False])
async def test_a_planner_asks_in_place_of_its_plan(settings, ferries, review):
    ferries.aux["plan"] = [ASKS, PLAN]
    ferries.script = [search("ferry"), draft("Capacity"), "Done."]
    async with kept(settings, review_plan=review) as run:
        stored = await run.begin(TOPIC, "report")
        assert stored.asking["choices"] == ["Those of today", "Those of 1950"] and not ferries.requests
        stored = await run.go_on("Those of 1950")
        assert stored.reviewing == review
        if review:
            stored = await run.go_on("yes")
    assert "200 passengers" in stored.result["report"]
    asking, planning = map(prompt_of, ferries.aux_requests["plan"])
    assert '"Ask:"' in asking and '"Ask:"' not in planning
    for body in (ferries.aux_requests["plan"][1], ferries.requests[0], ferries.aux_requests["section"][0]):
        assert "Those of 1950" in prompt_of(body)


async def test_an_unattended_planners_assumption_reaches_the_summary(report, ferries):
    ferries.aux["plan"] = [PLAN + "\nAssumed: the ferries of today"]
    ferries.script = [search("ferry"), draft("Capacity"), "Done."]
    await report()
    assert '"Ask:"' not in prompt_of(ferries.aux_requests["plan"][0])
    assert "The plan assumes: the ferries of today" in prompt_of(ferries.requests[0])
    assert "The plan assumed: the ferries of today" in prompt_of(ferries.aux_requests["summary"][0])


async def test_a_private_run_asks_before_it_researches_the_web(settings, model, web, corpus):
    (corpus / "log.txt").write_text("The lamp was lit at dusk.")
    model.aux["clarify"] = [f"Ask: {WHICH}"]
    model.script = lambda body: "Final Information: none" if is_explorer(body) else "Answer: unknown"
    async with kept(settings, corpus=corpus, search=("local", "searxng")) as run:
        assert (await run.begin(QUESTION)).asking["text"] == WHICH and not model.requests
        await run.go_on("Kestrel Point")
    assert is_explorer(model.requests[0]) and "Kestrel Point" in prompt_of(model.requests[0])
    assert not offers(model.requests[0]) and "assumed" not in prompt_of(model.requests[0])


@pytest.mark.parametrize("protocol", ["tools", "guided"])
async def test_a_small_model_is_told_nothing_of_it(settings, model, protocol):
    model.script = lambda _: "Answer: 1874"
    async with kept(settings, small=True, protocol=protocol, max_steps=1) as run:
        await run.begin(QUESTION)
    assert not offers(model.requests[0]) and "ambiguous" not in prompt_of(model.requests[0])


async def test_the_asking_can_be_turned_off(settings, model):
    model.script = ["Answer: 1874"]
    async with kept(settings, clarify=False) as run:
        await run.begin(QUESTION)
    assert not offers(model.requests[0])


@pytest.mark.parametrize(
    ("protocol", "asks", "answers"),
    [
        ("guided", 'Thought: Unclear.\nClarify: {"question": "Which?"}', "Thought: So.\nAnswer: 1874"),
        (
            "inline",
            '<|begin_tool_call|>{"name": "clarify", "arguments": {"question": "Which?"}}<|end_tool_call|>',
            "\\boxed{1874}",
        ),
    ],
)
async def test_the_other_protocols_can_ask_too(settings, model, protocol, asks, answers):
    model.script = [asks, answers]
    async with kept(settings, protocol=protocol) as run:
        assert (await run.begin(QUESTION)).asking["text"] == "Which?"
        assert (await run.go_on("Kestrel Point")).result["answer"] == "1874"
    assert "answers: Kestrel Point" in prompt_of(model.requests[1])
