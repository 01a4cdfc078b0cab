"""The loop through `research_graph`, with a scripted model. These prove plumbing, not quality."""

import threading
from datetime import date

import pytest

from support.reports import cited
from support.servers import Reply, is_explorer, navigate, page, prompt_of, search
from webthinker.core import WebThinkerError
from webthinker.graphs import research_graph


async def test_an_answer_has_its_source_and_exact_quote(model, web, ask):
    model.script = [search("lighthouse"), "Answer: 1874\nIt was first lit in 1874 [1]."]
    result = await ask(checker="lexical")
    assert (result["status"], result["answer"]) == ("done", "1874")
    assert result["sources"] == [
        {"id": 1, "url": f"{web.url}/light", "title": "Kestrel Point Lighthouse", "date": "2024-05-17", "partial": ""}
    ]
    [citation] = result["citations"]
    assert citation["quote"] == "Kestrel Point Lighthouse was first lit in 1874."
    assert (citation["claim"], citation["source"]) == ("It was first lit in 1874.", 1)
    assert result["usage"]["by_role"]["main"] == {
        "model_calls": 2,
        "prompt_tokens": sum(map(model.count, model.requests)),
        "cached_tokens": 6,
        "completion_tokens": 20,
    }


async def test_the_model_knows_today_and_each_sources_date(model, ask):
    model.script = [search("lighthouse"), "Answer: 1874 [1]"]
    await ask()
    assert date.today().isoformat() in prompt_of(model.requests[0])
    assert "2024-05-17" in prompt_of(model.requests[1])


@pytest.mark.parametrize("target", ["roll of keepers", "Roll Of Keepers", "keepers", "/keepers", "{url}/keepers#top"])
async def test_navigate_follows_a_link_however_it_is_named(model, web, ask, target):
    model.script = [search("lighthouse"), navigate(target.format(url=web.url)), "Answer: Odile Brandt [2]"]
    result = await ask("Who was the last keeper?")
    assert result["answer"] == "Odile Brandt"
    assert result["sources"][0]["url"] == f"{web.url}/keepers"


async def test_navigate_finds_the_intent_deep_in_a_long_result_without_fetching_again(model, web, ask):
    filler = "".join(
        f"<p>Almanac entry {number} records an ordinary tide and calm weather.</p>" for number in range(9000)
    )
    web.pages["/almanac"] = page("Almanac", f"{filler}<p>The comet returned in 1910.</p>{filler}")
    model.script = [
        search("almanac"),
        navigate("[1]", intent="when the comet returned"),
        cited("Answer: 1910 {comet returned}"),
    ]
    result = await ask("What happened?")
    assert "comet returned in" not in prompt_of(model.requests[1])
    assert "The comet returned in 1910." in result["citations"][0]["quote"]
    assert web.fetches == ["/almanac"]
    assert len(prompt_of(model.requests[2])) < 15_000


async def test_actions_run_together_and_are_numbered_in_their_own_order(model, web, ask):
    ferry_fetched = threading.Event()
    light, ferry = web.pages["/light"], web.pages["/ferry"]
    web.pages["/light"] = lambda request: ferry_fetched.wait(10) and request.send(light, kind="text/html")
    web.pages["/ferry"] = lambda request: (request.send(ferry, kind="text/html"), ferry_fetched.set())
    calls = [
        ("search", {"query": "/light"}),
        ("navigate", {"target": f"{web.url}/ferry"}),
        ("navigate", {"target": "zzz"}),
    ]
    model.script = [Reply(calls=calls), "Answer: both"]
    await ask()
    first, second, third = (message["content"] for message in model.requests[1]["messages"][-3:])
    assert first.startswith("[1] Kestrel")
    assert second.startswith("[2] Marrow")
    assert "nothing has that name" in third


async def test_a_snippet_stands_in_for_a_page_that_fails(model, web, ask):
    web.pages["/broken"] = lambda request: request.send("no", 500)
    model.script = [search("broken"), "Answer: x [1]"]
    assert (await ask())["citations"][0]["quote"] == "A snippet of /broken."


async def test_the_explorer_has_its_own_context_and_returns_only_what_it_cites(model, web, ask):
    main = [
        search("lighthouse", intent="the last keeper"),
        "Answer: Odile Brandt\nThe last keeper was Odile Brandt [1].",
    ]
    explorer = [
        navigate("roll of keepers"),
        search("ferry"),
        "Private musing.\n**Final Information**\nBrandt was last [2].",
    ]
    model.script = lambda body: (explorer if is_explorer(body) else main).pop(0)
    result = await ask("A secret question?", explorer=None, explorer_model="small")
    first, last = prompt_of(model.requests[1]), prompt_of(model.requests[-1])
    assert [request["model"] for request in model.requests] == ["scripted", "small", "small", "small", "scripted"]
    assert "the last keeper" in first and "1874" in first and "secret" not in first
    assert "Brandt was last [1]." in last and "left in 1961" in last
    assert not any(text in last for text in ("1874", "212 passengers", "Private musing"))
    assert result["sources"][0]["url"] == f"{web.url}/keepers"
    assert result["usage"]["model_calls"] == 6  # The last one checks the answer.
    by_role = {role: own["model_calls"] for role, own in result["usage"]["by_role"].items()}
    assert by_role == {"main": 2, "explorer": 3, "aux": 1, "vision": 0} and result["usage"]["searches"] == len(
        web.searches
    )


