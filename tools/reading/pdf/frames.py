"""A page's text by the way it is turned. A few turned words, such as a table's headers, join the main text."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from typing import Any, NamedTuple

from ..direction import RIGHT_TO_LEFT, in_logical_order
from .clusters import with_whole_clusters
from .downward import with_columns_joined
from .drawing import Stroke, rules_among
from .layout import Box, Line, Rule, Span, turned
from .lines import Frame, frame_of
from .pieces import NO_FONT, Piece, Pieces
from .rows import is_figure, is_year
from .text_page import TextPage

MAX_LABEL_CHARS = 300
"""If so little of a page's text lies on its side, it labels columns or axes."""
MAX_LABELS = 60
MAX_HEADER_LINES = 3


class Label(NamedTuple):
    piece: Piece
    drawn_by: bytes
    """The object that draws the first word of all that is turned its way."""


def frames_of(page: Any, text_page: Any, strokes: list[Stroke]) -> list[Frame]:
    """Return the page's main text first."""
    text = TextPage(page, text_page)
    in_columns: set[bytes] = set()
    lines = _lines(page, text, in_columns)
    counts: Counter[int] = Counter()
    for line in lines:
        for piece in line:
            counts[piece.turn] += len(piece.text)
    if not counts:
        return []
    main, *others = (turn for turn, _ in counts.most_common())
    frames = []
    labels: list[Label] = []
    for turn in others:
        with _upright(page, turn) as upright:
            if not (own := _with_turn(_lines(page, upright, set()), turn, upright, in_columns)):
                continue
            first = upright.object_at(own[0][0].index)
            frame = frame_of(own, upright, strokes, turn)
        if (turn - main) % 2 and counts[turn] <= MAX_LABEL_CHARS:
            labels += [Label(piece, first) for piece in _as_labels(frame, rules_among(strokes, turn), turn, main)]
        else:
            frames.append(frame)
    if main == page.get_rotation() // 90:
        return [frame_of(_with_labels(lines, text, main, labels), text, strokes, main), *frames]
    with _upright(page, main) as upright:
        lines = _with_labels(_lines(page, upright, set()), upright, main, labels)
        return [frame_of(lines, upright, strokes, main), *frames]


@contextmanager
def _upright(page: Any, turn: int) -> Iterator[TextPage]:
    """PDFium finds words and their order only in upright text."""
    rotation = page.get_rotation()
    page.set_rotation(90 * turn)
    with closing(page.get_textpage()) as text_page:
        page.set_rotation(rotation)
        yield TextPage(page, text_page)


def _lines(page: Any, text: TextPage, in_columns: set[bytes]) -> list[Pieces]:
    return with_columns_joined(with_whole_clusters(text.lines(), page, text), text, in_columns)


def _with_turn(lines: list[Pieces], turn: int, text: TextPage, taken: set[bytes]) -> list[Pieces]:
    own = ([each for each in line if each.turn == turn and text.object_at(each.index) not in taken] for line in lines)
    return [line for line in own if line]


def _as_labels(frame: Frame, rules: list[Rule], turn: int, main: int) -> Iterator[Piece]:
    """Make one piece of the lines of each cell, placed as it lies among the main text."""
    cells: list[Line] = []
    for line in frame.lines:
        for span in line:
            if cells and _is_in_one_cell(cells[-1][-1], span, rules):
                cells[-1].append(span)
            else:
                cells.append([span])
    for cell in cells:
        box = Box.around([Box(span.left, span.bottom, span.right, span.top) for span in cell])
        if frame.is_mirrored:
            box = box._replace(left=-box.right, right=-box.left)
        box = turned(box, main - turn)
        words = " ".join(span.text for span in cell)
        if RIGHT_TO_LEFT.search(words):
            words = in_logical_order(words, is_page_leftward=True)  # It is turned round once more, with its new line.
        font = cell[0].font or NO_FONT
        yield Piece(words, *box, font, font.size, box.bottom, main, 0, True, is_glyph=True, stands_alone=True)


def _is_in_one_cell(above: Span, span: Span, rules: list[Rule]) -> bool:
    is_next_line = above.overlaps(span) and 0 < above.bottom - span.bottom < 1.5 * (span.font or NO_FONT).size
    return is_next_line and not any(span.bottom < rule.level < above.top for rule in rules)


def _with_labels(lines: list[Pieces], text: TextPage, turn: int, labels: list[Label]) -> list[Pieces]:
    """Return the lines with that turn. A label joins the row that it lies in, or else stays where it was drawn."""
    kept: list[Pieces] = []
    places: dict[bytes, int] = {}
    loose: list[tuple[int, Piece]] = []
    for line in lines:
        own = [piece for piece in line if piece.turn == turn and not piece.is_slanted]
        if own:
            kept.append(own)
        if len(own) < len(line):
            places |= {text.object_at(piece.index): len(kept) for piece in line}
            if slanted := [piece for piece in line if piece.turn == turn and piece.is_slanted]:
                loose.append((len(kept), _unslanted(slanted)))
    loose += [(places.get(label.drawn_by, len(kept)), label.piece) for label in labels]
    is_page_number = len(loose) == 1 and loose[0][1].text.isdigit()
    if len(loose) <= MAX_LABELS and not is_page_number:
        loose = [(place, piece) for place, piece in loose if not _join_row(piece, kept)]
    for place, group in groupby(sorted(loose, key=lambda pair: -pair[0]), key=lambda pair: pair[0]):
        kept[place:place] = _in_rows([piece for _, piece in group])
    return kept


def _unslanted(words: Pieces) -> Piece:
    """A slanted header names the column in which its lower end stands."""
    piece = words[0]
    lowest = min(words, key=lambda word: word.bottom)
    box = Box.around([word.box for word in words])
    piece.text = " ".join(word.text for word in words)
    piece.left, piece.bottom, piece.right, piece.top = lowest.left, box.bottom, lowest.left + piece.size, box.top
    piece.baseline = box.bottom
    piece.is_glyph = piece.stands_alone = True
    piece.font = NO_FONT  # A watermark is no heading, however large it is.
    return piece


def _join_row(label: Piece, lines: list[Pieces]) -> bool:
    """Put the label into the line that it is level with, if it heads a column."""
    level = [line for line in lines if label.bottom - line[0].size < line[0].baseline < label.top]
    below = [piece for line in lines if 0 < label.bottom - line[0].baseline < 5 * label.size for piece in line]
    if not any(max(each.left - label.right, label.left - each.right) < 2 * label.size for each in below):
        return False
    beside = [piece for line in level for piece in line]
    if not 0 < len(level) <= MAX_HEADER_LINES or any(each.left < label.middle < each.right for each in beside):
        return False
    row = level[-1]
    if label.is_slanted and sum(is_figure(each.text) and not is_year(each.text) for each in beside) > 1:
        return False  # It is a watermark across the table's body.
    row.insert(len([piece for piece in row if piece.middle < label.middle]), label)
    return True


def _in_rows(labels: Pieces) -> list[Pieces]:
    rows: list[Pieces] = []
    for label in labels:
        if rows and label.bottom < rows[-1][-1].top and rows[-1][-1].bottom < label.top:
            rows[-1].append(label)
        else:
            rows.append([label])
    return rows
