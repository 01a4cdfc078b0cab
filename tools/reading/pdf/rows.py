"""A page's text as rows of cells, whether or not they turn out to make a table.

Programs write a table row by row, and a row cell by cell. So rows are gathered in the written order, and no word moves.
"""

import re
from dataclasses import dataclass, replace

from .layout import HYPHEN, Line, Span, Word

CURRENCY = r"(?:[A-Z]{0,3}[$€£¥￥₹₩])"
SIGN = re.compile(rf"\(?{CURRENCY}\(?|\(")
SUFFIX = re.compile(r"[)%％]{1,3}|\)?(?:p?pts?|bps|x)\)?")
NUMBER = r"[-–−+(<>~]{0,2} ?\d[\d,.' ]*"
AMOUNT = rf"\(?{CURRENCY}? ?(?:{NUMBER}|\(?\.\d+|[-–—−]+)[ )%％]*(?:p?pts?|bps|x|[*†]+|\(\w\))?\)?"
FIGURE = re.compile(rf"{AMOUNT}(?: ?[-–~] ?{AMOUNT})?")
MAX_FIGURE_CHARS = 40
MARKS = re.compile(r"~~| ?\^\S+")
YEAR = re.compile(r"(?:19|20)\d\d(?: ?[-–/] ?\d{2,4})? ?(?:\(\w\)|\*+)?|\(\d\)")
LEADER = re.compile(r"(?: ?[.·…]){4,}$")
MARKER = re.compile(r"[^\w\s]{1,3}|[ox]|[(（\[]?\w{1,4}(?:\.\w{1,3})*[.)）\]、]|\d+(?:\.\d+)*|\w+ \d+[A-Z]?[.:]")
"""What stands before an item of a list, a note or a heading."""
WIDE_SCRIPT = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]{2}")
MAX_CELL_LINES = 25


@dataclass(slots=True)
class Row:
    cells: list[Span]
    lines: list[Line]
    """The lines that it was made of."""

    @property
    def top(self) -> float:
        return max(cell.top for cell in self.cells)

    @property
    def bottom(self) -> float:
        return min(cell.bottom for cell in self.cells)

    @property
    def line_height(self) -> float:
        return max(span.height for span in self.lines[0])

    @property
    def is_item(self) -> bool:
        """Tell whether it is only a bullet or a number with its text."""
        return len(self.cells) == 2 and bool(MARKER.fullmatch(self.cells[0].text)) and not is_figure(self.cells[1].text)

    @property
    def has_data(self) -> bool:
        """Tell whether a figure follows its first cell. Years name columns, so they do not count."""
        return any(is_figure(cell.text) and not is_year(cell.text) for cell in self.cells[1:])


def is_figure(text: str) -> bool:
    return len(text) <= MAX_FIGURE_CHARS and bool(FIGURE.fullmatch(_unmarked(text)))


def is_year(text: str) -> bool:
    return bool(YEAR.fullmatch(_unmarked(text)))


def _unmarked(text: str) -> str:
    """Return the text without its scripts and the marks of striking out."""
    return MARKS.sub("", text)


def rows_of(lines: list[Line]) -> list[Row]:
    rows: list[Row] = []
    for line in lines:
        first, *others = cells = _cells(line)
        row = Row(cells, [line])
        if rows and _is_beside(rows[-1], first):
            row = rows.pop()
            row.lines.append(line)
            if _touches(row.cells[-1], first):  # PDFium starts a new line at a raised or lowered character.
                row.cells[-1] = joined(row.cells[-1], cells.pop(0), " ")
            for cell in cells:
                _append(row.cells, cell)
        elif rows and _continues_last_cell(rows[-1], first):
            row = rows.pop()
            row.lines.append(line)
            row.cells[-1:] = [stacked(row.cells[-1], first), *others]
        while len(row.cells) > 1 and rows and _begins_first_cell(rows[-1], row):
            above = rows.pop()
            row = Row([stacked(above.cells[0], row.cells[0]), *row.cells[1:]], above.lines + row.lines)
        rows.append(row)
    return rows


