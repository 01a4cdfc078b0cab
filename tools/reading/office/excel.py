"""An Excel workbook. Its cells are streamed: the libraries fill in every empty one, or drop formats or merges."""

from collections.abc import Iterator

from openpyxl.utils.cell import column_index_from_string, range_boundaries

from ..notation import UNREAD_FORMULA
from ..tables.grid import Grid, Merge
from ..workbooks.sheets import Sheet
from .drawings import chart_lines
from .equations import is_old_equation
from .excel_text import PLAIN, Font, RichText, font_of, in_font, rich_text
from .number_formats import NUMBERED_FORMATS, shown
from .package import Element, Package, attribute, children, find, is_on, tag
from .runs import paragraph_text

STRUCK_BY_RULE = "a conditional format strikes some cells out, and those are not marked"


def xlsx_sheets(package: Package, exact: bool) -> Iterator[Sheet]:
    book = _Workbook(package, exact)
    for entry in children(find(book.root, "sheets")):
        is_hidden = attribute(entry, "state") not in ("", "visible")
        sheet = Sheet(attribute(entry, "name"), is_hidden, Grid(amounts_once=exact))
        if part := package.target(package.main, entry):
            book.fill(sheet, part)
        yield sheet


def add_drawings(sheet: Sheet, package: Package, part: str) -> None:
    for drawing in package.related(part, "drawing"):
        for body in package.root(drawing).iter("{*}txBody"):
            if next(body.iterancestors("{*}Fallback"), None) is None:
                sheet.below.append("\n".join(map(paragraph_text, children(body, "p"))))
        if not sheet.grid.rows:  # Elsewhere a chart only repeats cells.
            for chart in package.related(drawing, "chart"):
                sheet.below.append("\n".join(chart_lines(package.root(chart))))


def _area(reference: str) -> Merge:
    left, top, right, bottom = (edge or 0 for edge in range_boundaries(reference))
    return Merge(top, left, bottom, right)


class _Workbook:
    def __init__(self, package: Package, exact: bool) -> None:
        self._exact = exact
        self._package = package
        main = package.main
        self.root = package.root(main)
        self._from_1904 = attribute(find(self.root, "workbookPr"), "date1904") in ("1", "true")
        shared = package.related(main, "sharedStrings")
        self._strings = [rich_text(item) for part in shared for item in package.stream(part, "si")]
        styles = package.related_root(main, "styles")
        codes = {str(number): code for number, code in NUMBERED_FORMATS.items()}
        codes |= {attribute(own, "numFmtId"): attribute(own, "formatCode") for own in children(find(styles, "numFmts"))}
        formats = (codes.get(attribute(style, "numFmtId"), "") for style in children(find(styles, "cellXfs")))
        self._formats = {str(index): code for index, code in enumerate(formats)}
        fonts = {str(index): font_of(font) for index, font in enumerate(children(find(styles, "fonts")))}
        self._fonts: dict[str, Font] = {
            str(index): fonts.get(attribute(style, "fontId"), PLAIN)
            for index, style in enumerate(children(find(styles, "cellXfs")))
        }
        changes = enumerate(children(find(styles, "dxfs")))
        self._striking = {str(index) for index, change in changes if is_on(find(change, "font/strike"))}

    def fill(self, sheet: Sheet, part: str) -> None:
        package = self._package
        grid = sheet.grid
        row = 0
        old_equations = set()
        for element in package.stream(part, "row", "mergeCell", "hyperlink", "cfRule", "oleObject"):
            if tag(element) == "row":
                row = int(element.get("r") or row + 1)
                column = 0
                for cell in element:
                    letters = cell.get("r", "").rstrip("0123456789")
                    column = column_index_from_string(letters) if letters else column + 1
                    if len(cell):
                        font = self._fonts.get(cell.get("s", "0"), PLAIN)
                        grid.put(row, column, in_font(self._value(cell, sheet), font))
            elif tag(element) == "mergeCell":
                grid.merges.append(_area(attribute(element, "ref")))
            elif tag(element) == "cfRule":
                if element.get("dxfId") in self._striking:
                    sheet.unread.append(STRUCK_BY_RULE)
            elif tag(element) == "oleObject":
                if is_old_equation(element):
                    old_equations.add(element.get("shapeId"))  # Each is given a second time for older programs.
            else:
                top, left, *_ = _area(attribute(element, "ref"))
                sheet.links.append((sheet.text_at(top, left), package.target(part, element)))
        for note in children(find(package.related_root(part, "comments"), "commentList")):
            top, left, *_ = _area(attribute(note, "ref"))
            sheet.add_note(top, left, in_font(rich_text(find(note, "text"))))
        sheet.below += [UNREAD_FORMULA] * len(old_equations)
        add_drawings(sheet, package, part)

    def _value(self, cell: Element, sheet: Sheet) -> RichText:
        kind = cell.get("t", "n")
        stored = None
        formula = None
        for child in cell:
            if (name := tag(child)) == "v":
                stored = child.text or ""
            elif name == "f":
                formula = child.text or ""
            elif name == "is":
                return rich_text(child)
        if not stored:
            if formula is None or (kind == "str" and stored is not None):
                return ""
            sheet.formulas_without_values += 1
            if formula:
                return f"={formula} (not calculated)"
            return "(not calculated)"
        if kind == "n":
            return shown(stored, self._formats.get(cell.get("s", "0"), ""), self._from_1904, self._exact)
        if kind == "s":
            return self._strings[int(stored)]
        if kind == "b":
            return "FALSE" if stored == "0" else "TRUE"
        return stored.removesuffix("T00:00:00")