async def test_the_thinker_hears_what_was_unreadable_but_not_how_much_the_explorer_saw(model, web, ask):
    parts = [f"<h2>Dock {n}</h2><p>{f'Dock {n} takes ships of its own kind. ' * 12}</p>" for n in range(30)]
    web.unlisted["/docks"] = page("Docks", "".join(parts) + "<p>Press <font face='Wingdings 3'>p</font>.</p>")
    main = [search("lighthouse"), "Answer: x"]
    explorer = [navigate(f"{web.url}/docks", intent="Dock 3"), "It was lit in 1874 [1]."]
    model.script = lambda body: (explorer if is_explorer(body) else main).pop(0)
    await ask(explorer=True)
    assert ["You have seen" in prompt_of(request) for request in model.requests[2:4]] == [True, False]
    assert "Not all was read: 1 sign" in prompt_of(model.requests[3])


def endless(body):
    if "No more actions" in prompt_of(body):
        return "Answer: about 1874 [1]"
    return search(f"lighthouse {len(prompt_of(body))}")


@pytest.mark.parametrize("explorer", [False, True])
@pytest.mark.parametrize("steps", [2, 3, 7, 45])
async def test_the_step_limit_covers_every_role_and_leaves_an_answer(model, ask, explorer, steps):
    model.script = endless
    result = await ask(max_steps=steps, explorer=explorer)
    assert (result["status"], result["answer"]) == ("budget", "about 1874")
    assert len(model.requests) == steps - (steps >= 5)  # one is kept back for the check
    assert len(model.requests) + len(model.aux_requests["judge"]) == result["usage"]["model_calls"] <= steps


@pytest.mark.parametrize("explorer", [False, True])
@pytest.mark.parametrize("tokens", [4000, 12_000])
async def test_the_token_limit_holds_and_leaves_an_answer(model, ask, explorer, tokens):
    model.script = endless
    result = await ask(max_tokens=tokens, explorer=explorer)
    assert (result["status"], result["answer"]) == ("budget", "about 1874")
    assert result["usage"]["prompt_tokens"] + result["usage"]["completion_tokens"] <= tokens


async def test_a_token_limit_below_one_prompt_calls_no_model(model, ask):
    result = await ask(max_tokens=50)
    assert (result["status"], model.requests) == ("budget", [])
    assert "limits" in result["answer"]


async def test_the_time_limit_cuts_a_stalled_search(model, web, ask):
    web.before_search = lambda query, request: "stall" in query and web.closing.wait()
    model.script = [search("lighthouse"), search("stall"), "Answer: 1874 [1]"]
    result = await ask(max_time=4)
    assert (result["status"], result["answer"]) == ("budget", "1874")


async def test_a_stalled_model_leaves_the_closest_passages(model, ask):
    model.script = lambda body: search("lighthouse") if len(model.requests) == 1 else model.closing.wait() and ""
    result = await ask(max_time=2)
    assert result["status"] == "budget"
    assert "1874" in result["citations"][0]["quote"]


async def test_a_repeated_search_is_not_run_again(model, web, ask):
    model.script = [*[search("Lighthouse")] * 4, "Answer: 1874 [1]"]
    assert (await ask())["answer"] == "1874"
    assert web.searches == ["Lighthouse"]
    assert model.requests[-1]["tool_choice"] == "none"


async def test_malformed_turns_are_explained_and_three_end_the_run(model, ask):
    model.script = [
        Reply(calls=[("browse", {"url": "x"})]),
        Reply(calls=[("search", {"q": "x"})]),
        Reply(calls=[("search", "{")]),
    ]
    with pytest.raises(WebThinkerError, match="3 unusable replies"):
        await ask()
    assert "no action 'browse'" in prompt_of(model.requests[1])
    assert "search needs: query" in prompt_of(model.requests[2])


def test_the_graph_shows_think_its_branches_and_the_explorer(settings):
    graph = research_graph(settings(explorer=True))
    assert {edge.target for edge in graph.get_graph().edges if edge.source == "think"} >= {
        "search",
        "navigate",
        "finish",
    }
    [(name, explorer)] = graph.get_subgraphs()
    assert name == "search"
    assert {"think", "search", "navigate"} <= set(explorer.nodes)
    assert set(graph.get_input_jsonschema()["properties"]) == {"question", "mode", "review_plan", "messages"}


@pytest.mark.parametrize("findings", ["**Final Information**\n這座燈塔在 1874 年啟用。", ""])
async def test_an_explorer_that_cites_nothing_still_brings_passages(model, ask, findings):
    main = [search("lighthouse"), "Answer: 1874 [1]"]
    model.script = lambda body: findings if is_explorer(body) else main.pop(0)
    result = await ask(explorer=True)
    assert result["answer"] == "1874" and "1874" in result["citations"][0]["quote"]


async def test_a_small_context_reads_less_rather_than_nothing(model, web, ask):
    web.pages["/long"] = page("Long", "".join(f"<p>Long fact {number} is plain.</p>" for number in range(900)))
    model.script = [search("long"), "Answer: x [1]"]
    assert (await ask(context=2048, effort="high"))["citations"]
    assert 800 < model.count(model.requests[1]) < 2048


async def test_the_token_limit_holds_when_the_server_counts_nothing(model, ask):
    honest, model.count, model.script = model.count, lambda body: 0, endless
    assert (await ask(max_tokens=5000))["status"] == "budget"
    assert sum(map(honest, model.requests)) <= 5000
