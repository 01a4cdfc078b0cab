"""A Word document, with its changes accepted. python-docx sees no insertions, notes or text boxes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from ....core.errors import ActionError
from ....core.evidence import Page
from ..dates import with_publication_date
from ..draft import Draft, one_line
from ..notation import UNREAD_FORMULA, Run, with_unread_formulas
from ..overrides import END_OF_OVERRIDE, FORCE_LEFT_TO_RIGHT, FORCE_RIGHT_TO_LEFT
from ..symbols import as_drawn
from ..tables.grid import Grid, Merge
from ..titles import opening_title
from .drawings import drawing_lines
from .equations import equation, is_equation, is_old_equation
from .package import Element, Package, attribute, children, find, tag, text_of
from .runs import line_of
from .word_fields import EQ, drawn_field, symbol
from .word_styles import Styles

UNSEEN = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr", "sdtPr"}
CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
FORMULA_NAME = re.compile(r"equation|formula|latex|mathtype", re.IGNORECASE)
ONLY_A_PAGE_NUMBER = re.compile(r"(?i)(?:\b(?:page|of)\b|[\W\d第页頁共])*+")
FIELD_LINK = re.compile(r'HYPERLINK\s+"([^"]+)"')


def read_word(package: Package, url: str, name: str) -> Page:
    draft = Draft(url)
    root = package.root(package.main)
    reader = _Reader(package, draft)
    for block in reader.blocks(find(root, "body")):
        draft.add(block)
    if not draft.offset and package.related(package.main, "image"):
        raise ActionError("it holds only pictures; save it as a PDF, which a vision model can read")
    for block in reader.margins():
        draft.add(block)
    unread = ""
    if package.related(package.main, "aFChunk"):
        unread = "a part pasted in another format is not read (open the document in Word and save it)"
    if unread and not draft.offset:
        raise ActionError(unread)
    page = draft.page(reader.title or package.title() or reader.opening_heading, unread=[unread])
    if not page.title:
        page = replace(page, title=_unstyled_title(page.text) or name)
    return with_publication_date(with_unread_formulas(page))


def _unstyled_title(text: str) -> str:
    if text.startswith("#"):
        return ""  # It is a numbered heading, which names only the first section.
    return opening_title(text)


def _within(parent: Element | None, *names: str) -> Iterator[Element]:
    """Yield the children with those names, also from inside content controls and insertions."""
    for child in children(parent):
        if tag(child) in names:
            yield child
        elif tag(child) not in UNSEEN:
            yield from _within(child, *names)


class _Reader:
    def __init__(self, package: Package, draft: Draft) -> None:
        self._package = package
        self._draft = draft
        self._styles = Styles(package)
        self._part = package.main
        self._notes = {
            (kind, attribute(note, "id")): (part, note)
            for kind in ("footnote", "endnote")
            for part in package.related(package.main, f"{kind}s")
            for note in children(package.root(part))
        }
        self._notes_met = 0
        # Notes, text boxes and charts wait until their paragraph or table is done.
        self._asides: list[tuple[str, Element, str]] = []
        self._field_code: list[Run] = []
        self._field_result: list[Run] = []
        self._in_field_code = False
        self.title = ""
        self.opening_heading = ""

    def blocks(self, parent: Element | None) -> Iterator[str]:
        for block in self._own_blocks(parent):
            yield block
            asides = self._asides
            self._asides = []
            home = self._part
            for part, aside, mark in asides:
                self._part = part
                if tag(aside) in ("chart", "relIds"):
                    yield "\n".join(drawing_lines(self._package, self._part, aside))
                elif mark:
                    yield f"{mark}: {one_line(' '.join(self.blocks(aside)))}"
                else:
                    yield from self.blocks(aside)
            self._part = home

    def margins(self) -> Iterator[str]:
        """Yield each different header and footer, unless it only numbers the page."""
        met = set()
        for kind in ("header", "footer"):
            for part in self._package.related(self._package.main, kind):
                self._part = part
                text = one_line(" ".join(self.blocks(self._package.root(part))))
                if text not in met and not ONLY_A_PAGE_NUMBER.fullmatch(text):
                    met.add(text)
                    yield f"Page {kind}: {text}"

    def _own_blocks(self, parent: Element | None) -> Iterator[str]:
        carried: list[Run] = []
        for element in _within(parent, "p", "tbl"):
            if tag(element) == "tbl":
                yield from self._table(element)
                continue
            carried += self._inline(element, self._styles.style_of(element))
            # Where a paragraph's end was deleted, it runs on into the next.
            if find(element, "pPr/rPr/del") is None and find(element, "pPr/rPr/moveFrom") is None:
                yield self._marked(element, line_of(carried))
                carried = []
        yield line_of(carried)

    def _marked(self, paragraph: Element, text: str) -> str:
        item = self._styles.next_label(paragraph)
        if not text:
            return ""
        depth, label = item or (0, "")
        text = f"{label} {text}".strip()
        if level := self._styles.heading_level(paragraph):
            if not self.title and self._styles.is_title(paragraph):
                self.title = text
            if not (self.opening_heading or self._draft.offset or label):
                self.opening_heading = text
            return f"{'#' * level} {text}"
        if item and not label:
            text = f"- {text}"
        return "  " * min(depth, 4) + text

    def _table(self, table: Element) -> Iterator[str]:
        grid = Grid()
        merges: dict[int, int] = {}
        cells: list[list[str]] = []
        for row, entry in enumerate(each for each in _within(table, "tr") if find(each, "trPr/del") is None):
            column = int(attribute(find(entry, "trPr/gridBefore")) or 0)
            for cell in _within(entry, "tc"):
                span = int(attribute(find(cell, "tcPr/gridSpan")) or 1)
                down = find(cell, "tcPr/vMerge")
                if down is not None and attribute(down) != "restart" and column in merges:
                    grid.merges[merges[column]] = grid.merges[merges[column]]._replace(bottom=row)
                else:
                    if down is not None or span > 1:
                        merges[column] = len(grid.merges)
                        grid.merges.append(Merge(row, column, row, column + span - 1))
                    cells.append(list(filter(None, self._own_blocks(cell))))
                    grid.put(row, column, _cell_text(cells[-1]))
                column += span
        if len(cells) == 1:  # A table of one cell is only a frame around text.
            yield "\n\n".join(cells[0])
        else:
            yield "\n".join(grid.lines())

    def _inline(self, parent: Element, style: str) -> list[Run]:
        return [run for child in parent for run in self._piece(child, style)]

    def _piece(self, element: Element, style: str) -> list[Run]:
        name = tag(element)
        if name in UNSEEN:
            return []
        if name == "r":
            return self._run(element, style)
        if is_equation(element):
            return [equation(element, partial(self._run, style=style))]
        if name in ("footnoteReference", "endnoteReference"):
            return [Run(self._note(name.removesuffix("Reference"), attribute(element, "id")))]
        if name in ("txbxContent", "chart", "relIds"):
            self._asides.append((self._part, element, ""))
            return []
        if name == "fldChar":
            return self._field_mark(attribute(element, "fldCharType"))
        if formula := _pictured_formula(element):
            return [Run(formula, is_formula=True)]
        runs = self._inline(element, style)
        if name == "hyperlink":
            self._draft.link(line_of(runs), self._package.target(self._part, element))
        elif name == "fldSimple":
            return runs + self._field(attribute(element, "instr"), runs)
        elif name == "bdo":
            force = FORCE_RIGHT_TO_LEFT if attribute(element) == "rtl" else FORCE_LEFT_TO_RIGHT
            return [Run(force), *runs, Run(END_OF_OVERRIDE)]
        return runs

    def _run(self, run: Element, style: str) -> list[Run]:
        look = self._styles.look_of(run, style)
        if look.is_hidden:
            return []
        runs = []
        for child in run:
            name = tag(child)
            if not (text := _characters(child, look.font)):
                runs += self._piece(child, style)
                continue
            own = Run(text, look.shift, look.is_struck)
            if name == "instrText" or (name == "sym" and self._field_code and self._in_field_code):
                self._field_code.append(own)
                continue
            runs.append(own)
            if self._field_code:
                self._field_result.append(own)
        return runs

    def _field_mark(self, kind: str) -> list[Run]:
        self._in_field_code = kind == "begin"
        if kind != "end":
            return []
        runs = self._field(_code_of(self._field_code), self._field_result)
        if any(part.is_struck for part in self._field_code):
            runs = [run._replace(is_struck=True) for run in runs]
        self._field_code = []
        self._field_result = []
        return runs

    def _field(self, code: str, result: list[Run]) -> list[Run]:
        """Return what the field shows where it has no stored result."""
        if link := FIELD_LINK.search(code):
            self._draft.link(line_of(result), link[1])
        if result:
            return []
        return [Run(drawn_field(code), is_formula=True)]

    def _note(self, kind: str, note_id: str) -> str:
        if not (found := self._notes.pop((kind, note_id), None)):
            return ""
        self._notes_met += 1
        mark = f"[^{self._notes_met}]"
        self._asides.append((*found, mark))
        return mark


def _characters(element: Element, font: str) -> str:
    name = tag(element)
    if name == "t":
        return as_drawn(text_of(element), font)
    if name == "instrText":
        return text_of(element)
    if name == "sym":
        return symbol(int(attribute(element, "char")[-4:] or "20", 16), attribute(element, "font"))
    return CHARACTERS.get(name, "")


def _code_of(runs: list[Run]) -> str:
    """Only in an equation do the scripts of a field's code show."""
    code = "".join(run.text for run in runs)
    if EQ.match(code):
        return line_of([run._replace(is_struck=False) for run in runs])
    return code


def _pictured_formula(element: Element) -> str:
    """Return the words for a formula that is stored as an object or a picture, or nothing for any other element."""
    if is_old_equation(element) or "equationxml" in element.attrib:
        return UNREAD_FORMULA
    if tag(element) == "docPr" and FORMULA_NAME.match(element.get("name", "")):
        return element.get("descr") or UNREAD_FORMULA
    return ""


def _cell_text(blocks: Iterable[str]) -> str:
    return " ".join(re.sub(r"^#+ ", "", block) for block in blocks)
