"""Collections as they are stored, and as a run sees them."""

import json
import os
import stat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.collections import add, collection_of
from support.servers import Reply, prompt_of, search
from webthinker.core import Settings
from webthinker.core.errors import ActionError, UsageError, WebThinkerError
from webthinker.tools.collections import files
from webthinker.tools.collections.names import stored_path
from webthinker.tools.collections.store import Collections
from webthinker.tools.library import open_library


@pytest.fixture
def shelves(home):
    """Three collections, each with a budget of its own."""
    return {
        name: collection_of(home, name, {"2024/budget.md": f"The budget for otters is {crowns} crowns.", **more})
        for name, crowns, more in (
            ("Town Hall", 100, {"fares.csv": "route,fare\nTern,4\nSkua,6\n"}),
            ("港口", 200, {"broken.pdf": "%PDF-1.4 and no more"}),
            ("Secret", 300, {"plans.csv": "plan,cost\nswordfish,9\n"}),
        )
    }


def refusal_of(work, *arguments):
    with pytest.raises(UsageError) as raised:
        work(*arguments)
    return str(raised.value)


@given(
    st.lists(st.text(max_size=300) | st.sampled_from(["..", ".", "/", "\\", "C:", " ", "nul", "a.pdf"])).map("".join)
)
def test_any_name_is_refused_or_stays_inside_and_fits_every_disk(name):
    try:
        path = stored_path(name)
    except UsageError:
        return
    assert path.parts and not path.is_absolute()
    for part in path.parts:
        assert 0 < len(part.encode()) <= 210 and not part.startswith(".") and not part.endswith((".", " "))
        assert not set(part) & set('\\:*?"<>|\0\n') and part.lower().partition(".")[0] != "nul"
    assert stored_path(str(path)) == path


def test_names_that_leave_the_collection_or_hide_are_refused_and_unfit_ones_are_told_as_stored(home):
    collection = collection_of(home, "Papers", {})
    for name in ("../x.md", "a/../../x.md", "/etc/x.md", "C:\\x.md", "\\\\host\\x.md", "a//x.md", "", ".. /x.md"):
        assert "inside the collection" in refusal_of(add, collection, name, "text"), name
    for name in (".env", "a/.git/config", "~$draft.docx", "Thumbs.db"):
        assert "Hidden" in refusal_of(add, collection, name, "text"), name
    assert "700 bytes" in refusal_of(add, collection, "folder/" * 120 + "x.md", "text")
    stored = {
        "a\\Why? A: b.md": "a/Why_ A_ b.md",
        "con.txt": "con_.txt",
        "Cafe\u0301.md": "Café.md",
        "x\u202efdp.md": "x_fdp.md",
        "长" * 200 + ".pdf": "长" * 61 + ".pdf",
    }
    assert {name: add(collection, name, "text").path for name in stored} == stored
    assert set(files.files_of(collection)) == set(stored.values())
    if os.name == "posix":
        assert not [
            path for path in collection.folder.rglob("*") if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
        ]


def test_nothing_is_overwritten_unasked_whatever_its_case(home):
    collection = collection_of(home, "Papers", {"Reports/Budget.md": "first"})
    assert add(collection, "reports/budget.MD", "first") == ("Reports/Budget.md", "same")
    assert "keep both" in refusal_of(add, collection, "reports/budget.MD", "second")
    assert "keep both" in refusal_of(add, collection, "reports", "second", "replace")
    assert "is a file" in refusal_of(add, collection, "reports/budget.md/x.md", "second")
    assert add(collection, "reports/budget.md", "second", "keep") == ("Reports/budget (2).md", "added")
    assert add(collection, "reports/budget.md", "second", "keep") == ("Reports/budget (2).md", "same")
    assert add(collection, "reports/budget.md", "third", "replace") == ("Reports/Budget.md", "replaced")
    held = {path: file.read_text() for path, file in files.files_of(collection).items()}
    assert held == {"Reports/Budget.md": "third", "Reports/budget (2).md": "second"}
    assert not [*collection.incoming.iterdir()]


