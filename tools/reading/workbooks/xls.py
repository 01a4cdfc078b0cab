"""A workbook in the format of Excel 95 to 2003."""

import re
import struct
from collections.abc import Iterator
from io import StringIO
from itertools import pairwise

import xlrd
from xlrd.biffh import XLRDError

from ....core.errors import ActionError
from ....core.text import well_formed
from ..compound import open_compound
from ..notation import Shift
from ..office.excel_text import Font, RichText, in_font
from ..office.number_formats import NUMBERED_FORMATS, shown
from ..symbols import is_symbol_font
from ..tables.grid import Grid, Merge
from .sheets import Sheet

# The records of a shape's text and of a note begin so. The library reads the text only if the shape is a note.
TEXT_OBJECT = b"\xb6\x01\x12\0"
NOTE_OBJECT = re.compile(rb"\x5d\0..\x15\0\x12\0\x19\0", re.DOTALL)
SHIFTS: dict[int, Shift] = {1: "raised", 2: "lowered"}


def xls_sheets(data: bytes, exact: bool) -> Iterator[Sheet]:
    with open_compound(data) as file:
        records = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
    has_text_boxes = records.count(TEXT_OBJECT) > len(NOTE_OBJECT.findall(records))
    try:
        book = xlrd.open_workbook(
            file_contents=records, formatting_info=True, on_demand=True, ragged_rows=True, logfile=StringIO()
        )
        reader = _Workbook(book, exact)
        for index in range(book.nsheets):
            sheet = reader.sheet(book.sheet_by_index(index))
            if has_text_boxes:
                sheet.unread.append("its text boxes are not read (save it as .xlsx)")
            yield sheet
            book.unload_sheet(index)
    except (XLRDError, AssertionError, LookupError, ValueError, struct.error) as error:
        if "encrypted" in str(error):
            raise ActionError("the workbook needs a password; save a copy without one") from error
        raise ActionError("the workbook is damaged") from error


def binary_font(name: str, escapement: int, is_struck: bool) -> Font:
    if not is_symbol_font(name):
        name = ""
    return Font(SHIFTS.get(escapement, ""), is_struck, name)


def with_fonts(text: str, changes: list[tuple[int, int]], fonts: dict[int, Font]) -> RichText:
    """Each change is a place in the text, counted in UTF-16, and the number of the font that begins there."""
    if not changes:
        return well_formed(text)
    units = text.encode("utf-16-le", "surrogatepass")
    spans = pairwise([(0, -1), *changes, (len(units), -1)])
    return [
        (units[2 * start : 2 * end].decode("utf-16-le", "replace"), fonts.get(font))
        for (start, font), (end, _) in spans
    ]


class _Workbook:
    def __init__(self, book: xlrd.book.Book, exact: bool) -> None:
        self._exact = exact
        self._from_1904 = bool(book.datemode)
        self._fonts = {
            index: binary_font(font.name, font.escapement, bool(font.struck_out))
            for index, font in enumerate(book.font_list)
        }
        codes = NUMBERED_FORMATS | {key: each.format_str for key, each in book.format_map.items() if each.format_str}
        self._styles = {
            index: (codes.get(style.format_key, ""), self._fonts.get(style.font_index, Font()))
            for index, style in enumerate(book.xf_list)
        }

    def sheet(self, source: xlrd.sheet.Sheet) -> Sheet:
        sheet = Sheet(source.name, bool(source.visibility), Grid(amounts_once=self._exact))
        for row in range(source.nrows):
            for column, kind in enumerate(source.row_types(row)):
                if kind not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                    sheet.grid.put(row + 1, column + 1, self._text(source, row, column))
        sheet.grid.merges += [
            Merge(top + 1, left + 1, bottom, right) for top, bottom, left, right in source.merged_cells
        ]
        for link in source.hyperlink_list:
            if link.type == "url":
                sheet.links.append((sheet.text_at((link.frowx or 0) + 1, (link.fcolx or 0) + 1), str(link.url_or_path)))
        for (row, column), note in sorted(source.cell_note_map.items()):
            sheet.add_note(row + 1, column + 1, note.text)
        return sheet

    def _text(self, source: xlrd.sheet.Sheet, row: int, column: int) -> str:
        value = source.cell_value(row, column)
        code, font = self._styles.get(source.cell_xf_index(row, column), ("", Font()))
        match source.cell_type(row, column):
            case xlrd.XL_CELL_TEXT:
                changes = source.rich_text_runlist_map.get((row, column), [])
                return in_font(with_fonts(str(value), changes, self._fonts), font)
            case xlrd.XL_CELL_BOOLEAN:
                return in_font(str(bool(value)).upper(), font)
            case xlrd.XL_CELL_ERROR:
                return xlrd.error_text_from_code.get(int(value), "#N/A")
        return in_font(shown(repr(value), code, self._from_1904, self._exact), font)
