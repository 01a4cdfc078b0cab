"""A section's differences as the page shows them: its prose word by word, and its tables cell by cell."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from rapidfuzz.distance import Indel

from ...report.differences import Difference, Stretch, compared

TABLE = re.compile(r"^\|.*\n\|[-:| ]+$(?:\n\|.*)*", re.MULTILINE)
BETWEEN_CELLS = re.compile(r"(?<!\\)\|")
PLACEHOLDER = "\ufffc"
"""It stands for a table while the prose is compared."""

Table = list[list[str]]


def difference_view(difference: Difference) -> dict[str, Any]:
    old, old_tables = _without_tables(difference["text"], "removed")
    new, new_tables = _without_tables(difference["text"], "added")
    blocks: list[dict[str, Any]] = []
    words: list[Stretch] = []
    for kind, text in compared(old, new):
        first, *after_tables = text.split(PLACEHOLDER)
        words.append((kind, first))
        for rest in after_tables:
            before: Table = []
            after: Table = []
            if kind != "added":
                before = next(old_tables)
            if kind != "removed":
                after = next(new_tables)
            blocks += [*_prose(words), {"rows": _compared_tables(before, after)}]
            words = [(kind, rest)]
    return {"kind": difference["kind"], "heading": difference["heading"], "blocks": [*blocks, *_prose(words)]}


def _without_tables(stretches: Sequence[Stretch], side: str) -> tuple[str, Iterator[Table]]:
    """Return the text before or after the change, and its tables."""
    text = "".join(words for kind, words in stretches if kind in ("same", side)).replace(PLACEHOLDER, "")
    return TABLE.sub(PLACEHOLDER, text), map(_cells, TABLE.findall(text))


def _cells(table: str) -> Table:
    header, _rule, *rows = table.split("\n")
    cells = []
    for row in (header, *rows):
        inner = row.strip()[1:].removesuffix("|")
        cells.append([cell.strip().replace("\\|", "|") for cell in BETWEEN_CELLS.split(inner)])
    return cells


def _prose(stretches: Sequence[Stretch]) -> list[dict[str, Any]]:
    """One block without the blank lines around it, or none if it has no words."""
    worded = [place for place, (_, text) in enumerate(stretches) if text.strip()]
    if not worded:
        return []
    words = list(stretches[worded[0] : worded[-1] + 1])
    words[0] = words[0][0], words[0][1].lstrip("\n")
    words[-1] = words[-1][0], words[-1][1].rstrip("\n")
    return [{"words": words}]


def _compared_tables(old: Table, new: Table) -> list[list[list[Stretch]]]:
    """A column is known by its header, and a row by its first cell."""
    columns = list(_paired(next(iter(old), []), next(iter(new), [])))
    rows = [(0, 0), *_paired([row[0] for row in old[1:]], [row[0] for row in new[1:]], first=1)]
    return [
        [
            compared(_cell(old, old_row, old_column), _cell(new, new_row, new_column))
            for old_column, new_column in columns
        ]
        for old_row, new_row in rows
    ]


def _paired(old: Sequence[str], new: Sequence[str], first: int = 0) -> Iterator[tuple[int | None, int | None]]:
    """Yield each label's place before and after. Where as many came as went, they are taken for reworded."""
    for _, group in groupby(Indel.opcodes(old, new), key=lambda step: step.tag == "equal"):
        steps = list(group)
        before = range(first + steps[0].src_start, first + steps[-1].src_end)
        after = range(first + steps[0].dest_start, first + steps[-1].dest_end)
        if len(before) == len(after):
            yield from zip(before, after, strict=True)
        else:
            yield from ((place, None) for place in before)
            yield from ((None, place) for place in after)


def _cell(table: Table, row: int | None, column: int | None) -> str:
    if row is None or column is None or row >= len(table) or column >= len(table[row]):
        return ""
    return table[row][column]
