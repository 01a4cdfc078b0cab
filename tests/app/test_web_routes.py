"""What the page's routes refuse, and what they make of a run."""

import json
import re
from random import Random

import httpx
import pytest

from support.reports import TOPIC
from support.servers import draft, search
from webthinker.app.web.changes import difference_view
from webthinker.app.web.downloads import file_stem
from webthinker.app.web.prose import answer_view
from webthinker.app.web.trace import LiveRows
from webthinker.core.state import empty_result
from webthinker.report.differences import compared


def test_refusals(serve, ferries):
    ferries.script = [search("ferry"), draft("Capacity"), "The report is complete."]
    with httpx.Client(base_url=serve().url, timeout=90) as client:

        def state_at_rest():
            lines = client.get(f"{run}/changes").text.splitlines()
            parts = [json.loads(line[5:])["parts"] for line in lines if line.startswith("data:")]
            return [part["state"] for part in parts if "state" in part][-1]

        asked = {"question": TOPIC, "mode": "report"}
        for bad in ({"base_url": "x"}, {"corpus": "x"}, {"question": " "}, {"words": 10**6}, {"language": "x"}):
            assert client.post("/page/runs", json=asked | bad).status_code == 422
        assert client.get("/page/runs").json() == []
        assert client.get("/static/..%2Froutes.py").status_code == client.get("/static/routes.py").status_code == 404
        assert not [path for path in client.get("/openapi.json").json()["paths"] if not path.startswith("/research")]

        run = f"/page/runs/{client.post('/page/runs', json=asked).json()['id']}"
        assert state_at_rest() == "review"
        assert "no report to export" in client.get(f"{run}/export/pdf").json()["detail"]
        client.post(f"{run}/resume")
        assert state_at_rest() == "review"

        # A second tab's acceptance must not become a follow-up.
        plan = {"title": "Ferries", "sections": ["Capacity"]}
        assert client.post(f"{run}/plan", json=plan).status_code == 204
        assert state_at_rest() == "done"
        assert client.post(f"{run}/plan", json=plan).status_code == 409
        assert client.get(f"{run}/export/exe").status_code == 422


@pytest.mark.parametrize(
    ("title", "stem"),
    [('# ../a\\b: "c"\r\n', "a-b-c"), ("# NUL", "report"), ("# ???", "report"), ("# " + "渡" * 99, "渡" * 60)],
)
def test_file_names(title, stem):
    assert file_stem(title) == stem


def test_each_mark_of_an_answer_opens_its_own_claims_quote():
    citations = [
        {"claim": claim, "source": 1, "quote": claim.upper(), "page": None, "verdict": verdict}
        for claim, verdict in (("It is red.", "unsupported"), ("It was **lit** in 1874.", "supported"))
    ]
    result = empty_result("r", "done", []) | {
        "explanation": "It was **lit** in 1874 [1]. It is red [1]. See [1] and [7].",
        "sources": [{"id": 1, "url": "", "title": "", "date": ""}],
        "citations": citations,
    }
    [paragraph] = answer_view(result)["body"]
    marks = [[each["quote"] for each in node["quotes"]] for node in paragraph["children"] if "quotes" in node]
    red, lit = [each["quote"] for each in citations]
    assert marks == [[lit], [red], [red, lit]]


def test_a_live_thought_shows_without_its_protocols_tags():
    live = LiveRows([])
    for text in ("<think>Look", " it up.<|begin_search_query|>", "lighthouse"):
        live.add({"event": "thinking", "explorer": False, "context": "", "text": text})
    assert live.rows == [{"kind": "thought", "text": "Look it up."}]


def test_an_explorers_findings_show_no_passage_numbers():
    live = LiveRows([])
    text = "The option sets the delimiters [2]. The first row has the names [4]. Use `row[1]`."
    live.add({"event": "thinking", "explorer": False, "context": "", "text": text})
    assert live.rows[0]["text"] == "The option sets the delimiters. The first row has the names. Use `row[1]`."


def test_a_source_that_only_the_short_answer_cites_has_its_mark_there():
    citations = [
        {"claim": claim, "source": number, "quote": claim, "page": None, "verdict": "supported"}
        for number, claim in ((1, "1874"), (2, "It is red."))
    ]
    sources = [{"id": number, "url": "", "title": "", "date": ""} for number in (1, 2)]
    result = empty_result("r", "done", []) | {"answer": "1874", "explanation": "It is red [2]."}
    assert answer_view(result | {"sources": sources, "citations": citations}, "1874")["headlineSources"] == [1]


def test_a_table_is_compared_by_row_and_column():
    old = "Two ferries.\n\n| Ferry | Seats |\n|---|---|\n| Tern | 200 [1] |\n| Auk | 9 |\n| Skua | 80 |\n\nBoth sail."
    new = "Two ferries.\n\n| Ferry | Knots | Seats |\n|---|---|---|\n| Tern | 12 | 210 [1] |\n| Skua | a \\| b | 80 |"
    blocks = difference_view({"kind": "edited", "heading": [], "text": compared(old, new)})["blocks"]
    assert blocks == [
        {"words": [("same", "Two ferries.")]},
        {
            "rows": [
                [[("same", "Ferry")], [("added", "Knots")], [("same", "Seats")]],
                [[("same", "Tern")], [("added", "12")], [("removed", "200"), ("added", "210"), ("same", " [1]")]],
                [[("removed", "Auk")], [], [("removed", "9")]],
                [[("same", "Skua")], [("added", "a | b")], [("same", "80")]],
            ]
        },
        {"words": [("removed", "Both sail.")]},
    ]


def test_a_difference_in_blocks_loses_no_word_of_either_version():
    random = Random(1)

    def section():
        blocks = []
        for _ in range(random.randrange(4)):
            width = random.randint(1, 3)
            rows = [f"| {' | '.join(random.choices('abcd', k=width))} |" for _ in range(random.randint(1, 4))]
            table = "\n".join([rows[0], "|---" * width + "|", *rows[1:]])
            blocks.append(random.choice([table, " ".join(random.choices(["a", "b.", "c"], k=6))]))
        return "\n\n".join(blocks)

    for _ in range(300):
        old, new = section(), section()
        shown = []
        for block in difference_view({"kind": "edited", "heading": [], "text": compared(old, new)})["blocks"]:
            shown += block.get("words") or [each for row in block["rows"] for cell in row for each in cell]
        for text, left_out in ((old, "added"), (new, "removed")):
            kept = "".join(words for kind, words in shown if kind != left_out)
            assert re.findall(r"\w", kept) == re.findall(r"\w", text)
