"""The bench's plumbing, on tiny data, and the caches and queries that keep its figures low."""

import json

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from webthinker.core import Settings
from webthinker.core.evidence import Page
from webthinker.evals.bench import base, corpus, long_runs, prefix
from webthinker.evals.bench.site import invented_web
from webthinker.evals.meter import Meter
from webthinker.models.embedded import cores
from webthinker.tools.engines import corpus as corpus_engine
from webthinker.tools.engines import corpus_queries
from webthinker.tools.ranking.lexical import rank_passages
from webthinker.tools.ranking.page_index import Pool, index_of
from webthinker.tools.ranking.ranker import Candidate
from webthinker.tools.ranking.selection import select
from webthinker.tools.store import base as store_base
from webthinker.tools.store import open_store


def by_words(text):
    return [*map(hash, text.split())]


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setattr(base, "default_tokenizer", lambda: by_words)
    return base.Bench(Settings(), None, tmp_path)


def rows_of(ran):
    return [json.loads(line) for line in ran.out.splitlines()]


def test_a_part_without_its_data_says_why(cli, tmp_path):
    ran = cli("bench", "tokens", "retrieval")
    assert ran.status == 0 and ran.out.count("skipped") == 3 and "--data DIR" in ran.out
    (tmp_path / "docs-questions.jsonl").write_text("")
    assert "--search-url" in rows_of(cli("bench", "cpu", "--data", tmp_path, "--json"))[0]["skipped"]
    assert cli("bench", "speed").status == cli("bench", "--data", "nowhere").status == 2


def test_evidence_counts_only_if_a_model_was_shown_it(cli, bench, tmp_path):
    rows = [
        {"id": each, "question": "Why?", "query": "tern ferry", "evidence": each}
        for each in ("tern ferry", "zebra crossing")
    ]
    (tmp_path / "docs-questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with invented_web() as site:
        ran = cli("bench", "tokens", "--data", tmp_path, "--search-url", site, "--allow-host", "127.0.0.1")
    reached, missed, *cost = ran.out.splitlines()
    read = " ".join(cost)
    assert "MISSED" in reached and "1 of 2" in reached and missed.strip() == "missed: zebra crossing"
    assert "holds" in read and "the paper's code 14,839" in read and "explore" in read


def test_the_meter_counts_a_prefix_once():
    meter, asked, reply = Meter(by_words), HumanMessage("one two three "), AIMessage("")
    for messages in ([asked], [asked], [HumanMessage("one two four ")]):
        meter.count("think", messages, "", reply)
    first, same, changed = (call.read for call in meter.calls)
    assert same == 0 and changed == first - 3


def test_retrieval_is_scored_beside_plain_bm25(cli, bench, tmp_path):
    """Only stemming finds the answer, which stands beyond the budget."""
    answer = "The keeper painted it."
    text = "\n\n".join([*(f"Wave {number} broke on the shore. " * 12 for number in range(40)), answer])
    asked = {"question": "Who paints?", "answers": [{"answer_start": text.index(answer), "text": answer}]}
    (tmp_path / "xquad").mkdir()
    for language in ("en", "zh"):
        article = {"title": "Coast", "paragraphs": [{"context": text, "qas": [asked, asked]}]}
        (tmp_path / "xquad" / f"xquad.{language}.json").write_text(json.dumps({"data": [article]}))
    skipped, english, _ = rows_of(cli("bench", "retrieval", "--data", tmp_path, "--json"))
    assert "has no passages" in skipped["skipped"]
    assert (english["value"], english["target"], english["holds"]) == (100, ["over", 0], True)


def test_the_prefix_changes_at_folds_and_nowhere_else(tmp_path):
    calls, folds = prefix.play(tmp_path, 5, protocol="tools", context=3000)
    prompts = [call.prompt for call in calls if call.job == "think"]
    assert any(folds) and [not prompts[n].startswith(prompts[n - 1]) for n in range(1, 6)] == folds[1:]


def test_a_report_indexes_each_page_once_though_the_cache_is_small(tmp_path, monkeypatch):
    monkeypatch.setattr(store_base, "RECENT_BYTES", 1_200_000)
    draft = [{"draft": name, "instructions": "tern ferry"} for name in ("Terns", "Ferries")]
    with invented_web() as site:
        ran = long_runs.measure(
            str(tmp_path), site, [{"search": "tern"}, draft[0], {"search": "ferry"}, draft[1]], None, "T"
        )
    assert ran["indexed"] == ran["pages"] == 20 and ran["storage"] > 0


def test_a_corpus_is_generated_indexed_and_searched(bench, monkeypatch):
    monkeypatch.setattr(corpus, "SEARCHES", 4)
    assert [*corpus.growth(bench, 5, 20)][-1].value == 4


async def test_an_index_goes_with_its_page_and_pages_are_bounded_by_size(home, monkeypatch):
    monkeypatch.setattr(store_base, "RECENT_BYTES", 100_000)
    store, keys = open_store(Settings(home=home)), []
    for number in range(3):
        page = Page(f"u{number}", "", f"Tide {number}. " * 1500)
        await store.put([page], "")
        keys.append(Pool([page]).pages[0].hash)
    before = index_of.misses
    Pool([store.page(keys[2])])
    assert index_of.misses == before
    Pool([store.page(keys[0])])
    assert index_of.misses == before + 1


def test_a_passage_brings_what_goes_on_from_it_but_not_the_next_section():
    filler = "Gulls nest here in spring. " * 12
    text = f"# Depth\n\n{filler}\n\n# Fare\n\nThe ferry fare is fixed. {filler}\n\nIt is 9 crowns. {filler}"
    chosen = select(rank_passages([Candidate(Page("u", "", text))], "ferry", ""), 750, ())
    assert "9 crowns" in chosen[-1].text and "Depth" not in chosen[0].text


async def test_common_terms_still_rank_and_a_large_corpus_is_rescanned_aside(tmp_path, home, monkeypatch):
    monkeypatch.setattr(corpus_queries, "MAX_SCORED", 2)
    monkeypatch.setattr(corpus_engine, "FILES_WORTH_A_WAIT", 1)
    (folder := tmp_path / "docs").mkdir()
    texts = ["tern coast", "tern ferry", "ferry pier", "ferry dock", "pier crane", "pier rope", "gull", "seal", "crab"]
    for number, text in enumerate(texts):
        (folder / f"{number}.txt").write_text(text)
    engine = corpus_engine.Corpus(folder, home)

    async def found(query):
        return [hit.snippet for hit in await engine.search(query, 5)]

    assert await found("tern ferry") == ["tern ferry", "tern coast", "ferry pier", "ferry dock"]
    assert (await found("ferry pier whale"))[0] == "ferry pier"
    assert len(await found("ferry")) == 3
    (folder / "new.txt").write_text("whale")
    engine.expire()
    await found("whale")
    engine._rescan.join()
    assert await found("whale") == ["whale"]


@pytest.mark.parametrize(
    ("quota", "loads", "threads"),
    [("max 100000", [0] * 8, 8), ("200000 100000", [0] * 8, 2), ("max 100000", [100] * 5 + [0] * 3, 3)],
)
def test_threads_keep_to_idle_cores_and_a_containers_quota(tmp_path, monkeypatch, quota, loads, threads):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(cores, "CGROUP", tmp_path)
    monkeypatch.setattr(cores, "_allowed", lambda: set(range(8)))
    monkeypatch.setattr(cores.psutil, "cpu_count", lambda logical=True: 8)
    monkeypatch.setattr(cores.psutil, "cpu_percent", lambda *_, **__: loads)
    assert cores.idle_cores() == threads
