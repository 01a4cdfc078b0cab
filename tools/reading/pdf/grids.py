"""A printed spreadsheet has no borders, and sets words to the left of their cells but numbers to the right.

So a number may stand nearer to the next column's name than to its own, and touch that column's words.
"""

from bisect import bisect_right
from dataclasses import replace
from itertools import pairwise

from .columns import Column
from .layout import Span
from .rows import Row, is_figure, joined

SLACK = 0.6


def on_grid(header: Row, body: list[Row]) -> tuple[list[Row], list[Column]] | None:
    """Return the body and its columns, if each column reaches from the start of its name to that of the next."""
    if any(name.right > following.left for name, following in pairwise(header.cells)):
        return None
    edges = [name.left - SLACK for name in header.cells]
    columns = [Column(name.left, name.right) for name in header.cells]
    rows = []
    for row in body:
        cells = _cells(row, edges)
        places = [bisect_right(edges, cell.left) - 1 for cell in cells]
        if places[0] < 0 or any(before >= after for before, after in pairwise(places)):
            return None
        for cell, place in zip(cells, places, strict=True):
            if place + 1 < len(edges) and cell.right > edges[place + 1] + SLACK:
                return None
            columns[place] = Column(columns[place].left, max(columns[place].right, cell.right))
        rows.append(Row(cells, row.lines))
    return rows, columns


def _cells(row: Row, edges: list[float]) -> list[Span]:
    cells: list[Span] = []
    for part in [part for cell in row.cells for part in _parts(cell, edges)]:
        is_close = cells and 0 < part.left - cells[-1].right < 0.5 * part.height
        if is_close and bisect_right(edges, cells[-1].left) == bisect_right(edges, part.left):
            part = joined(cells.pop(), part, " ")
        cells.append(part)
    return cells


def _parts(cell: Span, edges: list[float]) -> list[Span]:
    """Part a number from the words that begin the next column."""
    if len(cell.words) < 2 or bisect_right(edges, cell.left) == bisect_right(edges, cell.right):
        return [cell]
    groups = [[cell.words[0]]]
    for before, word in pairwise(cell.words):
        if is_figure(before.text) and any(0 < word.left - edge < 2 * SLACK for edge in edges):
            groups.append([])
        groups[-1].append(word)
    texts = [" ".join(word.text for word in group) for group in groups]
    if " ".join(texts) != cell.text:
        return [cell]
    return [
        replace(cell, text=text, left=group[0].left, right=group[-1].right, words=group)
        for text, group in zip(texts, groups, strict=True)
    ]
