import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.docs import ROOT
from support.hub import COMMIT
from support.servers import Server
from webthinker.core.errors import UsageError
from webthinker.evals.datasets.items import Dataset, Item
from webthinker.evals.datasets.limits import MAX_FIELD_CHARS, MAX_TEXT_FILE_BYTES
from webthinker.evals.datasets.loading import load

LIT, KEEPER = "When was the light first lit?", "Who kept it, in the end?"
GPQA = {
    "Question": "Which bird is grey?",
    "Correct Answer": "heron\n",
    "Incorrect Answer 1": "robin",
    "Incorrect Answer 2": "swan",
    "Incorrect Answer 3": "crow",
    "High-level domain": "Biology",
    "Subdomain": "Birds",
}
GAIA = [
    {"task_id": "a", "Question": "What is in the file?", "Level": "2", "Final answer": "x", "file_name": "a.xlsx"},
    {"task_id": "b", "Question": LIT, "Level": "1", "Final answer": "1874", "file_name": ""},
]
WALK = {"type": "single_source", "difficulty_level": "easy", "lang": "en", "domain": "game", "golden_path": ["root->a"]}
WALKED = Item(1, LIT, ("1874",), groups={"level": "easy", "domain": "game", "type": "single_source", "language": "en"})
HLE_CHOICE = "Given\nA. a premise\nB. another\nwhat follows?\n\nAnswer Choices:\nA. one\nand more\nB. two\nC. three"
HLE = [
    {"question": "What is shown?", "image": "data:…", "answer": "x", "answer_type": "exactMatch", "category": "Art"},
    {"question": HLE_CHOICE, "image": "", "answer": "B", "answer_type": "multipleChoice", "category": "Math"},
]


def as_json(rows):
    return json.dumps(rows, indent=1, ensure_ascii=False)


def as_jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_csv(rows, **dialect):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_parquet(rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), data := io.BytesIO())
    return data.getvalue()


