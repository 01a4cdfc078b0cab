"""The cells of a table. A file gives a run of like rows or cells once, and empty ones run to the end of a sheet."""

from collections.abc import Iterator

from ..limits import MAX_VALUES, over_limit
from ..office.package import Element
from ..tables.grid import Grid, Merge
from .styles import Properties, attributes


def count(given: Properties, name: str) -> int:
    return max(int(given.get(f"number-{name}", 1)), 1)


def cells_of(row: Element) -> Iterator[tuple[int, Element, Properties]]:
    """Yield each cell that has something in it with its column, which counts from 1."""
    column = 1
    for cell in row.iterchildren("{*}table-cell", "{*}covered-table-cell"):
        given = attributes(cell)
        is_filled = len(cell) or "value-type" in given or "formula" in given
        if is_filled and not cell.tag.endswith("covered-table-cell"):
            yield column, cell, given
        column += count(given, "columns-repeated")


def put(grid: Grid, rows: range, column: int, given: Properties, text: str) -> None:
    if not text.strip():
        return
    columns = range(column, column + count(given, "columns-repeated"))
    if (rows.stop - rows.start) * (columns.stop - columns.start) > MAX_VALUES:
        raise over_limit(f"a table in it has more than {MAX_VALUES:,} filled cells")
    down = count(given, "rows-spanned") - 1
    across = count(given, "columns-spanned") - 1
    for row in rows:
        for each in columns:
            grid.put(row, each, text)
            if down or across:
                grid.merges.append(Merge(row, each, row + down, each + across))
