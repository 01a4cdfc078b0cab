"""The baselines, the ablations and the paper's profile, through `webthinker eval`."""

import json
import re
import sys
from pathlib import Path

import pytest

from support import reports
from support.evals import QUIZ, lines_of, reader, save
from support.servers import Reply, draft, is_explorer, navigate, page, prompt_of, search


@pytest.fixture
def run(cli, flags, model):
    model.script = reader
    return lambda *more, rows=QUIZ: cli("eval", save(rows), *flags, "--json", "-o", "out", *more)


def tools_of(request):
    return [tool["function"]["name"] for tool in request["tools"]]


def test_methods_are_scored_side_by_side(run, web):
    direct, rag, own = run("--method", "direct, RAG", "--method", "webthinker", "--no-explorer").rows
    assert [(row["method"], row["n"], row["accuracy"]) for row in (direct, rag, own)] == [
        ("direct", 2, 0),
        ("rag", 2, 1),
        ("webthinker", 2, 1),
    ]
    assert [row["usage"]["model_calls"] for row in (direct, rag)] == [2, 2]
    assert rag["interval"][0] < 0.5 and set(rag["groups"]["level"]) == {"easy", "hard"}
    assert [each["scores"]["f1"]["mean"] for each in own["comparisons"]] == [1, 0]
    assert sorted(web.searches) == sorted([*(row["question"] for row in QUIZ), "lighthouse", "ferry"])
    assert [row["answer"] for row in lines_of("out/results.jsonl")] == ["no idea"] * 2 + ["1874", "212"] * 2
    traces = set(re.findall(r'href="(traces/[^"]+)"', Path("out/index.html").read_text("utf-8")))
    assert sum("granite ledge" in Path("out", each).read_text("utf-8") for each in traces) >= 2


def test_rag_reads_five_passages(run, model, web):
    web.pages = {f"/{n}": page(f"Lamp {n}", f"<p>The lighthouse has lamp {n}.</p>") for n in range(8)}
    run("--method", "rag", "--limit", 1)
    assert re.findall(r"^\[(\d+)\]", prompt_of(model.requests[0]), re.MULTILINE) == [*"12345"]


def test_planned_rag_runs_its_plan_or_else_the_question(run, model, web):
    model.aux["queries"] = ["Search: kestrel\nSearch: kestrel\n**Search:** granite", "I would rather not."]
    assert run("--method", "planned-rag", "--concurrency", 1).rows[0]["accuracy"] == 1
    assert web.searches == ["kestrel", "granite", QUIZ[1]["question"]]


@pytest.mark.parametrize(("queries", "searched"), [(["none"], 1), (["ledge", "ledge"], 2), (["ledge", "granite"], 3)])
def test_iterative_rag_searches_until_it_is_content_or_repeats_or_has_had_three(run, model, web, queries, searched):
    model.script = [*(f"Found: little\nSearch: {query}" for query in queries), "\\boxed{1874}"]
    assert run("--method", "iterative-rag", "--limit", 1).rows[0]["accuracy"] == 1
    assert len(web.searches) == searched


def test_a_reply_that_was_cut_off_is_a_failure(run, model):
    model.script = [Reply("1874 is one guess, but", finish="length")]
    assert run("--method", "direct", "--limit", 1).rows[0]["failed"] == 1


def test_a_small_model_is_held_to_a_form_in_the_baselines_too(run, model):
    model.cards = [{"id": "SmolLM3-3B", "owned_by": "llamacpp"}]
    model.script = ["Found: It was lit in 1874.\nShort answer: 1874 [1]"]
    assert run("--method", "rag", "--limit", 1).rows[0]["accuracy"] == 1
    assert "Short answer: " in model.requests[0]["grammar"]


@pytest.mark.parametrize(("method", "flag"), [("no-explorer", "--explorer"), ("with-explorer", "--no-explorer")])
def test_the_explorer_ablations_beat_the_flag(run, model, method, flag):
    model.script = lambda body: "**Final Information** It was lit in 1874 [1]." if is_explorer(body) else reader(body)
    assert run("--method", method, flag, "--limit", 1).rows[0]["accuracy"] == 1
    assert any(map(is_explorer, model.requests)) == (method == "with-explorer")


