"""Chinese and Japanese that is written downward, in columns that follow each other to the left."""

import re
from dataclasses import replace

from .layout import Box, turned
from .pieces import Piece, Pieces
from .text_page import TextPage

WIDE = re.compile(r"[\u2e80-\u9fff\ufe10-\ufe4f\uff00-\uffef]")
SIDEWAYS = 3
"""Latin words in such a column lie on their side, with this turn."""


def with_columns_joined(lines: list[Pieces], text: TextPage, taken: set[bytes]) -> list[Pieces]:
    """Make one piece of each column. The objects of the sideways words that it takes in are added to `taken`."""
    if not WIDE.search(text.characters):
        return lines
    joined: list[Pieces] = []
    last: Piece | None = None
    for line in lines:
        kept: Pieces = []
        for piece in line:
            if last and _goes_on_below(last, piece):
                if piece.turn:
                    taken.update(map(text.object_at, range(piece.index, piece.index + len(piece.text))))
                _extend(last, piece)
                continue
            if kept and kept[-1].stands_alone and piece.right < kept[-1].middle:
                joined.append(kept)
                kept = []
            last = replace(piece)
            kept.append(last)
        if kept:
            joined.append(kept)
    return joined


def _box_of(piece: Piece) -> Box:
    return turned(piece.box, -piece.turn)


def _goes_on_below(column: Piece, piece: Piece) -> bool:
    size = column.size
    if column.turn or column.right - column.left > 1.3 * size or piece.turn not in (0, SIDEWAYS):
        return False
    if not column.stands_alone and not (WIDE.match(column.text) and (piece.turn or WIDE.match(piece.text))):
        return False
    box = _box_of(piece)
    if box.right - box.left > 1.6 * size or abs(column.middle - (box.left + box.right) / 2) > 0.6 * size:
        return False
    reach = 0.6 * size
    if len(column.text) > 2 or not (column.text + piece.text).isalpha():
        reach = 1.5 * size  # A comma or a bracket is measured by its ink, which leaves most of its square empty.
    return -0.6 * size < column.bottom - box.top < reach


def _extend(column: Piece, piece: Piece) -> None:
    if piece.is_spaced and column.text[-1].isascii() and piece.text[0].isascii():
        column.text += " "
    column.text += piece.text
    column.bottom = column.baseline = _box_of(piece).bottom
    column.is_glyph = column.stands_alone = True
