"""A workbook in Excel's binary format, as [MS-XLSB] describes it.

The libraries that read it drop the cells' formats and fonts, so that 12% is 0.12 and 10⁶ is 106.
"""

import struct
from collections.abc import Iterator

from xlrd import error_text_from_code

from ....core.errors import ActionError
from ..office.excel import add_drawings
from ..office.excel_text import Font, RichText, in_font
from ..office.number_formats import NUMBERED_FORMATS, shown
from ..office.package import Package
from ..tables.grid import Grid, Merge
from .sheets import Sheet
from .xls import binary_font, with_fonts

# The kinds of record.
ROW = 0
BLANK, SMALL_NUMBER, ERROR, BOOLEAN, NUMBER, STRING, SHARED_STRING = range(1, 8)
FORMULA_RESULTS = {8: STRING, 9: NUMBER, 10: BOOLEAN, 11: ERROR}
SHORT_CELLS = range(12, 19)
"""These are BLANK to SHARED_STRING without a column. Each follows the cell before it."""
STRING_ITEM = 19
FONT = 43
NUMBER_FORMAT = 44
STYLE = 47
RICH_STRING = 62
WORKBOOK_PROPERTIES = 153
SHEET = 156
MERGE = 176
HYPERLINK = 494
CELL_STYLES_BEGIN = 617
CELL_STYLES_END = 618
NOTE_BEGIN = 635
NOTE_TEXT = 637

NO_STRING = 0xFFFFFFFF
STRUCK_FLAG = 8


def xlsb_sheets(package: Package, exact: bool) -> Iterator[Sheet]:
    try:
        yield from _Workbook(package, exact).sheets()
    except struct.error as error:
        raise ActionError("the workbook is damaged") from error


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    place = 0
    while place < len(data):
        kind, place = _varying_number(data, place)
        size, place = _varying_number(data, place)
        if place + size > len(data):
            raise struct.error
        yield kind, data[place : place + size]
        place += size


def _varying_number(data: bytes, place: int) -> tuple[int, int]:
    """Each byte holds seven bits, and says in its eighth whether another follows."""
    number = 0
    for shift in (0, 7, 14, 21):
        number |= (data[place] & 0x7F) << shift
        place += 1
        if data[place - 1] < 0x80:
            break
    return number, place


def _integer(record: bytes, place: int) -> int:
    return int(struct.unpack_from("<I", record, place)[0])


def _string(record: bytes, place: int) -> tuple[str, int]:
    """Return the text, and the place after it."""
    length = _integer(record, place)
    if length == NO_STRING:
        length = 0
    end = place + 4 + 2 * length
    return record[place + 4 : end].decode("utf-16-le", "replace"), end


def _small_number(packed: bytes) -> float:
    """Two bits say whether the other thirty are an integer or the top of a double, and whether they count cents."""
    (bits,) = struct.unpack_from("<i", packed)
    if bits & 2:
        number = float(bits >> 2)
    else:
        (number,) = struct.unpack("<d", struct.pack("<4xi", bits & ~3))
    if bits & 1:
        return number / 100
    return number


class _Workbook:
    def __init__(self, package: Package, exact: bool) -> None:
        self._package = package
        self._exact = exact
        self._book = list(_records(package.read(package.main)))
        self._from_1904 = any(kind == WORKBOOK_PROPERTIES and record[0] & 1 for kind, record in self._book)
        self._fonts: dict[int, Font] = {}
        self._styles: dict[int, tuple[str, Font]] = {}
        self._read_styles()
        items = self._related(package.main, "sharedStrings")
        self._strings = [self._rich(record) for kind, record in items if kind == STRING_ITEM]

    def _related(self, part: str, kind: str) -> Iterator[tuple[int, bytes]]:
        for target in self._package.related(part, kind):
            yield from _records(self._package.read(target))

    def _read_styles(self) -> None:
        codes = dict(NUMBERED_FORMATS)
        of_cells = False
        for kind, record in self._related(self._package.main, "styles"):
            if kind == NUMBER_FORMAT:
                codes[int.from_bytes(record[:2], "little")] = _string(record, 2)[0]
            elif kind == FONT:
                flags, escapement = struct.unpack_from("<2xH2xH", record)
                self._fonts[len(self._fonts)] = binary_font(
                    _string(record, 21)[0], escapement, bool(flags & STRUCK_FLAG)
                )
            elif kind in (CELL_STYLES_BEGIN, CELL_STYLES_END):
                of_cells = kind == CELL_STYLES_BEGIN
            elif kind == STYLE and of_cells:
                code, font = struct.unpack_from("<2xHH", record)
                self._styles[len(self._styles)] = codes.get(code, ""), self._fonts.get(font, Font())

    def _rich(self, record: bytes) -> RichText:
        text, end = _string(record, 1)
        changes = []
        if record[0] & 1:
            changes = list(struct.iter_unpack("<HH", record[end + 4 : end + 4 + 4 * _integer(record, end)]))
        return with_fonts(text, changes, self._fonts)

    def sheets(self) -> Iterator[Sheet]:
        relations = self._package.relations(self._package.main)
        for kind, record in self._book:
            if kind == SHEET:
                relation, end = _string(record, 8)
                sheet = Sheet(_string(record, end)[0], _integer(record, 0) != 0, Grid(amounts_once=self._exact))
                if relation:
                    self._fill(sheet, relations[relation].target)
                yield sheet

    def _fill(self, sheet: Sheet, part: str) -> None:
        row = column = 0
        for kind, record in _records(self._package.read(part)):
            if kind == ROW:
                row = _integer(record, 0) + 1
                column = 0
            elif kind < SHORT_CELLS.start or kind == RICH_STRING:
                column = _integer(record, 0) + 1
                sheet.grid.put(row, column, self._cell(FORMULA_RESULTS.get(kind, kind), record[4:]))
            elif kind in SHORT_CELLS:
                column += 1
                sheet.grid.put(row, column, self._cell(kind - SHORT_CELLS.start + BLANK, record))
            elif kind == MERGE:
                sheet.grid.merges.append(_area(record, 0))
            elif kind == HYPERLINK and (link := self._package.relations(part).get(_string(record, 16)[0])):
                sheet.links.append((sheet.text_at(*_area(record, 0)[:2]), link.target))
        for kind, record in self._related(part, "comments"):
            if kind == NOTE_BEGIN:
                row, column, *_ = _area(record, 4)
            elif kind == NOTE_TEXT:
                sheet.add_note(row, column, in_font(self._rich(record)))
        add_drawings(sheet, self._package, part)

    def _cell(self, kind: int, record: bytes) -> str:
        code, font = self._styles.get(int.from_bytes(record[:3], "little"), ("", Font()))
        value = record[4:]
        text: RichText = ""
        if kind == SMALL_NUMBER:
            text = shown(repr(_small_number(value)), code, self._from_1904, self._exact)
        elif kind == NUMBER:
            text = shown(repr(struct.unpack_from("<d", value)[0]), code, self._from_1904, self._exact)
        elif kind == SHARED_STRING:
            text = self._strings[_integer(value, 0)]
        elif kind == STRING:
            text = _string(value, 0)[0]
        elif kind == RICH_STRING:
            text = self._rich(value)
        elif kind == BOOLEAN:
            text = str(bool(value[0])).upper()
        elif kind == ERROR:
            text = error_text_from_code.get(value[0], "#N/A")
        return in_font(text, font)


def _area(record: bytes, place: int) -> Merge:
    top, bottom, left, right = struct.unpack_from("<4I", record, place)
    return Merge(top + 1, left + 1, bottom + 1, right + 1)
