"""Scripts, fractions and roots, which a PDF gives only as glyphs and lines in certain places."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, product

from .. import notation
from .layout import Rule
from .pieces import Piece, Pieces
from .strokes import Baselines

# Distances are in sizes of the font.
SPACE = 0.17
SMALLER = 0.9
SMALLEST = 0.42
"""The text beside a large initial is smaller than any script."""
MAX_SCRIPT_CHARS = 30
MAX_FORMULA_PIECES = 200
CELL = 24
"""Pieces are looked up in squares of so many points."""
LARGE_OPERATOR = re.compile(r"[∑∏∐⋃⋂⋀⋁⨁⨂∫∮]|lim|max|min")
TALL_BRACKETS = ("(", ")", "[", "]")
NOTE_MARK = re.compile(r"[^a-z]{1,12}|\W*[a-z]\W*")


def take_formulas(lines: list[Pieces], rules: list[Rule]) -> None:
    """Write each formula into one of its pieces. The others are left without text."""
    pieces = [piece for line in lines for piece in line]
    if rules:
        baselines = Baselines(lines)
        order = {piece: place for place, piece in enumerate(pieces)}
        for rule in sorted(rules, key=lambda rule: rule.right - rule.left):
            reach = 1.5 * baselines.largest
            near = baselines.between(rule.level - reach, rule.level + reach)
            near = [
                each for each in near if each.text and rule.left - reach < each.right and each.left < rule.right + reach
            ]
            if len(near) < MAX_FORMULA_PIECES and not _take_root(rule, near):
                _take_fraction(rule, near, pieces, order)
    _take_scripts(pieces)
    _take_matrices([piece for piece in pieces if piece.text])


def _take_matrices(pieces: Pieces) -> None:
    """A matrix has several lines between two tall brackets."""
    tall = [each for each in pieces if each.text in TALL_BRACKETS and each.top - each.bottom > 1.7 * each.size]
    for opening, closing in pairwise(sorted(tall[:MAX_FORMULA_PIECES], key=lambda each: (round(each.top), each.left))):
        if opening.text + closing.text not in ("()", "[]") or abs(opening.top - closing.top) > 1:
            continue
        across = (each for each in pieces if each.text and opening.middle < each.middle < closing.middle)
        inside = [each for each in across if opening.bottom < each.baseline < opening.top]
        rows = _rows(inside)
        if len(rows) > 1 and len({len(row) for row in rows}) == 1:
            opening.baseline = (opening.bottom + opening.top) / 2 - opening.size / 4
            _become(opening, notation.rows([map(_emptied, row) for row in rows]), opening.left, closing.right)
            closing.text = ""


def _rows(pieces: Pieces) -> list[list[Pieces]]:
    lines: list[Pieces] = []
    for piece in sorted(pieces, key=lambda piece: -piece.baseline):
        if not lines or lines[-1][0].baseline - piece.baseline > 0.8 * piece.size:
            lines.append([])
        lines[-1].append(piece)
    rows = []
    for line in lines:
        cells: list[Pieces] = []
        for piece in sorted(line, key=lambda piece: piece.left):
            if not cells or piece.left - cells[-1][-1].right > 0.45 * piece.size:
                cells.append([])
            cells[-1].append(piece)
        rows.append(cells)
    return rows


def _is_within(piece: Piece, rule: Rule) -> bool:
    slack = 0.25 * piece.size
    return rule.left - slack < piece.left and piece.right < rule.right + slack


def _take_root(rule: Rule, near: Pieces) -> bool:
    signs = [each for each in near if each.text == "√" and abs(each.right - rule.left) < 0.4 * each.size]
    below = [each for each in near if _is_within(each, rule) and 0 < rule.level - each.baseline < 1.5 * each.size]
    if not signs or not below:
        return False
    sign = min(signs, key=lambda each: abs(each.top - rule.level))
    level = max(below, key=lambda each: each.size)
    degree = [
        each
        for each in near
        if each.size < SMALLER * level.size
        and sign.left < each.right < sign.right
        and level.baseline < each.baseline < rule.level
    ]
    sign.baseline, sign.font, sign.bottom, sign.top = level.baseline, level.font, level.bottom, level.top
    _become(sign, notation.root(_taken(below), _taken(degree)), sign.left, rule.right)
    return True


def _take_fraction(rule: Rule, near: Pieces, pieces: Pieces, order: dict[Piece, int]) -> None:
    """A sum in a table also has figures above and below a line, but no text runs level with that line."""
    beside = [
        each
        for each in near
        if 0.1 * each.size < rule.level - each.baseline < 0.45 * each.size
        and 0 < max(rule.left - each.right, each.left - rule.right) + 0.25 * each.size < 1.5 * each.size
    ]
    if not beside:
        return
    level = max(beside, key=lambda each: each.size)
    inside = [each for each in near if _is_within(each, rule)]
    above = _stack([each for each in inside if each.baseline > rule.level], rule)
    below = _stack([each for each in inside if each.baseline < rule.level], rule)
    if not (above and below):
        return
    parts = above + below
    margin = min(each.left for each in parts) - rule.left + rule.right - max(each.right for each in parts)
    places = [order[each] for each in parts]
    is_together = all(each in parts or not each.text for each in pieces[min(places) : max(places)])
    if margin > level.size or not is_together:
        return
    first = pieces[min(places)]
    text = notation.fraction(_taken(above), _taken(below))
    first.baseline, first.font, first.bottom, first.top = level.baseline, level.font, level.bottom, level.top
    _become(first, text, rule.left, rule.right)


def _stack(side: Pieces, rule: Rule) -> Pieces:
    """Return the line next to the bar with its scripts, if it is centred on the bar."""
    if not side:
        return []
    nearest = min(side, key=lambda each: abs(each.baseline - rule.level))
    line = [each for each in side if abs(each.baseline - nearest.baseline) < 0.7 * each.size]
    if not line:
        return []
    offset = min(each.left for each in line) - rule.left + max(each.right for each in line) - rule.right
    if abs(offset) > 0.5 * nearest.size or abs(nearest.baseline - rule.level) > 1.3 * nearest.size:
        return []
    return line


def _taken(pieces: Pieces) -> str:
    """Return the text of a formula's part, and leave its pieces empty."""
    pieces = sorted(pieces, key=lambda piece: piece.left)
    _take_scripts(pieces)
    return _emptied([piece for piece in pieces if piece.text])


