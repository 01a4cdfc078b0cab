"""Make lines of the pieces that are turned one way, as a person reads them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

from ....core.text import well_formed
from ..direction import RIGHT_TO_LEFT, runs_leftward
from ..notation import in_plain_letters
from .bars import with_bars
from .drawing import MAX_RULE_THICKNESS, Stroke, borders_among, rules_among
from .formulas import take_formulas
from .layout import HYPHEN, Line, Rule
from .leftward import as_seen, in_order_of_reading, mirrored
from .pieces import Piece, Pieces
from .ruby import with_ruby_apart
from .scripts import space_between
from .signs import with_signs
from .spans import spans_of
from .strikes import with_strikes
from .text_page import TextPage

MAX_HOSTS = 8
MAX_CELL_PIECES = 20
MAX_ROWS_BACK = 100
MAX_FITTED_PAIRS = 3000
NOT_PLAIN = re.compile("[\0\u200b\u2061-\u2064ℎ\ud800-\udfff\U0001d400-\U0001d7ff]")


class Frame(NamedTuple):
    """The text that is turned one way. Places are given as if it were upright and ran from left to right."""

    lines: list[Line]
    rules: list[Rule]
    is_mirrored: bool = False
    """It is read from the right, and was mirrored so that its columns and cells come in their order."""


def frame_of(lines: list[Pieces], text: TextPage, strokes: list[Stroke], turn: int) -> Frame:
    drawn = rules_among(strokes, turn)
    rules = [rule for rule in drawn if rule.thickness < MAX_RULE_THICKNESS]
    borders = borders_among(strokes, turn)
    lines = with_strikes(with_signs(as_seen(lines, text), text), drawn, text)
    lines = with_ruby_apart(with_bars(lines, rules, text), text)
    if NOT_PLAIN.search(text.characters):
        for line in lines:
            for piece in line:  # PDFium gives some characters in two halves.
                piece.text = in_plain_letters(well_formed(piece.text.replace("\0", "\ufffd")))
    take_formulas(lines, rules)
    lines = _with_gaps_filled([part for line in _rejoined(lines) for part in _parted(line)])
    _keep_true_hyphens(lines)
    finished = [spans_of(line, borders) for line in lines]
    if not RIGHT_TO_LEFT.search(text.characters):
        return Frame(finished, rules)
    is_leftward = runs_leftward("".join(span.text for line in finished for span in line))
    finished = [in_order_of_reading(line, is_leftward) for line in finished]
    if not is_leftward:
        return Frame(finished, rules)
    rules = [rule._replace(left=-rule.right, right=-rule.left) for rule in rules]
    return Frame([*map(mirrored, finished)], rules, is_mirrored=True)


def _rejoined(lines: list[Pieces]) -> list[Pieces]:
    """Drop the pieces that formulas took, and mend the lines that PDFium broke."""
    whole: list[Pieces] = []
    for line in lines:
        if not (line := [piece for piece in line if piece.text]):
            continue
        if whole and _goes_on_after_formula(whole[-1][-1], line[0]):
            whole[-1] += line
        elif whole and _is_next_on_line(before := whole[-1][-1], line[0]):
            line[0].is_spaced = line[0].left - before.right > before.height / 8
            whole[-1] += line
        else:
            whole.append(line)
    return whole


def _goes_on_after_formula(before: Piece, piece: Piece) -> bool:
    is_level = abs(before.baseline - piece.baseline) < 0.3 * before.size
    return (before.is_built or piece.is_built) and is_level and piece.left > before.right - 0.3 * before.size


def _is_next_on_line(before: Piece, piece: Piece) -> bool:
    """In some files PDFium breaks the line after every word, or every letter."""
    return before.is_level_with(piece) and -before.height / 10 < piece.left - before.right < before.height / 2


def _parted(line: Pieces) -> Iterator[Pieces]:
    """PDFium misses some line breaks, such as one before a bullet in another font."""
    start = 0
    for place, (before, piece) in enumerate(pairwise(line), 1):
        drop = before.baseline - piece.baseline
        if drop > 0.8 * before.size and (piece.left < before.left + 1 or before.bottom - piece.top > 2 * before.size):
            yield line[start:place]
            start = place
    yield line[start:]


def _with_gaps_filled(lines: list[Pieces]) -> list[Pieces]:
    """Letters in another font, or the words of a formula, may be drawn after their line or the whole page."""
    by_baseline: dict[float, list[Pieces]] = defaultdict(list)
    kept: list[Pieces] = []
    for line in lines:
        late = next((place for place in range(1, len(line)) if line[place].right < line[place - 1].left), 0)
        if late and line[late].is_level_with(line[0]) and _fits_into(line[late:], line[:late]):
            line = _merged(line[late:], line[:late])
        hosts = by_baseline[line[0].baseline // 1]
        if hosts and (host := next((each for each in hosts[-MAX_HOSTS:] if _fits_into(line, each)), None)):
            host[:] = _merged(line, host)
        elif hosts and _is_late_cell(line, hosts[-1], kept):
            hosts[-1][:] = _merged(line, hosts[-1])
        else:
            hosts.append(line)
            kept.append(line)
    return kept


def _is_late_cell(cell: Pieces, row: Pieces, earlier: list[Pieces]) -> bool:
    """LibreOffice Calc draws a cell with scripts or struck text after the whole sheet."""
    if len(cell) > MAX_CELL_PIECES or not any(piece.is_built or piece.is_struck for piece in cell):
        return False
    left, right, size = cell[0].left, cell[-1].right, cell[0].size
    if any(piece.left < right and left < piece.right for piece in row):
        return False
    near = [line for line in earlier[-MAX_ROWS_BACK:] if abs(line[0].baseline - cell[0].baseline) < 6 * size]
    rows = [line for line in near if line[0].left < right and left < line[-1].right and _has_cells(line)]
    # The rows of a sheet begin alike, unlike the labels and captions of figures side by side.
    return len([line for line in rows if abs(line[0].left - row[0].left) < 1]) >= 2


def _has_cells(line: Pieces) -> bool:
    return any(_gap(*pair) > 2 * line[0].size for pair in pairwise(line))


def _fits_into(line: Pieces, host: Pieces) -> bool:
    """Tell whether the line begins or ends next to a word of the host, and covers none."""
    if len(line) * len(host) > MAX_FITTED_PAIRS:
        return False
    piece, other = min(product(line, host), key=lambda pair: _gap(*pair))
    if not -0.15 * piece.size < _gap(piece, other) < 0.4 * piece.size:
        return False
    # In one font, what only follows the host is rather the next cell of a tight table.
    return host[0].left < piece.left < host[-1].left or piece.font != other.font or piece.is_built or other.is_built


def _gap(piece: Piece, other: Piece) -> float:
    return max(piece.left - other.right, other.left - piece.right)


def _merged(line: Pieces, host: Pieces) -> Pieces:
    merged = sorted(host + line, key=lambda piece: piece.left)
    added = set(line)
    for before, piece in pairwise(merged):
        if before in added or piece in added:
            piece.is_spaced = bool(space_between(before, piece, before.text))
    return merged


def _keep_true_hyphens(lines: list[Pieces]) -> None:
    """A hyphen at a line's end belongs to the word in debt-to-equity, non-GAAP and COVID-19."""
    for above, below in pairwise(lines):
        head, tail = above[-1].text, below[0].text
        if not head.endswith(HYPHEN):
            continue
        is_one_word = tail[0].islower() or (head.isupper() and tail[0].isalpha())
        if "-" in head + tail or not is_one_word:
            above[-1].text = head.replace(HYPHEN, f"-{HYPHEN}")
