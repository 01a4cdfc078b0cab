"""What keeps a small model's report on its topic."""

from contextlib import closing

import pytest

from support.rerankers import RerankServer
from support.servers import page, prompt_of
from webthinker.graphs import research_graph

TOPIC = "How fast is the Tern, and what does the Tern cost?"
PLAN = (
    "Title: The Tern\nCompared: none\nSection: Speed: How fast is the Tern?\nSection: Fares: What does the Tern cost?"
)
SPEED = "The Tern is fast, and makes 18 knots in calm water."
PAINT = "Her hull was painted green in the spring of 1990."
SEARCH = "Missing: the speed\nSearch: How fast is the Tern?"


@pytest.fixture
def write(model, web, settings):
    model.cards = [{"id": "SmolLM3-3B", "owned_by": "llamacpp"}]
    web.pages = {
        "/tern": page("The Tern", f"<p>{PAINT} {SPEED}</p>"),
        "/cars": page("Racing cars", "<p>How fast is a racing car? Its speed is fast indeed, at 300 km an hour.</p>"),
    }
    model.script = [SEARCH, "Missing: a section\nDraft: Speed", "Missing: nothing\nFinish: the report"]
    model.aux["plan"] = [PLAN]
    model.aux["paragraph"] = lambda _: f"From 1: {PAINT}\nFrom 1: {SPEED}"

    async def run(topic=TOPIC, **overrides):
        return await research_graph(settings(**overrides)).ainvoke({"question": topic, "mode": "report"})

    return run


async def test_the_writer_is_given_no_page_on_another_subject(model, write):
    with closing(RerankServer()) as reranker:
        reranker.favourite, reranker.high, reranker.low = "Tern", 0.998, 0.7
        await write(rerank_base_url=f"{reranker.url}/v2")
    prompts = [prompt_of(request) for request in model.aux_requests["paragraph"]]
    assert SPEED in prompts[0] and not any("racing car" in prompt for prompt in prompts)


async def test_a_passage_that_suits_another_section_better_comes_last(model, web, write):
    fares = "How fast the Tern sells out! Speed is what a ticket for the Tern buys, and it costs 9 crowns."
    web.pages = {"/fares": page("The Tern", f"<p>{fares}</p>"), "/tern": page("The Tern", f"<p>{SPEED}</p>")}

    def reply(request):
        query, texts = reranker.requests[-1]["query"], reranker.requests[-1]["documents"]
        scores = [0.01 if query.startswith("Fares") and "crowns" not in text else 0.9 for text in texts]
        request.send({"results": [{"index": index, "relevance_score": each} for index, each in enumerate(scores)]})

    with closing(RerankServer()) as reranker:
        reranker.reply = reply
        await write(rerank_base_url=f"{reranker.url}/v2")
    prompt = prompt_of(model.aux_requests["paragraph"][0])
    assert prompt.rindex(SPEED) < prompt.index(fares)


async def test_the_writer_is_given_no_table_of_contents(model, web, write):
    contents = "".join(f'<p><a href="/{part}">How fast the Tern is at speed, in part {part}.</a></p>' for part in "abc")
    web.pages["/contents"] = page("The Tern", contents)
    await write()
    prompts = [prompt_of(request) for request in model.aux_requests["paragraph"]]
    assert SPEED in prompts[0] and not any("in part a" in prompt for prompt in prompts)


@pytest.mark.parametrize("scrap", ["J.3.7.1.", "目录内容包括 3.7.1.", "| 船 | 3.7.1 | 绿色 | 这是一艘渡轮。"])
async def test_a_heading_or_a_table_row_is_no_sentence(model, write, scrap):
    model.aux["paragraph"] = lambda _: f"From 1: Tern 的航速可达 18 节。\nFrom 1: {scrap}"
    report = (await write("Tern 的航速和票价是多少？"))["report"]
    assert "18 节" in report and "3.7.1" not in report


async def test_an_english_sentence_may_quote_a_chinese_name(model, write):
    model.aux["paragraph"] = lambda _: "From 1: Tern (燕鸥) makes 18 knots."
    assert "Tern (燕鸥) makes 18 knots" in (await write())["report"]


async def test_a_chinese_summary_repeats_a_sentence_of_the_section(model, write):
    model.aux["paragraph"] = lambda _: "From 1: Tern 的航速可达 18 节。"
    report = (await write("Tern 的航速和票价是多少？"))["report"]
    assert report.count("Tern 的航速可达 18 节") == 2 and not model.aux_requests["point"]


async def test_the_summary_answers_a_sections_question_from_its_most_telling_sentence(model, write):
    await write()
    assert f"- {SPEED}\n- {PAINT}\nQuestion: How fast is the Tern?" in prompt_of(model.aux_requests["point"][0])


async def test_a_sentence_that_leans_on_another_is_not_summed_up(model, web, write):
    leaning = "Without this engine, the Tern is not fast at all."
    web.pages = {"/tern": page("The Tern", f"<p>{SPEED} {leaning}</p>")}
    model.aux["paragraph"] = lambda _: f"From 1: {SPEED}\nFrom 1: {leaning}"
    assert leaning[:-1] in (await write())["report"]
    assert leaning not in prompt_of(model.aux_requests["point"][0])


async def test_a_point_that_the_form_cut_off_is_not_in_the_summary(model, write):
    model.aux["point"] = lambda _: "Answer: " + f"{SPEED} " * 9 + "The Tern makes"
    model.aux["judge"] = lambda _: "Yes"
    report = (await write())["report"]
    assert "The Tern makes" not in report and report.count(SPEED[:-1]) == 2


async def test_a_section_is_searched_for_by_its_words_and_question_and_at_most_twice(model, write):
    model.script.insert(1, "Missing: more\nSearch: knots")
    await write()
    first, second, third = (request["grammar"] for request in model.requests[:3])
    for query in ("Tern", "Tern Speed", "Speed: How fast is the Tern?"):
        assert f'"\\nSearch: " ("{query}")' in first
    assert "Search: " in second and "Search: " not in third


async def test_it_adds_nothing_to_the_plan_unasked(model, write):
    model.aux["plan"] = [PLAN.rpartition("\n")[0]]
    await write()
    last = model.requests[-1]["grammar"]
    assert "shorten it" in last and "Draft: " not in last and "add to it" not in last


async def test_the_user_is_warned_before_a_chinese_report_is_planned(model, write, caplog):
    warned = []
    model.aux["plan"] = lambda _: warned.append("--model Qwen/Qwen3-14B-GGUF" in caplog.text) or PLAN
    await write("Tern 的航速和票价是多少？")
    assert warned == [True]
