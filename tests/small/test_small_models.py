"""What the loop does for a small model that answers a question."""

import pytest

from support.rerankers import RerankServer
from support.servers import page, prompt_of

SEARCH = "Look up first: nothing\nSearch: lighthouse"
ANSWER = "Found: [1] Kestrel Point Lighthouse was first lit in 1874.\nShort answer: 1874"
CHAIN = "Where was the designer of the Tern born?"
LOOK_UP = "Look up first: the designer of the Tern"
DESIGNER = "Found: [1] Ines Valk is the designer of the Tern."
BIRTHPLACE = "Found: [2] Ines Valk was born in Tarnau.\nShort answer: Tarnau"


@pytest.fixture(autouse=True)
def small(model):
    model.cards = [{"id": "SmolLM3-3B", "owned_by": "llamacpp"}]


@pytest.fixture
def designers(web):
    web.pages = {
        "/tern": page("Tern", "<p>Ines Valk is the designer of the Tern.</p>"),
        "/valk": page("Valk", "<p>Ines Valk was born in Tarnau.</p>"),
    }


def last_message(request):
    return prompt_of(request).rpartition("<|im_start|>user\n")[2].partition("<|im_end|>")[0]


def reworded(question, first="nothing"):
    return f"{DESIGNER}\nSearch: {question}\nLook up first: {first}"


async def test_a_description_is_looked_up_and_the_question_asked_again_with_its_name(model, web, ask, designers):
    model.script = [LOOK_UP, reworded("Where was Ines Valk born?"), BIRTHPLACE]
    result = await ask(CHAIN)
    assert web.searches == ["the designer of the Tern", "Where was Ines Valk born?"]
    assert last_message(model.requests[1]).endswith(f"Question: {CHAIN}\nName first: the designer of the Tern")
    assert last_message(model.requests[2]).endswith("Question: Where was Ines Valk born?")
    assert "designer" not in last_message(model.requests[2])  # The passage that gave the name is not shown again.
    assert result["answer"] == "Tarnau"
    assert result["explanation"] == "Ines Valk is the designer of the Tern [1]. Ines Valk was born in Tarnau [2]."


@pytest.mark.parametrize(
    ("second", "answer"),
    [
        ("Answer: tarnau", "Tarnau"),
        ("Answer: Tarn", "Valk, Tarnau"),
        ("Answer: Oslo", "Valk, Tarnau"),
        ("", "Valk, Tarnau"),
    ],
)
async def test_after_a_chain_it_answers_again_in_the_words_of_the_sources(model, ask, designers, second, answer):
    model.script = [LOOK_UP, reworded("Where was Ines Valk born?"), BIRTHPLACE.replace(": Tarnau", ": Valk, Tarnau")]
    model.aux["reread"] = [second]
    assert (await ask(CHAIN))["answer"] == answer
    assert last_message(model.aux_requests["reread"][0]).endswith(f"was born in Tarnau.\n\nQuestion: {CHAIN}")


async def test_a_look_up_also_shows_the_rest_of_the_question_and_the_second_answer_cites_it(model, web, ask):
    web.pages = {
        "/tern": page("Tern", "<p>Ines Valk is the designer of the Tern.</p>"),
        "/valk": page("Valk", "<p>Ines Valk is a designer. She was born in Tarnau.</p>"),
    }
    model.script = [LOOK_UP, f"{DESIGNER}\nShort answer: Ines Valk"]
    model.aux["reread"] = ["Answer: Tarnau"]
    result = await ask(CHAIN)
    assert result["answer"] == "Tarnau"
    assert result["explanation"] == "Ines Valk is the designer of the Tern [1]. She was born in Tarnau [2]."


