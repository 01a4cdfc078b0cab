"""What belongs to a corpus, and how the user and the model hear of the rest."""

import asyncio
import json
import sys

import pytest

from support.files import SCAN, paragraph, pdf, pdf_of, png, word, written
from webthinker.core.errors import ActionError
from webthinker.tools.engines import corpus_index
from webthinker.tools.engines.corpus import Corpus

KEY = f"-----BEGIN PRIVATE KEY-----\n{'swordfish' * 7}\n-----END PRIVATE KEY-----\n"


@pytest.fixture
def fill(corpus):
    def write(files):
        for name, content in files.items():
            (corpus / name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write


@pytest.fixture
def search(cli, corpus):
    return lambda query, *flags: cli("search", query, "--corpus", corpus, "--json", *flags)


def names(ran):
    return {row["url"].rpartition("/")[2] for row in ran.rows}


def test_documents_are_indexed_by_content_whatever_their_names(fill, search):
    files = {
        "paper": pdf("Otters hold hands."),
        "letter.pdf": word(paragraph("Otters write.")),
        "counts.dat": "Animal;Count\nOtter;4\nSeal;5\n",
        "export": '{"animal": "otter"}',
        "README": "The otter is the subject of these notes.",
        "saved.php": "<!doctype html><p>Otters.",
        "key-figures.csv": "Model,Tokens\nOtter,1234567\n",
    }
    fill(files | {"~$letter.docx": b"\x05otter\0\0", ".notes.txt": "Otter", "Thumbs.db": bytes(9)})
    ran = search("otter")
    assert names(ran) == set(files)
    assert "Skipped" not in ran.err


def test_the_user_hears_of_every_problem_on_every_run(fill, search):
    fill({"half.pdf": pdf_of(written("Otters."), SCAN), "old.doc": rb"{\rtf1", "scan.pdf": pdf_of(SCAN)})
    fill({f"a{number:02}.png": png() for number in range(12)})
    for ran in (search("otter"), search("otter")):
        assert names(ran) == {"half.pdf"}
        assert ran.err.count("Partly read half.pdf: page 2 is a scan") == 1
        assert "Skipped old.doc: the RTF file is damaged" in ran.err
        assert "Skipped scan.pdf: the PDF is a scan" in ran.err
        assert "5 more files: it is a picture" in ran.err


async def test_the_model_hears_first_of_the_files_that_its_query_names(fill, corpus, home):
    fill({f"a{number}.pdf": b"%PDF-1.4" for number in range(6)} | {"zoo_budgets.png": png()})
    engine = Corpus(corpus, home)
    await engine.search("budget", 5)
    files = await engine.unreadable("the budget")
    assert (len(files), files[0][0], files[1]) == (5, "zoo_budgets.png", ("a0.pdf", "the PDF is damaged", False))
    assert await engine.load("zoo_budgets.png") == ((corpus / "zoo_budgets.png").resolve().as_uri(), png())


SECRETS = {
    "id_rsa": KEY,
    "backup.txt": KEY,
    "account.json": json.dumps({"type": "service", "private_key": KEY}),
    "login.json": '{"user": "ann", "refresh_token": "swordfish"}',
    "credentials.json": '{"ann": "swordfish"}',
    "export.csv": "name,username,password\nmail,ann,swordfish\n",
    "aws": "[default]\naws_secret_access_key = swordfish\n",
    "prod.env": "DB=postgres://ann:swordfish@db/app\n",
    "netrc": "machine mail login ann password swordfish\n",
    "pin": "swordfish\n",
}


def test_files_with_credentials_are_named_and_no_secret_is_read(fill, search, corpus, home):
    fill(SECRETS)
    ran, engine = search("swordfish ann service default"), Corpus(corpus, home)
    assert ran.rows and "swordfish" not in ran.out
    for name in SECRETS:
        assert f" {name}: " in ran.err
        with pytest.raises(ActionError, match=r"key|suffix"):
            asyncio.run(engine.load(name))


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_links_that_lead_out_or_nowhere_are_named_and_load_nothing(search, corpus, home, tmp_path):
    for file in (tmp_path / "outside.png", corpus / ".hidden.png"):
        file.write_bytes(png())
    for name, target in {"out.png": "../outside.png", "folder": "..", "gone.pdf": "absent", "loop": "loop"}.items():
        (corpus / name).symlink_to(target)
    told = search("x").err
    assert all(f"Skipped {name}: " in told for name in ("out.png", "folder", "gone.pdf", "loop"))
    for target in ("out.png", "folder/outside.png", "../outside.png", ".hidden.png"):
        with pytest.raises(ActionError, match="not a document of the corpus"):
            asyncio.run(Corpus(corpus, home).load(target))


def test_our_own_folder_inside_the_corpus_is_no_part_of_it(fill, search, corpus):
    fill({"a.txt": "Otters."})
    ran = search("otter", "--home", corpus / "runs")
    assert (names(ran), "Skipped" in ran.err) == ({"a.txt"}, False)


def test_an_index_of_older_readers_is_rebuilt(fill, search, monkeypatch):
    fill({"a.txt": "Otters."})
    search("otter")
    monkeypatch.setattr(corpus_index, "FORMAT", corpus_index.FORMAT + 1)
    assert "Indexing 1 changed" in search("otter").err


async def test_a_corpus_lists_its_documents_and_opens_each_by_its_path(fill, corpus, home):
    (corpus / "2019").mkdir()
    fill({"2019/half.pdf": pdf_of(written("Otters."), SCAN), "notes.md": "# Seals\n\nThey dive.", "a.png": png()})
    engine = Corpus(corpus, home)
    listing = await engine.listing()
    listed = {document.path: document for document in listing.documents}
    assert listed["2019/half.pdf"].pages == 2 and listed["2019/half.pdf"].unread.startswith("page 2 is a scan")
    assert (listed["notes.md"].title, listed["notes.md"].pages) == ("Seals", 0)
    assert [problem.path for problem in listing.skipped] == ["a.png"]
    for document in listing.documents:
        page = await engine.open(document.path)
        assert (page.path, page.url, len(page.text)) == (document.path, document.url, document.chars)
    fill({"notes.md": "# Seals\n\nThey sleep afloat."})
    assert "afloat" in (await engine.open("notes.md")).text
