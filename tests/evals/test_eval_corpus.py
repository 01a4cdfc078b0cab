"""An evaluation on the user's own documents: stale runs, answers within reach, and private text."""

import json
from pathlib import Path

import pytest

from support.collections import collection_of
from support.evals import QUIZ, reader, save
from support.reports import cited
from support.servers import draft, page, prompt_of, search
from webthinker.core.settings import Settings
from webthinker.evals.fingerprints import weights_fingerprint
from webthinker.evals.folder import Journal
from webthinker.evals.grading import Grader
from webthinker.evals.results.scored import Scored
from webthinker.tools.library import open_library


@pytest.fixture
def run(cli, model, corpus):
    model.script = reader
    (corpus / "light.md").write_text("The lighthouse was first lit in 1784.")
    command = ["--base-url", model.base_url, "--corpus", corpus, "--method", "rag", "--json"]
    return lambda *more, data="quiz.jsonl": cli("eval", save(QUIZ[:1], data), *command, *more)


def test_a_changed_corpus_is_evaluated_anew(run, model, corpus):
    assert run().rows[0]["accuracy"] == 0
    (corpus / "light.md").write_text("The lighthouse was first lit in 1874, at dusk.")
    assert run().rows[0]["accuracy"] == 1
    assert run().rows[0]["accuracy"] == 1 and len(model.requests) == 2


def test_a_named_folder_refuses_a_changed_corpus(run, corpus):
    run("-o", "out")
    (corpus / "more.md").write_text("The ferry carries 212.")
    ran = run("-o", "out")
    assert ran.status == 2 and "have changed since" in ran.err


def test_a_folder_without_a_fingerprint_carries_on_and_gets_one(run, model):
    about = Path(run().rows[0]["folder"], "eval.json")
    stored = json.loads(about.read_text())
    about.write_text(json.dumps({name: value for name, value in stored.items() if name != "contents"}))
    assert run().status == 0 and len(model.requests) == 1
    assert json.loads(about.read_text()) == stored


def test_weights_that_were_trained_again_have_another_fingerprint(tmp_path):
    weights = tmp_path / "adapter_model.safetensors"
    settings = Settings(model=str(tmp_path))
    weights.write_bytes(b"first")
    before = weights_fingerprint(settings)
    assert weights_fingerprint(settings) == before
    weights.write_bytes(b"second")
    assert weights_fingerprint(settings) != before
    assert weights_fingerprint(Settings(model="someone/model")) is None


def test_answers_may_not_lie_in_the_corpus(run, model, corpus):
    for ran in (run("-o", corpus / "out"), run(data=corpus / "quiz.jsonl")):
        assert ran.status == 2 and "lies in the corpus" in ran.err
    assert not model.requests and not (corpus / "out").exists()


@pytest.mark.parametrize(("flag", "sent"), [("--private", False), ("--no-private", True)])
def test_a_baselines_query_after_private_text_stays_off_the_web(cli, flags, model, web, corpus, flag, sent):
    (corpus / "light.md").write_text("The lighthouse was first lit by Quillfeather.")
    model.script = ["Search: Quillfeather", "Search: none", "\\boxed{1874}"]
    more = ["--search", "searxng", "--corpus", corpus, "--method", "iterative-rag", flag]
    ran = cli("eval", save(QUIZ[:1]), *flags, *more)
    assert ran.status == 0 and "Quillfeather" in prompt_of(model.requests[0])
    assert ("Quillfeather" in str(web.searches + web.fetches)) is sent


@pytest.mark.parametrize(("flag", "sent"), [("--private", False), ("--no-private", True)])
def test_an_address_that_a_baseline_made_up_from_private_text_is_not_opened(cli, flags, model, web, corpus, flag, sent):
    (corpus / "light.md").write_text("The lighthouse was first lit by Quillfeather.")
    model.script = [f"The lighthouse was lit by its first keeper ({web.url}/Quillfeather)."]
    topics = save([{"topic": "The lighthouse"}])
    more = ["--search", "searxng", "--corpus", corpus, "--method", "rag", "--judge", "exact", flag]
    assert cli("eval", topics, *flags, *more).status == 0
    assert ("Quillfeather" in str(web.searches + web.fetches)) is sent


@pytest.mark.parametrize(("flag", "sent"), [("--private", False), ("--no-private", True)])
def test_a_private_address_in_the_agents_report_is_not_opened(cli, flags, model, web, corpus, flag, sent):
    sentence = f"The vault opens for those who visit {web.url}/Quillfeather at dusk"
    (corpus / "vault.md").write_text(f"{sentence}.")
    model.aux["plan"] = lambda body: "Title: The vault\nSection: Vault: how it opens"
    model.aux["section"] = cited(f"{sentence} {{vault opens}}.")
    model.script = [search("vault"), draft("Vault"), "Done."]
    more = ["--corpus", corpus, "--no-explorer", "--judge", "exact", "-o", "out", flag]
    assert cli("eval", save([{"topic": "The vault"}]), *flags, *more).status == 0
    assert "/Quillfeather" in Path("out/attempts.jsonl").read_text()
    assert ("Quillfeather" in str(web.fetches)) is sent


async def test_a_private_runs_own_web_sources_are_still_checked(settings, web, corpus, tmp_path):
    """The writer may cite a page that is in none of the steps, and the report spells its address in its own way."""
    (corpus / "vault.md").write_text("The vault opens at dusk.")
    web.unlisted["/horn(1)"] = page("Foghorn", "<p>The foghorn was installed in 1931.</p>")
    report = f"The foghorn was installed in 1931 [1].\n\n## Sources\n\n- [1] [Foghorn]({web.url}/horn%281%29)"
    run = Scored("webthinker", 1, 1, "The foghorn", {}, answer=report, sources=[f"{web.url}/horn(1)"])
    library = open_library(settings(corpus=corpus))
    [graded] = await Grader(None, Journal(tmp_path / "verdicts.jsonl"), 1, None).reports([run], library, by_model=False)
    assert library.private and graded.scores["citation_accuracy"] == 1


def test_a_collection_is_refused_with_the_folder_that_works(cli, model, home):
    model.script = reader
    collection_of(home, "Lights", {"light.md": "The lighthouse was first lit in 1874, at dusk."})
    command = ["eval", save(QUIZ[:1], "quiz.jsonl"), "--base-url", model.base_url, "--home", home, "--method", "rag"]
    refused = cli(*command, "--collection", "Lights")
    assert refused.status == 2 and not model.requests
    folder = refused.err.partition("as --corpus ")[2].strip()
    assert cli(*command, "--corpus", folder, "--json").rows[0]["accuracy"] == 1
