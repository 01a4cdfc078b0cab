"""A table that was drawn column by column, as layout programs do where each column is a text box."""

from itertools import pairwise

from .layout import Line
from .rows import is_figure

MIN_ROWS = 3
MAX_ROWS = 200
MAX_CELL_CHARS = 60


def with_stacks_as_rows(lines: list[Line]) -> list[Line]:
    """Only figures tell such a table from a list or prose in columns."""
    stacks = _stacks(lines)
    result: list[Line] = []
    place = 0
    while place < len(stacks):
        table = [stacks[place]]
        place += 1
        while place < len(stacks) and (taken := _count_beside(stacks[place], table)):
            stack = stacks[place]
            table.append(stack[:taken])
            if taken < len(stack):  # The text after the table goes on downward.
                stacks[place] = stack[taken:]
                break
            place += 1
        if any(map(_has_figures, table[1:])) and _has_labels(table[0][-len(table[1]) :]):
            result += _as_rows(table)
        else:
            result += [line for stack in table for line in stack]
    return result


def _stacks(lines: list[Line]) -> list[list[Line]]:
    """Cut the lines wherever the text goes up again."""
    stacks = [lines[:1]]
    for above, line in pairwise(lines):
        if line[0].bottom > above[0].top:
            stacks.append([])
        stacks[-1].append(line)
    return stacks


def _row_of(line: Line, labels: list[Line]) -> Line | None:
    return next((label for label in labels if abs(label[0].bottom - line[0].bottom) < 0.25 * line[0].height), None)


def _count_beside(stack: list[Line], table: list[list[Line]]) -> int:
    """Return how many of the stack's first lines are a further column, which ends level with the first."""
    labels = table[0][-2 * len(stack) :]
    if len(stack) < MIN_ROWS or len(stack) > MAX_ROWS:
        return 0
    count = 0
    for line in stack:
        label = _row_of(line, labels)
        is_header = count == 0 and label is None
        if not is_header and (label is None or len(label) > 1 or len(label[0].text) > MAX_CELL_CHARS):
            break
        before = _row_of(line, table[-1]) or label
        if len(line) > 1 or len(line[0].text) > MAX_CELL_CHARS or (before and line[0].left < before[0].right):
            break
        count += 1
    if count < MIN_ROWS or _row_of(stack[count - 1], labels) is not labels[-1]:
        return 0
    return count


def _has_figures(stack: list[Line]) -> bool:
    return 2 * sum(is_figure(line[0].text) for line in stack) > len(stack)


def _has_labels(stack: list[Line]) -> bool:
    """Two stacks of nothing but figures are rather the axes of charts."""
    return any(char.isalpha() for line in stack for char in line[0].text)


def _as_rows(table: list[list[Line]]) -> list[Line]:
    rows = [[*line] for line in table[0]]
    for stack in table[1:]:
        for line in stack:
            if row := _row_of(line, rows[-2 * len(stack) :]):
                row += line
            else:  # It is the header of a table whose first column has none.
                place = len(rows)
                while place and rows[place - 1][0].bottom < line[0].bottom:
                    place -= 1
                rows.insert(place, [*line])
    return rows
