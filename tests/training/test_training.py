"""The recipe from end to end. The runs are scripted, so this shows the plumbing, and nothing about quality."""

import json
import re
from contextlib import redirect_stdout
from pathlib import Path

import pytest

pytest.importorskip("trl", reason="needs the train extra")

from PIL import Image

from support import reports
from support.evals import lines_of, save
from support.servers import Refusal, Reply, navigate, page, prompt_of, search
from support.training import BRIEF, WORDY, WRONG, YEARS, evidence, question, save_lights, searching
from webthinker.training.fit import fit
from webthinker.training.job import DATA, UNFINISHED
from webthinker.training.launch import Launcher

FOUR = "[sampling]\nsamples = 4\n"


@pytest.fixture(autouse=True)
def jobs(monkeypatch):
    """Each job and its tokens. It is trained in this process, which saves importing PyTorch for each."""
    done = []

    def run(_, title, job, folder):
        if not job.trial and job.kind != "merge":
            done.append((job, lines_of(folder / DATA)))
        with redirect_stdout(None):  # a trainer's process prints to its log
            fit(job, folder)
        return folder / UNFINISHED

    monkeypatch.setattr(Launcher, "run", run)
    return done


def written(vllm, contexts):
    return [vllm.tokenizer.decode([t for t, own in zip(*each.values(), strict=True) if own]) for each in contexts]


def weights(folder):
    return Path(folder, "adapter_model.safetensors").read_bytes()


@pytest.mark.slow
def test_each_round_samples_from_the_last_and_the_best_is_kept(cli, recipe, vllm, jobs):
    vllm.able = {2}
    ran = cli("train", recipe(f"{FOUR}[warm-start]", rounds=2), "--json")
    result = ran.rows[0]
    assert [(each["name"], each["pairs"], each["f1"]) for each in result["rounds"]] == [
        ("base", 0, 0),
        ("warm-start", 0, 0),
        ("round-1", 24, 1),
        ("round-2", 24, 0),
    ]
    assert result["rounds"][2]["rules"] == {"correctness": 12, "tool_calls": 8, "brevity": 4}
    names, (warm, first, second) = [*vllm.adapters], vllm.adapters.values()
    assert [*dict.fromkeys(body["model"] for body in vllm.sampled)] == names[:2]
    assert [(job.kind, job.start) for job, _ in jobs] == [("sft", None), ("dpo", warm), ("dpo", first)]
    assert weights(result["model"]) == weights(first) != weights(second)
    assert (
        vllm.sampled[0].items() >= {"temperature": 0.7, "top_p": 0.8, "top_k": 20, "repetition_penalty": 1.05}.items()
    )
    assert Image.open("out/rounds.png").width > 600

    asked, again = len(vllm.requests), cli("train", "train.toml")
    assert (len(vllm.requests), len(jobs)) == (asked, 3)
    assert re.search(r"round-1 +24 +100\.0", again.out) and "ask --model" in again.err

    cli("train", recipe(f"{FOUR}[warm-start]\n[dpo]\nbeta = 0.5"))
    assert jobs[-1][0].steps.beta == 0.5 and len(jobs) == 4
    assert not [body for body in vllm.requests[asked:] if body.get("top_k")]
    assert [*Path("out").glob("*/pairs.jsonl")] == [Path("out/round-1/pairs.jsonl")]


def test_the_tokens_trained_on_are_those_that_the_server_was_sent(cli, recipe, vllm, jobs):
    vllm.ways = [BRIEF, WRONG]
    assert cli("train", recipe(questions=1)).status == 0
    [(_, [pair])] = jobs
    sent = [vllm.tokenizer.encode(body["prompt"]) for body in vllm.sampled[:2]]
    [tokens], name = pair["chosen"], re.search(r"When was (\w+)", vllm.sampled[0]["prompt"])[1]
    assert all(tokens["ids"][: len(prompt)] == prompt for prompt in sent) and sent[0][:2] == [0, 2]
    assert evidence(name) in vllm.tokenizer.decode(tokens["ids"])
    assert written(vllm, [tokens]) == [f"Way 0. {searching(name)}\\boxed{{{YEARS[name]}}}<|stop|>"]

    from trl.data_utils import is_conversational, maybe_extract_prompt

    [row] = lines_of(Path("out/round-1/pairs.jsonl"))
    assert row["rule"] == "correctness" and not is_conversational(row) and maybe_extract_prompt(row) == row
    assert vllm.tokenizer.encode(row["prompt"] + row["chosen"]) == tokens["ids"]