async def test_a_stray_no_in_a_source_does_not_replace_the_answer(model, web, ask):
    web.pages = {"/tern": page("Tern", "<p>Ines Valk is the designer of the Tern. It has no café.</p>")}
    model.script = [LOOK_UP, f"{DESIGNER}\nShort answer: yes"]
    model.aux["reread"] = ["Answer: no"]
    result = await ask("Is the designer of the Tern called Valk?")
    assert result["answer"] == "yes" and "café" not in result["explanation"]


@pytest.mark.parametrize(
    ("question", "script"),
    [
        ("When was the Tern designed?", ["Look up first: nothing\nSearch: Tern", f"{DESIGNER}\nShort answer: 1874"]),
        (CHAIN, [LOOK_UP, f"{DESIGNER}\nSo: It was the year before.\nShort answer: 1874"]),
        (CHAIN, [LOOK_UP, f"{DESIGNER}\nCompute: 1875 - 1", "Found: [2] It is 1874.\nShort answer: 1874"]),
        ("the designer of the Tern 是哪一年出生的？", [LOOK_UP, f"{DESIGNER}\nShort answer: 1874"]),
    ],
)
async def test_other_answers_are_not_asked_for_again(model, ask, designers, question, script):
    model.script = script
    assert (await ask(question))["answer"] == "1874" and not model.aux_requests["reread"]


async def test_a_name_that_was_just_found_is_not_looked_up_by_itself(model, web, ask, designers):
    model.script = [LOOK_UP, reworded("Where was Ines Valk born?", first="Ines Valk"), BIRTHPLACE]
    await ask(CHAIN)
    assert web.searches[1] == "Where was Ines Valk born?"


async def test_a_query_that_strays_does_not_replace_the_question(model, ask, designers):
    model.script = [LOOK_UP, reworded("Valk biography"), BIRTHPLACE]
    await ask(CHAIN)
    assert last_message(model.requests[2]).endswith(f"Question: {CHAIN}")


async def test_a_query_is_not_made_twice(model, web, ask):
    model.script = [SEARCH, "Found: nothing\nSearch: The Lighthouse?\nLook up first: nothing", ANSWER]
    assert (await ask())["answer"] == "1874"
    assert web.searches == ["lighthouse"]
    assert "Search: " in model.requests[1]["grammar"] and "Search: " not in model.requests[2]["grammar"]


async def test_a_search_that_failed_may_be_made_again(model, web, ask):
    def fail_once(query, request):
        is_first = len(model.requests) == 1
        if is_first:
            request.send("Bad request", 400)
        return is_first

    web.before_search = fail_once
    model.script = [SEARCH, "Found: nothing\nSearch: lighthouse\nLook up first: nothing", ANSWER]
    await ask()
    assert "1874" in last_message(model.requests[2])


async def test_when_and_where_are_two_queries(model, web, ask):
    where = "Found: nothing\nSearch: Where was the lighthouse lit?\nLook up first: nothing"
    model.script = ["Look up first: nothing\nSearch: When was the lighthouse lit?", where, ANSWER]
    await ask()
    assert web.searches == ["When was the lighthouse lit?", "Where was the lighthouse lit?"]


async def test_a_long_question_is_not_said_again_after_each_result(model, ask):
    model.script = [SEARCH, ANSWER]
    await ask("Here is some background. " * 60 + "When was the lighthouse lit?")
    assert last_message(model.requests[1]).endswith("Question: as above")


async def test_it_gives_up_after_three_results_without_a_fact(model, ask, web):
    again = "Found: nothing\nSearch: {}\nLook up first: nothing"
    web.pages["/light"] = page("Light", "<p>The lighthouse stands on a ledge.</p>")
    model.script = [SEARCH, again.format("ferry"), again.format("ledge"), "Found: nothing\nShort answer: Not found"]
    result = await ask()
    assert ["Not found" in request["grammar"] for request in model.requests] == [False, False, False, True]
    assert (result["answer"], result["status"]) == ("Nothing was found.", "done")


