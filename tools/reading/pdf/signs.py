"""Signs that a PDF gives under other codes, as special fonts do, or in parts, as TeX gives accents."""

import re
import unicodedata

from ....core.text import well_formed
from ..notation import ACCENTS, COMBINING, in_plain_letters
from ..symbols import BRACKET_PARTS, LARGE_TEX_FONT, as_drawn_in_pdf, tex_signs
from .pieces import Piece, Pieces
from .text_page import TextPage

LOOSE_ACCENTS = {**{accent: ACCENTS[accent] for accent in "ˆ˜¯‾˙¨ˇ´`˘˚"}, "¸": "\u0327", "˝": "\u030b"}
# A combining accent is loose if it stands by itself, as in a formula.
LOOSE_ACCENT = re.compile(rf"[{''.join(LOOSE_ACCENTS)}]|(?<!\S){COMBINING.pattern}")
TEX_LETTERS = re.compile("CMMI|LMMathItalic")
ACCENT_REACH = 6
"""PDFium may put an accent so many characters away from its letter."""


def with_signs(lines: list[Pieces], text: TextPage) -> list[Pieces]:
    if fonts := text.fonts_with_signs:
        lines = [[sign for piece in line for sign in _signs(piece, text, fonts)] for line in lines]
    if LOOSE_ACCENT.search(text.characters) or COMBINING.search(text.characters):
        lines = [_with_accents_placed(line, text) for line in lines]
    return lines


def _signs(piece: Piece, text: TextPage, fonts: set[str]) -> Pieces:
    font = piece.font.name
    if font not in fonts or (piece.text.isalpha() and TEX_LETTERS.match(font)):
        return [piece]
    chars = list(text.characters_of(piece))
    for char in chars:
        if not (signs := tex_signs(font)):
            char.text = as_drawn_in_pdf(char.text, font, (char.right - char.left) / char.size)
        elif char.text < " " or text.is_unnamed(char.index):
            char.text = char.text.translate(signs)
        char.text = char.text.translate(BRACKET_PARTS)
        char.is_glyph = True
        if LARGE_TEX_FONT.match(font) and char.text != "√":
            # Such a sign hangs from its baseline, and is centred on the line.
            char.bottom, char.top = text.ink_of(char)
            char.baseline = (char.bottom + char.top) / 2 - char.size / 4
            char.is_built = True
    return chars


def _with_accents_placed(line: Pieces, text: TextPage) -> Pieces:
    if not any(LOOSE_ACCENT.search(piece.text) for piece in line):
        return line
    chars = [char for piece in line for char in text.characters_of(piece)]
    for place, accent in enumerate(chars):
        if not LOOSE_ACCENT.fullmatch(accent.text):
            continue
        near = chars[max(place - ACCENT_REACH, 0) : place + ACCENT_REACH]
        below = [char for char in near if char is not accent and char.left < accent.middle < char.right]
        if base := next((char for char in below if well_formed(char.text).isalpha()), None):
            letter = in_plain_letters(well_formed(base.text)).replace("ı", "i")
            base.text = unicodedata.normalize("NFC", letter + LOOSE_ACCENTS.get(accent.text, accent.text))
            base.is_glyph = True
            accent.text = ""
            if 0 < place < len(chars) - 1:
                before, after = chars[place - 1], chars[place + 1]
                after.is_spaced = after.left - before.right > 0.17 * after.size
    return [char for char in chars if char.text]
