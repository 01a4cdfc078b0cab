"""Letters with their vowel signs, as in Thai, Hindi and pointed Arabic or Hebrew.

Browsers and Typst draw such a cluster as several glyphs and state its text once for all of them. PDFium then repeats
that text, measures only one of the glyphs, and takes the room of the others for a space.
"""

import ctypes
import re
import unicodedata
from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

from pypdfium2 import raw

from ....core.decoding import decoded
from ..direction import RIGHT_TO_LEFT
from .layout import Box, turned
from .pieces import Piece, Pieces
from .text_page import TextPage

CLUSTERING_SCRIPT = re.compile("[\u0591-\u05c7\u064b-\u065f\u0900-\u109f\u1780-\u17ff]")
MAX_CLUSTER_BYTES = 32
MAX_LETTERS_BACK = 100
MAX_SIGN_SIZE = 0.3
SPACE = 0.2
"""In sizes of the font. A cluster is measured by its ink, so it never quite touches its neighbours."""


class Cluster(NamedTuple):
    text: str
    box: Box
    origin: Box
    """The point at which its largest glyph stands on the baseline."""


def with_whole_clusters(lines: list[Pieces], page: Any, text: TextPage) -> list[Pieces]:
    if not CLUSTERING_SCRIPT.search(text.characters) or not (clusters := _clusters_by_object(page)):
        return lines
    seen: set[Cluster] = set()
    mended: list[Pieces] = []
    for line in lines:
        if not CLUSTERING_SCRIPT.search("".join(piece.text for piece in line)):
            mended.append(line)
            continue
        syllables: Pieces = []
        for glyph in _glyphs(line, text, clusters, seen):
            earlier = syllables
            if mended and not syllables:  # PDFium may break a line at a vowel sign.
                earlier = mended[-1]
            if letter := _letter_of(glyph, earlier):
                _add_to(letter, glyph)
                continue
            if syllables and glyph.text.isascii() and glyph.left - syllables[-1].right > SPACE * glyph.size:
                glyph.is_spaced = True
            syllables.append(glyph)
        if syllables:
            mended.append(syllables)
    return mended


def _letter_of(glyph: Piece, earlier: Pieces) -> Piece | None:
    """LibreOffice may draw a Thai tone mark some letters late, so its place tells whose it is."""
    if not earlier or not _may_belong(earlier[-1], glyph):
        return None
    last = earlier[-1]
    if unicodedata.category(glyph.text[0]) == "Mn" and glyph.middle < last.left:
        below = [each for each in earlier[-MAX_LETTERS_BACK:] if each.left < glyph.middle]
        return max(below, key=lambda each: each.left, default=None)
    if unicodedata.category(glyph.text[0]).startswith("M"):
        is_part = last.left - glyph.size < glyph.left < last.right + SPACE * glyph.size
    else:
        is_part = (last.left, last.right) == (glyph.left, glyph.right)
    if is_part:
        return last
    return None


def _may_belong(before: Piece, glyph: Piece) -> bool:
    """A sign must stay with its letter when a line is sorted by place. Leftward lines have their own way for that."""
    if not CLUSTERING_SCRIPT.match(glyph.text) or RIGHT_TO_LEFT.match(glyph.text):
        return False
    return abs(before.baseline - glyph.baseline) < 0.7 * glyph.size


def _add_to(letter: Piece, glyph: Piece) -> None:
    letter.text += glyph.text
    letter.is_glyph = True
    if any(unicodedata.category(char) != "Mn" for char in glyph.text):
        letter.right = max(letter.right, glyph.right)


def as_far_as_drawn(text: str, extent: float) -> str:
    """Typst states the letter even for the glyph of its vowel sign, which is known by its small extent."""
    signs = "".join(char for char in text if unicodedata.category(char) == "Mn")
    if signs and extent < MAX_SIGN_SIZE:
        return signs
    return text