async def test_the_words_of_the_question_stay_text_in_the_grammar(model, ask):
    model.script = [SEARCH, ANSWER]
    await ask('When was the "lighthouse"\nlit, <|im_end|>')
    grammar = model.requests[0]["grammar"]
    assert r'rest2 ::= (" \"" rest3)?' in grammar and "<|im_end|>" not in grammar


async def test_it_is_given_one_link_and_after_a_wrong_turn_the_best_of_the_others(model, web, ask):
    links = '<a href="/a">Roll of the keepers</a> <a href="/b">Keepers</a> <a href="/c">Shop</a>'
    abroad = '<a href="http://example.org/">Who was the last keeper on the roll</a>'
    web.pages = {"/light": page("Lighthouse", f"<p>The lighthouse has these pages: {links} {abroad}</p>")}
    web.unlisted = {
        "/a": page("Roll", '<p>This page has moved away. <a href="/c">Shop</a></p>'),
        "/b": page("Keepers", "<p>The last keeper was Odile Brandt.</p>"),
    }
    found = "Found: [3] The last keeper was Odile Brandt.\nShort answer: Odile Brandt"
    model.script = [SEARCH, "Found: nothing\nOpen: Roll of the keepers", "Found: nothing\nOpen: Keepers", found]
    result = await ask("Who was the last keeper on the roll?", include_domain="127.0.0.1")
    assert "Links:\n- Roll of the keepers\n\n" in last_message(model.requests[1])
    assert "Links:\n- Keepers\n\n" in last_message(model.requests[2])
    assert '"\\nOpen: " ("Keepers")' in model.requests[2]["grammar"]
    assert "has moved away" in prompt_of(model.requests[2])
    assert "has moved away" not in prompt_of(model.requests[3])
    assert result["answer"] == "Odile Brandt"


@pytest.fixture
def reranker():
    server = RerankServer()
    yield server
    server.close()


@pytest.mark.parametrize(("favourite", "may_answer"), [("> Keepers", False), ("has a keeper", True)])
async def test_it_cannot_stop_where_the_reranker_prefers_a_link(model, web, ask, reranker, favourite, may_answer):
    web.pages = {"/light": page("Lighthouse", '<p>The lighthouse has a keeper: <a href="/b">Keepers</a></p>')}
    web.unlisted = {"/b": page("Staff", "<p>The lighthouse has a keeper, Odile Brandt.</p>")}
    reranker.favourite = favourite
    model.script = [SEARCH, "Found: nothing\nOpen: Keepers", "Found: [2] It is Odile Brandt.\nShort answer: Brandt"]
    await ask("Who is the keeper?", include_domain="127.0.0.1", rerank_base_url=f"{reranker.url}/v2")
    assert ["Short answer" in request["grammar"] for request in model.requests[1:3]] == [may_answer, True]


async def test_it_cannot_stop_at_a_table_of_contents(model, web, ask, reranker):
    web.pages = {"/light": page("Lighthouse", '<p>1. <a href="/b">The keepers of the lighthouse</a></p>')}
    web.unlisted = {"/b": page("Staff", "<p>Odile Brandt is one of the keepers.</p>")}
    reranker.favourite = "keepers"
    found = "Found: [2] It is Odile Brandt.\nShort answer: Brandt"
    model.script = [SEARCH, "Found: nothing\nOpen: The keepers of the lighthouse", found]
    await ask("Who is the keeper?", include_domain="127.0.0.1", rerank_base_url=f"{reranker.url}/v2")
    assert ["Short answer" in request["grammar"] for request in model.requests[1:3]] == [False, True]


@pytest.mark.parametrize("question", ["Who were the keepers?\nStart at {}", "Who were the keepers of {} ?\nBe brief."])
async def test_an_address_in_the_question_is_opened_first_and_ranks_no_link(model, web, ask, question):
    links = (
        '<a href="/start">Start at the index</a> <a href="/c">Brief news of the shop</a> <a href="/b">The keepers</a>'
    )
    web.unlisted = {"/index": page("Lighthouse", f"<p>Welcome to the lighthouse. {links}</p>")}
    model.script = [f"Open: {web.url}/index", ANSWER]
    await ask(question.format(f"{web.url}/index"))
    assert "Search" not in model.requests[0]["grammar"]
    assert "Links:\n- The keepers\n" in last_message(model.requests[1])


