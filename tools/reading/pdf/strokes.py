"""The thin lines that are drawn on a page, and the text that they strike out."""

import ctypes
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, raw

from .layout import Box, Rule, turned
from .pieces import Piece, Pieces, TextPage

MAX_THICKNESS = 3
MAX_FORM_DEPTH = 4
PALE = 200
# In sizes of the font, a line that strikes text out lies between these heights above the baseline.
LOWEST_STRIKE = 0.14
HIGHEST_STRIKE = 0.52
MAX_STRUCK_SIZE = 60


class Stroke(NamedTuple):
    box: Box
    is_pale: bool = False


def strokes_of(page: Any) -> list[Stroke]:
    """Return the thin lines, with those that a reviewer's annotations draw."""
    handle = page.raw
    items = (raw.FPDFPage_GetObject(handle, index) for index in range(raw.FPDFPage_CountObjects(handle)))
    thin = [
        Stroke(box, _is_pale(item))
        for box, item in _paths(items, MAX_FORM_DEPTH)
        if min(box.top - box.bottom, box.right - box.left) < MAX_THICKNESS
    ]
    return [*thin, *map(Stroke, _annotated(handle))]


def _paths(items: Iterator[Any], levels: int) -> Iterator[tuple[Box, Any]]:
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    for item in items:
        kind = raw.FPDFPageObj_GetType(item)
        if kind == raw.FPDF_PAGEOBJ_PATH and raw.FPDFPageObj_GetBounds(item, left, bottom, right, top):
            yield Box(left.value, bottom.value, right.value, top.value), item
        elif kind == raw.FPDF_PAGEOBJ_FORM and levels:
            matrix = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(item, matrix)
            placing = PdfMatrix.from_raw(matrix)
            inner = (raw.FPDFFormObj_GetObject(item, index) for index in range(raw.FPDFFormObj_CountObjects(item)))
            yield from ((Box(*placing.on_rect(*box)), path) for box, path in _paths(inner, levels - 1))


def _is_pale(path: Any) -> bool:
    filling, is_stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, filling, is_stroked)
    if is_stroked.value:
        return _has_pale_colour(raw.FPDFPageObj_GetStrokeColor, path)
    return _has_pale_colour(raw.FPDFPageObj_GetFillColor, path)


def _has_pale_colour(getter: Any, item: Any) -> bool:
    red, green, blue, opacity = (ctypes.c_uint() for _ in range(4))
    getter(item, red, green, blue, opacity)
    return red.value + green.value + blue.value > 3 * PALE


def _annotated(page: Any) -> Iterator[Box]:
    corners = raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_STRIKEOUT:
            for line in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
                raw.FPDFAnnot_GetAttachmentPoints(annotation, line, corners)
                across = corners.x1, corners.x2, corners.x3, corners.x4
                level = (corners.y1 + corners.y2 + corners.y3 + corners.y4) / 4
                yield Box(min(across), level, max(across), level)
        raw.FPDFPage_CloseAnnot(annotation)


def rules_among(strokes: list[Stroke], turn: int) -> list[Rule]:
    """Return the lines that are level for text with that turn. Those that touch end to end are made one."""
    level = []
    for stroke in strokes:
        left, bottom, right, top = turned(stroke.box, turn)
        if top - bottom < min(MAX_THICKNESS, right - left):
            level.append(Rule(round(top + bottom) / 2, left, right, stroke.is_pale))
    rules: list[Rule] = []
    for rule in sorted(level):
        if rules and rules[-1].level == rule.level and rule.left < rules[-1].right + 1:
            rules[-1] = rules[-1]._replace(right=max(rules[-1].right, rule.right))
        else:
            rules.append(rule)
    return rules


class Baselines:
    """Finds pieces by the height of their baselines."""

    def __init__(self, lines: list[Pieces]) -> None:
        self._pieces = sorted((piece for line in lines for piece in line), key=lambda piece: piece.baseline)
        self._heights = [piece.baseline for piece in self._pieces]
        self.largest = min(max((piece.size for piece in self._pieces), default=0), MAX_STRUCK_SIZE)

    def between(self, low: float, high: float) -> Pieces:
        return self._pieces[bisect_left(self._heights, low) : bisect_right(self._heights, high)]


def with_strikes(lines: list[Pieces], rules: list[Rule], page: TextPage) -> list[Pieces]:
    """Mark what is struck out. A word that is struck in part falls into its characters."""
    if not rules:
        return lines
    baselines = Baselines(lines)
    parted: dict[Piece, Pieces] = {}
    for rule in rules:
        near = baselines.between(rule.level - HIGHEST_STRIKE * baselines.largest, rule.level)
        crossed = [piece for piece in near if _crosses(rule, piece)]
        if not crossed or not _keeps_to(rule, crossed):
            continue
        if rule.is_pale and not _has_pale_colour(raw.FPDFPageObj_GetFillColor, page.item_at(crossed[0].index)):
            continue  # It is a strip of the background.
        for piece in crossed:
            if piece not in parted:
                parted[piece] = list(page.characters_of(piece))
            for char in parted[piece]:
                if rule.left < char.middle < rule.right:
                    char.is_struck = True
    return [[char for piece in line for char in parted.get(piece, [piece])] for line in lines]


def _crosses(rule: Rule, piece: Piece) -> bool:
    is_at_height = LOWEST_STRIKE * piece.size < rule.level - piece.baseline < HIGHEST_STRIKE * piece.size
    return is_at_height and min(rule.right, piece.right) - max(rule.left, piece.left) > 0.15 * piece.size


def _keeps_to(rule: Rule, crossed: Pieces) -> bool:
    """A line of a chart's grid or of a table runs on past the text that it crosses."""
    slack = crossed[0].size
    is_inside = min(piece.left for piece in crossed) < rule.left + slack
    return is_inside and max(piece.right for piece in crossed) > rule.right - slack
