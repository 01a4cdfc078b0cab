"""Scans and pictures, read by the real recogniser."""

import asyncio
import re
import sys
from io import BytesIO

import pypdfium2
import pytest
import typst
from PIL import Image

from support.files import pdf_of, png, saved, written
from support.processes import WebThinker, eventually
from support.reports import cited
from support.servers import navigate, prompt_of, search
from webthinker.core.errors import ActionError
from webthinker.tools import library
from webthinker.tools.engines.corpus import Corpus
from webthinker.tools.reading.documents import read_document
from webthinker.tools.reading.scans.lines import lines_from
from webthinker.tools.reading.scans.strips import Strip

pytest.importorskip("rapidocr", reason="needs the ocr extra")
pytestmark = pytest.mark.usefixtures("ocr")

LIT = "The lighthouse was lit in 1874."
FARE = "The ferry costs 45 crowns."


def picture(markup, ppi=150):
    source = f"#set page(width: 260pt, height: auto, margin: 14pt)\n{markup}"
    return Image.open(BytesIO(typst.compile(source.encode(), format="png", ppi=ppi))).convert("RGB")


def scan(*pages, kind="PDF"):
    """The pages are small, so that they are quick to recognise."""
    first, *others = map(picture, pages)
    return saved(first, kind, save_all=True, append_images=others, resolution=150)


def read(data):
    return read_document(data, "file:///scan")


def stored(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


@pytest.mark.parametrize("degrees", [3, 90, 180])
def test_english_and_chinese_are_read_however_the_page_lies(degrees):
    turned = picture(f"{LIT}\n\n灯塔高三十二米。").rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor="white")
    page = read(saved(turned, "JPEG"))
    assert (page.text.split("\n"), page.unread) == ([LIT, "灯塔高三十二米。"], "")


def test_raised_and_struck_characters_keep_their_meaning():
    markup = "It holds 10#super(typographic: false, size: 0.8em)[12] litres.\n\n"
    markup += "The toll is #strike[300] 450, or #underline[77]."
    assert read(saved(picture(markup), "PNG")).text == "It holds 10^12 litres.\nThe toll is ~~300~~ 450, or 77."


def test_the_level_strokes_of_chinese_characters_strike_nothing_out():
    page = read(saved(picture("基督教长老会是平等的。#strike[旧的票价]", ppi=300), "PNG"))
    assert page.text == "基督教长老会是平等的。~~旧的票价~~"


def test_a_last_column_of_one_line_is_read_last():
    lines = [f"and line {number} of the column runs on" for number in range(6)]
    places = [(50, 100 + 14 * number) for number in range(5)] + [(300, 100)]
    strips = [Strip(line, (x, y, x + 200, y + 14), []) for line, (x, y) in zip(lines, places, strict=True)]
    assert [[span.text for span in line] for line in lines_from(strips)] == [[line] for line in lines]


def test_a_table_keeps_its_rows():
    table = "#table(columns: (1fr,) * 3, [Ferry], [Seats], [Knots], [Tern], [200], [14], [Skua], [350], [11])"
    assert read(scan(table, kind="TIFF")).text == "| Ferry | Seats | Knots\n| Tern | 200 | 14\n| Skua | 350 | 11"


def test_a_lone_digit_that_the_line_finder_passes_over_is_read(monkeypatch):
    from webthinker.tools.reading.scans import engine

    find = engine._find
    monkeypatch.setattr(engine, "_find", lambda image: find(image)[find(image)[:, 0, 0] < image.width / 2])
    strips = engine.recognise(saved(picture("Common stock #h(1fr) 7"), "PNG"), 1)
    assert [strip.text for strip in strips] == ["Common stock", "7"]


def test_a_script_that_is_not_known_is_named_as_unread():
    page = read(saved(picture(f"{LIT}\n\nПаром отправляется каждый день."), "PNG"))
    assert (page.text, page.unread) == (LIT, "page 1 has text that was not made out")


def test_only_the_scanned_pages_of_a_pdf_count_as_recognised():
    both = pypdfium2.PdfDocument(pdf_of(written(FARE)))
    both.import_pages(pypdfium2.PdfDocument(scan(LIT)))
    page = read(saved(both))
    assert [page.text[start:end] for start, end in page.recognised] == [LIT]
    assert (page.page_at(page.text.index(LIT)), page.unread) == (2, "")


async def test_a_scan_in_the_corpus_is_found_and_cited_by_its_page(ask, model, corpus, caplog):
    (corpus / "log.tiff").write_bytes(scan(FARE, LIT, kind="TIFF"))
    (corpus / "sky.png").write_bytes(png())
    (corpus / "torn.png").write_bytes(saved(picture(LIT), "PNG")[:400])
    model.script = [search("lighthouse"), cited("Answer: 1874\nThe lighthouse was lit in 1874 {1874}.")]
    citation = (await ask(corpus=corpus, search="local", search_url=None))["citations"][0]
    assert (citation["quote"], citation["page"], citation["recognised"]) == (LIT, 2, True)
    assert "Skipped sky.png: it is a picture, in which no text was recognised" in caplog.text
    assert re.search("Skipped torn.png: .*damaged", caplog.text)


def test_scans_are_read_once_the_extra_is_installed_and_forgotten_with_their_files(cli, corpus, home, monkeypatch):
    (corpus / "log.png").write_bytes(saved(picture(LIT), "PNG"))
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "rapidocr", None)
        assert "only the `ocr` extra" in cli("search", "lighthouse", "--corpus", corpus).err
    assert LIT in cli("search", "lighthouse", "--corpus", corpus).out
    (corpus / "log.png").unlink()
    cli("search", "ferry", "--corpus", corpus)
    assert b"lighthouse" not in stored(home)


def test_a_scanned_password_is_neither_stored_nor_shown(cli, corpus, home):
    (corpus / "note.png").write_bytes(saved(picture("Router password: swordfish42"), "PNG"))
    assert "[masked]" in cli("search", "router", "--corpus", corpus).out
    assert b"swordfish" not in stored(home)
    with pytest.raises(ActionError, match="only its masked text"):
        asyncio.run(Corpus(corpus, home).load("note.png"))


def test_recognition_goes_on_after_a_kill(cli, corpus, home):
    (corpus / "log.tiff").write_bytes(scan(LIT, *[FARE] * 5, kind="TIFF"))
    first = WebThinker("search", "ferry", "--corpus", corpus)
    eventually(lambda: b"lighthouse was" in stored(home) and not list(home.rglob("*-recognised-journal")))
    first.kill()
    assert "Recognising log.tiff: 0%" in first.output
    first.close()
    again = cli("search", "lighthouse", "--corpus", corpus)
    assert LIT in again.out and "log.tiff: 0%" not in again.err


def test_a_scan_on_the_web_is_read_bit_by_bit_and_forgotten_with_its_run(cli, flags, model, web, home, monkeypatch):
    monkeypatch.setattr(library, "MAX_PIECES_PER_OPENING", 1)
    data = scan(FARE, LIT, kind="TIFF")
    web.unlisted["/log"] = lambda request: request.send(data, kind="image/tiff")
    model.script = [*[navigate(f"{web.url}/log")] * 2, "Answer: 1874"]
    run = cli("ask", "When?", *flags, "--no-explorer", "--json").rows[0]["run_id"]
    first, second = map(prompt_of, model.requests[1:])
    assert "page 2 is a scan, not recognised yet" in first and LIT not in first and LIT in second
    assert cli("runs", "delete", run).status == 0
    assert b"lighthouse" not in stored(home)