@pytest.mark.parametrize(("protocol", "word"), [("tools", "navigate"), ("inline", "click_link"), ("guided", "Open")])
def test_without_clicking_no_context_is_offered_a_link(run, model, protocol, word):
    turn = {
        "tools": search("lighthouse"),
        "inline": "<|begin_search_query|>lighthouse<|end_search_query|>",
        "guided": "Missing: the year\nSearch: lighthouse",
    }[protocol]
    for method in ("webthinker", "no-clicking"):
        model.script, model.requests = [turn, "Answer: 1874", "Answer: 1874"], []
        assert run("--method", method, "--protocol", protocol, "--limit", 1).rows[0]["accuracy"] == 1
        sent = json.dumps(model.requests)
        assert len(model.requests) == 3  # the explorer's is among them
        assert (word in sent, "Links:" in sent) == (method == "webthinker",) * 2


def test_a_click_is_not_run_without_clicking(run, model, web):
    model.script = [navigate(f"{web.url}/keepers"), search("lighthouse"), "Answer: 1874"]
    run("--method", "no-clicking", "--no-explorer", "--limit", 1)
    assert web.fetches == ["/light"]


def test_a_small_model_may_begin_at_the_address_in_its_question(run, model, web):
    model.cards = [{"id": "SmolLM3-3B", "owned_by": "llamacpp"}]
    model.script = [f"Missing: the keeper\nOpen: {web.url}/keepers", "Found: [1] She was.\nAnswer: Odile Brandt"]
    rows = [{"question": "Who was the last keeper?", "answer": "Odile Brandt", "start": f"{web.url}/keepers"}]
    assert run("--no-explorer", rows=rows).rows[0]["accuracy"] == 1
    assert f"{web.url}/keepers" in model.requests[0]["grammar"] and not web.searches


@pytest.mark.parametrize("method", ["rag", "webthinker"])
def test_the_hosts_that_publish_answers_are_left_out(run, model, web, monkeypatch, method):
    monkeypatch.setattr("webthinker.evals.setting_up.ANSWER_HOSTS", ("localhost",))
    leak = {"url": f"http://localhost:{web.server_port}/light", "title": "Quiz", "content": "It was lit in 1874."}
    web.before_search = lambda _, request: request.send({"results": [leak]}) or True
    model.script = [navigate(leak["url"]), search("lighthouse")] * (method != "rag") + ["Answer: no idea"]
    run("--method", method, "--no-explorer", "--limit", 1, "--allow-host", "localhost")
    assert not web.fetches and "1874" not in json.dumps(model.requests)
    assert web.searches and "site:" not in web.searches[0]


def test_a_sets_own_paragraphs_are_its_corpus(cli, model):
    paragraph = {
        "context": "It was lit in 1901.",
        "qas": [{"question": "Lighthouse lit?", "answers": [{"text": "1901"}]}],
    }
    Path("squad.json").write_text(json.dumps({"data": [{"title": "Lighthouse", "paragraphs": [paragraph]}]}))
    model.script = ["\\boxed{1901}"]
    assert cli("eval", "squad.json", "--method", "rag", "--base-url", model.base_url, "--json").rows[0]["accuracy"] == 1
    assert "It was lit in 1901." in prompt_of(model.requests[0])


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("Qwen/QwQ-32B", "<|im_start|>assistant\n<think>"),
        ("lixiaoxi45/WebThinker-QwQ-32B", "<|im_start|>assistant\n<think>"),
        *((f"deepseek-ai/DeepSeek-R1-Distill-Qwen-{size}B", "<｜Assistant｜><think>") for size in (7, 14, 32)),
        *((f"lixiaoxi45/WebThinker-R1-{size}B", "<｜Assistant｜><think>") for size in (7, 14, 32)),
    ],
)
def test_the_papers_backbones_get_their_template_and_sampling(run, model, name, opening):
    model.cards, model.script = [{"id": name, "owned_by": "vllm"}], ["</think>\\boxed{1874}"]
    [row] = run("--profile", "paper", "--judge", "exact", "--limit", 1).rows
    [request] = model.requests
    assert request["prompt"].rstrip().endswith(opening) and "<|begin_search_query|>" in request["prompt"]
    assert "ambiguous" not in request["prompt"]
    assert [request[key] for key in ("temperature", "top_p", "top_k", "repetition_penalty")] == [0.7, 0.8, 20, 1.05]
    notes = "\n".join(row["notes"])
    assert row["accuracy"] == 1 and "The model is" not in notes
    assert f"not Qwen2.5-{name.rpartition('-')[2]}-Instruct" in notes


