"""Ruby: the small readings above Chinese and Japanese words, which push the characters of those words apart."""

import re
from itertools import pairwise

from ....core.language import HAN
from .downward import WIDE
from .pieces import Baselines, Piece, Pieces
from .text_page import TextPage

CHINESE = re.compile(f"[{HAN}]")
# Kana, bopomofo or pinyin.
READING = re.compile("[\u3041-\u30ff\u3105-\u312fˊˇˋ˙]+|[A-Z]?[a-zà-ǜɑɡ\u0300-\u030c]+")


def with_ruby_apart(lines: list[Pieces], page: TextPage) -> list[Pieces]:
    """Close the gaps below the readings, and put these after the page's text, where they cut no sentence."""
    if page.characters.isascii() or not CHINESE.search(page.characters):
        return lines
    baselines = Baselines(lines)
    small = [each for line in lines for each in line if each.size < 0.65 * baselines.largest]
    readings: set[Piece] = set()
    bases: dict[Piece, Pieces] = {}
    for piece in small:
        if READING.fullmatch(piece.text):
            for base in baselines.few_between(piece.baseline - 4 * piece.size, piece.baseline - piece.size):
                if _is_over(piece, base):
                    readings.add(piece)
                    bases.setdefault(base, []).append(piece)
    if not readings:
        return lines
    readings |= _beside(readings, small)
    text = _rejoined([[each for each in line if each not in readings] for line in lines], bases)
    for line in text:
        for before, piece in pairwise(line):
            if _is_pushed_apart(before, piece, bases):
                before.right = piece.left
                piece.is_spaced = False
    return text + [own for line in lines if (own := [each for each in line if each in readings])]


def _is_over(reading: Piece, base: Piece) -> bool:
    if not (base.left < reading.right and reading.left < base.right and 0.35 < reading.size / base.size < 0.65):
        return False
    return 0.75 < (reading.baseline - base.baseline) / base.size < 1.5 and bool(CHINESE.search(base.text))


def _beside(readings: set[Piece], small: Pieces) -> set[Piece]:
    """A long reading that is drawn letter by letter reaches past its base."""
    levels = {(each.baseline, each.size) for each in readings}
    return {each for each in small if (each.baseline, each.size) in levels and READING.fullmatch(each.text)}


def _rejoined(lines: list[Pieces], bases: dict[Piece, Pieces]) -> list[Pieces]:
    """A reading may be drawn in the middle of its line."""
    whole: list[Pieces] = []
    for line in filter(None, lines):
        if whole and _is_pushed_apart(whole[-1][-1], line[0], bases):
            whole[-1] += line
        else:
            whole.append(line)
    return whole


def _is_pushed_apart(before: Piece, piece: Piece, bases: dict[Piece, Pieces]) -> bool:
    readings = bases.get(before, []) + bases.get(piece, [])
    if not (readings and before.is_level_with(piece) and WIDE.match(before.text[-1]) and WIDE.match(piece.text)):
        return False
    gap = piece.left - before.right
    covered = sum(max(min(each.right, piece.left) - max(each.left, before.right), 0) for each in readings)
    return -0.2 * piece.size < gap < covered + 0.55 * piece.size
