"""A page's text as PDFium finds it, with the place and the font of each piece."""

import ctypes
import math
import re
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from pypdfium2 import raw

from ..symbols import draws_signs_in_pdf
from .layout import HYPHEN, Box, Font, turned
from .pieces import Piece, Pieces

# PDFium ends a line with both characters. Either alone is a font's odd code for a space.
LINE = re.compile(f"(?:[^\r{HYPHEN}]|\r(?!\n))++{HYPHEN}?+(?:\r\n)?+|\r\n")
WORD = re.compile(r"[^ \t\r\n\xa0]+")
# PDFium gives a formula's letter or an emoji in two halves, and in a leftward line the second comes first.
CHARACTER = re.compile("[\ud800-\udbff][\udc00-\udfff]|[\udc00-\udfff][\ud800-\udbff]|.", re.DOTALL)
PLAIN_WORD = re.compile(r"[(“]?[A-Z]?[a-z]+(?:[-’'][A-Z]?[a-z]+)*[,.:;)”]*|[A-Z]+[,.:]?|\$?\d+(?:[,.]\d+)*|[$—•%]")
"""Such a word is taken to have no script if it begins and ends at one height."""
DIGIT = re.compile("[0-9]")
NUMBER_BEFORE_LETTER = re.compile(r"[-−]?[0-9][0-9.,]*+%?(?=[A-Za-zÀ-ɏ])")
MIN_CELL_GAP = 0.15
AFTER_SLASH = re.compile(r"[0-9][/⁄][0-9]*$")
SUBSET_TAG = re.compile(r"^[A-Z]{6}\+")
MAX_FONT_NAME = 128
MIN_SIZE = 0.1
MAX_SKEW = 0.1
"""In quarter turns. The text behind a crooked scan is skewed by less."""


class Style(NamedTuple):
    font: Font
    size: float
    baseline: float
    turn: int
    """By so many quarters the text is turned anticlockwise. Places are given as if the page were turned to suit."""
    is_slanted: bool = False


