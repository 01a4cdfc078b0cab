"""The columns of a table, the cells that fall into each, and the name that its header gives each."""

from itertools import pairwise
from typing import NamedTuple

from .layout import Rule, Span
from .rows import Row, is_year


class Column(NamedTuple):
    left: float
    right: float

    def distance(self, cell: Span) -> float:
        """Return the gap between the two. It is negative where they overlap."""
        return max(self.left, cell.left) - min(self.right, cell.right)


def columns_of(rows: list[Row]) -> list[Column]:
    """The fullest rows lay the columns out, so that a cell across two of them does not make them one."""
    columns: list[Column] = []
    for row in sorted(rows, key=lambda row: -len(row.cells)):
        for cell in row.cells:
            under = _under(cell, columns)
            if not under:
                columns = sorted([*columns, Column(cell.left, cell.right)])
            elif len(under) == 1:
                left, right = columns[under[0]]
                columns[under[0]] = Column(min(left, cell.left), max(right, cell.right))
    return columns


def _under(cell: Span, columns: list[Column]) -> list[int]:
    return [place for place, column in enumerate(columns) if column.left < cell.right and cell.left < column.right]


def _nearest(cell: Span, columns: list[Column]) -> int:
    return min(range(len(columns)), key=lambda place: columns[place].distance(cell))


def fits(row: Row, columns: list[Column]) -> bool:
    """Tell whether each cell has one column to itself, from left to right."""
    places = [_under(cell, columns) for cell in row.cells]
    # A long label may reach into an empty column.
    return all(len(under) == 1 for under in places[1:]) and all(a[-1] < b[0] for a, b in pairwise(places) if a and b)


def placed(row: Row, columns: list[Column]) -> list[str]:
    """Return the row's text by column. No cell goes to the left of the one written before it."""
    texts = [""] * len(columns)
    place = 0
    for cell in row.cells:
        place = max(place, min(_under(cell, columns), default=_nearest(cell, columns)))
        texts[place] = f"{texts[place]} {cell.text}".strip()
    return texts


def header_of(rows: list[Row], columns: list[Column], rules: list[Rule]) -> tuple[list[Column], list[str]]:
    """Join a header's rows into one name for each column. Also return the columns, with any that only it fills."""
    if not rows:
        return columns, []
    lowest = max(reversed(rows), key=lambda row: len(row.cells))
    columns = _with_empty_columns(lowest, columns)
    names: list[list[str]] = [[] for _ in columns]
    for row in rows:
        for cell in row.cells:
            for place in _covered(cell, row, lowest, columns, rules):
                names[place].append(cell.text)
    return columns, [" ".join(parts) for parts in names]


def _with_empty_columns(row: Row, columns: list[Column]) -> list[Column]:
    """Where two names are nearest to one column, the farther has a column to itself."""
    empty = []
    for cell in row.cells:
        place = _nearest(cell, columns)
        rivals = [other for other in row.cells if _nearest(other, columns) == place]
        if not _under(cell, columns) and cell is not min(rivals, key=columns[place].distance):
            empty.append(Column(cell.left, cell.right))
    return sorted(columns + empty)


def _covered(cell: Span, row: Row, lowest: Row, columns: list[Column], rules: list[Rule]) -> list[int]:
    """Return the columns that a cell of the header names."""
    own = _under(cell, columns) or [_nearest(cell, columns)]
    if own[0] == 0 and cell.left < (columns[0].left + columns[0].right) / 2:
        return [0]
    groups = [other for other in row.cells if other.left > columns[0].right or other is cell]
    if len(groups) >= len(columns) - 1:
        return [_nearest(cell, columns)]
    others = {place for other in groups if other is not cell for place in _under(other, columns)}
    reach = _ruled(cell, columns, rules)
    if row is lowest and len(reach) == len(columns) - 1 and row.cells[0].left < columns[0].right:
        return own  # The rule runs under the whole header.
    if not reach and row is not lowest and _repeats(lowest, len(groups)):
        reach = list(range(1, len(columns)))
    elif not reach and row is not lowest and len(groups) == 1:
        years = {_nearest(name, columns) for name in lowest.cells if is_year(name.text)}
        if years.issuperset(own):
            reach = sorted(years - {0})
    if len(groups) > 1 and others & set(reach):
        if row is lowest or not (_repeats(lowest, len(groups)) or len(own) > 1):
            return own
        reach = [place for place in reach if min(groups, key=lambda g: _offset(g, columns[place])) is cell]
    return reach or own


def _ruled(cell: Span, columns: list[Column], rules: list[Rule]) -> list[int]:
    """Return the columns over which the cell's underline runs."""
    middle = (cell.left + cell.right) / 2
    below = [rule for rule in rules if -3 < cell.bottom - rule.level < 6.5 and rule.left < middle < rule.right]
    if not below:
        return []
    rule = max(below)
    return [place for place, column in enumerate(columns) if place and rule.left < sum(column) / 2 < rule.right]


def _repeats(row: Row, groups: int) -> bool:
    """Tell whether the row's names come round again for each of so many groups, as "2023 2022 2023 2022" do for two."""
    texts = [cell.text for cell in row.cells]
    return groups > 1 and texts.count(texts[-1]) == groups


def _offset(cell: Span, column: Column) -> float:
    return abs(cell.left + cell.right - column.left - column.right)
