"""A PDF's or a picture's pages as images, and where a quote stands on them. All of it runs in an isolated process."""

import ctypes
import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image
from pypdfium2 import raw

from ....core.errors import ActionError
from ....tools.reading.pdf.pdfium import open_pdf
from ....tools.reading.pictures import FORMATS
from .highlights import Box, highlight

MAX_SIDE_PIXELS = 5000
GRID = 1_000_000
"""PDFium converts places to whole pixels, so they are asked for on a screen this large."""
SPACE = Box(" ", 0, 0, 0, 0)


class Quoted(NamedTuple):
    """The part of a quote that is on one page."""

    number: int
    text: str
    """All that was read on that page."""
    start: int
    end: int


def rendered(file: Path, number: int, width: int) -> bytes:
    """Return a page of a PDF as a WebP image."""
    with closing(open_pdf(file.read_bytes())) as document:
        if number > len(document):
            raise ActionError(f"it has no page {number}")
        page = document[number - 1]
        scale = min(width / max(page.get_width(), 1), MAX_SIDE_PIXELS / max(page.get_height(), 1))
        image = BytesIO()
        page.render(scale=scale).to_pil().save(image, "WEBP", quality=90, method=0)
        return image.getvalue()


def pdf_highlights(file: Path, parts: Sequence[Quoted]) -> tuple[int, dict[int, list[list[float]]]]:
    """Return the number of pages, and each part's boxes as left, top, width and height, in shares of its page."""
    with closing(open_pdf(file.read_bytes())) as document:
        highlights = {}
        for part in parts:
            if part.number <= len(document):
                page = document[part.number - 1]
                boxes = highlight(part.text, part.start, part.end, list(drawn_on(page)))
                highlights[part.number] = [_in_shares(box, *page.get_size()) for box in boxes]
        return len(document), highlights


def picture_highlights(file: Path, parts: Sequence[Quoted]) -> tuple[int, dict[int, list[list[float]]]]:
    with Image.open(file, formats=FORMATS) as image:
        return getattr(image, "n_frames", 1), {part.number: [] for part in parts}


def _in_shares(box: Box, width: float, height: float) -> list[float]:
    shares = (box.left / width, box.top / height, (box.right - box.left) / width, (box.bottom - box.top) / height)
    return [round(share, 4) for share in shares]


def drawn_on(page: Any) -> Iterator[Box]:
    """Yield the characters of a PDF's page in the order in which they are drawn."""
    view = _View(page)
    rectangle = raw.FS_RECTF()
    with closing(page.get_textpage()) as text_page:
        for index in range(text_page.count_chars()):
            character = chr(min(raw.FPDFText_GetUnicode(text_page, index), sys.maxunicode))
            if character.isspace() or not raw.FPDFText_GetLooseCharBox(text_page, index, rectangle):
                yield SPACE
            else:
                yield view.box(character, rectangle, raw.FPDFText_GetCharAngle(text_page, index))


class _View:
    """A page as it is shown: cropped, and then turned."""

    def __init__(self, page: Any) -> None:
        self._page = page.raw
        self._width, self._height = page.get_size()
        self._turn = math.radians(page.get_rotation())

    def box(self, text: str, rectangle: Any, angle: float) -> Box:
        corners = [self._point(rectangle.left, rectangle.top), self._point(rectangle.right, rectangle.bottom)]
        left, right = sorted(x for x, _ in corners)
        top, bottom = sorted(y for _, y in corners)
        if right < 0 or bottom < 0 or left > self._width or top > self._height:
            return SPACE
        return Box(text, left, top, right, bottom, is_sideways=abs(math.sin(angle + self._turn)) > math.sqrt(0.5))

    def _point(self, x: float, y: float) -> tuple[float, float]:
        across = ctypes.c_int()
        down = ctypes.c_int()
        raw.FPDF_PageToDevice(self._page, 0, 0, GRID, GRID, 0, x, y, across, down)
        return across.value / GRID * self._width, down.value / GRID * self._height