class TextPage:
    def __init__(self, page: Any, text_page: Any) -> None:
        self.characters = _characters(text_page)
        self.is_bound_on_right = is_bound_on_right(page.pdf)
        self.fonts_with_signs: set[str] = set()
        """Those of the fonts met so far that draw signs in the places of letters."""
        self._handle = text_page.raw
        self._styles: dict[bytes, Style] = {}
        self._upright_styles: dict[tuple[bytes, float, float], Style] = {}
        self._faces: dict[bytes, tuple[str, int]] = {}
        self._box = raw.FS_RECTF()
        self._box_pointer = ctypes.pointer(self._box)
        self._matrix = raw.FS_MATRIX()
        self._edges = [ctypes.c_double() for _ in range(4)]
        self._origin = ctypes.c_double(), ctypes.c_double()

    def lines(self) -> list[Pieces]:
        lines = []
        for line in LINE.finditer(self.characters):
            pieces: Pieces = []
            for word in WORD.finditer(self.characters, *line.span()):
                if plain := self._plain_word(word):
                    pieces.append(plain)
                else:
                    pieces += self._parts(*word.span())
            if pieces:
                lines.append(pieces)
        return lines

    def characters_of(self, piece: Piece) -> Iterator[Piece]:
        if piece.is_glyph:
            yield piece
            return
        style = Style(piece.font, piece.size, piece.baseline, piece.turn)
        for char in CHARACTER.finditer(self.characters, piece.index, piece.index + len(piece.text)):
            yield self._piece(*char.span(), style, piece.is_spaced and char.start() == piece.index)

    def item_at(self, index: int) -> Any:
        """Return the page's object that draws a character."""
        return raw.FPDFText_GetTextObject(self._handle, index)

    def object_at(self, index: int) -> bytes:
        """Identify that object. It is the same however the page is turned."""
        return bytes(self.item_at(index))

    def is_unnamed(self, index: int) -> bool:
        """Tell whether PDFium gives the character's place in its font, because the file does not say what it is."""
        return bool(raw.FPDFText_HasUnicodeMapError(self._handle, index) == 1)

    def ink_of(self, char: Piece) -> tuple[float, float]:
        """Return the bottom and the top of the character's outline."""
        left, right, bottom, top = self._edges
        raw.FPDFText_GetCharBox(self._handle, char.index, left, right, bottom, top)
        box = turned(Box(left.value, bottom.value, right.value, top.value), char.turn)
        return box.bottom, box.top

    def _plain_word(self, word: re.Match[str]) -> Piece | None:
        """Measure an ordinary word with few calls to PDFium, which take most of the time that a page needs."""
        if not PLAIN_WORD.fullmatch(word[0]):
            return None
        start, end = word.span()
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._handle, start, self._box_pointer)
        left, bottom, top = box.left, box.bottom, box.top
        if end > start + 1:
            raw.FPDFText_GetLooseCharBox(self._handle, end - 1, self._box_pointer)
        if box.bottom != bottom or box.top != top or box.left < left:
            return None
        # One font at one height has one style. Browsers make an object of each letter, too many to ask about.
        key = bytes(raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(self._handle, start))), bottom, top
        if not (style := self._upright_styles.get(key)):
            style = self._style(start)
            if style.turn or style.is_slanted or style.font.name in self.fonts_with_signs:
                return None
            self._upright_styles[key] = style
        piece = Piece(word[0], left, bottom, box.right, top, style.font, style.size, style.baseline, 0, start, True)
        if word[0][-1].isdigit() and self._glyph_style(end - 1, style) is not style:
            return None
        return piece

    def _parts(self, start: int, end: int) -> Pieces:
        style = self._style(start)
        if (number := NUMBER_BEFORE_LETTER.match(self.characters, start, end)) and self._is_apart(number.end(), style):
            return self._parts(start, number.end()) + self._parts(number.end(), end)
        if style.is_slanted:
            return [self._piece(start, end, style, True)]
        if self._style(end - 1) is style and not DIGIT.search(self.characters, start + 1, end):
            return [self._piece(start, end, style, True)]
        parts = []
        for style, indexes in groupby(range(start, end), lambda index: self._glyph_style(index, self._style(index))):
            first, *others = indexes
            parts.append(self._piece(first, first + len(others) + 1, style, first == start))
        return parts

    def _is_apart(self, index: int, style: Style) -> bool:
        """In a printed sheet, a number ends so near to the next cell's word that PDFium may find no space."""
        following = self._style(index)
        if following is style or following != style or style.is_slanted:
            return False
        before, after = (self._piece(place, place + 1, style, False) for place in (index - 1, index))
        return after.left - before.right > MIN_CELL_GAP * style.size

    def _piece(self, start: int, end: int, style: Style, is_spaced: bool) -> Piece:
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._handle, start, box)
        left, bottom, right, top = box.left, box.bottom, box.right, box.top
        if end > start + 1:
            raw.FPDFText_GetLooseCharBox(self._handle, end - 1, box)
            left, bottom = min(left, box.left), min(bottom, box.bottom)
            right, top = max(right, box.right), max(top, box.top)
        font, size, baseline, turn, is_slanted = style
        if turn:
            left, bottom, right, top = turned(Box(left, bottom, right, top), turn)
        text = self.characters[start:end]
        return Piece(text, left, bottom, right, top, font, size, baseline, turn, start, is_spaced, is_slanted)

    def _glyph_style(self, index: int, style: Style) -> Style:
        """A font may have small raised and lowered digits of its own, which only their outlines give away."""
        char = self.characters[index]
        if style.turn or char not in "0123456789-−+":
            return style
        left, right, bottom, top = self._edges
        raw.FPDFText_GetCharBox(self._handle, index, left, right, bottom, top)
        size = style.size
        low, high = bottom.value - style.baseline, top.value - style.baseline
        if not char.isdigit():
            if not DIGIT.match(self.characters, index + 1) or low < 0.45 * size:
                return style
            return self._glyph_style(index + 1, style)
        if high - low >= 0.5 * size:
            return style
        if 0.2 * size < low < 0.6 * size:
            return style._replace(size=0.65 * size, baseline=style.baseline + 0.35 * size)
        if (-0.3 * size < low < -0.05 * size and 0 < high < 0.38 * size) or self._is_denominator(index, style):
            return style._replace(size=0.65 * size, baseline=style.baseline - 0.15 * size)
        return style

    def _is_denominator(self, index: int, style: Style) -> bool:
        slash = AFTER_SLASH.search(self.characters, max(index - 4, 0), index)
        return bool(slash and self._glyph_style(slash.start(), style).baseline > style.baseline)

    def _style(self, index: int) -> Style:
        item = raw.FPDFText_GetTextObject(self._handle, index)
        if (style := self._styles.get(bytes(item))) is None:
            style = self._styles[bytes(item)] = self._new_style(item, index)
        return style

    def _new_style(self, item: Any, index: int) -> Style:
        matrix = self._matrix
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        scale = raw.FPDFText_GetFontSize(self._handle, index)
        size = max(round(abs(scale) * math.hypot(matrix.c, matrix.d), 1), MIN_SIZE)
        quarters = math.atan2(matrix.b * scale, matrix.a * scale) / (math.pi / 2)
        is_slanted = abs(quarters - round(quarters)) > MAX_SKEW
        turn = round(quarters) % 4
        if is_slanted and abs(quarters) < 1:
            turn = 0
        x, y = self._origin
        raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        name, weight = self._face(item, index)
        return Style(Font(name, size, weight), size, (y.value, -x.value, -y.value, x.value)[turn], turn, is_slanted)

    def _face(self, item: Any, index: int) -> tuple[str, int]:
        """Return the font's name and weight."""
        font = bytes(raw.FPDFTextObj_GetFont(item))
        if font not in self._faces:
            buffer = ctypes.create_string_buffer(MAX_FONT_NAME)
            raw.FPDFText_GetFontInfo(self._handle, index, buffer, MAX_FONT_NAME, None)
            name = SUBSET_TAG.sub("", buffer.value.decode("latin-1"))
            self._faces[font] = name, raw.FPDFText_GetFontWeight(self._handle, index)
            if draws_signs_in_pdf(name):
                self.fonts_with_signs.add(name)
        return self._faces[font]


def is_bound_on_right(document: Any) -> bool:
    name = ctypes.create_string_buffer(8)
    raw.FPDF_VIEWERREF_GetName(document, b"Direction", name, len(name))
    return name.value == b"R2L"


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
