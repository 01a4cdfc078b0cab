"""RTF has no tables, only rows, each with the right edges of its cells."""

from bisect import bisect_left
from typing import NamedTuple

from ..tables.grid import Grid, Merge
from .syntax import Word

EDGE_TOLERANCE_TWIPS = 60


class _Cell(NamedTuple):
    edge: int
    goes_on_from_above: bool
    goes_on_from_left: bool


class Table:
    def __init__(self) -> None:
        self._layout: list[_Cell] = []
        self._flags: set[str] = set()
        self._rows: list[tuple[list[str], list[_Cell]]] = []
        self._cells: list[str] = []
        self.paragraphs: list[str] = []
        """Those of the cell that is being read."""

    def take(self, word: Word) -> None:
        """A row keeps the layout of the row before it, unless it has its own."""
        if word.name == "trowd":
            self._layout = []
        elif word.name == "cellx":
            self._layout.append(_Cell(word.value or 0, "clvmrg" in self._flags, "clmrg" in self._flags))
            self._flags.clear()
        elif word.name == "cell":
            self._cells.append("\n\n".join(self.paragraphs))
            self.paragraphs = []
        elif word.name == "row":
            self._rows.append((self._cells, self._layout))
            self._cells = []
        else:
            self._flags.add(word.name)

    def finish(self) -> str:
        """Return the text of the rows so far, and forget them."""
        if self.paragraphs:
            self.take(Word("cell"))
        if self._cells:
            self.take(Word("row"))
        rows = self._rows
        self._rows = []
        if sum(len(cells) for cells, _ in rows) <= 1:  # A table of one cell is only a frame around text.
            return "".join(text for cells, _ in rows for text in cells)
        return "\n".join(_grid(rows).lines())


def _grid(rows: list[tuple[list[str], list[_Cell]]]) -> Grid:
    """The row with the most cells gives the columns. A cell of another row spans those that it is as wide as."""
    edges = [cell.edge for cell in max((layout for _, layout in rows), key=len)]
    grid = Grid()
    merges: dict[int, Merge] = {}
    for row, (cells, layout) in enumerate(rows):
        left = previous = 0
        for index, text in enumerate(cells):
            right = left
            cell = _Cell(0, False, False)
            if index < len(layout):
                cell = layout[index]
                if len(layout) < len(edges):
                    right = max(left, min(bisect_left(edges, cell.edge - EDGE_TOLERANCE_TWIPS), len(edges) - 1))
            if cell.goes_on_from_above and left in merges and not text:
                merges[left] = merges[left]._replace(bottom=row)
            elif cell.goes_on_from_left and previous in merges and not text:
                merges[previous] = merges[previous]._replace(right=right)
            else:
                _close(grid, merges.get(left))
                merges[left] = Merge(row, left, row, right)
                previous = left
                grid.put(row, left, text)
            left = right + 1
    for merge in merges.values():
        _close(grid, merge)
    return grid


def _close(grid: Grid, merge: Merge | None) -> None:
    if merge and (merge.bottom > merge.top or merge.right > merge.left):
        grid.merges.append(merge)
