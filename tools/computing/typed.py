"""Turn a table's lines into named and typed columns, and say what was done to any cell or row on the way."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .dates import is_date, read_dates
from .numbers import Reading, decimal_mark, figure_in, read_numbers
from .rows import MISSING, NAMED_ROWS, SAMPLE_ROWS, TOTAL, Cells, split_table, without_extra_rows
from .struck import standing_cells, without_struck_rows
from .subtotals import rows_that_add_up

MAX_STRAY_SHARE = 0.25
MAX_SHOWN_COLUMNS = 60
MAX_NAME_CHARS = 120
MAX_CATEGORIES = 1000
DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d{4}\b")
TYPE_NAMES = {"VARCHAR": "text", "BIGINT": "integer", "DATE": "date", "TIMESTAMP": "timestamp"}


class Column(NamedTuple):
    name: str
    sql_type: str
    values: str
    """One to a line, and empty for NULL. A million strings would take ten times the memory."""
    unit: str = ""

    @property
    def description(self) -> str:
        kind = TYPE_NAMES.get(self.sql_type, "number")
        if self.unit:
            kind += f" in {self.unit}"
        return f"{quoted(self.name)} {kind}"


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: int
    notes: list[str]
    """What a reader of a result must know of how the table was read."""

    @property
    def column_list(self) -> str:
        listed = ", ".join(column.description for column in self.columns[:MAX_SHOWN_COLUMNS])
        if len(self.columns) > MAX_SHOWN_COLUMNS:
            listed += f" and {len(self.columns) - MAX_SHOWN_COLUMNS:,} more, which DESCRIBE lists"
        return listed


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def typed_table(text: str, as_text: bool = False) -> Table:
    """`text` is the table's lines. `as_text` keeps every row below the first, and every cell as it is written."""
    struck_rows: list[str] = []
    if not as_text:
        text, struck_rows = without_struck_rows(text)
    cells = split_table(unicodedata.normalize("NFC", text))
    if as_text:
        columns = [Column(name, "VARCHAR", each) for name, each in zip(_names(cells), cells.columns, strict=True)]
        return Table(columns, cells.rows, [])
    mark = _table_mark([cell for place in range(len(cells.columns)) for cell in cells.sample(place)])
    cells, notes = without_extra_rows(cells, mark)
    notes += struck_rows + _overflow(cells)
    columns = []
    for name, written in zip(_names(cells), cells.columns, strict=True):
        column, remarks = _column(name, written, mark)
        columns.append(column)
        notes += [f"in {quoted(name)}, {remark}" for remark in remarks]
    return Table(columns, cells.rows, notes + _other_totals(columns, cells))


def _table_mark(sample: Sequence[str]) -> str:
    figures = [figure for cell in sample if (figure := figure_in(cell))]
    if mark := decimal_mark(figures):
        return mark
    # Where dates are written with points, a comma never groups thousands.
    if any(map(DOTTED_DATE.match, sample)) and any("," in figure.digits for figure in figures):
        return ","
    return ""


def _overflow(cells: Cells) -> list[str]:
    """An unquoted 1,234 in a file of commas makes two cells, and pushes the rest of its row past the header."""
    last_named = max((place for place, name in enumerate(cells.header, 1) if name), default=len(cells.header))
    if last_named == len(cells.header):
        return []
    rows = [row for row, cell in enumerate(cells.columns[last_named].split("\n"), 1) if cell]
    if not rows:
        return []
    return [
        f"{len(rows):,} row(s) have more cells than the header, so a separator in a value may have shifted them "
        f"(first in row {rows[0]:,})"
    ]


def _other_totals(columns: list[Column], cells: Cells) -> list[str]:
    """Such a row stays, since it is a figure that people ask for. Those called totals have their note already."""
    numbers = [each.values for each in columns if each.sql_type.startswith(("BIGINT", "DECIMAL", "DOUBLE"))]
    if not (rows := rows_that_add_up(numbers)):
        return []
    texts = [each.values for each in columns if each.sql_type == "VARCHAR"]
    names = [*texts, cells.columns[0]][0].split("\n")
    labels = [names[row] or f"row {row + 1}" for row in rows if not TOTAL.search(names[row])]
    if not labels:
        return []
    examples = ", ".join(repr(label[:40]) for label in labels[:NAMED_ROWS])
    return [f"{len(labels):,} row(s) equal the sum of rows above them, and a sum would count them too ({examples})"]


def _names(cells: Cells) -> list[str]:
    """SQL needs names that are not empty, and that differ in more than their case."""
    names: dict[str, str] = {}
    for place, written in enumerate(cells.header, 1):
        name = written[:MAX_NAME_CHARS] or f"column{place}"
        while name.lower() in names:
            name += f"_{place}"
        names[name.lower()] = name
    return list(names.values())


def _column(name: str, written: str, mark: str) -> tuple[Column, list[str]]:
    cells, struck = standing_cells(written)
    counts = Counter(cells)
    filled = [cell for cell in counts if not MISSING.fullmatch(cell)]
    reading = _reading(filled, mark)
    if not reading:
        return Column(name, "VARCHAR", written), struck + _near_twins(filled)
    remarks = [reading.doubt] if reading.doubt else []
    strays = [cell for cell in filled if cell not in reading.values]
    stray_count = sum(counts[cell] for cell in strays)
    if stray_count > MAX_STRAY_SHARE * sum(counts[cell] for cell in filled):
        return Column(name, "VARCHAR", written), struck + remarks
    remarks += [f"{remark}, which is left out" for remark in struck]
    if strays:
        examples = ", ".join(repr(cell[:40]) for cell in strays[:3])
        remarks.append(f"{stray_count:,} cell(s) of another kind are NULL ({examples})")
    values = "\n".join([reading.values.get(cell, "") for cell in cells])
    return Column(name, reading.sql_type, values, reading.unit), remarks


def _reading(filled: Sequence[str], mark: str) -> Reading | None:
    """A sample tells which reader is worth its time."""
    sample = filled[:: len(filled) // SAMPLE_ROWS + 1]
    dates = sum(map(is_date, sample))
    figures = sum(figure_in(cell) is not None for cell in sample)
    if dates and dates >= figures:
        return read_dates(filled)
    if figures:
        return read_numbers(filled, mark)
    return None


def _near_twins(filled: Sequence[str]) -> list[str]:
    """A filter on "North" would pass over "north" and "North." without a sign."""
    if len(filled) > MAX_CATEGORIES:
        return []
    first: dict[str, str] = {}
    for cell in filled:
        twin = first.setdefault(re.sub(r"\.$", "", unicodedata.normalize("NFKC", cell).casefold()), cell)
        if twin != cell:
            return [f"{twin[:40]!r} is also written {cell[:40]!r}"]
    return []
