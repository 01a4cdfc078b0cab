"""A PDF, page by page, with an account of the pages that have no text to give."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Any, NamedTuple

import pypdfium2

from ....core.errors import ActionError, OnlyAPicture
from ....core.evidence import Link, Page
from ....core.text import well_formed
from ..dates import with_publication_date
from ..draft import Draft, numbered, one_line
from ..limits import MAX_PAGES, check_length, over_limit
from ..links import link_text
from .blocks import Block, blocks_of
from .headings import body_font, letters_of, with_headings
from .layout import in_reading_order
from .lines import frames_of
from .page import artwork_of, fields_of, links_of
from .pdfium import open_pdf
from .tables import TableFinder
from .titles import title_of

MAX_STAMP = 100
"""A scan may have this much text: a page number, a watermark."""
SCAN_SHARE = 0.6
PICTURE_SHARE = 0.05
CAPTION = re.compile(
    r"^(?:(?:Fig(?:ure|ura)?|Chart|Exhibit|Abb(?:ildung)?)\.? ?[A-Z]?\d+(?:[-.]\d+)*(?:[:.]| [-–—|A-Z])\D"
    r"|FIG(?:URE)?\.? ?\d|[图圖図] ?\d+(?:[-.]\d+)*[ :：]).*",
    re.MULTILINE,
)
UNMAPPED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffd\uffff]")
LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


class _Sheet(NamedTuple):
    """What was found on one page."""

    blocks: list[Block]
    fields: list[str]
    links: list[tuple[str, str]]
    covered: float
    drawn: bool


def read_pdf(data: bytes, url: str, name: str) -> Page:
    with closing(open_pdf(data)) as document:
        if (count := len(document)) > MAX_PAGES:
            raise over_limit(f"the PDF has more than {MAX_PAGES:,} pages")
        sheets = list(_sheets(document))
        bookmarks = _bookmarks(document)
        title = _metadata(document, "Title")
        attached = document.count_attachments()
    pages = {number: sheet.blocks for number, sheet in enumerate(sheets, 1) if sheet}
    body = body_font(pages)
    cover = next((blocks for blocks in pages.values() if blocks), [])
    title, unmapped = _cleaned(title_of(title, cover, body.size, name))
    if unmapped:
        title = name
    texts = with_headings(pages, bookmarks, body)
    reader = _Reader(url)
    for number, sheet in enumerate(sheets, 1):
        reader.add(number, sheet, texts.get(number, ""))
    if len(reader.damaged) == count:
        raise ActionError("the PDF is damaged")
    if reader.scans and not reader.has_prose and len(reader.stamps) < 2:
        length = "1 page" if count == 1 else f"{count} pages"
        raise OnlyAPicture(f"the PDF is a scan of {length}, with no text to read")
    if reader.garbled and not reader.has_prose:
        raise OnlyAPicture("the PDF's fonts do not say which letters they draw, so it is no better than a scan")
    unread = [
        numbered("page", reader.scans, "is a scan", "are scans"),
        numbered("page", reader.garbled, "has unreadable fonts", "have unreadable fonts"),
        numbered("page", reader.damaged, "is damaged", "are damaged"),
    ]
    if attached == 1:
        unread.append("1 attached file is not read")
    elif attached:
        unread.append(f"{attached} attached files are not read")
    return with_publication_date(reader.draft.page(title, "", unread, reader.figures))


def _sheets(document: Any) -> Iterator[_Sheet | None]:
    """Yield each page, or None for a damaged one. Headings can be told only when all are known."""
    tables = TableFinder()
    length = 0
    for index in range(len(document)):
        try:
            with closing(document[index]) as page, closing(page.get_textpage()) as text_page:
                blocks: list[Block] = []
                for lines, rules in frames_of(page, text_page):
                    if blocks:
                        blocks[-1].end = "\n\n"
                    blocks += blocks_of(tables.on_page(in_reading_order(lines), rules))
                fields = list(dict.fromkeys(fields_of(page)))
                sheet = _Sheet(blocks, fields, list(links_of(page, text_page)), *artwork_of(page))
        except pypdfium2.PdfiumError:
            yield None
            continue
        length += sum(len(block.text) for block in blocks)
        check_length(length)
        yield sheet


def _cleaned(text: str) -> tuple[str, int]:
    """Return the text without the characters that its fonts do not map, and their number."""
    text, unmapped = UNMAPPED.subn("", well_formed(text.replace("\0", "\ufffd")))
    return text.translate(LIGATURES).strip(), unmapped


def _metadata(document: Any, key: str) -> str:
    with suppress(UnicodeError):
        return one_line(document.get_metadata_value(key).replace("\0", ""))  # Padding would hide a placeholder.
    return ""


def _bookmarks(document: Any) -> dict[int, dict[str, int]]:
    """For each page's number, map the letters of each heading to its level."""
    pages: dict[int, dict[str, int]] = defaultdict(dict)
    for bookmark in islice(document.get_toc(), 5 * MAX_PAGES):
        with suppress(UnicodeError):
            if (place := bookmark.get_dest()) and (index := place.get_index()) is not None:
                pages[index + 1][letters_of(bookmark.get_title())] = min(bookmark.level + 1, 6)
    return pages


class _Reader:
    def __init__(self, url: str) -> None:
        self._url = url
        self.draft = Draft(url)
        self.figures: list[Link] = []
        self.scans: list[int] = []
        self.garbled: list[int] = []
        self.damaged: list[int] = []
        self.stamps: set[str] = set()
        self.has_prose = False

    def add(self, number: int, sheet: _Sheet | None, written: str) -> None:
        self.draft.start_page()
        if not sheet:
            self.damaged.append(number)
            return
        _, fields, links, covered, drawn = sheet
        text, unmapped = _cleaned("\n".join([written, *fields]))
        labels = [(link_text(caption[0]), caption.start()) for caption in CAPTION.finditer(text)]
        if unmapped > max(len(text) / 2, 20):
            self.garbled.append(number)
            text = ""
            labels = [(f"Page {number} (unreadable fonts)", 0)]
        elif not labels and len(text) < MAX_STAMP and (covered > SCAN_SHARE or (not text and (covered or drawn))):
            self.scans.append(number)
            self.stamps.update(filter(None, [letters_of(text)]))
            labels = [(f"Page {number} (a scan)", 0)]
        else:
            if text:
                self.has_prose = True
            if not labels and covered > PICTURE_SHARE:
                labels = [(f"Page {number} (with a picture)", 0)]
        self.figures += [Link(label, f"{self._url}#page={number}", self.draft.offset + at) for label, at in labels]
        if text:
            for label, address in links:
                self.draft.link(label, address)
            self.draft.add(text)
