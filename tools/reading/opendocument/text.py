"""Paragraphs, lists, tables and shapes, which all three kinds of document share. Tracked changes are accepted."""

import re
from collections.abc import Callable, Iterator

from ..draft import one_line
from ..mathml import from_mathml
from ..notation import UNREAD_FORMULA, Run
from ..office.package import Element, attribute, children, find, tag
from ..office.runs import line_of
from ..tables.grid import Grid
from .cells import cells_of, count, put
from .lists import Counter
from .styles import PLAIN, Look, Styles, attributes

UNSEEN = {
    *("annotation", "tracked-changes", "ruby-text", "note-citation", "number", "binary-data", "title", "desc"),
    *("forms", "script", "event-listeners", "enhanced-geometry", "notes", "page-thumbnail", "sequence-decls"),
}
SPACES = ("s", "tab", "line-break")
OLD_EQUATION = re.compile(r"0002CE0\d-", re.IGNORECASE)
"""The class ids of Equation Editor and MathType."""

Embedded = Callable[[str], Element | None]
"""Returns the root of the object at an address within the file."""


class Text:
    def __init__(self, styles: Styles, embedded: Embedded) -> None:
        self._styles = styles
        self._embedded = embedded
        self._outline = Counter(styles.lists.get("", {}))
        self._lists: dict[str, Counter] = {}
        self._deletions: set[str] = set()
        self._is_deleted = False
        self._notes = 0
        self._asides: list[tuple[str, Element]] = []
        """Notes and text boxes wait until their paragraph or table is done."""
        self.links: list[tuple[str, str]] = []
        """Those that were met since the list was last cleared."""
        self.title = ""
        self.unread_objects = 0
        self.reads_charts = True

    def note_deletions(self, body: Element) -> None:
        """Deleted text is mostly moved out of the body, but may also stay there between two marks."""
        regions = children(find(body, "tracked-changes"), "changed-region")
        self._deletions = {attribute(region, "id") for region in regions if find(region, "deletion") is not None}

    def blocks(self, parent: Element, look: Look = PLAIN) -> Iterator[str]:
        for child in children(parent):
            yield from self.block(child, look)

    def block(self, element: Element, look: Look = PLAIN) -> Iterator[str]:
        for block in self._own_blocks(element, look):
            yield block
            asides = self._asides
            self._asides = []
            for mark, aside in asides:
                if mark:
                    yield f"{mark}: {one_line(' '.join(self.blocks(aside)))}"
                else:
                    yield from self.block(aside)

    def _own_blocks(self, element: Element, look: Look) -> Iterator[str]:
        name = tag(element)
        if name in UNSEEN or name.endswith("-source") or attribute(element, "display") == "none":
            return
        if name in ("p", "h"):
            yield self._marked(element, self.line(element, look))
        elif name == "list":
            yield from self._list(element, look, self._counter(element), 1)
        elif name == "table":
            yield self._table(element, look)
        elif name in ("object", "object-ole"):
            yield line_of(self._object(element))
        elif name in ("change-start", "change-end"):
            self._runs(element, look)
        else:
            look = self._styles.look(look, "graphic", attribute(element, "style-name"))
            yield from self._inner_blocks(element, look)

    def _inner_blocks(self, parent: Element, look: Look) -> Iterator[str]:
        for child in children(parent):
            yield from self._own_blocks(child, look)

    def line(self, paragraph: Element, look: Look) -> str:
        if any(attribute(each, "is-hidden") == "true" for each in paragraph.iter("{*}hidden-paragraph")):
            return ""
        return line_of(
            self._inline(paragraph, self._styles.look(look, "paragraph", attribute(paragraph, "style-name")))
        )

    def _marked(self, paragraph: Element, text: str, is_item: bool = False) -> str:
        own = attributes(paragraph)
        if "Title" in self._styles.lineage("paragraph", own.get("style-name", "")) and text:
            self.title = self.title or text
            return f"# {text}"
        if tag(paragraph) != "h" or not text:
            return text
        level = min(max(int(own.get("outline-level") or 1), 1), 10)
        if not is_item and own.get("is-list-header") != "true":
            text = f"{self._outline.next_label(level, own.get('start-value', ''))} {text}".strip()
        return f"{'#' * min(level, 6)} {text}"

    def _counter(self, listing: Element) -> Counter:
        own = attributes(listing)
        style = own.get("style-name", "")
        counter = self._lists.get(f"#{own.get('continue-list')}")
        if own.get("continue-numbering") == "true":
            counter = counter or self._lists.get(style)
        if not counter:
            counter = Counter(self._styles.lists.get(style, {}) if style else {})
        self._lists[style] = self._lists[f"#{own.get('id', '')}"] = counter
        return counter

    def _list(self, listing: Element, look: Look, counter: Counter, level: int) -> Iterator[str]:
        for item in children(listing):
            is_first = tag(item) == "list-item"
            for part in children(item):
                if tag(part) == "list":
                    yield from self._list(part, look, counter, level + 1)
                elif is_first and tag(part) in ("p", "h"):
                    is_first = False
                    if text := self.line(part, look):
                        label = counter.next_label(level, attribute(item, "start-value"))
                        if tag(part) == "h":
                            yield self._marked(part, f"{label} {text}".strip(), is_item=True)
                        else:
                            yield f"{'  ' * min(level - 1, 4)}{label or '-'} {text}"
                else:
                    yield from self._own_blocks(part, look)

    def _table(self, table: Element, look: Look) -> str:
        grid = Grid()
        cells = []
        row = 1
        for entry in _rows(table):
            rows = range(row, row + count(attributes(entry), "rows-repeated"))
            for column, cell, given in cells_of(entry):
                cells.append(list(filter(None, self._inner_blocks(cell, look))))
                put(grid, rows, column, given, " ".join(re.sub(r"^#+ ", "", block) for block in cells[-1]))
            row = rows.stop
        if len(cells) == 1:  # A table of one cell is only a frame around text.
            return "\n\n".join(cells[0])
        return "\n".join(grid.lines())

    def _inline(self, parent: Element, look: Look) -> list[Run]:
        runs = self._shown(parent.text, look)
        for child in parent:
            runs += self._runs(child, look)
            runs += self._shown(child.tail, look)
        return runs

    def _shown(self, text: str | None, look: Look) -> list[Run]:
        if self._is_deleted:
            return []
        return look.runs(text)

    def _runs(self, element: Element, look: Look) -> list[Run]:
        name = tag(element)
        if name in ("change-start", "change-end") and attribute(element, "change-id") in self._deletions:
            self._is_deleted = name == "change-start"
        is_text = "xmlns:text:" in str(element.tag)
        if name in SPACES:
            return self._shown(" ", look)
        if name == "span":
            return self._inline(element, self._styles.look(look, "text", attribute(element, "style-name")))
        # A field may show the document's title. A shape's title is only for screen readers.
        if (name in UNSEEN and not (is_text and name == "title")) or not isinstance(element.tag, str):
            return []
        if is_text and name != "note":
            return self._field(element, look)
        if look.is_hidden or self._is_deleted:
            return []
        if name == "note":
            self._notes += 1
            self._asides += [(f"[^{self._notes}]", body) for body in children(element, "note-body")]
            return [Run(f"[^{self._notes}]")]
        objects = [*children(element, "object"), *children(element, "object-ole")]
        if objects:
            return [run._replace(is_struck=look.is_struck) for run in self._object(objects[0])]
        self._asides.append(("", element))
        return []

    def _field(self, element: Element, look: Look) -> list[Run]:
        if attribute(element, "is-hidden") == "true" or attribute(element, "display") == "none":
            return []
        runs = self._inline(element, look)
        if tag(element) == "a" and runs:
            self.links.append((line_of(runs), attribute(element, "href")))
        return runs

    def _object(self, holder: Element) -> list[Run]:
        """Return a formula. A chart or a spreadsheet is set aside, to be read as its table."""
        root = next(iter(children(holder)), None)
        if root is None and tag(holder) == "object":
            root = self._embedded(attribute(holder, "href"))
        if OLD_EQUATION.match(attribute(holder, "class-id")):
            return [Run(UNREAD_FORMULA)]
        if root is None or tag(holder) == "object-ole":
            self.unread_objects += 1
        elif (math := next(root.iter("{*}math"), None)) is not None:
            return [Run(from_mathml(math), is_formula=True)]
        elif self.reads_charts:
            chart = find(root, "body/chart/chart")
            titles = [line for title in children(chart, "title") for line in children(title, "p")]
            self._asides += [("", each) for each in (*titles, *root.iter("{*}table"))]
        return []


def _rows(parent: Element) -> Iterator[Element]:
    for child in children(parent):
        if tag(child) == "table-row":
            yield child
        elif tag(child) in ("table-header-rows", "table-rows", "table-row-group"):
            yield from _rows(child)