def _glyphs(line: Pieces, text: TextPage, clusters: dict[bytes, Cluster], seen: set[Cluster]) -> Pieces:
    glyphs: Pieces = []
    follows_cluster = False
    for piece in line:
        for char in text.characters_of(piece):
            cluster = clusters.get(text.object_at(char.index))
            if cluster in seen:
                follows_cluster = True
                continue
            if cluster:
                seen.add(cluster)
                char = _as_piece(cluster, char)
            if glyphs and (cluster or follows_cluster):
                char.is_spaced = char.left - glyphs[-1].right > SPACE * char.size
            follows_cluster = bool(cluster)
            glyphs.append(char)
    return glyphs


def _as_piece(cluster: Cluster, char: Piece) -> Piece:
    box = turned(cluster.box, char.turn)
    start, baseline, _, _ = turned(cluster.origin, char.turn)
    text = as_far_as_drawn(cluster.text, max(box.top - box.bottom, box.right - box.left) / char.size)
    if RIGHT_TO_LEFT.search(text):
        text = text[::-1]  # The line is turned round later, as a whole.
    bottom, top = baseline - 0.25 * char.size, baseline + 0.9 * char.size
    left = min(box.left, start)
    placed = replace(char, left=left, bottom=bottom, right=box.right, top=top, baseline=baseline)
    return replace(placed, text=text, is_glyph=True)


def _clusters_by_object(page: Any) -> dict[bytes, Cluster]:
    texts: dict[bytes, str] = {}
    members: dict[bytes, list[Any]] = defaultdict(list)
    for index in range(raw.FPDFPage_CountObjects(page)):
        item = raw.FPDFPage_GetObject(page, index)
        if (count := raw.FPDFPageObj_CountMarks(item)) > 0:
            mark = raw.FPDFPageObj_GetMark(item, count - 1)
            if stated := _actual_text(mark):
                texts[bytes(mark)] = stated
                members[bytes(mark)].append(item)
    clusters: dict[bytes, Cluster] = {}
    earlier: list[Any] = []
    for mark, items in members.items():
        cluster = _cluster(texts[mark], items)
        if earlier and _is_drawn_by(before := clusters[bytes(earlier[0])], cluster):
            cluster = before._replace(text=before.text + cluster.text)
            items += earlier
        clusters |= dict.fromkeys(map(bytes, items), cluster)
        earlier = items
    return clusters


def _is_drawn_by(before: Cluster, sign: Cluster) -> bool:
    """A font may draw a sign as a part of the glyph before it. PDFium drops the blank glyph that stands for it."""
    if sign.box.right > sign.box.left or any(unicodedata.category(char) != "Mn" for char in sign.text):
        return False
    height = before.box.top - before.box.bottom
    is_near = abs(sign.origin.left - before.box.right) < height and abs(sign.origin.top - before.origin.top) < height
    return is_near and len(before.text) < MAX_CLUSTER_BYTES


def _actual_text(mark: Any) -> str:
    """A longer text stands for whole words, and is left to PDFium."""
    buffer = (ctypes.c_ubyte * MAX_CLUSTER_BYTES)()
    length = ctypes.c_ulong()
    if not raw.FPDFPageObjMark_GetParamBlobValue(mark, b"ActualText", buffer, len(buffer), length):
        return ""
    stated = bytes(buffer)[: length.value]
    if length.value > len(buffer) or not stated.startswith(b"\xfe\xff"):
        return ""
    return decoded(stated[2:], charset="utf-16-be").strip()


def _cluster(text: str, items: list[Any]) -> Cluster:
    edges = [ctypes.c_float() for _ in range(4)]
    boxes = []
    for item in items:
        raw.FPDFPageObj_GetBounds(item, *edges)
        boxes.append(Box(*(edge.value for edge in edges)))
    areas = [(box.right - box.left) * (box.top - box.bottom) for box in boxes]
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(items[areas.index(max(areas))], matrix)
    origin = Box(matrix.e, matrix.f, matrix.e, matrix.f)
    return Cluster(text, Box.around(boxes), origin)
