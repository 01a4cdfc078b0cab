"""Keep what a table has struck out from being counted, and say so."""

from ..reading.notation import STRIKE
from ..reading.unmarking import without_note_marks, without_struck


def without_struck_rows(text: str) -> tuple[str, list[str]]:
    """`text` is a table's lines. Return them without the rows of which nothing stands, and a note on those."""
    if STRIKE not in text:
        return text, []
    header, *rows = text.strip().split("\n")
    struck = [row for row in rows if _is_struck(row)]
    if not struck:
        return text, []
    kept = [row for row in rows if not _is_struck(row)]
    note = f"{len(struck):,} row(s) are struck out, and are left out ({struck[0].strip('| ')[:200]})"
    return "\n".join([header, *kept]), [note]


def _is_struck(row: str) -> bool:
    return STRIKE in row and not without_struck(row).strip("| ")


def standing_cells(column: str) -> tuple[list[str], list[str]]:
    """`column` has one cell to a line. Return the cells without struck text or footnotes' marks, and any remark."""
    cells = without_note_marks(column).split("\n")
    if STRIKE not in column:
        return cells, []
    standing = [without_struck(cell).strip() for cell in cells]
    struck = [cell for cell, rest in zip(cells, standing, strict=True) if cell != rest]
    if not struck:
        return cells, []
    examples = ", ".join(repr(cell[:40]) for cell in struck[:3])
    return standing, [f"{len(struck):,} cell(s) have text that is struck out ({examples})"]
