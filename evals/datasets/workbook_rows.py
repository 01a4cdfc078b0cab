"""A workbook's questions. They are read from every visible sheet that has a column of them, as the cells show them."""

import logging
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from ...core.errors import ActionError, UsageError
from ...tools.reading import formats
from ...tools.reading.binaries import compound_kind, read_sheets
from ...tools.reading.isolation import isolated
from ...tools.reading.tables.header_row import SAMPLE_ROWS
from .columns import check_names, header_rank, no_questions
from .rows import Row, field_name

if TYPE_CHECKING:
    from ...tools.reading.workbooks.sheets import Sheet

log = logging.getLogger(__name__)

Cells = dict[int, dict[int, str]]
"""A sheet's filled cells by row and column."""


def may_be_workbook(data: bytes) -> bool:
    return data.startswith((formats.ZIP, formats.COMPOUND)) or bool(formats.FLAT_OPENDOCUMENT.match(data))


def workbook_rows(data: bytes, label: str) -> Iterator[Row]:
    try:
        sheets = isolated(_visible_sheets, data)
    except ActionError as error:
        raise UsageError(f"Could not read {label}: {error}.") from error
    headers = {name: _header(cells) for name, cells in sheets.items()}
    best = max((rank for rank, _ in headers.values()), default=())
    if not best:
        first = next((row for cells in sheets.values() for row in cells.values()), {})
        raise no_questions(label, f"its first row is {', '.join(first.values())[:80]!r}")
    for name, (rank, above) in headers.items():
        # Beside a sheet of questions with answers, one with a mere "topic" column is something else.
        if rank[:1] == best[:1]:
            yield from _rows(sheets[name], above, f'{label}, sheet "{name}"')
        else:
            log.warning('Left out the sheet "%s" of %s: it lacks the columns of the others.', name, label)


def _visible_sheets(data: bytes) -> dict[str, Cells]:
    kind: str = formats.kind_of(data)
    if kind == "compound":
        kind = compound_kind(data)
    sheets = {}
    for sheet in read_sheets(kind, data):
        if sheet.formulas_without_values:
            raise ActionError("its formulas have no stored values; open it in a spreadsheet program and save it")
        if sheet.grid.rows and not sheet.is_hidden:
            sheets[sheet.name] = _with_merges_filled(sheet)
    return sheets


def _with_merges_filled(sheet: "Sheet") -> Cells:
    """A value that is merged down a column belongs to each row that it covers."""
    rows = dict(sorted(sheet.grid.rows.items()))
    numbers = list(rows)
    for top, left, bottom, _ in sheet.grid.merges:
        if text := sheet.text_at(top, left):
            for number in numbers[bisect_right(numbers, top) : bisect_right(numbers, bottom)]:
                rows[number][left] = text
    return rows


def _header(cells: Cells) -> tuple[tuple[bool, ...], int]:
    """Return the rank and the number of the likeliest header."""
    ranks = {
        number: header_rank([field_name(text) for text in row.values()])
        for number, row in islice(cells.items(), SAMPLE_ROWS)
    }
    best = max(ranks, key=ranks.__getitem__)
    return ranks[best], best


def _rows(cells: Cells, header: int, label: str) -> Iterator[Row]:
    names = {column: field_name(text) for column, text in cells[header].items()}
    check_names(list(names.values()), f"{label}, row {header}")
    for number, row in cells.items():
        if number > header and row != cells[header]:
            yield Row(f"{label}, row {number}", {name: row.get(column, "") for column, name in names.items() if name})
