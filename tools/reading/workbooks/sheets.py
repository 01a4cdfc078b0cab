"""A workbook's sheets as a page, whatever format they came in."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from openpyxl.utils.cell import get_column_letter

from ....core.errors import ActionError
from ....core.evidence import Page
from ..draft import Draft, one_line
from ..notation import with_unread_formulas
from ..parts import counted
from ..tables.grid import Grid


@dataclass
class Sheet:
    """Rows and columns count from 1."""

    name: str
    is_hidden: bool
    grid: Grid
    links: list[tuple[str, str]] = field(default_factory=list)
    """Each is a label and an address."""
    below: list[str] = field(default_factory=list)
    """The blocks that follow the cells: notes and text boxes."""
    formulas_without_values: int = 0
    unread: list[str] = field(default_factory=list)

    def text_at(self, row: int, column: int) -> str:
        return self.grid.rows.get(row, {}).get(column, "")

    def add_note(self, row: int, column: int, note: str) -> None:
        about = one_line(self.text_at(row, column))
        self.below.append(one_line(f"Note on {get_column_letter(column)}{row} ({about}): {note}"))


def workbook_page(sheets: Iterable[Sheet], url: str, title: str) -> Page:
    draft = Draft(url)
    has_values = False
    formulas = 0
    unread = []
    for sheet in sheets:
        heading = f"# {one_line(sheet.name)}"
        if sheet.is_hidden:
            heading += " (a hidden sheet)"
        draft.add(heading)
        start = draft.offset
        for label, address in sheet.links:
            draft.link(label, address)
        for lines in sheet.grid.tables():
            draft.add_lines(lines)
        for block in sheet.below:
            draft.add(block)
        has_values = has_values or draft.offset > start
        formulas += sheet.formulas_without_values
        unread += sheet.unread
    if formulas:
        cure = "(open the workbook in a spreadsheet program and save it)"
        unread.insert(0, f"{counted(formulas, 'formula', 'has', 'have')} no stored value {cure}")
    if not has_values:
        raise ActionError("; ".join(unread) or "the workbook is empty")
    return with_unread_formulas(draft.page(title, unread=dict.fromkeys(unread)))
