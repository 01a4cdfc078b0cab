"""A CSV table of every claim, with its quote and verdict."""

import csv
import io
import re
from datetime import timedelta

from ...core.phrases import say
from ...core.state import Citation, Result
from .safety import clean

COLUMNS = ["claim", "quote", "source", "page", "verdict", "number", "title", "partial", "reason", "formula", "path"]
COLUMNS += ["time", "recognised"]
# Where lists are separated by semicolons, Excel also starts a cell after each of them, and after each line break.
FORMULA_START = re.compile(r'(?:\A(?=\s*[=+\-@＝＋－＠])|(?<=[;\n])(?="*[=+\-@＝＋－＠]))')
# Excel spills what exceeds 32,767 UTF-16 units into new cells, and a character may take two.
MAX_CELL_CHARS = 16_000


def _cell(value: object) -> str:
    if value is None:
        return ""
    text = FORMULA_START.sub("'", clean(str(value)))
    if len(text) > MAX_CELL_CHARS:
        return text[:MAX_CELL_CHARS] + "…"
    return text


def _time(citation: Citation) -> str:
    """Always with its hours, since a spreadsheet takes 1:23 for an hour and 23 minutes."""
    if "time" not in citation:
        return ""
    return str(timedelta(seconds=int(citation["time"])))


def render(result: Result) -> bytes:
    sources = {
        source["id"]: {
            "source": source["url"],
            "title": source["title"],
            "partial": source["partial"],
            "path": source.get("path", ""),
        }
        for source in result["sources"]
    }
    rows: list[dict[str, object]] = [
        {
            **citation,
            "time": _time(citation),
            "source": "",
            "number": citation["source"],
            **sources.get(citation["source"], {}),
        }
        for citation in result["citations"]
    ]
    rows += [
        {"claim": claim, "verdict": "unsupported", "reason": say("no source", None)} for claim in result["uncited"]
    ]
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(COLUMNS)
    writer.writerows([_cell(row.get(column)) for column in COLUMNS] for row in rows)
    return table.getvalue().encode("utf-8-sig")
