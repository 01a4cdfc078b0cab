"""What is on each page of a PDF: its own text, or else the text that was recognised in its picture."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any, Literal, NamedTuple

import pypdfium2

from ....core.text import well_formed
from ..limits import check_length
from ..scans.lines import lines_from
from ..scans.strips import Scans, Strip
from .blocks import Block, blocks_of, text_of
from .counterflow import parts_of
from .drawing import drawing_of
from .frames import frames_of
from .layout import in_reading_order
from .page import fields_of, links_of
from .stacks import with_stacks_as_rows
from .tables import TableFinder
from .text_page import is_bound_on_right

MAX_STAMP = 100
"""A scan may have this much text: a page number, a watermark."""
MAX_LONG_STAMP = 400
"""An archive or a court puts more on a scan. Such a page is taken for one if recognition finds more still."""
MIN_GAIN_CHARS = 20
SCAN_SHARE = 0.6
UNMAPPED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffd\uffff]")
LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})

Kind = Literal["text", "scan", "unreadable fonts", "recognised", "damaged"]


class Sheet(NamedTuple):
    kind: Kind
    blocks: list[Block]
    fields: list[str]
    links: list[tuple[str, str]]
    covered: float
    """The share of the page that images cover."""

    @property
    def may_be_scan(self) -> bool:
        if self.kind == "text":
            return self.covered > SCAN_SHARE and len(text_of(self.blocks)) < MAX_LONG_STAMP
        return self.kind in ("scan", "unreadable fonts")


def sheets_of(document: Any, scans: Scans) -> Iterator[Sheet]:
    tables = TableFinder()
    scanned_tables = TableFinder()
    length = 0
    unbound = _without_binding(document)
    for index in range(len(document)):
        try:
            with closing(unbound[index]) as page, closing(page.get_textpage()) as text_page:
                sheet = _sheet(page, text_page, tables, _fields(document, index, page))
        except pypdfium2.PdfiumError:
            sheet = Sheet("damaged", [], [], [], 0)
        if isinstance(strips := scans.get(index + 1), list):
            sheet = with_recognised(sheet, strips, scanned_tables)
        length += sum(len(block.text) for block in sheet.blocks)
        check_length(length)
        yield sheet


def _without_binding(document: Any) -> Any:
    """If a document is bound on the right, PDFium reverses every line. A copy of its pages has no binding."""
    if not is_bound_on_right(document):
        return document
    copy = pypdfium2.PdfDocument.new()
    try:
        copy.import_pages(document)
    except pypdfium2.PdfiumError:  # A page is damaged. The others' lines are put in order by their glyphs' places.
        return document
    return copy


def _fields(document: Any, index: int, page: Any) -> list[str]:
    """A copy of a page has no form."""
    if page.pdf is document:
        return list(dict.fromkeys(fields_of(page)))
    with closing(document[index]) as original:
        return _fields(document, index, original)


def with_recognised(sheet: Sheet, strips: list[Strip], tables: TableFinder) -> Sheet:
    """The page's own text is exact, so it stays unless recognition found more."""
    found = sum(len(strip.text) for strip in strips)
    own = len(text_of(sheet.blocks))
    if not found or (own and sheet.kind != "unreadable fonts" and found < own + MIN_GAIN_CHARS):
        return sheet
    return sheet._replace(kind="recognised", blocks=blocks_of(tables.on_page(lines_from(strips), [])))


def cleaned(text: str, mark: str = "") -> tuple[str, int]:
    """Return the text with the mark for each character that its fonts do not map, and their number."""
    text, unmapped = UNMAPPED.subn(mark, well_formed(text.replace("\0", "\ufffd")))
    return text.translate(LIGATURES).strip(), unmapped


def _sheet(page: Any, text_page: Any, tables: TableFinder, fields: list[str]) -> Sheet:
    blocks: list[Block] = []
    strokes, covered, is_drawn = drawing_of(page)
    for lines, rules, is_mirrored in frames_of(page, text_page, strokes):
        if blocks:
            blocks[-1].end = "\n\n"
        blocks += blocks_of(parts_of(with_stacks_as_rows(in_reading_order(lines)), rules, is_mirrored, tables))
    text, unmapped = cleaned("\n".join([text_of(blocks), *fields]))
    if unmapped > max(len(text) / 2, 20):
        return Sheet("unreadable fonts", [], [], [], covered)
    kind: Kind = "text"
    if len(text) < MAX_STAMP and (covered > SCAN_SHARE or (not text and (covered or is_drawn))):
        kind = "scan"
    return Sheet(kind, blocks, fields, list(links_of(page, text_page)), covered)
