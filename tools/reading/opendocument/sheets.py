"""An OpenDocument spreadsheet. Its rows are streamed."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from ..notation import Run
from ..office.number_formats import shown
from ..office.package import Element, children, tag
from ..office.runs import line_of
from ..tables.grid import Grid
from ..workbooks.sheets import Sheet
from .cells import cells_of, count, put
from .styles import PLAIN, Properties, Styles, attributes
from .text import Text

STYLE_HOLDERS = ("font-face-decls", "styles", "automatic-styles")
STREAMED = (*STYLE_HOLDERS, "shapes", "table-column", "table-row", "table")
DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
SECONDS = (86400, 3600, 60, 1)
NUMBERS = ("float", "percentage", "currency")


def ods_sheets(elements: Iterable[Element], styles: Styles, text: Text, exact: bool) -> Iterator[Sheet]:
    """`elements` are those named in STREAMED, each at its end."""
    text.reads_charts = False  # They only repeat cells.
    reader = _SheetReader(styles, text, exact)
    for element in elements:
        if next(element.iterancestors("{*}frame"), None) is not None:
            continue  # It belongs to an embedded object.
        match tag(element):
            case "table-row":
                reader.add_row(element)
            case "table-column":
                reader.add_column(attributes(element))
            case "shapes":
                reader.sheet.below += text.blocks(element)
            case "table":
                yield reader.finished(attributes(element))
                reader = _SheetReader(styles, text, exact)
            case _:
                styles.add(element)


class _SheetReader:
    def __init__(self, styles: Styles, text: Text, exact: bool) -> None:
        self._styles = styles
        self._text = text
        self._exact = exact
        self.sheet = Sheet("", False, Grid(amounts_once=exact))
        self._row = 1
        self._column_ends = [1]
        self._column_styles = [""]

    def finished(self, table: Properties) -> Sheet:
        self.sheet.name = table.get("name", "")
        self.sheet.is_hidden = self._styles.properties("table", table.get("style-name", "")).get("display") == "false"
        self.sheet.links = self._text.links
        self._text.links = []
        return self.sheet

    def add_column(self, given: Properties) -> None:
        self._column_ends.append(self._column_ends[-1] + count(given, "columns-repeated"))
        self._column_styles.append(given.get("default-cell-style-name", ""))

    def _column_style(self, column: int) -> str:
        index = bisect_right(self._column_ends, column)
        if index < len(self._column_styles):
            return self._column_styles[index]
        return ""

    def add_row(self, row: Element) -> None:
        own = attributes(row)
        rows = range(self._row, self._row + count(own, "rows-repeated"))
        self._row = rows.stop
        for column, cell, given in cells_of(row):
            style = given.get("style-name") or own.get("default-cell-style-name") or self._column_style(column)
            put(self.sheet.grid, rows, column, given, self._cell(cell, given, style))
            for part in children(cell):
                if tag(part) == "annotation":
                    lines = (self._text.line(line, PLAIN) for line in children(part, "p"))
                    self.sheet.add_note(rows.start, column, " ".join(lines))
                elif tag(part) not in ("p", "h"):
                    self.sheet.below += self._text.block(part)

    def _cell(self, cell: Element, given: Properties, style: str) -> str:
        look = self._styles.look(PLAIN, "table-cell", style)
        written = "\n".join(self._text.line(line, look) for line in cell.iterchildren("{*}p", "{*}h"))
        code = self._styles.number_formats.get(self._styles.properties("table-cell", style).get("data-style-name", ""))
        # A number that is shown as a word is an error or a truth value.
        is_word = written.startswith("Err:") or (any(map(str.isalpha, written)) and not any(map(str.isdigit, written)))
        if not is_word and not written.startswith("#DIV") and (value := self._value(given, code or "")):
            return line_of([Run(value, is_struck=look.is_struck)])
        if written or "formula" not in given or "value-type" in given or len(cell):
            return written or given.get("string-value") or given.get("boolean-value", "").upper()
        self.sheet.formulas_without_values += 1
        return f"={given['formula'].partition('=')[2]} (not calculated)"

    def _value(self, given: Properties, code: str) -> str:
        kind = given.get("value-type")
        if kind in NUMBERS and "value" in given:
            if not code and kind == "percentage":
                code = "0.############%"
            elif not code and kind == "currency":
                code = f'General" {given.get("currency", "")}"'
            return shown(given["value"], code, exact=self._exact)
        if kind == "date":
            return _date(given.get("date-value", ""), code)
        if kind == "time" and (parts := DURATION.fullmatch(given.get("time-value", ""))):
            sign, *amounts = parts.groups()
            seconds = sum(float(amount or 0) * unit for amount, unit in zip(amounts, SECONDS, strict=True))
            return shown(f"{sign}{seconds / 86400}", code or "[h]:mm:ss")
        return ""


def _date(stored: str, code: str) -> str:
    """As in Excel, the year comes first, and the format says how much is shown."""
    day, _, time = stored.partition("T")
    if not code:
        return f"{day} {time[:8]}".removesuffix("00:00:00").strip()
    time = (time or "00:00:00")[:8]
    if "y" in code and "d" not in code:
        day = day[: 7 if "m" in code else 4]
    elif "d" not in code and "h" in code:
        day = ""
    if "s" in code:
        return f"{day} {time}".strip()
    if "h" in code:
        return f"{day} {time[:5]}".strip()
    return day
