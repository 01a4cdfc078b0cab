"""Fractions, roots and bars, which a PDF gives only as glyphs above and below a line."""

import re
import unicodedata

from .. import notation
from .layout import Rule
from .matrices import join_bracket_parts, resize_stretched_brackets, take_matrices
from .pieces import Baselines, Piece, Pieces
from .scripts import SMALLER, emptied, take_scripts, taken

MAX_FORMULA_PIECES = 200
BARRED = re.compile(r"[^\W\d_]{1,2}(?:[-−+⋅·×∪∩∧∨][^\W\d_]{1,2})*")
WORD_OR_YEAR = re.compile(r"[^\W\d_]{4}|\b(?:19|20)\d\d\b")


def take_formulas(lines: list[Pieces], rules: list[Rule]) -> None:
    """Write each formula into one of its pieces. The others are left without text."""
    pieces = [piece for line in lines for piece in line]
    join_bracket_parts(pieces)
    resize_stretched_brackets(pieces)
    if rules:
        baselines = Baselines(lines)
        order = {piece: place for place, piece in enumerate(pieces)}
        reach = 1.5 * baselines.largest
        # The shortest go first, since they lie within the longer.
        for rule in sorted(rules, key=lambda rule: rule.right - rule.left):
            left, right = rule.left - reach, rule.right + reach
            level = baselines.between(rule.level - reach, rule.level + reach)
            near = [each for each in level if left < each.right and each.left < right and each.text]
            inside = [each for each in near if _is_within(each, rule)]
            if inside and len(near) < MAX_FORMULA_PIECES and not _take_root(rule, inside, near):
                _take_fraction(rule, inside, near, pieces, order)
    take_scripts([piece for piece in pieces if piece.text])
    take_matrices([piece for piece in pieces if piece.text])


def _is_within(piece: Piece, rule: Rule) -> bool:
    slack = min(0.25 * piece.size, (piece.right - piece.left) / 2)
    return rule.left - slack <= piece.left and piece.right <= rule.right + slack


def _take_root(rule: Rule, inside: Pieces, near: Pieces) -> bool:
    if not (signs := [each for each in near if each.text == "√" and abs(each.right - rule.left) < 0.4 * each.size]):
        return False
    if not (below := [each for each in inside if 0 < rule.level - each.baseline < 1.5 * each.size]):
        return False
    sign = min(signs, key=lambda each: abs(each.top - rule.level))
    level = max(below, key=lambda each: each.size)
    small = [each for each in near if each.size < SMALLER * level.size and sign.left < each.right < sign.right]
    degree = [each for each in small if level.baseline < each.baseline < sign.top]
    sign.level_with(level)
    sign.become(notation.root(taken(below), taken(degree)), sign.left, rule.right)
    return True


def _take_fraction(rule: Rule, inside: Pieces, near: Pieces, pieces: Pieces, order: dict[Piece, int]) -> None:
    if not (below := _stack([each for each in inside if each.baseline < rule.level], rule)):
        return
    if not (above := _stack([each for each in inside if each.baseline > rule.level], rule)):
        _take_bar(rule, below)
        return
    parts = above + below
    start, end = min(map(order.__getitem__, parts)), max(map(order.__getitem__, parts))
    size = max(each.size for each in parts)
    margin = min(each.left for each in parts) - rule.left + rule.right - max(each.right for each in parts)
    if margin > 1.3 * size or any(each.text and each not in parts for each in pieces[start:end]):
        return
    first = pieces[start]
    # A sum in a table also has figures above and below a line, but no text runs level with that line.
    if beside := [each for each in near if _runs_level(each, rule)]:
        text = notation.fraction(taken(above), taken(below))
        first.level_with(max(beside, key=lambda each: each.size))
    elif margin < 0.5 * size and _stands_free(rule, above, below, pieces[max(start - 1, 0) : end + 2]):
        text = notation.fraction(taken(above), taken(below))
        first.baseline = rule.level - 0.25 * size
        first.bottom, first.top = first.baseline - 0.25 * size, first.baseline + 0.85 * size
    else:
        return
    first.become(text, rule.left, rule.right)


def _stack(side: Pieces, rule: Rule) -> Pieces:
    """Return the line next to the bar with its scripts, if it is centred on the bar."""
    if not side:
        return []
    nearest = min(side, key=lambda each: abs(each.baseline - rule.level))
    if abs(nearest.baseline - rule.level) >= 1.3 * nearest.size:
        return []
    line = [each for each in side if abs(each.baseline - nearest.baseline) <= 0.7 * each.size]
    offset = min(each.left for each in line) - rule.left + max(each.right for each in line) - rule.right
    if abs(offset) > 0.5 * nearest.size:
        return []
    return line


def _runs_level(piece: Piece, rule: Rule) -> bool:
    gap = max(rule.left - piece.right, piece.left - rule.right)
    return 0.1 < (rule.level - piece.baseline) / piece.size < 0.45 and -0.25 < gap / piece.size < 1.25


def _stands_free(rule: Rule, above: Pieces, below: Pieces, with_neighbours: Pieces) -> bool:
    """Tell a fraction with nothing beside it from an underlined heading, and from a sum at the end of a row."""
    parts = above + below
    if above[0].baseline - rule.level < 0.18 * above[0].size or any(WORD_OR_YEAR.search(each.text) for each in parts):
        return False
    for other in with_neighbours:
        if other in parts:
            continue
        is_in_column = _is_within(other, rule) and abs(other.baseline - rule.level) < 2.2 * other.size
        if is_in_column or other.is_level_with(below[0]) or (other.is_level_with(above[0]) and other.text.isalpha()):
            return False
    return True


def _take_bar(rule: Rule, below: Pieces) -> None:
    """A bar over letters marks a mean, a complement or a line."""
    below = sorted(below, key=lambda each: each.left)
    first, last = below[0], below[-1]
    if not BARRED.fullmatch("".join(each.text for each in below)) or not all(map(first.is_level_with, below)):
        return
    is_as_wide = rule.right - rule.left < last.right - first.left + 0.25 * first.size + rule.thickness
    if not (is_as_wide and 0.48 < (rule.level - first.baseline) / first.size < 1):
        return
    text = emptied(below)
    first.text = unicodedata.normalize("NFC", notation.accented(text, "¯"))
    first.right = last.right
