"""Read a PDF or a picture, and recognise the pages that have no text of their own.

The libraries for both load only in the isolated process.
"""

from ....core.errors import OnlyAPicture
from ....core.evidence import Page
from ..isolation import isolated
from ..limits import MAX_PAGES, over_limit
from ..recognition import Recognition
from .pages import can_recognise, recognise_pages
from .strips import Scans


def read_pdf_with_scans(data: bytes, url: str, name: str, recognition: Recognition) -> Page:
    read = isolated(_read_pdf, data, url, name, {}, can_recognise())
    if isinstance(read, list):
        read = isolated(_read_pdf, data, url, name, recognise_pages(data, url, read, recognition), False)
    assert isinstance(read, Page)
    return read


def read_picture(data: bytes, url: str, name: str, recognition: Recognition) -> Page:
    if not can_recognise():
        raise OnlyAPicture("it is a picture, which only the `ocr` extra can read")
    if (count := isolated(_count_pages, data)) > MAX_PAGES:
        raise over_limit(f"the picture has more than {MAX_PAGES:,} pages")
    return isolated(_read_picture, url, name, recognise_pages(data, url, range(1, count + 1), recognition))


def _read_pdf(data: bytes, url: str, name: str, scans: Scans, ask_for_scans: bool) -> Page | list[int]:
    from ..pdf.reader import read_pdf

    return read_pdf(data, url, name, scans, ask_for_scans)


def _count_pages(data: bytes) -> int:
    from ..pictures import count_pages

    return count_pages(data)


def _read_picture(url: str, name: str, scans: Scans) -> Page:
    from ..pdf.assembly import Assembly
    from ..pdf.headings import body_font, with_headings
    from ..pdf.sheets import Sheet, with_recognised
    from ..pdf.tables import TableFinder

    tables = TableFinder()
    sheets = {number: Sheet("scan", [], [], [], 1) for number in scans}
    for number, strips in scans.items():
        if isinstance(strips, list):
            sheets[number] = with_recognised(sheets[number], strips, tables)
    pages = {number: sheet.blocks for number, sheet in sheets.items()}
    assembly = Assembly(url, scans)
    for number, text in with_headings(pages, {}, body_font(pages)).items():
        assembly.add(number, sheets[number], text)
    if not assembly.has_prose:
        raise OnlyAPicture(f"it is a picture, {assembly.why_no_text()}")
    return assembly.page(name)
