"""The order in which a page of a PDF is read.

Nearly every program writes text in reading order, and that order is kept: it is right for tables and formulas, where
geometry misleads. Only a page whose columns of prose were plainly written in another order is sorted by place.
"""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import NamedTuple

HYPHEN = "\ufffe"
"""PDFium puts this for a hyphen at the end of a line."""
MIN_LINES = 4
MIN_PROSE = 20
GUTTER = 0.7
"""A gap of this many line heights is wider than any space between words."""


class Font(NamedTuple):
    name: str
    size: float
    weight: int


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @staticmethod
    def around(boxes: "list[Box]") -> "Box":
        lefts, bottoms, rights, tops = zip(*boxes, strict=True)
        return Box(min(lefts), min(bottoms), max(rights), max(tops))


def turned(box: Box, quarters: int) -> Box:
    """Return where the box lies once the page has been turned clockwise."""
    for _ in range(quarters % 4):
        box = Box(box.bottom, -box.right, box.top, -box.left)
    return box


class Word(NamedTuple):
    text: str
    left: float
    right: float


class Rule(NamedTuple):
    """A level line that is drawn on the page."""

    level: float
    left: float
    right: float
    is_pale: bool = False
    thickness: float = 0


@dataclass(slots=True)
class Span:
    """Words that stand together on a line. Heights grow upward."""

    text: str
    left: float
    bottom: float
    right: float
    top: float
    words: list[Word] = field(default_factory=list)
    font: Font | None = None
    """It has none if it mixes fonts or has no letters."""

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def overlaps(self, other: "Span") -> bool:
        """Tell whether the two share a stretch of the page's width."""
        return self.left < other.right and other.left < self.right

    def is_level_with(self, other: "Span") -> bool:
        return self.bottom < (other.bottom + other.top) / 2 < self.top


Line = list[Span]
Column = tuple[float, float]


def in_reading_order(lines: list[Line], min_lines_beside: int = MIN_LINES) -> list[Line]:
    """`min_lines_beside` is how many lines make a column beside one that is longer."""
    if len(columns := _columns([span for line in lines for span in line], min_lines_beside)) > 1:
        return _in_column_order(lines, columns)
    return lines


def _is_prose(span: Span) -> bool:
    return len(span.text.encode()) >= MIN_PROSE


def _columns(spans: list[Span], min_lines_beside: int) -> list[Column]:
    """Find stacks of equally wide lines, side by side, whose sentences run on from line to line as a table's do not."""
    prose = [span for span in spans if _is_prose(span)]
    found: list[Column] = []
    for edge, _ in Counter(round(span.left) for span in prose).most_common(6):
        stack = [span for span in prose if abs(span.left - edge) <= 2]
        if len(stack) < min_lines_beside or (not found and len(stack) < MIN_LINES):
            continue
        right = median(span.right for span in stack)
        full = [span for span in stack if abs(span.right - right) < 0.15 * (right - edge)]
        running = [span for span in stack if span.text[0].isalpha() and not span.text[0].isupper()]
        apart = all(right < other_left or edge > other_right for other_left, other_right in found)
        alike = not found or 0.8 * (right - edge) < found[0][1] - found[0][0] < 1.25 * (right - edge)
        if len(full) * 2 > len(stack) and len(running) * 3 > len(stack) and apart and alike:
            found.append((edge, right))
    return sorted(found)


def _in_column_order(lines: list[Line], columns: list[Column]) -> list[Line]:
    """What runs across the columns (a title, a wide table) cuts the page into bands, each read column by column."""
    borders = [left - 3 for left, _ in columns[1:]]

    def column_of(span: Span) -> int | None:
        column = bisect_left(borders, span.left)
        if column != bisect_left(borders, span.right):
            return None
        return column

    def is_full(span: Span) -> bool:
        left, right = columns[bisect_left(borders, span.left)]
        return column_of(span) is not None and span.right - span.left > 0.8 * (right - left)

    body = [span for line in lines for span in line if is_full(span)]
    top = max((span.top for span in body), default=0)
    bottom = min((span.bottom for span in body), default=0)
    across: list[Line] = []
    placed: list[tuple[int, Line]] = []
    for line in lines:
        parts: dict[int | None, Line] = {}
        for span in line:
            parts.setdefault(column_of(span), []).append(span)
        outside = line[0].bottom > top or line[0].top < bottom
        if None in parts or (len(parts) > 1 and not any(map(is_full, line)) and (outside or len(line) > len(columns))):
            across.append(line)
        else:
            placed += [(column or 0, part) for column, part in parts.items()]
    cuts = sorted(-line[0].top for line in across)
    keyed = [((bisect_left(cuts, -part[0].top), column), part) for column, part in placed]
    written = [(*key, -part[0].top) for key, part in keyed if any(map(is_full, part))]
    if all(before <= after for before, after in pairwise(written) if before[0] == after[0]):
        return lines
    keyed += [((bisect_left(cuts, -line[0].top), len(columns)), line) for line in across]
    return _rejoined(sorted(keyed, key=lambda pair: (pair[0], -pair[1][0].top)))


def _rejoined(keyed: list[tuple[tuple[int, int], Line]]) -> list[Line]:
    """Parts of one line come together again, and so do words that were broken at a line's end."""
    lines: list[Line] = []
    previous = None
    for key, part in keyed:
        if key == previous and lines[-1][0].is_level_with(part[0]):
            lines[-1] = sorted(lines[-1] + part, key=lambda span: span.left)
        else:
            lines.append(part)
        previous = key
    for above, below in pairwise(lines):
        if below[0].text[0].islower():
            above[-1].text = re.sub(r"(?<=[^\W\d])-$", HYPHEN, above[-1].text)
    return lines
