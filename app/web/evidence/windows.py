"""A stretch of the text that was read, as headings, paragraphs and tables, with the quote marked."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any

from ....core.evidence import Page, Passage, clock
from ....tools.table_headers import Table, tables_of

Block = dict[str, Any]
STEP_CHARS = 4000
"""So much is shown on each side of the quote, and so much more at each request."""
MAX_CHARS = 60_000
MAX_LINE_CHARS = 2000
"""A window ends at the end of a line, unless that is further away than this."""
LINE = re.compile(r".*\S.*")
HEADING = re.compile(r"#{1,6} +")
CELL = re.compile(r"\| ?((?:\\\||[^|])*+)")
RULE = re.compile(r"\|[-:| ]*---[-:| ]*")


def window(quote: Passage, start: int | None, end: int | None) -> dict[str, Any]:
    """`earlier` and `later` are the stretches to ask for next, or None at the text's ends."""
    text = quote.page.text
    if start is None or end is None:
        start = quote.start - STEP_CHARS
        end = quote.end + STEP_CHARS
    start = min(max(start, 0), len(text))
    end = min(max(end, start), start + MAX_CHARS, len(text))
    start = _line_start(text, start)
    end = _line_end(text, end)
    earlier = None
    later = None
    if start > 0:
        earlier = [start - STEP_CHARS, end]
    if end < len(text):
        later = [max(start, end + STEP_CHARS - MAX_CHARS), end + STEP_CHARS]
    return {"blocks": list(_blocks(quote, start, end)), "earlier": earlier, "later": later}


def _line_start(text: str, offset: int) -> int:
    start = text.rfind("\n", 0, offset) + 1
    if offset - start > MAX_LINE_CHARS:
        return offset
    return start


def _line_end(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    if end < 0:
        end = len(text)
    if end - offset > MAX_LINE_CHARS:
        return offset
    return end


def _blocks(quote: Passage, start: int, end: int) -> Iterator[Block]:
    page = quote.page
    number = None
    table: Block = {}
    done = start
    for line in LINE.finditer(page.text, start, end):
        if page.page_at(line.start()) != number:
            number = page.page_at(line.start())
            table = {}
            yield {"kind": "page", "at": number}
        follows = page.text.count("\n", done, line.start()) < 2
        done = line.end()
        if not line[0].startswith("|") or page.code:
            table = {}
            yield from _prose(quote, *line.span(), follows)
            continue
        around = _table_at(page, line.start())
        if not (table and table["at"] == around.start):
            # The header is shown even if the window begins far below it.
            header = [_cells(quote, *row) for row in around.header]
            table = {"kind": "table", "at": around.start, "header": header, "rows": []}
            yield table
        if not (RULE.fullmatch(line[0]) or any(first == line.start() for first, _ in around.header)):
            table["rows"].append({"at": line.start(), "cells": _cells(quote, *line.span())})


def _prose(quote: Passage, start: int, end: int, follows: bool) -> Iterator[Block]:
    page = quote.page
    if (heading := HEADING.match(page.text, start, end)) and not page.code:
        yield {"kind": "heading", "at": start, "parts": _parts(quote, heading.end(), end)}
        return
    block = {"kind": "line", "at": start, "parts": _parts(quote, start, end), "follows": follows}
    if (time := _first_time(page, start, end)) is not None:
        block |= {"time": time, "clock": clock(time)}
    yield block


def _first_time(page: Page, start: int, end: int) -> float | None:
    following = bisect_left(page.times, start, key=lambda each: each[0])
    if following < len(page.times) and page.times[following][0] < end:
        return page.times[following][1]
    return None


def _table_at(page: Page, offset: int) -> Table:
    tables = tables_of(page).tables
    before = bisect_right(tables, offset, key=lambda table: table.start)
    if before and offset < tables[before - 1].end:
        return tables[before - 1]
    return Table(offset, offset, offset, [], [])


def _cells(quote: Passage, start: int, end: int) -> list[list[str]]:
    cells = []
    for cell in CELL.finditer(quote.page.text, start, min(end, start + MAX_CHARS)):
        parts = _parts(quote, cell.start(1), cell.start(1) + len(cell[1].rstrip()))
        cells.append([part.replace("\\|", "|") for part in parts])
    if cells and not any(cells[-1]):
        cells.pop()
    return cells


def _parts(quote: Passage, start: int, end: int) -> list[str]:
    """Return the text before the quote, in it and after it. A browser counts characters in another way than we do."""
    text = quote.page.text
    first = min(max(quote.start, start), end)
    last = min(max(quote.end, start), end)
    return [text[start:first], text[first:last], text[last:end]]