@pytest.mark.slow
def test_only_training_questions_that_the_model_fails_without_tools_are_sampled(cli, recipe, vllm):
    save_lights("lights.json", ["Alder", "Birch", "Cedar"])
    save_lights("apart.json", ["Fir"])
    vllm.known = {"Birch"}
    ran = cli("train", recipe(held_out="apart.json"))
    assert {re.search(r"When was (\w+)", body["prompt"])[1] for body in vllm.sampled} == {"Alder", "Cedar"}
    assert "answers 1 others without tools" in ran.err
    vllm.known = {*YEARS}
    assert "Give it harder ones" in cli("train", "train.toml", "-o", "other").err


@pytest.mark.parametrize("protocol", ["inline", "guided"])
@pytest.mark.slow
def test_a_warm_start_from_gold_evidence_is_what_the_student_would_have_read(cli, recipe, vllm, jobs, protocol):
    vllm.script = lambda body: vllm.reply(body) if protocol == "inline" else "Short answer: no idea"
    assert cli("train", recipe("[warm-start]\nquestions = 1", rounds=0, protocol=protocol, examples=False)).status == 0
    [(_, [example])] = jobs
    text = vllm.tokenizer.decode(example["chosen"][0]["ids"], skip_special_tokens=False)
    [own], name = written(vllm, example["chosen"]), re.findall(r"When was (\w+) Light", text)[0]
    assert question(name) in own and evidence(name) in own and own.count(YEARS[name]) == 2

    replies = re.split(r"(?<=<\|end_search_query\|>)|(?<=<\|stop\|>)", own)
    vllm.script, before = [reply.removesuffix("<|stop|>") for reply in replies], len(vllm.requests)
    sources = next(Path("out/documents").glob("*/"))
    flags = ["--protocol", protocol, "--no-examples", "--effort", "low", "--corpus", sources, "--checker", "lexical"]
    flags += ["--no-explorer"]
    vllm.cards = [{"id": "trained", "owned_by": "vllm", "root": "out/model"}]
    ran = cli("ask", question(name), "--base-url", vllm.base_url, *flags, "--json")
    assert ran.rows[0]["answer"] == YEARS[name] and ran.rows[0]["citations"]
    assert text == "<|start|>" + vllm.requests[before + 1]["prompt"] + replies[1]


def test_a_small_student_is_taught_what_the_first_of_two_searches_found(cli, recipe, vllm, jobs):
    facts = {"Alder Light": "Alder Light was built by Valk.", "Valk": "Valk grew up in Tarnau."}
    row = {
        "question": "Which town is the builder of Alder Light from?",
        "answer": "Tarnau",
        "context": [[title, [fact]] for title, fact in facts.items()],
        "supporting_facts": [[title, 0] for title in facts],
    }
    Path("lights.json").write_text(json.dumps([row]))
    save_lights("apart.json", ["Fir"])
    vllm.script = lambda body: "Short answer: no idea"
    ran = cli("train", recipe("[warm-start]", rounds=0, protocol="guided", examples=False, held_out="apart.json"))
    assert ran.status == 0, ran.err
    [(_, [example])] = jobs
    assert "Found: [1] Alder Light was built by Valk.\nSearch: Valk\n" in written(vllm, example["chosen"])[0]


def test_a_teachers_good_runs_are_retold_in_the_students_protocol(cli, recipe, vllm, model, jobs, monkeypatch):
    def teach(body):
        name = re.search(r"When was (\w+) Light", prompt_of(body))[1]
        return search(name) if "first lit in" not in prompt_of(body) else "So it says [1].\nAnswer: 1801"

    save_lights("lights.json", ["Alder", "Birch"])
    save_lights("apart.json", ["Fir"])
    model.script, model.key = teach, "teachers-secret"
    assert cli("train", recipe(f'[warm-start]\nbase-url = "{model.base_url}"')).status and not vllm.requests, "no key"
    monkeypatch.setenv("WEBTHINKER_TEACHER_API_KEY", model.key)
    ran = cli("train", recipe(f'[warm-start]\nbase-url = "{model.base_url}"', rounds=0, held_out="apart.json"))
    [(_, [example])] = jobs
    assert written(vllm, example["chosen"]) == [f"{searching('Alder')}So it says [1].\n\n\\boxed{{1801}}<|stop|>"]
    assert "1 of 2 trajectories are good" in ran.err and "tools" in model.requests[0]
    stored = b"".join(file.read_bytes() for file in Path("out").rglob("*") if file.is_file())
    assert model.key.encode() not in stored and not any(vllm.keys)