def test_limits_refuse_and_leave_nothing(home, monkeypatch):
    collection = collection_of(home, "Papers", {"one.md": "1"})
    monkeypatch.setattr(files, "MAX_UPLOAD_BYTES", 5)
    monkeypatch.setattr(files, "MAX_FILES", 1)
    assert "A file may have" in refusal_of(add, collection, "large.md", "123456")
    assert "Begin another" in refusal_of(add, collection, "two.md", "2")
    monkeypatch.setattr(files, "RESERVED_BYTES", 10**18)
    assert "no room" in refusal_of(add, collection, "one.md", "2", "replace")
    assert {path.name for path in collection.folder.rglob("*") if path.is_file()} == {"collection.json", "one.md"}


def test_a_collection_has_a_name_of_its_own_and_a_newer_format_is_left_alone(home):
    collections = Collections(home)
    papers = collections.create("  My   papers ")
    assert papers.name == "My papers"
    assert "already" in refusal_of(collections.create, "my PAPERS")
    for name in ("", "..", "a/b", "x" * 81, "a\0"):
        assert "with no slash" in refusal_of(collections.create, name)
    assert "no such collection" in refusal_of(collections.get, "../runs")
    assert collections.rename(papers.id, "MY papers").name == "MY papers"
    (papers.folder / "collection.json").write_text('{"format": 2}')
    with pytest.raises(WebThinkerError, match="newer WebThinker"):
        collections.get(papers.id)


async def test_a_run_sees_its_collections_and_the_corpus_under_their_names_and_no_other(shelves, corpus):
    (corpus / "note.md").write_text("Otters need no budget at all.")
    library = open_library(Settings.load(collection=["town hall", shelves["港口"].id], corpus=corpus))
    await library.prepare()
    assert not library.web and library.private
    found = await library.find("otters budget", 5)
    budgets = ["Town Hall/2024/budget.md", "港口/2024/budget.md"]
    assert [each.page.path for each in found.candidates] == [*budgets, "資料 folder/note.md"]
    listing = await library.corpus.listing()
    assert len(listing.documents) == 4 and [each.path for each in listing.skipped] == ["港口/broken.pdf"]
    assert "200 crowns" in (await library.open("港口/2024/budget.md")).text
    assert (await library.open("fares.csv")).path == "Town Hall/fares.csv"
    with pytest.raises(ActionError, match="several collections"):
        await library.open("2024/budget.md")
    secret = shelves["Secret"].files / "plans.csv"
    climbing = f"Town Hall/../../{shelves['Secret'].id}/files/plans.csv"
    for target in ("Secret/plans.csv", "plans.csv", secret.as_uri(), str(secret), climbing):
        with pytest.raises(ActionError, match="not a document"):
            await library.load(target)


def test_a_run_keeps_its_collections_through_follow_ups_renaming_and_deletion(cli, model, shelves, home):
    chosen = [flag for name in ("Town Hall", "港口") for flag in ("--collection", shelves[name].id)]
    compute = {
        "code": "print(sql('select sum(fare) from \"Town Hall/fares.csv\"')); sql('select * from \"plans.csv\"')"
    }
    model.script = [
        Reply(calls=[("read", {"target": "."}), ("compute", compute)]),
        search("otters", within="港口"),
        "No.",
    ]
    ran = cli("ask", "Budget?", "--base-url", model.base_url, "--no-explorer", "--run-id", "r", *chosen)
    assert ran.status == 0, ran.err
    seen = prompt_of(model.requests[-1])
    assert "200 crowns" in seen and "100 crowns" not in seen and "10" in seen and "no table" in seen
    assert "Secret" not in seen and "swordfish" not in seen

    collections = Collections(home)
    collections.rename(shelves["Town Hall"].id, "Council")
    collections.remove(shelves["港口"])
    model.script = [search("budget crowns"), lambda body: f"It is 100 crowns [{_number_of('100 crowns', body)}]."]
    ran = cli("resume", "r", "And the other?", "--json")
    assert "1 of this run's collections are not searched" in ran.err
    assert "Council/2024/budget.md" in [source.get("path") for source in json.loads(ran.out)["sources"]]
    assert not Path(shelves["港口"].folder).exists()


def _number_of(words, body):
    before = body["messages"][-1]["content"].partition(words)[0]
    return before.rpartition("[")[2].partition("]")[0]


def test_an_unknown_name_is_refused_with_those_that_there_are(cli, shelves):
    ran = cli("search", "otters", "--collection", "Harbour")
    assert ran.status == 2 and "There are: Secret; Town Hall; 港口." in ran.err
