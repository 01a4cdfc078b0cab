"""A PDF's or a picture's pages as images, and where a quote stands on them. All of it runs in an isolated process."""

import ctypes
import math
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache
from io import BytesIO
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from PIL import ImageFont
from pypdfium2 import raw

from ....tools.reading.formats import kind_of
from ....tools.reading.pdf.page import field_line
from ....tools.reading.pdf.pdfium import open_pdf
from ....tools.reading.pictures import Size, count_pages, image_of
from ....tools.reading.scans.strips import Strip
from .highlights import Box, highlight

Outline = list[tuple[float, float]]
"""Four corners, in shares of the page's width and height. A scan's lines may be askew."""
MAX_SIDE_PIXELS = 16_000
MAX_PIXELS = 16_000_000
GRID = 1_000_000
"""PDFium converts places to whole pixels, so they are asked for on a screen this large."""
FONT_SIZE = 100
SPACE = Box(" ", 0, 0, 0, 0)


class Quoted(NamedTuple):
    """The part of a quote that is on one page."""

    number: int
    text: str
    """All that was read on that page."""
    start: int
    end: int
    strips: Sequence[Strip] = ()
    """What was recognised on the page, if it is a scan."""


class Marked(NamedTuple):
    outlines: list[Outline]
    is_whole: bool
    """Every word of the quote was found."""


def rendered(file: Path, number: int, width: int) -> bytes:
    """Return the page as a WebP image."""
    image = BytesIO()
    size = Size(short_side=width, long_side=MAX_SIDE_PIXELS, pixels=MAX_PIXELS)
    image_of(file.read_bytes(), number, size).save(image, "WEBP", quality=90, method=0)
    return image.getvalue()


def page_count(file: Path) -> int:
    data = file.read_bytes()
    if kind_of(data) != "pdf":
        return count_pages(data)
    with closing(open_pdf(data)) as document:
        return len(document)


def marked(file: Path, part: Quoted) -> Marked:
    if part.strips:
        boxes, is_whole = highlight(part.text, part.start, part.end, list(_recognised_in(part.strips)))
        return Marked([_turned_back(box, part.strips) for box in boxes], is_whole)
    data = file.read_bytes()
    if kind_of(data) != "pdf" or part.start == part.end:
        return Marked([], False)
    with closing(open_pdf(data)) as document:
        page = document[part.number - 1]
        boxes, is_whole = highlight(part.text, part.start, part.end, list(_drawn_on(page)))
        width, height = page.get_size()
    return Marked([[(round(x / width, 4), round(y / height, 4)) for x, y in box.corners] for box in boxes], is_whole)


def _drawn_on(page: Any) -> Iterator[Box]:
    """Yield the characters of a PDF's page in the order in which they are drawn, and then its filled fields."""
    view = _View(page)
    rectangle = raw.FS_RECTF()
    with closing(page.get_textpage()) as text_page:
        for index in range(text_page.count_chars()):
            character = chr(min(raw.FPDFText_GetUnicode(text_page, index), sys.maxunicode))
            if character.isspace() or not raw.FPDFText_GetLooseCharBox(text_page, index, rectangle):
                yield SPACE
            else:
                yield view.box(character, rectangle, raw.FPDFText_GetCharAngle(text_page, index))
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        raw.FPDFAnnot_GetRect(annotation, rectangle)
        line = field_line(page, annotation)
        raw.FPDFPage_CloseAnnot(annotation)
        yield SPACE
        yield from (view.box(character, rectangle, 0) for character in line)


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


def _recognised_in(strips: Sequence[Strip]) -> Iterator[Box]:
    """Recognition gives the box of a whole line, so its characters share that by their usual widths."""
    for strip in strips:
        left, top, right, bottom = strip.box
        edges = list(accumulate(map(_usual_width, strip.text), initial=0.0))
        scale = (right - left) / max(edges[-1], 1)
        for character, (start, end) in zip(strip.text, pairwise(edges), strict=True):
            yield Box(character, left + start * scale, top, left + end * scale, bottom)
        yield SPACE


@cache
def _usual_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return FONT_SIZE
    return ImageFont.load_default(FONT_SIZE).getlength(character)


def _turned_back(box: Box, strips: Sequence[Strip]) -> Outline:
    """The strip under the box is known both on the upright page and on the page as shown, which relates the two."""

    def distance(strip: Strip) -> float:
        left, top, right, _ = strip.box
        return abs(top - box.top) + max(left - box.left, box.left - right, 0)

    strip = min(strips, key=distance)
    left, top, right, bottom = strip.box
    origin, along, _, below = (complex(*corner) for corner in strip.corners)
    outline = []
    for x, y in box.corners:
        point = origin + (along - origin) * (x - left) / (right - left) + (below - origin) * (y - top) / (bottom - top)
        outline.append((round(point.real, 4), round(point.imag, 4)))
    return outline