def test_a_teachers_reading_and_computing_are_taught(cli, recipe, vllm, model, jobs):
    calls = [
        ("search", {"query": "Alder", "within": "."}),
        ("read", {"target": "1"}),
        ("compute", {"code": "1800 + 1"}),
    ]
    model.script = [*(Reply(calls=[call]) for call in calls), "Answer: 1801"]
    save_lights("lights.json", ["Alder"])
    save_lights("apart.json", ["Fir"])
    teacher = f'[warm-start]\nbase-url = "{model.base_url}"'
    cli("train", recipe(teacher, rounds=0, held_out="apart.json", max_length=1700))
    [(_, [example])] = jobs
    [own] = written(vllm, example["chosen"])
    taught = re.findall(r"<\|begin_tool_call\|>(.*?)<\|end_tool_call\|>", own)
    assert [tuple(json.loads(call).values()) for call in taught] == calls


@pytest.mark.slow
def test_explorations_are_trained_on_with_the_main_thought(cli, recipe, vllm, web, model, jobs):
    def reply(body):
        if "You explore" not in prompt_of(body):
            return vllm.reply(body)
        if "Odile Brandt" in prompt_of(body):
            return "**Final Information**\nThe last keeper left in 1961."
        return f"<|begin_click_link|>{web.url}/keepers<|end_click_link|>"

    def teach(body):
        if "You explore" in prompt_of(body):
            return "It left in 1961." if "Odile Brandt" in prompt_of(body) else navigate(f"{web.url}/keepers")
        return "Answer: 1801" if body["messages"][-1]["role"] == "tool" else search("Alder")

    web.pages = {"/alder": page("Alder", f'<p>{evidence("Alder")} See the <a href="/keepers">keepers</a>.</p>')}
    vllm.script, vllm.ways, model.script = reply, [BRIEF, WRONG], teach
    data, apart = (
        save([{"question": question(name), "answer": YEARS[name]}], f"{name}.jsonl") for name in ("Alder", "Fir")
    )
    keys = {"search_url": web.url, "allow_host": "127.0.0.1", "explorer": True, "max_length": 3000}
    teacher = f'[warm-start]\nbase-url = "{model.base_url}"'
    assert cli("train", recipe(teacher, data=str(data), held_out=str(apart), **keys)).status == 0
    for _, [example] in jobs:
        main, exploration = written(vllm, example["chosen"])
        assert searching("Alder") in main and "1961" not in main
        assert "/keepers<|end_click_link|>**Final Information**" in exploration and "Odile" not in exploration


@pytest.mark.slow
def test_reports_are_paired_by_the_judge_and_the_citation_check(cli, recipe, vllm, web, model, jobs):
    """The judge likes both alike. One has a claim that its source does not support."""
    drafts = iter([f"{reports.SEATS[:-1]} {{200}}.", "The Tern was built of oak by 900 monks {200}."] * 9)
    steps = [searching("Tern ferry"), "<|begin_write_section|>Capacity\nseats<|end_write_section|>"]

    def reply(body):
        thought = prompt_of(body).rpartition("<|assistant|>")[2]
        done = len(re.findall(r"<\|begin_(?:search_query|write_section)", thought))
        return [*steps, f"I have finished my work. ({len(vllm.requests)})"][min(done, 2)]

    def judge(body):
        return "\n".join(f"{line} 8" for line in re.findall(r"(?m)^Report \w \w+:$", prompt_of(body)))

    web.pages, vllm.script, model.script = dict(reports.PAGES), reply, judge
    vllm.aux = {"plan": lambda _: "Title: Tern\nSection: Capacity: seats"}
    vllm.aux["section"] = lambda body: reports.cited(next(drafts))(body)
    data, apart = (save([{"topic": f"The Tern ferry, part {part}"}], f"{part}.jsonl") for part in (1, 2))
    keys = {"search_url": web.url, "allow_host": "127.0.0.1", "judge_base_url": model.base_url, "max_length": 4000}
    ran = cli("train", recipe("[sampling]\nsamples = 2", data=str(data), held_out=str(apart), **keys))
    assert ran.status == 0 and "Report quality" in ran.out
    [pair] = lines_of(Path("out/round-1/pairs.jsonl"))
    assert (pair["rule"], pair["chosen_quality"], pair["rejected_quality"]) == ("quality", 0.9, 0.4)
    [kept] = Path("out/round-1").glob("samples-*/trajectories.jsonl")
    assert [row["value"]["sources"] for row in lines_of(kept)] == [[f"{web.url}/tern"]] * 2
    assert "".join(written(vllm, jobs[0][1][0]["chosen"])).startswith("".join(steps))


