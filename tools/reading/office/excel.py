"""An Excel workbook. Its cells are streamed: the libraries fill in every empty one, or drop formats or merges."""

from openpyxl.utils.cell import column_index_from_string, range_boundaries

from ....core.errors import ActionError
from ....core.evidence import Page
from ..draft import Draft, one_line
from ..notation import UNREAD_FORMULA, with_unread_formulas
from ..tables.grid import Grid, Merge
from .drawings import chart_lines
from .equations import is_old_equation
from .excel_text import PLAIN, Font, RichText, font_of, in_font, rich_text
from .number_formats import NUMBERED_FORMATS, shown
from .package import Element, Package, attribute, children, find, is_on, tag
from .runs import paragraph_text

STRUCK_BY_RULE = "a conditional format strikes some cells out, and those are not marked"


def read_excel(package: Package, url: str, name: str, exact: bool = False) -> Page:
    book = _Workbook(package, exact)
    draft = Draft(url)
    has_values = False
    for sheet in children(find(book.root, "sheets")):
        heading = f"# {one_line(attribute(sheet, 'name'))}"
        if attribute(sheet, "state") not in ("", "visible"):
            heading += " (a hidden sheet)"
        draft.add(heading)
        start = draft.offset
        if part := package.target(package.main, sheet):
            book.add_sheet(part, draft)
        if draft.offset > start:
            has_values = True
    unread = _without_values(book.formulas_without_values)
    if not has_values:
        raise ActionError(unread or "the workbook is empty")
    notes = [unread, STRUCK_BY_RULE if book.strikes_by_rule else ""]
    return with_unread_formulas(draft.page(package.title() or name, unread=notes))


def _without_values(formulas: int) -> str:
    if not formulas:
        return ""
    subject = "1 formula has" if formulas == 1 else f"{formulas:,} formulas have"
    return f"{subject} no stored value (open the workbook in a spreadsheet program and save it)"


def _area(reference: str) -> Merge:
    left, top, right, bottom = (edge or 0 for edge in range_boundaries(reference))
    return Merge(top, left, bottom, right)


class _Workbook:
    def __init__(self, package: Package, exact: bool) -> None:
        self._exact = exact
        self._package = package
        main = package.main
        self.root = package.root(main)
        self.formulas_without_values = 0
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
        self.strikes_by_rule = False

    def add_sheet(self, part: str, draft: Draft) -> None:
        package = self._package
        grid = Grid(amounts_once=self._exact)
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
                        grid.put(row, column, in_font(self._value(cell), self._fonts.get(cell.get("s", "0"), PLAIN)))
            elif tag(element) == "mergeCell":
                grid.merges.append(_area(attribute(element, "ref")))
            elif tag(element) == "cfRule":
                self.strikes_by_rule |= element.get("dxfId") in self._striking
            elif tag(element) == "oleObject":
                if is_old_equation(element):
                    old_equations.add(element.get("shapeId"))  # Each is given a second time for older programs.
            else:
                top, left, *_ = _area(attribute(element, "ref"))
                draft.link(grid.rows.get(top, {}).get(left, ""), package.target(part, element))
        for lines in grid.tables():
            draft.add_lines(lines)
        for note in children(find(package.related_root(part, "comments"), "commentList")):
            top, left, *_ = _area(attribute(note, "ref"))
            about = one_line(grid.rows.get(top, {}).get(left, ""))
            draft.add(one_line(f"Note on {attribute(note, 'ref')} ({about}): {in_font(rich_text(find(note, 'text')))}"))
        draft.add_lines(UNREAD_FORMULA for _ in old_equations)
        for drawing in package.related(part, "drawing"):
            for body in package.root(drawing).iter("{*}txBody"):
                if next(body.iterancestors("{*}Fallback"), None) is None:
                    draft.add_lines(map(paragraph_text, children(body, "p")))
            if not grid.rows:  # Elsewhere a chart only repeats cells.
                for chart in package.related(drawing, "chart"):
                    draft.add_lines(chart_lines(package.root(chart)))

    def _value(self, cell: Element) -> RichText:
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
            self.formulas_without_values += 1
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
