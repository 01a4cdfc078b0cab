"""Make recognised strips into the lines of a PDF's page, so that columns, tables and headings are found alike."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from ..pdf.layout import HYPHEN, Font, Line, Span, Word, in_reading_order
from .strips import Strip

MARGIN = 0.15
"""A strip is higher than its letters by this share above and below, and wider by as much."""
BODY_SIZE = 10.0
LARGER = 1.3
"""A strip's height varies with its letters, so only one that is this much higher than most is set in larger type."""
MIN_PROSE_CHARS = 8


def lines_from(strips: Sequence[Strip]) -> list[Line]:
    if not (spans := [_span(strip) for strip in strips if strip.text]):
        return []
    usual = median([span.height for span in spans if len(span.text) >= MIN_PROSE_CHARS] or [spans[0].height])
    for span in spans:
        size = BODY_SIZE
        if span.height > LARGER * usual and not span.text.endswith((".", "。")):
            size = round(2 * span.height / usual) * BODY_SIZE / 2
        span.font = Font("", size, 0)
    _align(spans, usual / 2)
    # A scan has no written order to fall back on, where the last column has only a line or two.
    lines = in_reading_order(_level_lines(spans), min_lines_beside=1)
    for above, below in pairwise(lines):
        if len(above) == 1 and below[0].text[0].islower():
            above[0].text = re.sub(r"(?<=[^\W\d])-$", HYPHEN, above[0].text)
    return lines


def _span(strip: Strip) -> Span:
    left, top, right, bottom = strip.box
    margin = MARGIN * min(bottom - top, right - left)
    left += margin
    right -= margin
    step = (right - left) / len(strip.text)
    found = re.finditer(r"\S+", strip.text)
    words = [Word(word[0], left + step * word.start(), left + step * word.end()) for word in found]
    return Span(strip.text, left, margin - bottom, right, -margin - top, words)


def _align(spans: list[Span], tolerance: float) -> None:
    """The lines of a column begin at one place, but their strips begin only near it."""
    edge = -tolerance
    for span in sorted(spans, key=lambda span: span.left):
        if span.left - edge > tolerance:
            edge = span.left
        span.left = edge


def _level_lines(spans: list[Span]) -> list[Line]:
    lines: list[Line] = []
    for span in sorted(spans, key=lambda span: -span.top - span.bottom):
        if lines and lines[-1][0].is_level_with(span) and span.is_level_with(lines[-1][0]):
            lines[-1].append(span)
        else:
            lines.append([span])
    return [sorted(line, key=lambda span: span.left) for line in lines]