@pytest.mark.parametrize(
    ("way", "said"), [(WRONG, "none of its 12 trajectories is correct"), (BRIEF, "no rule prefers")]
)
@pytest.mark.slow
def test_a_round_without_pairs_says_why_and_keeps_what_was_trained(cli, recipe, vllm, way, said):
    vllm.ways = [way]
    ran = cli("train", recipe())
    assert ran.status == 1 and said in ran.err and "round-1 made no pairs" in ran.err
    ran = cli("train", recipe("[warm-start]"))
    assert ran.status == 0 and said in ran.err and "The best is warm-start" in ran.err


@pytest.mark.slow
def test_an_overlong_trajectory_is_left_out_and_never_cut(cli, recipe, vllm, jobs):
    vllm.ways = [BRIEF, WRONG, WORDY]
    vllm.script = lambda body: vllm.reply(body).replace("Let me think it over. ", "Hm, well. " * 50)
    ran = cli("train", recipe())
    assert "4 of 12 trajectories are longer than max-length (1400 tokens" in ran.err and len(jobs[0][1]) == 4


@pytest.mark.slow
def test_a_result_that_is_no_better_behaves_as_the_model_did(cli, recipe, vllm):
    from safetensors.torch import load

    vllm.able = {0}
    ran = cli("train", recipe())
    assert "No stage did better" in ran.err
    assert not any(each.any() for name, each in load(weights("out/model")).items() if "lora_B" in name)


@pytest.mark.slow
def test_merged_weights_compute_what_the_adapter_did(cli, recipe, vllm, toy):
    import torch
    from peft import PeftModel
    from transformers import AutoModelForCausalLM

    assert cli("train", recipe("[dpo]\nlearning-rate = 0.01", merge=True)).status == 0
    merged, base = (AutoModelForCausalLM.from_pretrained(each) for each in ("out/model", toy))
    ids = torch.arange(20)[None]
    before, after = base(ids).logits, PeftModel.from_pretrained(base, *vllm.adapters.values())(ids).logits
    assert torch.allclose(merged(ids).logits, after, atol=1e-3) and not torch.allclose(before, after, atol=1e-2)

    vllm.cards[0]["root"] = "out/model"
    assert "which it is trained from" in cli("train", recipe()).err and Path("out/model/config.json").is_file()


@pytest.mark.slow
def test_an_outage_is_not_learned_from_and_the_same_command_carries_on(cli, recipe, vllm):
    vllm.script = lambda body: Refusal(400, "The engine died.") if len(vllm.sampled) > 4 else vllm.reply(body)
    ran = cli("train", recipe())
    assert ran.status == 1 and "The engine died" in ran.err
    vllm.script, vllm.requests = vllm.reply, []
    assert cli("train", "train.toml").status == 0
    assert len([body for body in vllm.sampled if "Way" not in body["prompt"]]) == 12 - 2


@pytest.mark.slow
def test_questions_that_always_fail_do_not_hold_a_round_up(cli, recipe, vllm):
    def reply(body):
        refused = body.get("top_k") and "When was Alder" in prompt_of(body)
        return Refusal(400, "Refused.") if refused else vllm.reply(body)

    save_lights("lights.json", ["Alder", "Birch"])
    save_lights("apart.json", ["Fir"])
    vllm.script, config = reply, recipe("[sampling]\nsamples = 6\n[pairs]\nper-question = 1", held_out="apart.json")
    runs = [cli("train", config) for _ in range(3)]
    assert (runs[0].status, runs[-1].status) == (1, 0) and "1 pairs" in runs[-1].err


