"""Compare what was recognised with the ink. The model reads 10⁶ as 106, and passes over strokes and lone signs."""

from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..draft import one_line
from ..notation import Run, Shift, written
from .strips import UNKNOWN

Ink = NDArray[np.uint8]
Boxes = NDArray[np.float64]
NEIGHBOURS = 8
"""The baseline is taken from so many letters on each side, since a scanned line may curve."""
MAX_UNKNOWN_SHARE = 0.15
SIGNS = "-−–+"
DASHES = "-−–—―_=~一ー"


class Letter(NamedTuple):
    text: str
    """One character, with the white space before it."""
    middle: float


class Glyph(NamedTuple):
    """The ink between two empty columns, in pixels. Heights grow downward."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def distance_to(self, place: float) -> float:
        return max(self.left - place, place - self.right, 0)


def as_written(crop: Image.Image, letters: Sequence[Letter]) -> str:
    """Return the line in our notation, or nothing if much of its ink was not recognised."""
    ink = _ink(crop)
    strokes = _level_strokes(ink, round(0.8 * crop.height))
    # Many Chinese characters have a level stroke as wide as they are, so only a longer one strikes them out.
    long_strokes = _level_strokes(strokes, round(1.5 * crop.height))
    if not (glyphs := _glyphs(ink & ~strokes)):
        return "".join(letter.text for letter in letters)
    own = [min(glyphs, key=lambda glyph: glyph.distance_to(letter.middle)) for letter in letters]
    placed = {place: own[place] for place, letter in enumerate(letters) if letter.text[-1].isalnum()}
    size = float(np.quantile([glyph.height for glyph in placed.values()] or [crop.height // 2], 0.8))

    unknown = [glyph for glyph in glyphs if _is_unknown(glyph, letters, size)]
    if _width(unknown) > MAX_UNKNOWN_SHARE * _width(glyphs):
        return ""
    runs = [(float(glyph.left), Run(f" {UNKNOWN}")) for glyph in unknown]
    base = None
    for place, (letter, glyph) in enumerate(zip(letters, own, strict=True)):
        near = [placed[other].bottom for other in range(place - NEIGHBOURS, place + NEIGHBOURS) if other in placed]
        baseline = float(np.quantile(near or [glyph.bottom], 0.6))
        shift: Shift = ""
        if base and len(letter.text) == 1:
            shift = _shift(letter.text, glyph, base, baseline, size)
        if place in placed and not shift:
            base = glyph
        crossing = strokes
        if _is_wide(letters[max(place - 1, 0) : place + 2]):
            crossing = long_strokes
        runs.append((letter.middle, Run(letter.text, shift, _is_struck(letter, crossing, baseline, size))))
    return one_line(written(run for _, run in sorted(runs, key=lambda each: each[0])))


def overlooked(page: Image.Image, boxes: Boxes) -> Boxes:
    """Return boxes around ink of a letter's size that stands level with a line and was not found with the lines.

    A lone digit in a table is often passed over, and its cell would then seem empty.
    """
    height = float(np.median(boxes[:, 3] - boxes[:, 1]))
    reach = round(height) | 1
    grey = np.asarray(page.convert("L"))
    ink = np.asarray(
        cv2.adaptiveThreshold(grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, reach + 2, 40), np.uint8
    )
    ink &= ~_level_strokes(ink, 2 * reach)
    is_in_a_row = np.zeros(page.height, bool)
    for left, top, right, bottom in boxes.clip(0).astype(int).tolist():
        ink[top:bottom, left:right] = 0
        is_in_a_row[top:bottom] = True
    words = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((1, reach // 3 | 1), np.uint8))
    found = []
    for left, top, width, tall, _ in np.asarray(cv2.connectedComponentsWithStats(words)[2])[1:].tolist():
        if 0.3 * height < tall < height and 0.2 * tall < width < 8 * tall and is_in_a_row[top + tall // 2]:
            margin = 0.3 * tall
            found.append([left - margin, top - margin, left + width + margin, top + tall + margin])
    return np.array(found, float).reshape(-1, 4)


def _ink(crop: Image.Image) -> Ink:
    """Light letters on a dark ground count too. Specks do not, nor what reaches in from the lines above and below."""
    _, light = cv2.threshold(np.asarray(crop.convert("L")), 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    ink = (light != np.median(light)).astype(np.uint8)
    _, labels, blots, _ = cv2.connectedComponentsWithStats(ink)
    _, tops, _, heights, areas = np.asarray(blots).T
    is_cut = ((tops == 0) | (tops + heights == crop.height)) & (heights < crop.height / 3)
    kept: Ink = ink & ~(is_cut | (areas < (crop.height / 20) ** 2))[np.asarray(labels)]
    return kept


def _level_strokes(ink: Ink, length: int) -> Ink:
    kernel = np.ones((1, length | 1), np.uint8)
    return np.asarray(cv2.morphologyEx(ink, cv2.MORPH_OPEN, kernel, borderValue=(0,)), np.uint8)


def _glyphs(ink: Ink) -> list[Glyph]:
    edges = np.flatnonzero(np.diff(ink.any(axis=0), prepend=False, append=False))
    glyphs = []
    for left, right in edges.reshape(-1, 2).tolist():
        rows = np.flatnonzero(ink[:, left:right].any(axis=1))
        glyphs.append(Glyph(left, int(rows[0]), right, int(rows[-1]) + 1))
    return glyphs


def _width(glyphs: list[Glyph]) -> int:
    return sum(glyph.right - glyph.left for glyph in glyphs)


def _is_unknown(glyph: Glyph, letters: Sequence[Letter], size: float) -> bool:
    is_like_a_letter = glyph.height > 0.6 * size and glyph.right - glyph.left > 0.4 * size
    return is_like_a_letter and all(glyph.distance_to(letter.middle) > 0.35 * size for letter in letters)


def _is_wide(letters: Sequence[Letter]) -> bool:
    return any(east_asian_width(letter.text[-1]) == "W" for letter in letters)


def _is_struck(letter: Letter, strokes: Ink, baseline: float, size: float) -> bool:
    band = strokes[max(round(baseline - 0.65 * size), 0) : max(round(baseline - 0.2 * size), 0)]
    return letter.text[-1] not in DASHES and bool(band[:, min(round(letter.middle), band.shape[1] - 1)].any())


def _shift(char: str, glyph: Glyph, base: Glyph, baseline: float, size: float) -> Shift:
    """`base` is the last letter before it that stands on the line."""
    rise = (baseline - glyph.bottom) / size
    if char in SIGNS and rise > 0.6:
        return "raised"
    if not (char.isascii() and char.isalnum() and glyph.height > 0.45 * size):
        return ""
    if rise > 0.33 and glyph.top < base.top - 0.08 * size:
        return "raised"
    if char.isdigit() and rise < -0.15 and glyph.top > baseline - 0.6 * size:
        return "lowered"
    return ""