def loaded(content, name="set"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load(name)


def test_the_papers_gpqa_keeps_its_question_and_its_letters():
    question = "Compound (A) gives (B). Which bird is grey? Choices:\n(A) robin\n(B) swan\n(C) heron\n(D) crow\n"
    dataset = loaded(as_json([GPQA | {"Question": question, "Correct Choice": "C"}]), "diamond.json")
    choices = {"A": "robin", "B": "swan", "C": "heron", "D": "crow"}
    item = Item(1, question.strip(), ("heron",), choices, "C", {"domain": "Biology", "subdomain": "Birds"})
    assert dataset == Dataset("diamond", "gpqa", "ask", (item,))


def test_raw_gpqa_is_shuffled_the_same_way_wherever_a_row_stands():
    rows = [GPQA | {"Question": f"Which of {number} birds is grey?"} for number in range(40)]
    items = loaded(as_csv(rows)).items
    assert {item.choice for item in items} == set("ABCD")
    assert all(item.choices[item.choice] == "heron" and f"\n({item.choice}) heron" in item.question for item in items)
    assert [item.question for item in loaded(as_json(rows[::-1])).items][::-1] == [item.question for item in items]


def test_gaia_leaves_out_questions_with_a_file(caplog):
    papers = {"id": 0, "task_id": "b", "Question": LIT, "answer": "1874", "Level": 1, "Annotator_Metadata": {}}
    expected = Dataset("set", "gaia", "ask", (Item(1, LIT, ("1874",), groups={"level": "1"}),))
    assert loaded(as_json([papers])) == loaded(as_parquet(GAIA)) == expected
    assert "Left out 1 of the 2 questions of set: they need an attached file" in caplog.text


@pytest.mark.parametrize("details", [WALK, {"info": WALK}])
def test_webwalkerqa_is_asked_without_its_site(details):
    dataset = loaded(as_json([{"Question": LIT, "answer": "1874", "root_url": "https://example.org/", **details}]))
    assert (dataset.kind, dataset.items) == ("webwalkerqa", (WALKED,))


def test_hle_leaves_out_pictures_and_reads_its_choices():
    dataset = loaded(as_parquet([*HLE, HLE[0] | {"image": ""}]))
    choices = {"A": "one\nand more", "B": "two", "C": "three"}
    assert dataset.kind == "hle"
    assert dataset.items == (
        Item(1, HLE_CHOICE, ("two",), choices, "B", {"domain": "Math", "type": "multipleChoice"}),
        Item(2, "What is shown?", ("x",), groups={"domain": "Art", "type": "exactMatch"}),
    )


@pytest.mark.parametrize(
    ("content", "kind", "groups"),
    [
        (as_json([{"id": 1, "Question": "Tides, and why"}]), "glaive", {}),
        (as_jsonl([{"prompt": "Tides, and why", "response": "<think>…</think>"}]), "glaive", {}),
        (
            as_jsonl([{"id": 1, "topic": "Science", "language": "en", "prompt": "Tides, and why"}]),
            "deepresearch-bench",
            {"domain": "Science", "language": "en"},
        ),
        ("Topic\nTides, and why\n", "topics", {}),
        ("Topic;\nTides, and why;\n", "topics", {}),
    ],
)
def test_rows_without_answers_are_topics_for_reports(content, kind, groups):
    assert loaded(content) == Dataset("set", kind, "report", (Item(1, "Tides, and why", groups=groups),))


def test_a_column_that_may_have_been_the_answers_is_pointed_out(caplog):
    assert loaded("question,Antwort\nWhen?,1874\n").mode == "report"
    assert 'no column named "answer" (only antwort)' in caplog.text


@pytest.mark.parametrize(
    "row",
    [
        {"question": LIT, "answer": "1874", "context": [["Light", ["Lit.", " In 1874."]]]},
        {"question": LIT, "answer": "1874", "context": {"title": ["Light"], "sentences": [["Lit.", " In 1874."]]}},
        {
            "question_text": LIT,
            "answers_objects": [{"number": "", "spans": ["1874"]}],
            "contexts": [{"title": "Light", "paragraph_text": "Lit. In 1874."}],
        },
    ],
)
def test_hotpotqa_brings_each_paragraph_once(row):
    items = tuple(Item(number, LIT, ("1874",), groups={"type": "bridge"}) for number in (1, 2))
    expected = Dataset("set", "hotpotqa", "ask", items, (("Light", "Lit. In 1874."),))
    assert loaded(as_jsonl([row | {"type": "bridge"}] * 2)) == expected


PARAGRAPHS = {"Ferry": "It sails.", "Light": "Lit in 1874."}


@pytest.mark.parametrize(
    "fields",
    [
        {"context": [[title, [text]] for title, text in PARAGRAPHS.items()], "supporting_facts": [["Light", 0]]},
        {"context": [[title, [text]] for title, text in PARAGRAPHS.items()], "supporting_facts": {"title": ["Light"]}},
        {
            "answers_objects": [{"spans": ["1874"]}],
            "contexts": [
                {"title": title, "paragraph_text": text, "is_supporting": title == "Light"}
                for title, text in PARAGRAPHS.items()
            ],
        },
    ],
)
def test_hotpotqas_supporting_paragraphs_are_the_evidence(fields):
    [item] = loaded(as_jsonl([{"question": LIT, "answer": "1874"} | fields])).items
    assert item.evidence == (("Light", "Lit in 1874."),)


def test_musique_brings_its_aliases_hops_and_paragraphs():
    paragraphs = [
        {"title": title, "paragraph_text": text, "is_supporting": title == "Light"}
        for title, text in PARAGRAPHS.items()
    ]
    row = {"question": LIT, "answer": "1874", "answer_aliases": ["in 1874"], "paragraphs": paragraphs}
    row["question_decomposition"] = [{"question": "Which light?"}, {"question": "When was #1 lit?"}]
    dataset = loaded(as_jsonl([row | {"answerable": False}, row | {"answerable": True}]))
    [item] = dataset.items
    assert (item.answers, item.groups) == (("1874", "in 1874"), {"hops": "2"})
    assert (item.evidence, dataset.documents) == ((("Light", "Lit in 1874."),), tuple(PARAGRAPHS.items()))


def test_a_column_may_hold_the_evidence():
    [item] = loaded(f"Question;Answer;Evidence\n{LIT};1874;Lit in 1874.\n").items
    assert item.evidence == (("", "Lit in 1874."),) and not item.groups


def test_squad_accepts_each_answer_and_leaves_out_questions_with_none():
    questions = [
        {"question": KEEPER, "answers": [], "is_impossible": True, "plausible_answers": [{"text": "Lit"}]},
        {"question": LIT, "answers": [{"text": "1874"}, {"text": "in 1874"}, {"text": "1874"}]},
    ]
    nested = {
        "version": "v2.0",
        "data": [{"title": "The_Light", "paragraphs": [{"context": "Lit.", "qas": questions}]}],
    }
    flat = [
        {"title": "The_Light", "context": "Lit.", "question": question, "answers": {"text": texts}}
        for question, texts in [(KEEPER, []), (LIT, ["1874", "in 1874"])]
    ]
    paragraphs = (("The Light", "Lit."),)
    expected = Dataset("set", "squad", "ask", (Item(1, LIT, ("1874", "in 1874"), evidence=paragraphs),), paragraphs)
    assert loaded(as_json(nested)) == loaded(as_parquet(flat)) == expected


OWN = [{"question": LIT, "answer": "1.10", "level": "easy"}, {"question": KEEPER, "answer": "Zoë 林", "level": "hard"}]
OWN_FORMS = {
    "csv": as_csv(OWN),
    "semicolons": as_csv(OWN, delimiter=";"),
    "declared separator": "sep=~\n" + as_csv(OWN, delimiter="~"),
    "utf-16 tabs": as_csv(OWN, delimiter="\t").encode("utf-16"),
    "bom": as_csv(OWN).encode("utf-8-sig"),
    "old mac": as_csv(OWN, lineterminator="\r"),
    "title and gaps": "Quiz,,\nTopic,Lights\n\n" + as_csv(OWN, lineterminator=",\n,,\n"),
    "joined files": as_csv(OWN[:1]) + "\ufeff" + as_csv(OWN[1:]),
    "other names": as_csv(OWN).replace("question,answer,level", " QUESTION , Gold_Answer,Level"),
    "jsonl with gaps": as_jsonl(OWN).replace("\n", "\r\n\r\n{}\n").encode("utf-8-sig"),
    "json number": as_json(OWN).replace('"1.10"', "1.10").encode("utf-16"),
    "wrapped json": as_json({"name": "Quiz", "questions": OWN}),
    "from a chat": f"```json\n{as_json(OWN)}\n```\n",
    "padded": as_jsonl(OWN).replace("easy", r"easy\u0000 "),
    "parquet": as_parquet(OWN),
}


@pytest.mark.parametrize("form", OWN_FORMS)
def test_own_questions_are_the_same_however_they_were_saved(form):
    items = (Item(1, LIT, ("1.10",), groups={"level": "easy"}), Item(2, KEEPER, ("Zoë 林",), groups={"level": "hard"}))
    assert loaded(OWN_FORMS[form]) == Dataset("set", "questions", "ask", items)


@pytest.mark.parametrize(
    ("content", "answers"),
    [
        ('{"question": "Who?", "answer": ["Odile", "Brandt", ""]}', ("Odile", "Brandt")),
        ('{"question": "Who?", "answer": "Odile", "aliases": ["Brandt"]}', ("Odile", "Brandt")),
        ("question,answers\nWho?,Odile | Brandt", ("Odile", "Brandt")),
        ("question,answer\nWho?,\"['Odile', 'Brandt']\"", ("Odile", "Brandt")),
        ("question,answer1,answer2,answer3\nWho?,Odile,Brandt", ("Odile", "Brandt")),
        ("question,answer,reference\nWhat?,|x|,page 4", ("|x|",)),
        ('{"q": "How many?", "a": 0}', ("0",)),
        ('{"question": "Is it?", "answer": false}', ("no",)),
        ("问题,答案\n谁？,林", ("林",)),
    ],
)
def test_accepted_answers(content, answers):
    assert loaded(content).items[0].answers == answers


@pytest.mark.parametrize(
    "content",
    [
        "question,A,B,C,Correct Option\nWhich?,swan,heron,,b",
        "question,options,answer\nWhich?,swan|heron,Heron",
        '{"question": "Which?", "choices": ["swan", "heron"], "answer": "(B)"}',
        '{"question": "Which?", "choices": {"A": "swan", "B": "heron"}, "answer": "B"}',
    ],
)
def test_own_choices(content):
    question = "Which?\nChoices:\n(A) swan\n(B) heron"
    assert loaded(content).items == (Item(1, question, ("heron",), {"A": "swan", "B": "heron"}, "B"),)


def test_a_start_is_added_and_only_short_recurring_columns_are_groups():
    row = {"question": LIT, "answer": "1874", "site": "port", "notes": "long " * 20, "path": ["Lights"]}
    first, second = loaded(
        as_jsonl([row | {"id": 1, "Start URL": "http://example.org/"}, row | {"id": 2, "site": "Port."}])
    ).items
    assert (first.question, second.question) == (f"{LIT}\nStart at http://example.org/", LIT)
    assert first.groups == second.groups == {"site": "port"}


def test_the_example_questions_each_start_at_a_site():
    items = load(str(ROOT / "examples/click-questions.jsonl")).items
    assert len(items) == 12
    assert all(item.answers and item.question.splitlines()[-1].startswith("Start at http://") for item in items)


FINE = '{"question": "When?", "answer": "1874"}\n'
FAULTS = [
    ('Quiz\n\nquestion,answer\n"Two\nlines?",a\nWho?,\n', r'set, row 5 \(line 6\): "answer" is missing.*Fill it in'),
    ("question,answer\nWho, then?,Odile\n", "row 2: it has 3 cells, but the header has 2. Put double quotes"),
    ('question,answer\n"Who?,Odile\nWhen?,1874\n', "row 2: its quotes"),
    ("question,answer,Answer\nWho?,a,b\n", 'row 1: two columns are named "answer"'),
    ("Who?,Odile\n", "no column of questions: its first line is 'Who"),
    ("question,my answer\nWho?,Odile\n", 'a column "my answer", but none named "answer"'),
    ("question,answer,start\nWho?,Odile,example.org\n", "row 2: its start, 'example.org', is no web address"),
    ("question,choices,answer\nWhich?,swan|heron,1\n", r"row 2: its answer, '1', is not one of its choices.*\(A, B\)"),
    ("question,choices,answer\nWhich?,swan,A\n", 'row 2: "choices" is not 2 to 26 choices'),
    (FINE + "\n" + FINE[:-3] + "\n" + FINE, "line 3: it is not valid JSON"),
    ("[\n" + FINE + FINE + "]", "line 3: it is not valid JSON"),
    ('{"answer": "1874"}\n' + FINE, 'line 1: "question" is missing'),
    (FINE + '{"question": "Who?", "answer": NaN}', 'line 2: "answer" is missing'),
    (f'[{FINE}, "Who?"]', "entry 2: it is not an object"),
    (FINE + '{"question": "Who?", "answer": {"a": 1}}', 'line 2: "answer" is not text'),
    ('{"claim": "x"}', "no column of questions: its fields are claim"),
    (as_jsonl([{"question": "?" * (MAX_FIELD_CHARS + 1)}]), 'line 1: "question" is longer than 200,000'),
    ("[" * 100_000, "nested too deeply"),
    (as_json([GPQA | {"Correct Choice": "A"}]), "entry 1: the question lists no choice A"),
    (as_json([GAIA[1] | {"Final answer": "?"}]), "entry 1: its answer is withheld"),
    (as_json(GAIA[:1]), "All the questions of set need an attached file"),
    (as_json([{"question": "Who?", "answer": "x", "context": [["A", ["b"]], "c"]}]), "entry 1: a paragraph"),
    (
        as_json({"data": [{"paragraphs": [{"context": "Lit.", "qas": [{"answers": [{"text": "x"}]}]}]}]}),
        'entry 1, paragraph 1, question 1: "question" is missing',
    ),
    (as_parquet(OWN)[:-20], "damaged Parquet"),
    (b"PK\x03\x04", "the file is damaged"),
    *((empty, "has no questions") for empty in ("", "[]", "question,answer\n")),
]


@pytest.mark.parametrize(("content", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_fault_is_named_where_the_user_sees_it(content, message):
    with pytest.raises(UsageError, match=message):
        loaded(content)


def test_limits_and_missing_files(monkeypatch):
    with Path("large.csv").open("wb") as file:
        file.truncate(MAX_TEXT_FILE_BYTES + 1)
    with pytest.raises(UsageError, match="larger than 100 MB"):
        load("large.csv")
    monkeypatch.setattr("webthinker.evals.datasets.files.MAX_ROWS", 2)
    assert len(loaded(FINE * 2).items) == 2
    with pytest.raises(UsageError, match="more than 2 rows"):
        loaded(FINE * 3)
    monkeypatch.setattr("webthinker.evals.datasets.parquet_rows.MAX_UNPACKED_PARQUET_BYTES", 10)
    with pytest.raises(UsageError, match="unpacks to more than"):
        loaded(as_parquet(OWN))
    for source in ("gpqb", ".", "x" * 5000):
        with pytest.raises(UsageError, match=r"There is no file .* one of: gpqa, gaia"):
            load(source)


def test_parquet_names_its_extra(monkeypatch):
    content = as_parquet(OWN)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(UsageError, match=r"\[evals\]"):
        loaded(content)


NAMES = (
    "question answer answers context contexts answers_objects paragraphs qas text title sentences choices info root_url"
)
names = st.sampled_from(NAMES.split())
values = st.recursive(
    st.sampled_from([None, True, 1, "", "x", "a|b", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(names, values, max_size=3))
def test_any_row_loads_or_is_refused_in_one_line(fields):
    try:
        items = loaded(as_jsonl([{"question": "Who?", "answer": "Odile"} | fields])).items
    except UsageError as error:
        assert "set" in str(error) and "\n" not in str(error)
    else:
        assert items and all(item.question.encode() for item in items)


class DatasetHub(Server):
    """A number in place of a file is the status that refuses it as gated."""

    def __init__(self, files):
        super().__init__()
        self.files = files

    def respond(self, request, body):
        path = urlsplit(request.path).path
        if path.startswith("/api/datasets/"):
            repository = "/".join(path.split("/")[3:5])
            own = [name.split("/", 2)[2] for name in self.files if name.startswith(repository)]
            return request.send({"id": repository, "sha": COMMIT, "siblings": [{"rfilename": name} for name in own]})
        file = self.files.get(
            path.removeprefix("/datasets/").replace("/resolve/main", "").replace(f"/resolve/{COMMIT}", "")
        )
        if file is None:
            return request.send("", 404, **{"X-Error-Code": "EntryNotFound"})
        if isinstance(file, int):
            return request.send("", file, **{"X-Error-Code": "GatedRepo"})
        return request.send(file, **{"X-Repo-Commit": COMMIT, "ETag": f'"{len(file)}"'})


LOAD_EACH = """
import sys
from webthinker.core.errors import UsageError
from webthinker.evals.datasets.loading import load
for name in sys.argv[1:]:
    try:
        dataset = load(name)
        print(dataset.name, dataset.kind, len(dataset.items))
    except UsageError as error:
        print(error)
"""


def test_sets_come_from_the_hub_by_name(tmp_path):
    walk = {"question": LIT, "answer": "1874", "root_url": "https://example.org/", "info": WALK}
    shard = as_parquet([{"prompt": "Tides", "response": "<think>"}] * 40)
    hub = DatasetHub(
        {
            "Idavidrein/gpqa/gpqa_diamond.csv": 401,
            "gaia-benchmark/GAIA/2023/validation/metadata.parquet": as_parquet(GAIA),
            "callanwu/WebWalkerQA/data/main-00000-of-00001.jsonl": as_jsonl([walk]),
            "glaiveai/reasoning-v1-20m/README.md": "",
            "glaiveai/reasoning-v1-20m/data/train-1.parquet": "",
            "glaiveai/reasoning-v1-20m/data/train-0.parquet": shard,
        }
    )
    # The hub's client reads its address once, on import.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING"))}
    environment |= {"HF_HOME": str(tmp_path / "hf"), "HF_ENDPOINT": hub.url}
    command = [sys.executable, "-c", LOAD_EACH, "GAIA", "webwalkerqa", "glaive", "gpqa", "hle"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    hub.close()
    assert done.returncode == 0, done.stderr
    *fetched, gated, moved = done.stdout.splitlines()
    assert fetched == ["gaia gaia 1", "webwalkerqa webwalkerqa 1", "glaive glaive 30"]
    assert "gated. Accept its terms at https://huggingface.co/datasets/Idavidrein/gpqa, then set HF_TOKEN" in gated
    assert "does not serve cais/hle/data/test-00000-of-00001.parquet" in moved
    assert "not the 103 questions that the paper drew" in done.stderr
