"""Matrices and cases: several lines that stand after a bracket."""

from .. import notation
from .pieces import Piece, Pieces
from .scripts import emptied

CLOSING = {"(": ")", "[": "]", "|": "|", "{": "}"}
# A very tall bracket is built of a top and of parts below it.
TOPS = {"⎛": "(", "⎞": ")", "⎡": "[", "⎤": "]", "⎧": "{", "⎫": "}"}
LOWER_PARTS = frozenset("⎜⎝⎟⎠⎢⎣⎥⎦⎨⎩⎪⎬⎭")
MAX_PIECES = 200
MAX_BRACKETS = 200


def join_bracket_parts(pieces: Pieces) -> None:
    parts = sorted([each for each in pieces if each.text in LOWER_PARTS][:MAX_PIECES], key=lambda each: -each.top)
    for top in [each for each in pieces if each.text in TOPS][:MAX_BRACKETS]:
        for part in parts:
            is_below = part.top < top.top and top.bottom - part.top < 0.5 * top.size
            if part.text and is_below and abs(part.left - top.left) < 0.3 * top.size:
                top.bottom = min(top.bottom, part.bottom)
                part.text = ""
        top.baseline = (top.bottom + top.top) / 2 - top.size / 4
        top.become(TOPS[top.text], top.left, top.right)


def take_matrices(pieces: Pieces) -> None:
    """Write each into its opening bracket."""
    openings = [place for place, piece in enumerate(pieces[:-1]) if piece.text in CLOSING]
    for place in [place for place in openings if not pieces[place].is_level_with(pieces[place + 1])][:MAX_BRACKETS]:
        opening = pieces[place]
        if not opening.text:
            continue
        inside, closing = _enclosed(opening, pieces[place + 1 : place + MAX_PIECES])
        rows = _rows(inside)
        is_cases = opening.text == "{" and opening.is_tall
        if len(rows) < 2 or not (is_cases or (closing and len({len(row) for row in rows}) == 1)):
            continue
        right = max(piece.right for piece in inside)
        text = notation.rows([[emptied(cell) for cell in row] for row in rows])
        if opening.text == "|":
            text = f"|{text}|"
        if closing:
            text += closing.text[1:]
            right = closing.right
            closing.text = ""
        opening.become(text, opening.left, right)


def _enclosed(opening: Piece, following: Pieces) -> tuple[Pieces, Piece | None]:
    """Return what stands to the right of the bracket, up to the one that closes it."""
    bottom, top = opening.bottom, opening.top
    if not opening.is_tall:  # A browser with no font for formulas cannot stretch it.
        bottom, top = bottom - 2 * opening.size, top + 2 * opening.size
    inside: Pieces = []
    for piece in following:
        if not piece.text:
            continue
        is_twin = abs(piece.top - opening.top) < 1 and abs(piece.bottom - opening.bottom) < 1
        if piece.middle < opening.middle or not bottom < piece.baseline < top:
            break
        if is_twin and piece.text.startswith(CLOSING[opening.text]):
            return inside, piece
        inside.append(piece)
    return inside, None


def _rows(pieces: Pieces) -> list[list[Pieces]]:
    lines: list[Pieces] = []
    for piece in sorted(pieces, key=lambda piece: -piece.baseline):
        if not lines or lines[-1][0].baseline - piece.baseline > 0.8 * piece.size:
            lines.append([])
        lines[-1].append(piece)
    rows = []
    for line in lines:
        cells: list[Pieces] = []
        for piece in sorted(line, key=lambda piece: piece.left):
            if not cells or piece.left - cells[-1][-1].right > 0.45 * piece.size:
                cells.append([])
            cells[-1].append(piece)
        rows.append(cells)
    return rows
