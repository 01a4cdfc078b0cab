"""What is drawn on a page besides its text: thin lines and images."""

import ctypes
from collections.abc import Iterator
from itertools import repeat
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, raw

from .layout import Box, Rule, turned

MAX_THICKNESS = 8
MAX_RULE_THICKNESS = 3
MAX_BORDERS = 1000
MAX_BORDER_LENGTH = 2000
"""A longer line leaves the page, and is mostly clipped from view."""
MAX_FORM_DEPTH = 4
MAX_CLIP_PARTS = 8
PATHS_OF_A_DRAWING = 30
PALE = 200


class Stroke(NamedTuple):
    box: Box
    is_pale: bool = False


class Border(NamedTuple):
    """An upright line, such as parts the cells of a table."""

    place: float
    bottom: float
    top: float


class Drawing(NamedTuple):
    strokes: list[Stroke]
    """The thin lines, with those that a reviewer's annotations strike through text."""
    covered: float
    """The share of the page that images cover."""
    is_rich: bool
    """There is a diagram, or text that is drawn as shapes."""


def drawing_of(page: Any) -> Drawing:
    handle = page.raw
    strokes: list[Stroke] = []
    covered = 0.0
    paths = 0
    items = map(raw.FPDFPage_GetObject, repeat(handle), range(raw.FPDFPage_CountObjects(handle)))
    for kind, box, item in _shapes(items, MAX_FORM_DEPTH):
        width, height = box.right - box.left, box.top - box.bottom
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            covered += width * height
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            paths += 1
            if min(width, height) < MAX_THICKNESS:
                strokes.append(Stroke(box, _is_pale(item)))
    strokes += map(Stroke, _annotated(handle))
    width, height = page.get_size()
    return Drawing(strokes, covered / max(width * height, 1), paths >= PATHS_OF_A_DRAWING)


def _shapes(items: Iterator[Any], levels: int) -> Iterator[tuple[int, Box, Any]]:
    """Yield each object that is not text, with its kind and its place on the page."""
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    for item in items:
        kind = raw.FPDFPageObj_GetType(item)
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            continue
        if kind != raw.FPDF_PAGEOBJ_FORM:
            if raw.FPDFPageObj_GetBounds(item, left, bottom, right, top):
                yield kind, Box(left.value, bottom.value, right.value, top.value), item
        elif levels:
            matrix = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(item, matrix)
            placing = PdfMatrix.from_raw(matrix)
            inner = (raw.FPDFFormObj_GetObject(item, index) for index in range(raw.FPDFFormObj_CountObjects(item)))
            for inner_kind, box, shape in _shapes(inner, levels - 1):
                yield inner_kind, Box(*placing.on_rect(*box)), shape


def _is_pale(path: Any) -> bool:
    filling, is_stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, filling, is_stroked)
    if is_stroked.value:
        return _has_pale_colour(raw.FPDFPageObj_GetStrokeColor, path)
    return is_filled_pale(path)


def is_filled_pale(item: Any) -> bool:
    return _has_pale_colour(raw.FPDFPageObj_GetFillColor, item)


def is_clipped_away(item: Any) -> bool:
    """A browser may draw a line of text once more where none of it shows."""
    left, bottom, right, top, x, y = (ctypes.c_float() for _ in range(6))
    raw.FPDFPageObj_GetBounds(item, left, bottom, right, top)
    clip = raw.FPDFPageObj_GetClipPath(item)
    for path in range(min(raw.FPDFClipPath_CountPaths(clip), MAX_CLIP_PARTS)):
        if not 0 < (count := raw.FPDFClipPath_CountPathSegments(clip, path)) <= MAX_CLIP_PARTS:
            continue
        heights = []
        for corner in range(count):
            raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, corner), x, y)
            heights.append(y.value)
        if top.value < min(heights) or bottom.value > max(heights):
            return True
    return False


def _has_pale_colour(getter: Any, item: Any) -> bool:
    red, green, blue, opacity = ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint()
    getter(item, red, green, blue, opacity)
    return red.value + green.value + blue.value > 3 * PALE or not opacity.value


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
    """Return the lines that are level for text with that turn, from below. Those that touch end to end are made one."""
    level = []
    for stroke in strokes:
        left, bottom, right, top = turned(stroke.box, turn)
        if top - bottom < min(MAX_THICKNESS, right - left):
            level.append(Rule(round(top + bottom) / 2, left, right, stroke.is_pale, top - bottom))
    rules: list[Rule] = []
    for rule in sorted(level):
        if rules and rules[-1].level == rule.level and rule.left < rules[-1].right + 1:
            rules[-1] = rules[-1]._replace(right=max(rules[-1].right, rule.right))
        else:
            rules.append(rule)
    return rules


def borders_among(strokes: list[Stroke], turn: int) -> list[Border]:
    """Return the lines that are upright for text with that turn, from the left."""
    rules = rules_among([stroke for stroke in strokes if not stroke.is_pale], turn + 1)
    thin = [rule for rule in reversed(rules) if rule.thickness < MAX_RULE_THICKNESS]
    borders = [Border(-rule.level, rule.left, rule.right) for rule in thin]
    return [border for border in borders if border.top - border.bottom < MAX_BORDER_LENGTH][:MAX_BORDERS]
