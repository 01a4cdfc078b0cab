"""A training's file and its questions."""

import json
from pathlib import Path

import pytest

pytest.importorskip("trl", reason="needs the train extra")

from hypothesis import given
from hypothesis import strategies as st

from support.evals import save
from support.training import ROOT
from webthinker.core import Settings, UsageError
from webthinker.training.config import read_config
from webthinker.training.questions import split_for

LEAST = 'data = "lights.json"\nheld-out = 2\n'


def read(text, encoding="utf-8"):
    Path("train.toml").write_bytes(text.encode(encoding))
    return read_config(Path("train.toml"))


@pytest.mark.parametrize("file", sorted(ROOT.glob("examples/train-*.toml")), ids=lambda file: file.name)
def test_the_examples_are_valid(file):
    from accelerate.commands.config.config_args import load_config_from_file

    config, settings = read_config(file)
    assert Settings.load(**settings).protocol in ("inline", "guided")
    if config.accelerate:
        assert load_config_from_file(str(config.accelerate)).num_processes >= 8
        assert all(each.read_text().startswith("# NOT RUN") for each in (file, config.accelerate))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_spelling_and_encoding_do_not_matter(encoding):
    typed = 'DATA = ["lights.json"]\r\n\r\nheld_out = "2"\r\nMax-Steps = 3\r\n[Warm_Start]\r\n"Learning Rate" = 0.001'
    assert read(typed, encoding) == read(f"{LEAST}max-steps = 3\n[warm-start]\nlearning-rate = 1e-3")


def test_all_may_be_spelled_out():
    assert read(f'{LEAST}questions = "All"\n[pairs]\nper-question = "all"') == read(LEAST)


def test_sums_that_differ_in_a_sign_are_different_questions():
    for name, asked in {"a.jsonl": "What is 2 * 3?", "b.jsonl": "What is 2-3?"}.items():
        save([{"question": asked, "answer": "1"}], name)
    assert len(split_for(read('data = "a.jsonl"\nheld-out = "b.jsonl"')[0]).training) == 1


def test_paths_are_relative_to_the_file(corpus):
    (corpus / "lights.json").touch()
    (corpus / "train.toml").write_text(f'{LEAST}output = "out"\nmodel = "owner/name"\ncorpus = "docs"')
    config, settings = read_config(corpus / "train.toml")
    assert (config.data, config.output) == ([str(corpus / "lights.json")], corpus / "out")
    assert (settings["model"], Path(settings["corpus"])) == ("owner/name", corpus / "docs")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("held-out = 2", "data is missing. Name the questions"),
        ('data = "lights.json"', "held-out is missing"),
        (f"{LEAST}held_out = 3", "gives held-out twice"),
        (f"{LEAST}ronds = 3", "rounds"),
        (f"{LEAST}rounds = 0", "trains nothing"),
        (f"{LEAST}beta = 0.1", "beta belongs under [dpo]"),
        (f"{LEAST}warm-start = true", "warm-start is a table"),
        (f"{LEAST}[dpo]\nbata = 1\nlearning-rat = 1", "is unknown"),
        (f"{LEAST}[dpo]\nrounds = 1", "other keys go above the first table"),
        (f"{LEAST}[dpo]\nbeta = nan", "beta under [dpo] cannot be nan"),
        (f"{LEAST}[sampling]\nsamples = 1", "greater than or equal to 2"),
        (f'{LEAST}accelerate = "none.yaml"', "`accelerate config`"),
        (f'{LEAST}accelerate = "lights.json"', "gives no num_"),
        ('data = "lights.json"\nheld-out = true', "held-out cannot be True"),
        (f'{LEAST}output = ""', "Fill it in"),
        (f'{LEAST}[warm-start]\nbase-url = "teacher"', "base-url under [warm-start] must be an address"),
        (f'{LEAST}protocol = "tools"', "Use inline"),
        (f'{LEAST}model = "lights.json"', "Set weights to its folder"),
        ('data = "lights.json"\nheld-out = 6', "leaves none of 6 to train on"),
        ('data = "plain.jsonl"\nheld-out = 1\n[warm-start]', "Add an evidence column"),
        ('data = "lights.json"\nheld-out = "plain.jsonl"', "1 of the 2 held-out questions also stand in the training"),
    ],
)
def test_a_fault_is_named_with_its_cure(cli, recipe, text, said):
    save([{"question": asked, "answer": "1"} for asked in ("when was  FIR light first lit", "Who?")], "plain.jsonl")
    Path("train.toml").write_text(text)
    ran = cli("train", "train.toml")
    assert ran.status == 2 and said in ran.err


@given(st.lists(st.sampled_from([*'="[].\n 1', "data", "held-out", "dpo", "lora", "modules", "true", "{", "}"])))
def test_any_text_is_read_or_refused(tmp_path_factory, words):
    file = tmp_path_factory.getbasetemp() / "any.toml"
    file.write_text(LEAST + "".join(words))
    try:
        assert read_config(file)[0].held_out == 2
    except UsageError as error:
        assert "any.toml" in str(error)


def test_whole_articles_are_held_out_and_the_seed_says_which():
    def articles(seed):
        split = split_for(read(f'data = "{ROOT.as_posix()}/examples/islands.json"\nheld-out = 6\nseed = {seed}')[0])
        assert (len(split.training), len(split.held_out)) == (40, 8)
        return [{each.item.evidence[0][0] for each in part} for part in (split.training, split.held_out)]

    training, held_out = articles(0)
    assert not training & held_out and articles(0)[1] == held_out != articles(1)[1]


def test_a_folder_with_other_files_or_from_a_later_version_is_left_alone(cli, recipe):
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    assert "has other files in it" in cli("train", recipe()).err
    Path("out/training.json").write_text(json.dumps({"format": 2}))
    assert "newer" in cli("train", recipe()).err
    assert {each.name for each in Path("out").glob("[!.]*")} == {"notes.txt", "training.json"}