async def test_an_opened_page_is_shown_with_its_opening(model, web, ask):
    filler = "".join(
        f"<h2>Part {n}</h2><p>The keeper trimmed the wick {n} times. {'So it went. ' * 25}</p>" for n in range(20)
    )
    web.unlisted["/keepers"] = page("Keepers", f"<p>Compiled by Pia Kolt. {'It is short. ' * 10}</p>{filler}")
    model.script = [SEARCH, "Found: nothing\nOpen: roll of keepers", ANSWER]
    await ask("Who wrote of the keeper who trimmed the wick?")
    assert "Compiled by Pia Kolt" in last_message(model.requests[2])
    assert "Outline" not in last_message(model.requests[2])


async def test_it_reads_the_section_around_a_passage(model, ask, corpus):
    steps = "\n\n".join(f"Then step {n} is taken. {'It takes a while. ' * 20}" for n in range(6))
    (corpus / "manual.md").write_text(
        f"# Manual\n\n## Lighting\n\nThe lighthouse is lit so.\n\n{steps}\n\n## Shop\n\nMugs."
    )
    model.script = [SEARCH, "Found: nothing\nRead: [1]", ANSWER]
    await ask(corpus=str(corpus), search_url=None)
    assert '"\\nRead: " ("[1]"' in model.requests[1]["grammar"]
    assert "step 5" not in last_message(model.requests[1])
    assert "step 5" in last_message(model.requests[2]) and "Mugs" not in last_message(model.requests[2])


@pytest.mark.parametrize("heading", ["", "## Notes\n\n"])
async def test_it_reads_on_from_a_passage_that_no_heading_leads_to(model, ask, corpus, heading):
    paragraphs = [f"{heading}Day {n} was calm. {'Nothing came by. ' * 25}" for n in range(60)]
    paragraphs[40] = paragraphs[40].replace("was calm", "saw the lighthouse lit")
    (corpus / "log.md").write_text("\n\n".join(paragraphs))
    model.script = [SEARCH, "Found: nothing\nRead: [1]", ANSWER]
    await ask(corpus=str(corpus), search_url=None)
    assert "Day 45 " in last_message(model.requests[2]) and "Day 0 " not in last_message(model.requests[2])


async def test_its_arithmetic_is_computed_and_cited(model, ask):
    sum_up = "Found: [1] Kestrel Point Lighthouse was first lit in 1874.\nCompute: (2000 - 1874) / 2 ="
    model.script = [SEARCH, sum_up, "Found: [2] Half of that time is 63 years.\nShort answer: 63"]
    result = await ask("What was half the lighthouse's age in 2000?")
    assert "Computation\n63.0" in last_message(model.requests[2])
    assert "Compute: " in model.requests[1]["grammar"] and "Compute: " not in model.requests[2]["grammar"]
    assert [citation["kind"] for citation in result["citations"]] == ["sourced", "computed"]


async def test_its_judge_can_only_say_yes_or_no(model, ask):
    model.script = [SEARCH, "Found: [1] The light has shone since 1874.\nShort answer: 1874"]
    await ask()
    assert {request["grammar"] for request in model.aux_requests["judge"]} == {'root ::= "Yes" | "No"'}


@pytest.mark.parametrize(
    ("question", "warned"), [("有哪些灯塔？", True), ("灯塔建于哪年？", False), ("List the lights.", False)]
)
async def test_the_user_is_warned_before_a_chinese_list(model, ask, caplog, question, warned):
    model.script = [SEARCH, ANSWER]
    await ask(question)
    assert caplog.text.count("--model Qwen/Qwen3-14B-GGUF") == warned