@pytest.mark.slow
def test_a_corrected_corpus_or_answer_counts(cli, recipe, vllm, corpus):
    def base_score(answer):
        save([{"question": question("Fir"), "answer": answer}], "apart.jsonl")
        return cli("train", "train.toml", "--json").rows[0]["rounds"][0]["f1"]

    save_lights("lights.json", ["Alder"])
    save_lights("apart.jsonl", ["Fir"])
    (corpus / "light.md").write_text("Alder Light is white.")
    vllm.able, config = {0}, recipe("[warm-start]", rounds=0, corpus=str(corpus), held_out="apart.jsonl")
    assert "Check that the sources hold the answers" in cli("train", config).err
    (corpus / "light.md").write_text(evidence("Alder") + "\n" + evidence("Fir"))
    assert (base_score("1700"), base_score(YEARS["Fir"])) == (0, 1)
    assert "lies in the corpus" in cli("train", config, "-o", corpus / "out").err


@pytest.mark.slow
def test_a_judge_that_gives_no_verdicts_stops_the_training_and_is_asked_again(cli, recipe, vllm, model):
    model.aux["grade"], config = lambda _: "Hard to say", recipe(judge_base_url=model.base_url, questions=1)
    ran = cli("train", config)
    assert ran.status == 1 and "The judge failed on 1 of 1 runs" in ran.err and not vllm.sampled
    model.aux["grade"] = lambda body: "Correct: no" if re.search("1999|long ago", prompt_of(body)) else "Correct: yes"
    assert cli("train", config).status == 0


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda vllm: vllm.cards[0].pop("owned_by"), "needs vLLM or the embedded engine"),
        (lambda vllm: vllm.cards[0].update(root="/no/such/folder"), "Set weights to its folder"),
        (lambda vllm: setattr(vllm, "count", lambda _: 7), "Set weights to the model that is served"),
        (lambda vllm: setattr(vllm, "loads_adapters", False), "VLLM_ALLOW_RUNTIME_LORA_UPDATING=True"),
    ],
)
def test_a_server_that_cannot_be_trained_with_is_found_out_before_sampling(cli, recipe, vllm, change, said):
    change(vllm)
    ran = cli("train", recipe())
    assert ran.status and said in ran.err and not vllm.sampled


@pytest.mark.slow
def test_a_named_judge_decides_what_the_model_knows_without_tools(cli, recipe, vllm, model):
    def judge(body):
        prompt = prompt_of(body)
        wrong = "1999" in prompt or ("long ago" in prompt and "Birch" not in prompt)
        return "Correct: no" if wrong else "Correct: yes"

    save_lights("lights.json", ["Alder", "Birch"])
    save_lights("apart.json", ["Fir"])
    model.aux["grade"] = judge
    ran = cli("train", recipe(held_out="apart.json", judge_base_url=model.base_url))
    assert ran.status == 0 and "answers 1 others without tools" in ran.err
    assert {re.search(r"When was (\w+)", body["prompt"])[1] for body in vllm.sampled} == {"Alder"}
    asked = len(model.requests)
    assert cli("train", "train.toml").status == 0 and len(model.requests) == asked


@pytest.mark.slow
def test_a_lasting_outage_is_never_stored_as_a_score(cli, recipe, vllm):
    def reply(body):
        if "from what you know" in prompt_of(body):
            return vllm.reply(body)
        return Refusal(400, "The engine died.")

    vllm.script = reply
    vllm.able = {0}
    config = recipe("[warm-start]", rounds=0)
    for _ in range(2):
        ran = cli("train", config)
        assert ran.status == 1 and "The engine died" in ran.err
    vllm.script = vllm.reply
    assert cli("train", config, "--json").rows[0]["rounds"][0]["f1"] == 1


def test_data_that_lies_in_the_corpus_is_refused(cli, recipe, vllm, corpus):
    save_lights(corpus / "apart.json", ["Fir"])
    save_lights("lights.json", ["Alder"])
    ran = cli("train", recipe(corpus=str(corpus), held_out=str(corpus / "apart.json")))
    assert ran.status == 2 and "apart.json lies in the corpus" in ran.err and not vllm.sampled
