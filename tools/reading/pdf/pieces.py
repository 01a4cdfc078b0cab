"""A page's text as PDFium finds it, in pieces: words, or the parts of a word that differ in size or baseline."""

import ctypes
import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from pypdfium2 import raw

from .layout import HYPHEN, Box, Font, turned

# PDFium ends a line with both characters. Either alone is a font's odd code for a space.
LINE = re.compile(f"(?:[^\r{HYPHEN}]|\r(?!\n))++{HYPHEN}?+(?:\r\n)?+|\r\n")
WORD = re.compile(r"[^ \t\r\n\xa0]+")
LAST_DIGIT = re.compile(r"[0-9](?![0-9]|[.,][0-9])")
SUBSET_TAG = re.compile(r"^[A-Z]{6}\+")
MAX_FONT_NAME = 128


class Style(NamedTuple):
    font: Font
    baseline: float
    turn: int
    """By so many quarters the text is turned anticlockwise. Places are given as if the page were turned to suit."""


@dataclass(slots=True, eq=False)
class Piece:
    text: str
    left: float
    bottom: float
    right: float
    top: float
    font: Font
    baseline: float
    turn: int
    index: int
    """PDFium's index of its first character."""
    is_spaced: bool
    is_struck: bool = False
    is_glyph: bool = False
    """It cannot be cut, even if it has several characters."""
    is_built: bool = False
    """It has taken in a script or is a formula, so PDFium's spaces and line breaks around it mean nothing."""

    @property
    def size(self) -> float:
        return self.font.size

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def is_level_with(self, other: "Piece") -> bool:
        return abs(self.baseline - other.baseline) < 0.06 * max(self.size, other.size)


Pieces = list[Piece]


