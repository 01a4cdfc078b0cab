"""A piece of a page's text is a word, or a part of one that differs from the rest in font, size or baseline."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter

from .layout import Box, Font

MAX_REACH = 60
"""Neighbours are not sought farther off than for a font of this size."""
MAX_FEW = 600
NO_FONT = Font("", 10, 0)


@dataclass(slots=True, eq=False)
class Piece:
    text: str
    left: float
    bottom: float
    right: float
    top: float
    font: Font
    size: float
    baseline: float
    turn: int
    index: int
    """PDFium's index of its first character."""
    is_spaced: bool
    is_slanted: bool = False
    is_struck: bool = False
    is_glyph: bool = False
    """It cannot be cut, even if it has several characters."""
    is_built: bool = False
    """It has taken in a script or is a formula, so PDFium's spaces and line breaks around it mean nothing."""
    stands_alone: bool = False
    """It is a whole label or column that runs another way than its line."""

    @property
    def box(self) -> Box:
        return Box(self.left, self.bottom, self.right, self.top)

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @property
    def is_tall(self) -> bool:
        """Tell whether it is a sign that was stretched to hold several lines."""
        return self.height > 1.7 * self.size

    def is_level_with(self, other: "Piece") -> bool:
        return abs(self.baseline - other.baseline) < 0.06 * max(self.size, other.size)

    def level_with(self, other: "Piece") -> None:
        """Move into the other's line, and take its font."""
        self.bottom, self.top, self.baseline = other.bottom, other.top, other.baseline
        self.font, self.size = other.font, other.size

    def become(self, formula: str, left: float, right: float) -> None:
        self.text, self.left, self.right, self.is_built = formula, left, right, True


Pieces = list[Piece]


class Baselines:
    """Finds pieces by the height of their baselines."""

    def __init__(self, lines: list[Pieces]) -> None:
        self._pieces = sorted(chain.from_iterable(lines), key=attrgetter("baseline"))
        self._heights = [piece.baseline for piece in self._pieces]
        self.largest = min(max((piece.size for piece in self._pieces), default=0), MAX_REACH)

    def between(self, low: float, high: float) -> Pieces:
        return self._pieces[bisect_left(self._heights, low) : bisect_right(self._heights, high)]

    def few_between(self, low: float, high: float) -> Pieces:
        """Return no more than a few lines of a real page have, so that a search for each piece takes linear time."""
        first = bisect_left(self._heights, low)
        return self._pieces[first : min(bisect_right(self._heights, high), first + MAX_FEW)]
