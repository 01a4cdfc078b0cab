"""Lines with Arabic or Hebrew in them. PDFium's order for these is often wrong, so each glyph's place decides."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby, pairwise

from ..direction import RIGHT_TO_LEFT
from .pieces import Piece, Pieces, TextPage

LIGATURE = re.compile("ل[اأإآ]|ا?لله")
LOW_HALF = re.compile("[\udc00-\udfff]")
# In sizes of the font, a gap this wide is a space. A narrower one will do where PDFium found a space too.
SPACE = 0.24
NARROW_SPACE = 0.12


def as_seen(lines: list[Pieces], page: TextPage, all_reversed: bool) -> list[Pieces]:
    """Give such lines as glyphs from left to right. If a document is bound on the right, PDFium reverses every line."""
    result: list[Pieces] = []
    for is_affected, group in groupby(lines, key=lambda line: all_reversed or _has_leftward_text(line)):
        if is_affected:
            result += [_sorted(line, page) for line in _whole_lines(group)]
        else:
            result += group
    return result


def _has_leftward_text(line: Pieces) -> bool:
    return bool(RIGHT_TO_LEFT.search("".join([piece.text for piece in line])))


def _whole_lines(lines: Iterator[Pieces]) -> list[Pieces]:
    """PDFium may break a line at a vowel sign."""
    whole: list[Pieces] = []
    for line in lines:
        if whole and abs(whole[-1][0].baseline - line[0].baseline) < 0.5 * line[0].size:
            whole[-1] += line
        else:
            whole.append(line)
    return whole


def _sorted(line: Pieces, page: TextPage) -> Pieces:
    characters = [char for piece in line for char in page.characters_of(piece)]
    word_of = {}
    word = 0
    for char in characters:
        if char.is_spaced:
            word += 1
        word_of[char] = word
    glyphs = [_glyph(list(group)) for _, group in groupby(characters, key=lambda char: (char.left, char.right))]
    letters = [glyph for glyph in glyphs if not _is_mark(glyph)]
    if not letters:
        return glyphs
    letters.sort(key=lambda glyph: (glyph.middle, glyph.text.isascii()))
    _add_marks([glyph for glyph in glyphs if _is_mark(glyph)], letters, page)
    for before, glyph in pairwise(letters):
        least = NARROW_SPACE
        if word_of[before] == word_of[glyph]:
            least = SPACE
        elif (before.text + glyph.text).isascii() and (before.text + glyph.text).isalnum():
            least = -NARROW_SPACE
        glyph.is_spaced = glyph.left - before.right > least * glyph.size
    return letters


def _add_marks(marks: Pieces, letters: Pieces, page: TextPage) -> None:
    """A vowel sign belongs to the nearest letter, and rather to one that is drawn by the same order."""
    middles = [letter.middle for letter in letters]
    for mark in sorted(marks, key=lambda mark: -mark.middle):
        place = bisect_left(middles, mark.middle)
        near = letters[max(place - 1, 0) : place + 1]
        own = [letter for letter in near if page.object_at(letter.index) == page.object_at(mark.index)]
        base = min(own or near, key=lambda letter: abs(letter.middle - mark.middle))
        if RIGHT_TO_LEFT.search(base.text):
            base.text = mark.text + base.text
        else:
            base.text += mark.text
        if own:
            base.left, base.right = min(base.left, mark.left), max(base.right, mark.right)


def _glyph(characters: Pieces) -> Piece:
    """Join the characters that one glyph stands for, with leftward letters in the reverse of their order."""
    glyph = characters[0]
    text = "".join(char.text for char in characters)
    # PDFium has reversed them already, unless it spelled out a ligature itself.
    if LIGATURE.fullmatch(text) or LOW_HALF.match(text):
        text = text[::-1]
    glyph.text = text
    glyph.is_glyph = True
    return glyph


def _is_mark(glyph: Piece) -> bool:
    return all(unicodedata.category(char) == "Mn" for char in glyph.text)
