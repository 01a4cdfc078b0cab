"""Join a line's pieces into words, and its words into spans, which wide gaps and a table's borders set apart."""

import re
from bisect import bisect_left
from itertools import groupby, pairwise
from operator import attrgetter

from ..notation import STRIKE, struck, with_fractions, with_numbers_apart
from ..symbols import with_signs_joined
from .drawing import Border
from .layout import GUTTER, Font, Line, Span, Word
from .pieces import Piece, Pieces
from .scripts import space_between

PLAIN_WORD = re.compile(r"[A-Z]?[a-z]{2}")
IS_STRUCK = attrgetter("is_struck")
LETTER = re.compile(r"[^\W\d_]")
STRUCK = re.compile(f"{STRIKE}.+?{STRIKE}")


def spans_of(line: Pieces, borders: list[Border]) -> Line:
    low = line[0].baseline
    high = low + 0.7 * line[0].size
    places = [border.place for border in borders if border.bottom < low and high < border.top]
    groups = [[line[0]]]
    for before, piece in pairwise(line):
        is_bordered = places and bisect_left(places, before.right) < bisect_left(places, piece.left)
        if is_bordered or before.stands_alone or piece.stands_alone or _is_far(before, piece):
            groups.append([piece])
        else:
            groups[-1].append(piece)
    return [_span(group) for group in groups]


def _is_far(before: Piece, piece: Piece) -> bool:
    gap = piece.left - before.right
    if 0 <= gap < 0.6 * before.size:
        return False
    height = max(before.height, piece.height, 0.9 * before.size)
    return not -height < gap < GUTTER * height


def _span(pieces: Pieces) -> Span:
    first = pieces[0]
    has_strikes = any(map(IS_STRUCK, pieces))
    if has_strikes:
        _mark_strikes(pieces)
    words = [Word(first.text, first.left, first.right)]
    for before, piece in pairwise(pieces):
        if (piece.is_spaced and not before.is_built) or _is_new_word(before, piece, words[-1].text):
            words.append(Word(piece.text, piece.left, piece.right))
        else:
            words[-1] = Word(words[-1].text + piece.text, words[-1].left, piece.right)
    text = " ".join([word.text for word in words])
    if not text.isascii() and (mended := with_fractions(with_signs_joined(text))) != text:
        text = mended
        words = [Word(text, first.left, pieces[-1].right)]
    if has_strikes and STRUCK.search(text):
        text = with_numbers_apart(STRUCK.sub(lambda marked: struck(marked[0]), text))
    level = first
    if first.is_glyph:  # It may be a comma, which is measured by its ink.
        level = max(pieces[:3], key=lambda piece: piece.height)
    return Span(text, first.left, level.bottom, pieces[-1].right, level.top, words, _font_of(pieces))


def _is_new_word(before: Piece, piece: Piece, word: str) -> bool:
    if before.is_built:
        return bool(space_between(before, piece, word) or (piece.is_spaced and PLAIN_WORD.match(piece.text)))
    if piece.is_built:
        return bool(space_between(before, piece, word))
    # Digits on two levels are never one number.
    return before.text[-1].isdigit() and piece.text[0].isdigit() and not before.is_level_with(piece)


def _mark_strikes(pieces: Pieces) -> None:
    for is_struck, group in groupby(pieces, key=lambda piece: piece.is_struck):
        if is_struck:
            run = list(group)
            run[0].text = STRIKE + run[0].text
            run[-1].text += STRIKE


def _font_of(pieces: Pieces) -> Font | None:
    """Return the font that the first and the last letter share."""
    first = next((piece for piece in pieces if LETTER.search(piece.text)), None)
    if first and first.font.name == next(each for each in reversed(pieces) if LETTER.search(each.text)).font.name:
        return first.font
    return None