def _emptied(pieces: Pieces) -> str:
    text = ""
    for place, piece in enumerate(pieces):
        if place:
            text += space_between(pieces[place - 1], piece, text)
        text += piece.text
    for piece in pieces:
        piece.text = ""
    return text


def space_between(before: Piece, piece: Piece, text: str) -> str:
    """Judge by their places. `text` is what has been written up to the end of the first."""
    if piece.left - before.right > SPACE * max(before.size, piece.size):
        return " "
    if before.is_built or piece.is_built:
        return notation.seam(text, piece.text)
    return ""


def _become(piece: Piece, text: str, left: float, right: float) -> None:
    piece.text, piece.left, piece.right, piece.is_built = text, left, right, True


def _take_scripts(pieces: Pieces) -> None:
    """The smallest go first, since a script may have scripts. Some programs draw them long after their lines."""
    by_end: dict[tuple[float, float], Pieces] = defaultdict(list)
    by_size: dict[float, list[int]] = defaultdict(list)
    for place, piece in enumerate(pieces):
        by_end[piece.right // CELL, piece.baseline // CELL].append(piece)
        by_size[piece.size].append(place)
    ends = {piece: piece.right for piece in pieces}
    for size in sorted(by_size):
        for run in sorted(_runs(pieces, by_size[size]), key=lambda run: run[0].baseline):
            first = run[0]
            squares = product(_around(first.left), _around(first.baseline))
            near = [each for square in squares for each in by_end.get(square, ())[:MAX_FORMULA_PIECES] if each.text]
            near = [
                each for each in near if SMALLEST * each.size < size <= each.size and each.baseline != first.baseline
            ]
            bases = [(base, shift) for base in near if (shift := _shift(run, base, ends[base]))]
            if bases:
                _attach(run, *min(bases, key=lambda pair: abs(first.left - pair[0].right)))


def _around(place: float) -> tuple[float, float, float]:
    square = place // CELL
    return square - 1, square, square + 1


def _runs(pieces: Pieces, places: list[int]) -> Iterator[Pieces]:
    """Yield the short runs of neighbours on one baseline."""
    runs: list[Pieces] = []
    for piece in (pieces[place] for place in places if pieces[place].text):
        if runs and piece.is_level_with(last := runs[-1][-1]) and abs(piece.left - last.right) < 0.6 * piece.size:
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return (run for run in runs if sum(len(piece.text) for piece in run) <= MAX_SCRIPT_CHARS)


def _shift(run: Pieces, base: Piece, end: float) -> notation.Shift:
    """Tell how the run stands to the base, which ended at `end` before it took in any script."""
    first = run[0]
    rise = (first.baseline - base.baseline) / base.size
    if abs(rise) < 0.08:
        return ""
    is_smaller = first.size < SMALLER * base.size
    gap = (first.left - base.right) / base.size
    if is_smaller and LARGE_OPERATOR.match(base.text) and _is_limit(run, base, end):
        return "raised" if first.baseline > (base.bottom + base.top) / 2 else "lowered"
    if first.left < max(end - 0.5 * base.size, base.left + 0.1 * base.size):
        return ""
    text = "".join(piece.text for piece in run)
    if not is_smaller:
        is_script = gap < 0.1 and 0.25 < abs(rise) < 0.5 and text.lstrip("-−").isdecimal()
    elif gap > 0.22:
        is_script = gap < 0.6 and 0.2 < rise < 0.7 and bool(NOTE_MARK.fullmatch(text))
    else:
        is_script = 0.15 < rise < 0.8 or -0.5 < rise < 0
    if not is_script:
        return ""
    return "raised" if rise > 0 else "lowered"


def _is_limit(run: Pieces, operator: Piece, end: float) -> bool:
    """Tell whether the run is centred above or below a sign such as ∑."""
    is_centred = abs(run[0].left + run[-1].right - operator.left - end) < 0.4 * operator.size
    return is_centred and operator.bottom - 1.3 * operator.size < run[0].baseline < operator.top + 0.7 * operator.size


def _attach(run: Pieces, base: Piece, shift: notation.Shift) -> None:
    is_apart = run[0].left - base.right > 0.22 * base.size
    is_struck = run[0].is_struck
    script = _emptied(run)
    text = notation.shifted(script, shift)
    if is_struck and not base.is_struck:
        text = notation.struck(text)
    _become(base, f"{base.text} {text}" if is_apart else base.text + text, base.left, max(base.right, run[-1].right))
