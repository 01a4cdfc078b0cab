"""Lay a table out as a grid with one header row."""

import re
from itertools import takewhile

from ..notation import STRIKE
from .marks import mark
from .phrases import marked_text
from .tags import tags
from .tree import Element

MAX_CELL_CHARS = 1000
REPEATED_CHARS = 100
MAX_COLSPAN = 50
MAX_HEADER_ROWS = 4
MAX_FILLERS_PER_CELL = 10
TABLE_ROLES = tags("table grid treegrid")

Cell = list[Element | str]
"""A cell stands once as its element. Where it spans other places it stands as text, or not at all."""
Row = tuple[Element, list[Element]]


def grid(table: Element) -> list[Element | list[Cell]]:
    """Return rows of cells, and elements to be written as ordinary text.

    The list is empty if the table only lays out the page.
    """
    above, rows = _parts(table) if table.tag == "table" else _parts_by_role(table)
    if table.role in ("presentation", "none") or all(len(cells) < 2 for _, cells in rows):
        return []
    headed = any(_heads(cell) for _, cells in rows[:MAX_HEADER_ROWS] for cell in cells)
    if any(_is_layout(cell, headed) for _, cells in rows for cell in cells):
        return []
    for cell in [cell for _, cells in rows for cell in cells if cell.children and not cell.chars]:
        said = mark(cell)
        cell.children.append(said)
        cell.chars = len(said)
    titles = [*takewhile(lambda row: len(row[1]) == 1 and _span(row[1][0], "colspan") > 1, rows)]
    above += [cells[0] for _, cells in titles]
    del rows[: len(titles)]
    header_rows = _count_header_rows(rows)
    placed = _placed(rows, header_rows)
    body_start = max(header_rows, 1)
    return [*above, _merged(placed[:body_start]), *placed[body_start:]]


def _count_header_rows(rows: list[Row]) -> int:
    count = len(list(takewhile(lambda row: _is_header(*row), rows)))
    # Some tables use <th> for every cell. Only their first row is a header.
    is_all_headers = count == len(rows) and not all(_in_head(row) for row, _ in rows)
    if is_all_headers or count > MAX_HEADER_ROWS:
        return 1
    return count


def is_header(row: list[Cell]) -> bool:
    cells = [part for cell in row for part in cell if isinstance(part, Element) and part.chars]
    return bool(cells) and all(_heads(cell) or (cell.parent and _in_head(cell.parent)) for cell in cells)


def _parts(table: Element) -> tuple[list[Element], list[Row]]:
    """Return the table's captions and its rows."""
    parts = [part for part in table.elements() if part.shown]
    sections = [part for part in parts if part.tag != "caption"]
    sections.sort(key=lambda section: {"thead": 0, "tfoot": 2}.get(section.tag, 1))
    rows = [(row, cells) for section in sections for row in section.elements() if row.shown and (cells := _cells(row))]
    return [part for part in parts if part.tag == "caption"], rows


def _parts_by_role(table: Element) -> tuple[list[Element], list[Row]]:
    parts = _unwrapped(table)
    rows = [(part, _unwrapped(part)) for part in parts if part.role == "row" and part.shown]
    if table.own_chars or any(row.own_chars for row, _ in rows):
        return [], []
    return [part for part in parts if part.role != "row"], [(row, cells) for row, cells in rows if cells]


def _unwrapped(outer: Element) -> list[Element]:
    """Return the rows or cells in it, through any wrappers, and whatever else has text."""
    found = []
    stack = outer.elements()[::-1]
    while stack:
        part = stack.pop()
        if part.hidden:
            continue
        is_whole = part.own_chars or part.dropped or part.role in TABLE_ROLES or part.tag in ("table", "a")
        if part.is_cell or part.role == "row" or (is_whole and part.chars):
            found.append(part)
        elif part.chars:
            stack += reversed(part.elements())
    return found


def _heads(cell: Element) -> bool:
    return cell.tag == "th" or cell.role in ("columnheader", "rowheader")


def _in_head(row: Element) -> bool:
    return row.parent is not None and row.parent.tag == "thead"


def _cells(row: Element) -> list[Element]:
    return [cell for cell in row.elements() if cell.tag in ("td", "th") and not cell.hidden]


def _is_layout(cell: Element, headed: bool) -> bool:
    """Under a header, a long cell or a table in a cell is still data."""
    if headed:
        return cell.chars > 5 * MAX_CELL_CHARS
    if cell.end - cell.index < 4:
        return cell.chars > MAX_CELL_CHARS
    inside = (part.tag for part in cell.below(60) if isinstance(part, Element))
    return cell.chars > MAX_CELL_CHARS or any(tag in ("table", "pre", "h1") for tag in inside)


def _is_header(row: Element, cells: list[Element]) -> bool:
    return _in_head(row) or (len(cells) > 1 and all(_heads(cell) or not cell.chars for cell in cells))


def _span(cell: Element, name: str) -> int:
    if cell.attributes and (digits := re.match(r"\d{1,6}", cell.get(name) or cell.get("aria-" + name))):
        return max(int(digits[0]), 1)
    return 1


def _placed(rows: list[Row], header_rows: int) -> list[list[Cell]]:
    """A cell is repeated down its rows, so that each row can be read alone. Spans cannot multiply a page's size."""
    fillers = MAX_FILLERS_PER_CELL * sum(len(cells) for _, cells in rows)
    hanging: dict[int, tuple[int, str]] = {}
    placed = []
    for number, (_, cells) in enumerate(rows):
        line: list[Cell] = []
        in_header = number < header_rows
        for cell in [*cells, None]:
            while fillers > 0 and (above := hanging.get(len(line))) and above[0] > number:
                line.append([above[1]])
                fillers -= 1
            if cell is None:
                break
            width = max(min(_span(cell, "colspan"), MAX_COLSPAN, fillers), 1)
            height = _span(cell, "rowspan")
            text = ""
            if width * height > 1:
                text = _repeated(cell)
            if height > 1:
                for column in range(width):
                    hanging[len(line) + column] = (number + height, "")
                if not in_header:
                    hanging[len(line)] = (number + height, text)
            line.append([cell])
            beside = text if in_header and header_rows > 1 else ""
            line.extend([beside] for _ in range(width - 1))
            fillers -= width - 1
        placed.append(line)
    return placed


def _repeated(cell: Element) -> str:
    text = marked_text(cell)[:REPEATED_CHARS]
    if text.count(STRIKE) % 2:  # It was cut within a struck stretch.
        return text.rstrip("~ ") + STRIKE
    return text


def _merged(header: list[list[Cell]]) -> list[Cell]:
    """Join each column's headings from the top down, as in "2020 Imports"."""
    return [
        [part for row in header if column < len(row) for part in (*row[column], " ")]
        for column in range(max(map(len, header)))
    ]