def test_the_papers_profile_reads_ten_pages_and_says_what_differs(run, model, web):
    text = "".join(f"<p>The lighthouse has {n} steps. {'It is a long way up. ' * 12}</p>" for n in range(60))
    web.pages = {f"/{n}": page(f"Tower {n}", f"<p>Tower {n}.</p>{text}") for n in range(12)}
    model.cards.append({"id": "Qwen/Qwen2.5-72B-Instruct"})
    model.aux["grade"] = ["Correct: no"]
    [row] = run("--profile", "paper", "--model", "scripted", "--method", "rag", "--limit", 1).rows
    prompt = prompt_of(model.requests[0])
    assert len(web.fetches) == 10 and 10 * 3500 < len(prompt) < 10 * 4500
    assert model.aux_requests["grade"][0]["model"] == "Qwen/Qwen2.5-72B-Instruct"
    notes = "\n".join(row["notes"])
    assert "The model is scripted" in notes and "not Bing" in notes and "The judge is" not in notes


def test_the_papers_profile_allows_twenty_searches(run, model, web):
    model.script = [*(search(f"lighthouse {n}") for n in range(21)), "Answer: 1874"]
    run("--profile", "paper", "--no-explorer", "--judge", "exact", "--limit", 1)
    assert len(web.searches) == 20 and "limit of 20 searches" in prompt_of(model.requests[-1])


TOPICS = [{"topic": reports.TOPIC}]


def marks(body):
    lines = re.findall(r"^(Report [A-Z]\b.*):$", prompt_of(body), re.MULTILINE)
    return "\n".join(f"{line}: 6" for line in lines)


def test_without_drafting_the_report_is_written_once(run, ferries):
    ferries.script = [search("ferry"), "I have finished my work."]
    ferries.aux["section"] = ferries.aux["summary"] = reports.cited(f"{reports.SEATS[:-1]} {{200}}.")
    [row] = run("--method", "no-drafting", "--no-explorer", "--judge", "exact", rows=TOPICS).rows
    assert (
        tools_of(ferries.requests[0]) == ["search", "navigate", "read", "compute"]
        and len(ferries.aux_requests["section"]) == 1
    )
    assert "200 passengers" in Path("out/reports/no-drafting/1.md").read_text("utf-8")
    assert row["scores"]["citation_accuracy"]["mean"] == 1


def test_reports_are_judged_beside_those_of_a_folder(run, ferries, web):
    script = [search("ferry"), draft("Capacity"), "Done.", "Done.", "Done."]
    ferries.script = lambda body: marks(body) if "You grade research" in prompt_of(body) else script.pop(0)
    Path("theirs/rival").mkdir(parents=True)
    Path("theirs/rival/1.md").write_text(f"The Tern carries 900 passengers on each crossing ({web.url}/tern).")
    own, rival = run("--method", "no-check", "--no-explorer", "--reports", "theirs", rows=TOPICS).rows
    assert tools_of(ferries.requests[0]) == ["search", "navigate", "read", "compute", "draft"]
    assert [(row["method"], row["accuracy"]) for row in (own, rival)] == [("no-check", 0.6), ("rival", 0.6)]
    assert [row["scores"]["citation_accuracy"]["mean"] for row in (own, rival)] == [1, 0]


def test_a_folder_of_reports_can_be_judged_before_and_after_a_method(run, model, web):
    Path("theirs").mkdir()
    Path("theirs/1.md").write_text(f"The Tern carries 200 passengers on each crossing ({web.url}/tern).")
    model.script = ["# Ferries\n\nThe Tern is a large ferry."]
    command = ("--reports", "theirs", "--judge", "exact")
    assert run(*command, rows=TOPICS).rows[0]["scores"]["sources_read"]["mean"] == 0
    web.pages = dict(reports.PAGES)
    assert len(run(*command, "--method", "direct", rows=TOPICS).rows) == 2
    assert run(*command, rows=TOPICS).rows[0]["scores"]["sources_read"]["mean"] == 1
    model.cards = [{"id": "another"}]
    assert "model was scripted" in run(*command, "--method", "direct", rows=TOPICS).err


def test_scores_are_kept_where_the_map_cannot_be_drawn(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.decomposition", None)
    Path("theirs").mkdir()
    Path("theirs/1.md").write_text("\n\n".join(f"Ferry {n} sails from pier {n} every single day." for n in range(12)))
    [row] = run("--reports", "theirs", "--judge", "exact", rows=TOPICS).rows
    assert row["n"] == 1 and "needs the evals extra" in row["notes"][-1]
