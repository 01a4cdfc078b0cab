"""A file's rows, whatever its format. The content tells the format, since names are often wrong."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ...core.decoding import decoded
from ...core.errors import UsageError
from .json_rows import json_rows
from .limits import MAX_ROWS, MAX_TEXT_FILE_BYTES
from .parquet_rows import parquet_rows
from .rows import Row, is_blank
from .table_rows import table_rows
from .workbook_rows import may_be_workbook, workbook_rows

JSON_OPENING = re.compile(r'\s*(?:\{|\[\s*(?:[\[\]{"\d]|$))')
FENCED = re.compile(r"(\s*)```\w*(\n.*\n)```\s*", re.DOTALL)
GZIP = b"\x1f\x8b"


def read_rows(path: Path, label: str, first: int | None = None) -> list[Row]:
    """`label` is what messages call the file."""
    try:
        filled = (row for row in _rows(path, label) if not all(map(is_blank, row.fields.values())))
        rows = list(islice(filled, first or MAX_ROWS + 1))
    except OSError as error:
        raise UsageError(f"Could not read {label} ({error.strerror}). Check the path and its permissions.") from error
    if len(rows) > MAX_ROWS:
        raise UsageError(f"{label} has more than {MAX_ROWS:,} rows, which is the limit. Split it.")
    return rows


def _rows(path: Path, label: str) -> Iterator[Row]:
    with path.open("rb") as file:
        opening = file.read(4)
        if opening == b"PAR1":
            return parquet_rows(path, label)
        if opening.startswith(GZIP):
            raise UsageError(f"{label} is an archive. Unpack it.")
        data = opening + file.read(MAX_TEXT_FILE_BYTES)
    if len(data) > MAX_TEXT_FILE_BYTES:
        raise UsageError(f"{label} is larger than {MAX_TEXT_FILE_BYTES // 10**6} MB, which is the limit. Split it.")
    if may_be_workbook(data):
        return workbook_rows(data, label)
    text = decoded(data, label).replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
    if fenced := FENCED.fullmatch(text):  # It was copied from a chat. Its lines keep their numbers.
        text = fenced[1] + fenced[2]
    if not text.strip():
        return iter(())
    by_line = path.suffix.lower() in (".jsonl", ".ndjson")
    if by_line or path.suffix.lower() == ".json" or JSON_OPENING.match(text):
        return json_rows(text, label, by_line=by_line)
    return table_rows(text, label)
