"""Read a PDF."""

from collections import defaultdict
from contextlib import closing, suppress
from itertools import islice
from typing import Any

from ....core.errors import ActionError, OnlyAPicture
from ....core.evidence import Page
from ..draft import one_line
from ..limits import MAX_PAGES, over_limit
from ..scans.strips import Scans
from .assembly import Assembly
from .headings import body_font, letters_of, with_headings
from .pdfium import open_pdf
from .sheets import cleaned, sheets_of
from .titles import title_of


def read_pdf(data: bytes, url: str, name: str, scans: Scans, ask_for_scans: bool = False) -> Page | list[int]:
    """With `ask_for_scans`, a document that has pages to recognise is not returned, but their numbers are."""
    with closing(open_pdf(data)) as document:
        if (count := len(document)) > MAX_PAGES:
            raise over_limit(f"the PDF has more than {MAX_PAGES:,} pages")
        sheets = dict(enumerate(sheets_of(document, scans), 1))
        bookmarks = _bookmarks(document)
        title = _metadata(document, "Title")
        attached = document.count_attachments()
    wanted = [number for number, sheet in sheets.items() if sheet.may_be_scan]
    if wanted and ask_for_scans:
        return wanted
    if all(sheet.kind == "damaged" for sheet in sheets.values()):
        raise ActionError("the PDF is damaged")

    pages = {number: sheet.blocks for number, sheet in sheets.items() if sheet.kind != "damaged"}
    body = body_font(pages)
    cover = next((blocks for blocks in pages.values() if blocks), [])
    title, unmapped = cleaned(title_of(title, cover, body.size, name))
    if unmapped:
        title = name
    texts = with_headings(pages, bookmarks, body)
    assembly = Assembly(url, scans)
    for number, sheet in sheets.items():
        assembly.add(number, sheet, texts.get(number, ""))
    if assembly.pages["scan"] and not assembly.has_prose:
        length = "1 page" if count == 1 else f"{count} pages"
        raise OnlyAPicture(f"the PDF is a scan of {length}, {assembly.why_no_text()}")
    if assembly.pages["unreadable fonts"] and not assembly.has_prose:
        raise OnlyAPicture(
            f"the PDF's fonts do not say which letters they draw, so it is a scan {assembly.why_no_text()}"
        )
    attachments = ""
    if attached == 1:
        attachments = "1 attached file is not read"
    elif attached:
        attachments = f"{attached} attached files are not read"
    return assembly.page(title, attachments)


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
