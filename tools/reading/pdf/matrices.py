"""Matrices and cases: several lines that stand after a bracket or an equals sign."""

from .. import notation
from .pieces import Piece, Pieces
from .scripts import emptied

CLOSING = {"(": ")", "[": "]", "|": "|", "∣": "∣", "{": "}"}
BRACKETS = frozenset([*CLOSING, *CLOSING.values()])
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


def resize_stretched_brackets(pieces: Pieces) -> None:
    """LibreOffice draws a tall bracket in a large, narrow font, beside which all else would pass for scripts."""
    for place, piece in enumerate(pieces[1:-1], 1):
        if piece.text in BRACKETS and piece.right - piece.left < 0.2 * piece.size:
            size = max(pieces[place - 1].size, pieces[place + 1].size)
            if piece.size > 1.7 * size:
                piece.size = size
                piece.baseline = (piece.bottom + piece.top) / 2 - size / 4
                piece.is_built = True


def take_matrices(pieces: Pieces) -> None:
    """Write each into the sign that it follows."""
    signs = [place for place, piece in enumerate(pieces[:-1]) if piece.text in CLOSING or piece.text == "="]
    for place in [place for place in signs if not pieces[place].is_level_with(pieces[place + 1])][:MAX_BRACKETS]:
        following = [piece for piece in pieces[place + 1 : place + MAX_PIECES] if piece.text]
        if pieces[place].text == "=":
            _take_without_brackets(pieces[place], following)
        elif pieces[place].text in CLOSING:
            _take_in_brackets(pieces[place], following)


def _take_in_brackets(opening: Piece, following: Pieces) -> None:
    inside, closing = _enclosed(opening, following)
    if len(rows := _rows(inside)) < 2:
        return
    is_cases = opening.text == "{" and (opening.is_tall or _is_centred(rows, opening))
    if not (is_cases or (closing and _is_grid(rows))):
        return
    right = max(piece.right for piece in inside)
    text = _written(rows)
    if opening.text in ("|", "∣"):
        text = f"∣{text}∣"
    if closing:
        text += closing.text[1:]
        right = closing.right
        closing.text = ""
    opening.become(text, opening.left, right)


def _take_without_brackets(sign: Piece, following: Pieces) -> None:
    inside, _ = _enclosed(sign, following)
    rows = _rows(inside)
    if len(rows) > 1 and len(rows[0]) > 1 and _is_grid(rows) and _is_centred(rows, sign):
        sign.become(f"= {_written(rows)}", sign.left, max(piece.right for piece in inside))


def _written(rows: list[list[Pieces]]) -> str:
    return notation.rows([[emptied(cell) for cell in row] for row in rows])


def _is_grid(rows: list[list[Pieces]]) -> bool:
    return len({len(row) for row in rows}) == 1


def _is_centred(rows: list[list[Pieces]], sign: Piece) -> bool:
    """Tell whether the rows begin close to the sign, and reach as far above it as below."""
    first, last = rows[0][0][0], rows[-1][0][0]
    is_close = min(first.left, last.left) - sign.right < sign.size
    return is_close and abs((first.baseline + last.baseline) / 2 - sign.baseline) < 0.25 * sign.size


def _enclosed(opening: Piece, following: Pieces) -> tuple[Pieces, Piece | None]:
    """Return what stands to the right of the bracket, up to the one that closes it."""
    bottom, top = opening.bottom - 0.3 * opening.size, opening.top
    if not opening.is_tall:  # A browser with no font for formulas cannot stretch it.
        bottom, top = bottom - 2 * opening.size, top + 2 * opening.size
    inside: Pieces = []
    for piece in following:
        is_twin = abs(piece.top - opening.top) < 1 and abs(piece.bottom - opening.bottom) < 1
        if piece.middle < opening.middle or not bottom < piece.baseline < top:
            break
        if is_twin and opening.text in CLOSING and piece.text.startswith(CLOSING[opening.text]):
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