def _cells(line: Line) -> list[Span]:
    cells: list[Span] = []
    for span in line:
        for part in _parts(span):
            _append(cells, part)
    return cells


def _parts(span: Span) -> list[Span]:
    """Part the figures at the end of a span that stand too close for a gap to tell."""
    words = span.words
    start = len(words)
    while start and _is_numeric(words[start - 1].text):
        start -= 1
    if start == len(words):
        return [span]
    label = " ".join(word.text for word in words[:start])
    if start and not LEADER.search(label):
        # The figures belong to the words, as in "December 31, 2018". A last sign belongs to the next cell.
        start = len(words) - 1
        if not SIGN.fullmatch(words[-1].text):
            return [span]
    groups: list[list[Word]] = [words[:start]]
    for word in words[start:]:
        if len(groups) > 1 and _is_same_figure(groups[-1][-1], word, span.height):
            groups[-1].append(word)
        else:
            groups.append([word])
    return [
        replace(
            span, text=" ".join(word.text for word in group), left=group[0].left, right=group[-1].right, words=group
        )
        for group in groups
        if group
    ]


def _is_numeric(word: str) -> bool:
    return is_figure(word) or bool(SIGN.fullmatch(word) or SUFFIX.fullmatch(word))


def _is_same_figure(before: Word, word: Word, height: float) -> bool:
    """A plain space may group thousands, or stand in a date or a range."""
    if SIGN.match(word.text) and word.text[0] != "(":
        return False
    return word.left - before.right < 0.35 * height


def _append(cells: list[Span], cell: Span) -> None:
    """Add a cell to its row. A currency sign, a bracket and a per cent sign stay with their figure."""
    if cells and _are_one_figure(cells[-1].text, cell.text):
        cell = joined(cells.pop(), cell, " ")
    cells.append(cell)


def _are_one_figure(first: str, second: str) -> bool:
    if SIGN.fullmatch(first):
        return not SIGN.fullmatch(second)
    return bool(SUFFIX.fullmatch(second)) and second != "x" and is_figure(first)


def joined(first: Span, second: Span, between: str) -> Span:
    return Span(
        first.text + between + second.text,
        min(first.left, second.left),
        min(first.bottom, second.bottom),
        max(first.right, second.right),
        max(first.top, second.top),
    )


def stacked(upper: Span, lower: Span) -> Span:
    if upper.text.endswith(HYPHEN) or WIDE_SCRIPT.fullmatch(upper.text[-1] + lower.text[0]):
        return joined(upper, lower, "")
    return joined(upper, lower, " ")


def _is_beside(row: Row, cell: Span) -> bool:
    is_right = cell.left > row.cells[-1].right - 1
    is_below = cell.top < row.bottom + cell.height / 4
    return is_right and not is_below and cell.top - row.top < MAX_CELL_LINES * cell.height


def _touches(cell: Span, following: Span) -> bool:
    return following.left - cell.right < 0.35 * following.height and not SIGN.match(following.text)


def _continues_last_cell(row: Row, cell: Span) -> bool:
    if len(row.cells) < 2:
        return False
    before, last = row.cells[-2:]
    if is_figure(last.text) and is_figure(cell.text):
        return False
    return cell.overlaps(last) and cell.left > before.right and abs(last.bottom - cell.top) < 0.7 * cell.height


def _begins_first_cell(above: Row, row: Row) -> bool:
    """Tell whether a lone line is the start of the first cell in the row below it."""
    upper = above.cells[0]
    first, second = row.cells[:2]
    height = above.line_height
    if len(above.cells) > 1 or len(row.lines) > MAX_CELL_LINES or upper.right > second.left:
        return False
    if not upper.overlaps(first) or abs(upper.bottom - first.top) > 0.6 * height:
        return False
    if max(cell.top for cell in row.cells[1:]) > upper.bottom + height / 3:
        return True
    if upper.text.endswith((":", "：")):
        return False
    return (
        first.text[0].islower() or upper.text.endswith((HYPHEN, ",")) or upper.text.count("(") > upper.text.count(")")
    )
