"""A PowerPoint presentation. Each slide is a page."""

from collections.abc import Iterator
from dataclasses import replace

from ....core.errors import ActionError
from ....core.evidence import Page
from ..dates import with_publication_date
from ..draft import Draft, numbered, one_line
from ..notation import UNREAD_FORMULA, with_unread_formulas
from ..tables.grid import Grid, Merge
from ..titles import opening_title
from .drawings import drawing_lines
from .equations import is_old_equation
from .package import Element, Package, attribute, children, find, tag
from .runs import paragraph_text

TITLES = ("title", "ctrTitle")
FURNITURE = ("sldNum", "dt", "hdr", "sldImg")


def read_powerpoint(package: Package, url: str, name: str) -> Page:
    draft = Draft(url)
    titles = []
    pictures = []
    for number, entry in enumerate(children(find(package.root(package.main), "sldIdLst")), 1):
        draft.start_page()
        start = draft.offset
        slide = _Slide(package, package.target(package.main, entry), draft)
        titles.append(slide.add(number))
        if draft.offset == start and next(slide.root.iter("{*}blip"), None) is not None:
            pictures.append(number)
        for notes in package.related(slide.part, "notesSlide"):
            _Slide(package, notes, draft).add_as_notes()
    if pictures and not draft.offset:
        raise ActionError("its slides are only pictures; save it as a PDF, which a vision model can read")
    unread = numbered("slide", pictures, "is only a picture", "are only pictures")
    page = draft.page(next(iter(titles), "") or package.title(), unread=[unread])
    if not page.title:  # The first slide's title may be a plain text box.
        heading, _, rest = page.text.partition("\n\n")
        typed = opening_title(rest) if heading == "# Slide 1" and not rest.startswith("#") else ""
        page = replace(page, title=typed or name)
    return with_publication_date(with_unread_formulas(page))


def _role(shape: Element) -> str:
    placeholder = find(shape, "nvSpPr/nvPr/ph")
    if placeholder is None:
        return ""
    return attribute(placeholder, "type") or "body"


def _shapes(group: Element | None) -> Iterator[Element]:
    """Yield the visible shapes in the order that PowerPoint gives to screen readers."""
    for shape in children(group):
        if tag(shape) == "grpSp":
            if attribute(find(shape, "nvGrpSpPr/cNvPr"), "hidden") not in ("1", "true"):
                yield from _shapes(shape)
        elif tag(shape) == "AlternateContent":
            yield from _shapes(find(shape, "Choice"))
        elif attribute(next(shape.iter("{*}cNvPr"), None), "hidden") not in ("1", "true"):
            yield shape


class _Slide:
    def __init__(self, package: Package, part: str, draft: Draft) -> None:
        self._package = package
        self.part = part
        self._draft = draft
        self.root = package.root(part)
        self._shapes = [shape for shape in _shapes(find(self.root, "cSld/spTree")) if _role(shape) not in FURNITURE]

    def add(self, number: int) -> str:
        """Add the slide to the draft, and return its title."""
        title = one_line(" ".join(self._words(shape) for shape in self._shapes if _role(shape) in TITLES))
        others = [shape for shape in self._shapes if _role(shape) not in TITLES]
        if title or any(next(shape.iter("{*}t", "{*}graphicData"), None) is not None for shape in others):
            heading = title or f"Slide {number}"
            if attribute(self.root, "show") in ("0", "false"):
                heading += " (a hidden slide)"
            self._draft.add(f"# {heading}")
        for shape in others:
            self._draft.add_lines(self._lines(shape))
            if any(map(is_old_equation, shape.iter("{*}oleObj"))):
                self._draft.add(UNREAD_FORMULA)
            for inside in shape.iter("{*}tbl", "{*}chart", "{*}relIds"):
                if tag(inside) == "tbl":
                    self._draft.add_lines(self._table(inside))
                else:
                    self._draft.add_lines(drawing_lines(self._package, self.part, inside))
        return title

    def add_as_notes(self) -> None:
        if notes := "\n".join(line for shape in self._shapes if _role(shape) == "body" for line in self._lines(shape)):
            self._draft.add(f"Notes:\n{notes}")

    def _paragraph(self, paragraph: Element) -> str:
        for run in paragraph:
            if target := self._package.target(self.part, find(run, "rPr/hlinkClick")):
                self._draft.link(paragraph_text(run), target)
        return paragraph_text(paragraph)

    def _words(self, holder: Element) -> str:
        return " ".join(map(self._paragraph, children(find(holder, "txBody"), "p")))

    def _lines(self, shape: Element) -> Iterator[str]:
        paragraphs = children(find(shape, "txBody"), "p")
        for paragraph in paragraphs:
            if text := self._paragraph(paragraph):
                level = min(int(attribute(find(paragraph, "pPr"), "lvl") or 0), 4)
                if len(paragraphs) > 1:
                    text = f"{'  ' * level}- {text}"
                yield text

    def _table(self, table: Element) -> Iterator[str]:
        grid = Grid()
        for row, cells in enumerate(children(table, "tr")):
            for column, cell in enumerate(children(cells, "tc")):
                grid.put(row, column, self._words(cell))
                down, across = (int(attribute(cell, span) or 1) - 1 for span in ("rowSpan", "gridSpan"))
                if down or across:
                    grid.merges.append(Merge(row, column, row + down, column + across))
        return grid.lines()
