"""Lines with Arabic or Hebrew in them. PDFium's order for these is often wrong, so each glyph's place decides."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from ..direction import BRACKET, RIGHT_TO_LEFT, in_logical_order, runs_leftward
from .clusters import as_far_as_drawn
from .layout import Line, Word
from .pieces import Piece, Pieces
from .text_page import TextPage

LIGATURE = re.compile("ل[اأإآ]|ا?لله")
LOW_HALF = re.compile("[\udc00-\udfff]")
# In sizes of the font, a gap this wide is a space. A narrower one will do where PDFium found a space too.
SPACE = 0.22
NARROW_SPACE = 0.12
SPACE_BY_BRACKET = 0.18
"""A mirrored bracket is measured by its ink, and PDFium finds a space on both its sides."""


def as_seen(lines: list[Pieces], page: TextPage) -> list[Pieces]:
    """Give such lines as glyphs from left to right. If a document is bound on the right, PDFium reverses every line."""
    if not (page.is_bound_on_right or RIGHT_TO_LEFT.search(page.characters)):
        return lines
    result: list[Pieces] = []
    for is_affected, group in groupby(lines, key=lambda line: page.is_bound_on_right or _has_leftward_text(line)):
        if is_affected:
            result += [_sorted(line, page) for line in _whole_lines(group)]
        else:
            result += group
    return result


def in_order_of_reading(line: Line, is_page_leftward: bool) -> Line:
    """Put the text of each span, which is as it is seen, into the order in which it is read."""
    is_leftward = is_page_leftward or runs_leftward("".join(span.text for span in line))
    for span in line:
        text = in_logical_order(span.text, is_leftward)
        if text != span.text:
            span.text = text
            span.words = [Word(text, span.left, span.right)]
    return line


def mirrored(line: Line) -> Line:
    return [
        replace(span, left=-span.right, right=-span.left, words=[Word(span.text, -span.right, -span.left)])
        for span in reversed(line)
    ]


def _has_leftward_text(line: Pieces) -> bool:
    return bool(RIGHT_TO_LEFT.search("".join([piece.text for piece in line])))


def _whole_lines(lines: Iterator[Pieces]) -> list[Pieces]:
    """PDFium may break a line at a vowel sign."""
    whole: list[Pieces] = []
    for line in lines:
        if whole and _is_same_line(whole[-1], line):
            whole[-1] += line
        else:
            whole.append(line)
    return whole


def _is_same_line(line: Pieces, following: Pieces) -> bool:
    """A cell of one line stands half a line off both lines of its neighbour, which must not mingle."""
    first, piece = line[0], following[0]
    reach = 0.7
    if first.size == piece.size and first.text[0].isalnum() and piece.text[0].isalnum():
        reach = 0.3
    return abs(first.baseline - piece.baseline) < reach * piece.size


def _sorted(line: Pieces, page: TextPage) -> Pieces:
    characters = [char for piece in line for char in page.characters_of(piece)]
    word_of = {}
    word = 0
    for char in characters:
        if char.is_spaced:
            word += 1
        word_of[char] = word
    by_place: dict[tuple[float, float, bool], Pieces] = defaultdict(list)
    for char in characters:
        by_place[char.left, char.right, char.text.isascii()].append(char)
    glyphs = [_glyph(group, page) for group in by_place.values()]
    letters = [glyph for glyph in glyphs if not _is_mark(glyph)]
    if not letters:
        return glyphs
    letters.sort(key=lambda glyph: (glyph.middle, glyph.text.isascii()))
    _add_marks([glyph for glyph in glyphs if _is_mark(glyph)], letters, page)
    for before, glyph in pairwise(letters):
        least = NARROW_SPACE
        if word_of[before] == word_of[glyph] or _has_mark(before) or _has_mark(glyph):
            least = SPACE
        elif BRACKET.search(before.text + glyph.text):
            least = SPACE_BY_BRACKET
        elif (before.text + glyph.text).isascii() and (before.text + glyph.text).isalnum():
            least = -NARROW_SPACE
        glyph.is_spaced = glyph.left - before.right > least * glyph.size
    return letters


def _has_mark(glyph: Piece) -> bool:
    return any(map(unicodedata.combining, glyph.text))


def _add_marks(marks: Pieces, letters: Pieces, page: TextPage) -> None:
    """A vowel sign belongs to the nearest letter, and rather to one that is drawn by the same order."""
    middles = [letter.middle for letter in letters]
    for mark in sorted(marks, key=lambda mark: -mark.middle):
        place = bisect_left(middles, mark.middle)
        near = letters[max(place - 1, 0) : place + 1]
        own = [letter for letter in near if page.object_at(letter.index) == page.object_at(mark.index)]
        base = min(own or near, key=lambda letter: abs(letter.middle - mark.middle))
        if mark.text in base.text:
            continue
        if RIGHT_TO_LEFT.search(base.text):
            base.text = mark.text + base.text
        else:
            base.text += mark.text
        if own:
            base.left, base.right = min(base.left, mark.left), max(base.right, mark.right)


def _glyph(characters: Pieces, page: TextPage) -> Piece:
    """Join the characters that one glyph stands for, with leftward letters in the reverse of their order."""
    glyph = characters[0]
    if glyph.is_glyph and len(characters) == 1:
        return glyph
    text = "".join(char.text for char in characters)
    # PDFium has reversed them already, unless it spelled out a ligature itself.
    if LIGATURE.fullmatch(text) or LOW_HALF.match(text):
        text = text[::-1]
    if any(map(unicodedata.combining, text)):
        bottom, top = page.ink_of(glyph)
        text = as_far_as_drawn(text, max(top - bottom, glyph.right - glyph.left) / glyph.size)
    glyph.text = text
    glyph.is_glyph = True
    return glyph


def _is_mark(glyph: Piece) -> bool:
    return all(unicodedata.category(char) == "Mn" for char in glyph.text)
