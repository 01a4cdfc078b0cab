"""Raised and lowered characters, which a PDF gives only as glyphs in certain places."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, product

from .. import notation
from .pieces import Piece, Pieces
from .prescripts import take_prescripts

# Distances are in sizes of the font.
SPACE = 0.16
SMALLER = 0.9
SMALLEST = 0.42
"""The text beside a large initial is smaller than any script."""
MAX_SCRIPT_CHARS = 30
MAX_NEIGHBOURS = 200
SQUARE = 24
"""Pieces are looked up in squares of so many points."""
LARGE_OPERATOR = re.compile(r"[∑∏∐⋃⋂⋀⋁⨁⨂∫∮]|(?:lim|max|min)\b")
CLOSING_BRACKETS = (")", "]", "}", "|", "‖")
AFTER_OPENING = re.compile(r"\((?:_|(?=[₀-₉]))(\w+|\([^()]*\))$")
NOTE_MARK = re.compile(r"[^a-z]{1,12}|\W*[a-z]\W*")


def take_scripts(pieces: Pieces) -> None:
    """Write each script into its base. The smallest go first, since a script may have scripts."""
    by_size: dict[float, Pieces] = defaultdict(list)
    suspects = _off_the_line(pieces)
    take_prescripts(suspects, pieces)
    for piece in suspects:
        by_size[piece.size].append(piece)
    if not by_size:
        return
    # Some programs draw scripts long after their lines, so bases are found by place.
    by_end: dict[tuple[float, float], Pieces] = defaultdict(list)
    for piece in pieces:
        by_end[piece.right // SQUARE, piece.baseline // SQUARE].append(piece)
    ends = {piece: piece.right for piece in pieces}
    following = dict(pairwise(pieces))
    for size in sorted(by_size):
        for run in sorted(_runs(by_size[size], following), key=lambda run: run[0].baseline):
            first = run[0]
            squares = product(_around(first.left), _around(first.baseline))
            near = [each for square in squares for each in by_end.get(square, ())[:MAX_NEIGHBOURS]]
            near = [each for each in near if size <= each.size and each.left < run[-1].right and each.text]
            near = [each for each in near if 0.08 * each.size < abs(each.baseline - first.baseline)]
            near = [each for each in near if first.left - each.right < 0.6 * each.size]
            bases = [(base, shift) for base in near if (shift := _shift(run, base, ends[base]))]
            if bases:
                _attach(run, *min(bases, key=lambda pair: abs(first.left - pair[0].right)))
            elif (after := following.get(run[-1])) and _opens_note(run, after):
                mark = notation.shifted(emptied(run), "raised")
                first.level_with(after)
                first.become(mark, first.left, run[-1].right)


def _off_the_line(pieces: Pieces) -> Pieces:
    """Return the pieces that may be scripts. Most pages have none, and are done with quickly."""
    levels = sorted({(piece.baseline, piece.size) for piece in pieces})
    largest = max((size for _, size in levels), default=0)
    has_operator = any(piece.is_tall for piece in pieces if piece.text in CLOSING_BRACKETS)
    has_operator |= bool(LARGE_OPERATOR.search(" ".join([piece.text for piece in pieces])))
    suspects = set()
    for baseline, size in levels:
        first = bisect_left(levels, (baseline - largest,))
        last = min(bisect_left(levels, (baseline + largest,)), first + MAX_NEIGHBOURS)
        near = levels[first:last]
        is_shifted = any(own >= size and 0.08 * own < abs(baseline - other) < own for other, own in near)
        if is_shifted or (has_operator and size < SMALLER * largest):
            suspects.add((baseline, size))
    return [piece for piece in pieces if (piece.baseline, piece.size) in suspects]


def _around(place: float) -> tuple[float, float, float]:
    square = place // SQUARE
    return square - 1, square, square + 1


def _runs(pieces: Pieces, following: dict[Piece, Piece]) -> Iterator[Pieces]:
    """Yield the short runs of neighbours on one baseline."""
    runs: list[Pieces] = []
    for piece in pieces:
        if not piece.text or piece.stands_alone:
            continue
        if runs and _is_next(last := runs[-1][-1], piece, following.get(last) is piece):
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return (run for run in runs if sum(len(piece.text) for piece in run) <= MAX_SCRIPT_CHARS)


def _is_next(last: Piece, piece: Piece, is_drawn_next: bool) -> bool:
    gap = abs(piece.left - last.right) / piece.size
    return piece.is_level_with(last) and (gap < 0.35 or (is_drawn_next and gap < 0.6))


def _shift(run: Pieces, base: Piece, end: float) -> notation.Shift:
    """Tell how the run stands to the base, which ended at `end` before it took in any script."""
    first = run[0]
    rise = (first.baseline - base.baseline) / base.size
    is_smaller = first.size < SMALLER * base.size
    if base.stands_alone:
        return ""
    if is_smaller and _is_limit(run, base, end):
        if first.baseline > (base.bottom + base.top) / 2:
            return "raised"
        return "lowered"
    if first.size < SMALLEST * base.size or first.left < max(end - 0.5 * base.size, base.left + 0.1 * base.size):
        return ""
    gap = (first.left - base.right) / base.size
    text = "".join(piece.text for piece in run)
    if not is_smaller:
        is_script = gap < 0.1 and 0.25 < abs(rise) < 0.5 and text.lstrip("-−").isdecimal() and base.text not in "([{|∣"
    elif gap > 0.22:
        is_script = gap < 0.6 and 0.2 < rise < 0.7 and bool(NOTE_MARK.fullmatch(text))
    else:
        is_script = 0.15 < rise < 0.8 or -0.5 < rise < 0 or (0.5 <= abs(rise) < 1.1 and _may_be_stretched(base))
    if not is_script:
        return ""
    if rise > 0:
        return "raised"
    return "lowered"


def _may_be_stretched(sign: Piece) -> bool:
    """A browser with no font for formulas leaves such a sign small, but sets its scripts as if it were tall."""
    return sign.text in CLOSING_BRACKETS or sign.text.startswith(("∫", "∮", "∬"))


def _is_limit(run: Pieces, sign: Piece, end: float) -> bool:
    """Tell whether the run is centred above or below a sign such as ∑, or stands at a corner of a tall one."""
    first, size = run[0], sign.size
    is_operator = bool(LARGE_OPERATOR.match(sign.text))
    if is_operator and abs(first.left + run[-1].right - sign.left - end) < 0.4 * size:
        return sign.bottom - 1.3 * size < first.baseline < sign.top + 0.7 * size
    if sign.is_tall and (is_operator or sign.text.endswith(CLOSING_BRACKETS)):
        return -0.6 * size < first.left - end < 0.3 * size and sign.bottom - 0.5 * size < first.baseline < sign.top
    return False


def _opens_note(run: Pieces, after: Piece) -> bool:
    """Tell whether the run is a raised mark before the text of a note."""
    rise = (run[0].baseline - after.baseline) / after.size
    gap = (after.left - run[-1].right) / after.size
    is_smaller = SMALLEST * after.size < run[0].size < SMALLER * after.size
    is_mark = bool(NOTE_MARK.fullmatch("".join(piece.text for piece in run)))
    return bool(after.text) and is_mark and is_smaller and 0.2 < rise < 0.7 and -0.1 < gap < 0.6


def _attach(run: Pieces, base: Piece, shift: notation.Shift) -> None:
    script = emptied(run)
    if shift == "raised" and (lower := AFTER_OPENING.search(base.text)):
        binomial = notation.stacked(script, unicodedata.normalize("NFKC", lower[1]))
        base.become(base.text[: lower.start() + 1] + binomial, base.left, max(base.right, run[-1].right))
        return
    if (script, shift) == ("∘", "raised"):
        script = "°"
    text = notation.shifted(script, shift)
    if run[0].is_struck and not base.is_struck:
        text = notation.struck(text)
    if run[0].left - base.right > 0.22 * base.size:
        text = f" {text}"
    base.become(base.text + text, base.left, max(base.right, run[-1].right))


def taken(pieces: Pieces) -> str:
    """Return the text of a formula's part with its scripts, and leave its pieces empty."""
    pieces = sorted(pieces, key=lambda piece: piece.left)
    take_scripts(pieces)
    return emptied([piece for piece in pieces if piece.text])


def emptied(pieces: Pieces) -> str:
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
