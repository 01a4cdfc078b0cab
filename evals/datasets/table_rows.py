"""CSV and TSV. The header is the row that names the questions' column, which also tells the separator."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from itertools import islice, zip_longest

from ...core.errors import UsageError
from ...tools.reading.tables.delimited import DECLARED_SEPARATOR, SEPARATORS
from ...tools.reading.tables.header_row import SAMPLE_ROWS
from .columns import check_names, header_rank, no_questions
from .rows import Row, field_name


def table_rows(text: str, label: str) -> Iterator[Row]:
    separator, above = _header(text, label)
    records = _records(text, separator, above, label)
    _, header = next(records)
    names = [field_name(cell) for cell in header]
    check_names(names, f"{label}, row {above + 1}")
    for place, cells in records:
        if cells == header:  # The header comes again where two files were joined.
            continue
        if any(map(str.strip, cells[len(names) :])):
            raise UsageError(
                f"{place}: it has {len(cells)} cells, but the header has {len(names)}. "
                f"Put double quotes around a value that holds {separator!r}."
            )
        fields = {name: cell for name, cell in zip_longest(names, cells, fillvalue="") if name}
        yield Row(place, fields)


def _header(text: str, label: str) -> tuple[str, int]:
    """Return the separator, and how many lines stand above the header."""
    separators = SEPARATORS
    if declared := DECLARED_SEPARATOR.match(text):
        separators = declared[1]
    lines = list(islice(StringIO(text), SAMPLE_ROWS))
    ranks = {(separator, above): _rank(line, separator) for above, line in enumerate(lines) for separator in separators}
    best = max(ranks, key=ranks.__getitem__)
    if not ranks[best]:
        raise no_questions(label, f"its first line is {text.lstrip().partition(chr(10))[0][:80]!r}")
    return best


def _rank(line: str, separator: str) -> tuple[bool, ...]:
    with suppress(csv.Error):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        return header_rank([field_name(cell) for cell in cells])
    return ()


def _records(text: str, separator: str, above: int, label: str) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(islice(StringIO(text), above, None), delimiter=separator, skipinitialspace=True, strict=True)
    number = above
    while True:
        number += 1
        line = above + reader.line_num + 1
        place = f"{label}, row {number}"
        if line != number:
            place += f" (line {line})"
        try:
            yield place, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise UsageError(
                f"{place}: its quotes do not enclose a whole value. Close the quote, and double those inside a value."
            ) from error