class TextPage:
    def __init__(self, text_page: Any) -> None:
        self._handle = text_page.raw
        self._text = _characters(text_page)
        self._styles: dict[bytes, Style] = {}
        self._faces: dict[bytes, tuple[str, int]] = {}
        self._box = raw.FS_RECTF()
        self._matrix = raw.FS_MATRIX()
        self._edges = [ctypes.c_double() for _ in range(4)]
        self._origin = ctypes.c_double(), ctypes.c_double()

    def lines(self) -> list[Pieces]:
        lines = []
        for line in LINE.finditer(self._text):
            pieces: Pieces = []
            for word in WORD.finditer(self._text, *line.span()):
                start, end = word.span()
                style = self._style(start)
                has_script = not word[0].isalpha() and self._has_script_glyph(start, end)
                if not has_script and self._is_uniform(start, end, style):
                    pieces.append(self._piece(start, end, style, True))
                    continue
                for style, indexes in groupby(range(start, end), self._glyph_style if has_script else self._style):
                    first, *others = indexes
                    pieces.append(self._piece(first, first + len(others) + 1, style, first == start))
            if pieces:
                lines.append(pieces)
        return lines

    def characters_of(self, piece: Piece) -> Iterator[Piece]:
        if piece.is_glyph:
            yield piece
            return
        style = Style(piece.font, piece.baseline, piece.turn)
        for index in range(piece.index, piece.index + len(piece.text)):
            yield self._piece(index, index + 1, style, piece.is_spaced and index == piece.index)

    def item_at(self, index: int) -> Any:
        """Return the page's object that draws a character."""
        return raw.FPDFText_GetTextObject(self._handle, index)

    def object_at(self, index: int) -> bytes:
        """Identify that object. It is the same however the page is turned."""
        return bytes(self.item_at(index))

    def _piece(self, start: int, end: int, style: Style, is_spaced: bool) -> Piece:
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._handle, start, box)
        left, bottom, right, top = box.left, box.bottom, box.right, box.top
        if end > start + 1:
            raw.FPDFText_GetLooseCharBox(self._handle, end - 1, box)
            left, bottom = min(left, box.left), min(bottom, box.bottom)
            right, top = max(right, box.right), max(top, box.top)
        if style.turn:
            left, bottom, right, top = turned(Box(left, bottom, right, top), style.turn)
        return Piece(self._text[start:end], left, bottom, right, top, *style, start, is_spaced)

    def _is_uniform(self, start: int, end: int, style: Style) -> bool:
        last = self._style(end - 1)
        if last is style or last != style:
            return last is style
        # Some programs draw each letter by itself, and its baseline is quicker to ask for than its style.
        return all(self._baseline(index, style.turn) == style.baseline for index in range(start + 1, end - 1))

    def _baseline(self, index: int, turn: int) -> float:
        x, y = self._origin
        raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        return (y.value, -x.value, -y.value, x.value)[turn]

    def _has_script_glyph(self, start: int, end: int) -> bool:
        last_digits = LAST_DIGIT.finditer(self._text, start + 1, end)
        return any(self._glyph_style(digit.start()) is not self._style(digit.start()) for digit in last_digits)

    def _glyph_style(self, index: int) -> Style:
        """A font may have small raised and lowered digits of its own, which only their outlines give away."""
        style = self._style(index)
        if style.turn or self._text[index] not in "0123456789-−+":
            return style
        left, right, bottom, top = self._edges
        raw.FPDFText_GetCharBox(self._handle, index, left, right, bottom, top)
        size = style.font.size
        low, high = bottom.value - style.baseline, top.value - style.baseline
        if not self._text[index].isdigit():
            low -= 0.2 * size  # A sign floats at half the height of a digit.
        if not high - low < 0.5 * size:
            return style
        small = style.font._replace(size=round(0.65 * size, 1))
        if 0.2 * size < low < 0.6 * size:
            return Style(small, style.baseline + 0.35 * size, 0)
        if -0.3 * size < low < -0.05 * size and 0 < high < 0.38 * size and self._text[index].isdigit():
            return Style(small, style.baseline - 0.15 * size, 0)
        return style

    def _style(self, index: int) -> Style:
        item = raw.FPDFText_GetTextObject(self._handle, index)
        if (style := self._styles.get(bytes(item))) is None:
            style = self._styles[bytes(item)] = self._new_style(item, index)
        return style

    def _new_style(self, item: Any, index: int) -> Style:
        matrix = self._matrix
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        size = raw.FPDFText_GetFontSize(self._handle, index)
        turn = round(math.atan2(matrix.b * size, matrix.a * size) / (math.pi / 2)) % 4
        name, weight = self._face(item, index)
        font = Font(name, round(abs(size) * math.hypot(matrix.c, matrix.d), 1), weight)
        return Style(font, self._baseline(index, turn), turn)

    def _face(self, item: Any, index: int) -> tuple[str, int]:
        """Return the font's name and weight."""
        font = bytes(raw.FPDFTextObj_GetFont(item))
        if font not in self._faces:
            name = ctypes.create_string_buffer(MAX_FONT_NAME)
            raw.FPDFText_GetFontInfo(self._handle, index, name, MAX_FONT_NAME, None)
            weight = raw.FPDFText_GetFontWeight(self._handle, index)
            self._faces[font] = SUBSET_TAG.sub("", name.value.decode("latin-1")), weight
        return self._faces[font]


def _characters(text_page: Any) -> str:
    """Return one character for each of PDFium's indexes. Its own text departs from them where it has odd characters."""
    text = str(text_page.get_text_range())
    count = text_page.count_chars()
    if len(text) == count:
        return text
    return "".join(_character(text_page, index) for index in range(count))


def _character(text_page: Any, index: int) -> str:
    code = raw.FPDFText_GetUnicode(text_page, index)
    if code == 2 and raw.FPDFText_IsHyphen(text_page, index):
        return HYPHEN
    if code > sys.maxunicode:
        return "\0"  # The reader counts this among the characters that the font does not map.
    return chr(code)
