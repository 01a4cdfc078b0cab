"""A table that runs against its page, as an Arabic one does in an English report.

Its cells are drawn from the other side. If they have several lines, its rows are found only in its mirror image.
"""

from itertools import groupby

from ..direction import RIGHT_TO_LEFT, runs_leftward
from .layout import Line, Rule
from .leftward import mirrored
from .tables import Table, TableFinder

MIN_PROSE_CHARS = 40


def parts_of(lines: list[Line], rules: list[Rule], is_mirrored: bool, tables: TableFinder) -> list[Line | Table]:
    if not any(RIGHT_TO_LEFT.search(span.text) for line in lines for span in line if not span.text.isascii()):
        return tables.on_page(lines, rules, is_mirrored)
    parts: list[Line | Table] = []
    waiting: list[Line] = []
    for _, group in groupby(lines, key=lambda line: _is_prose(line, is_mirrored)):
        stretch = list(group)
        if against := _from_other_side(stretch, rules, is_mirrored):
            parts += tables.on_page(waiting, rules, is_mirrored) + against
            waiting = []
        else:
            waiting += stretch
    return parts + tables.on_page(waiting, rules, is_mirrored)


def _text(lines: list[Line]) -> str:
    return "".join([span.text for line in lines for span in line])


def _is_prose(line: Line, is_mirrored: bool) -> bool:
    return len(line) == 1 and len(line[0].text) > MIN_PROSE_CHARS and runs_leftward(line[0].text) == is_mirrored


def _from_other_side(lines: list[Line], rules: list[Rule], is_mirrored: bool) -> list[Line | Table]:
    """Return nothing unless more rows are found that way."""
    if runs_leftward(_text(lines)) == is_mirrored:
        return []
    turned_rules = [rule._replace(left=-rule.right, right=-rule.left) for rule in rules]
    parts = TableFinder().on_page([*map(mirrored, lines)], turned_rules, not is_mirrored)
    if _lines_left(parts) >= _lines_left(TableFinder().on_page(lines, rules, is_mirrored)):
        return []
    for place, part in enumerate(parts):
        if not isinstance(part, Table) and runs_leftward(_text([part])) == is_mirrored:
            parts[place] = mirrored(part)
    return parts


def _lines_left(parts: list[Line | Table]) -> int:
    return sum(not isinstance(part, Table) for part in parts)
