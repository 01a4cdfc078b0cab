"""Write elements as plain text that keeps headings, lists, tables and code, and note where each link stands."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ...headings import CONTINUED, LOWEST
from ..notation import Run, shifted
from .entries import CONTAINERS, Twins, is_anchor, is_contents, is_field, may_open_name, name_in, names_a_part
from .pen import Pen
from .phrases import marked_text, note_mark
from .tables import TABLE_ROLES, Cell, grid, is_header
from .tags import BLOCKS, tags
from .tree import Element

HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
# An entry's name heads its text. These levels leave room for the page's own headings above.
ENTRY_LEVEL = 4
TERM_LEVEL = 5
POINTER = re.compile(r"[¶#§🔗]|\[\d{1,3}\]")
NOTED_INLINE = tags("a img iframe time br button label sup")
MAX_INDENT = 4
MAX_HEADING_CHARS = 500
MAX_NAME_PARTS = 60

Step = Element | str | Callable[[], None]


class _Terms(NamedTuple):
    """A definition list that is being written."""

    level: int
    is_contents: bool


class _Heading(NamedTuple):
    level: int
    text: str


def write(root: Element) -> tuple[str, dict[Element, int]]:
    """Return the text, and the offset in it of each link, picture, frame and time that was not left out."""
    pen = Pen()
    writer = _Writer(pen)
    stack: list[Step] = [root]
    while stack:
        step = stack.pop()
        if isinstance(step, str):
            pen.text(step)
        elif not isinstance(step, Element):
            step()
        elif step.hidden or step.dropped:
            continue
        elif writer.awaits_name and may_open_name(step) and (name := name_in([step, *stack[:-MAX_NAME_PARTS:-1]])):
            del stack[len(stack) - len(name) + 1 :]
            stack += writer.name(Element("", {}, name))[::-1]
        elif (step.is_struck or step.shift or step.is_formula) and not _is_pointer(step):
            stack += writer.enter_styled(step)[::-1]
        elif step.tag not in BLOCKS and step.tag not in NOTED_INLINE and not step.role:
            if not step.chars and is_anchor(step):
                pen.at_entry = True
            stack += step.children[::-1]
        elif not _is_pointer(step):
            stack += writer.enter(step)[::-1]
    text = "".join(pen.parts).rstrip()
    offsets = pen.offsets | dict.fromkeys(pen.unplaced, len(text))
    return text, {element: min(offset, len(text) - 1) for element, offset in offsets.items()}


def _is_pointer(element: Element) -> bool:
    """Tell whether it is a permalink or a footnote's mark, which a model would take for a passage's number."""
    return element.tag in ("a", "sup") and element.chars <= 5 and bool(POINTER.fullmatch(element.label(20)))


def _first_number(listing: Element) -> int | None:
    """Return the number of the list's first item, or None for a list of bullets."""
    if listing.tag == "ul":
        return None
    start = listing.get("start")[:6]
    if start.isdecimal():
        return int(start)
    return 1


class _Writer:
    def __init__(self, pen: Pen) -> None:
        self.pen = pen
        self._numbers: list[int | None] = []
        self._lone_row = 0, -1
        """The width of the last table of one row, and where it ended."""
        self._twins = Twins()
        self._heading = self._section = _Heading(0, "")
        """The last heading of any kind, and the last that the markup declares."""
        self._open_lists: list[_Terms] = []

    @property
    def _in_contents(self) -> bool:
        return bool(self._open_lists) and self._open_lists[-1].is_contents

    @property
    def awaits_name(self) -> bool:
        if not self.pen.at_entry or self.pen.line is not None or self.pen.verbatim or self._numbers:
            return False
        return "\n" in self.pen.gap or not self.pen.parts

    def name(self, element: Element) -> list[Step]:
        if self._open_lists:
            return self._as_heading(element, LOWEST)
        return self._as_heading(element, max(ENTRY_LEVEL, self._section.level + 1))

    def enter(self, element: Element) -> list[Step]:
        """Return what is to be written for the element, in order."""
        tag = element.tag
        steps: list[Step] = [*element.children]
        if tag == "hr" or is_anchor(element):
            self.pen.at_entry = True
        if tag not in BLOCKS and element.role not in TABLE_ROLES and element.role != "row":
            self.pen.inline(element)
            if element.role and element.is_cell:
                self.pen.space()
            return steps
        if self.pen.line is not None:
            self.pen.space()
            return [*steps, self.pen.space]
        if self.pen.verbatim:
            self.pen.new_line()
            return [*steps, self.pen.new_line]
        if tag in ("dt", "dd") and is_field(element):
            if tag == "dt":
                self.pen.new_line()
            else:
                self.pen.space()
            return steps
        in_list = tag == "li" or (tag in ("ul", "ol") and self._numbers) or self._in_contents
        end = self.pen.new_line if in_list else self.pen.new_paragraph
        if not (self.pen.marker and self._numbers and tag != "li"):  # An item's first paragraph stays on its line.
            end()
        return [*self._block(element, steps), end]

    def enter_styled(self, element: Element) -> list[Step]:
        outer = self.pen.style
        if element.shift == "raised" and (mark := note_mark(element)):
            self.pen.unplaced += [part for part in element.below(20) if isinstance(part, Element) and part.tag == "a"]
            return [mark]
        if element.shift and outer.shift and element.parent and element.chars < element.parent.chars:
            return [shifted(marked_text(element), element.shift)]  # It is a script within a script.
        self.pen.style = Run(
            "", element.shift or outer.shift, element.is_struck, element.is_formula or outer.is_formula
        )
        if self.pen.style == outer:
            self.pen.style = outer
        return [*self.enter(element), partial(setattr, self.pen, "style", outer)]

    def _block(self, element: Element, steps: list[Step]) -> list[Step]:
        tag = element.tag
        if element.chars <= MAX_HEADING_CHARS and (heading := self._heading_steps(element)):
            return heading
        if tag == "dl":
            return self._terms(element)
        if tag == "dt" and self._in_contents:
            self.pen.marker = "- "
            return [*steps, self.pen.end_line]
        if tag in ("hr", "article") and self.pen.has_body and not self._numbers:
            self.pen.interlude = self.pen.interlude or "---"
        if (tag == "table" or element.role in TABLE_ROLES) and (rows := grid(element)):
            return self._table(rows)
        if tag in ("ul", "ol"):
            self._numbers.append(_first_number(element))
            return [*steps, self._end_list]
        if tag == "li":
            indent = "  " * min(len(self._numbers) - 1, MAX_INDENT)
            self.pen.marker = indent + "- "
            if self._numbers and (number := self._numbers[-1]) is not None:
                self.pen.marker = f"{indent}{number}. "
                self._numbers[-1] = number + 1
            return [*steps, self.pen.end_line]
        if tag == "pre":
            self.pen.verbatim = True
            if element.chars:
                self.pen.write_interlude()
            self.pen.marker = ""
            return [*steps, partial(self.pen.end_verbatim, len(self.pen.parts))]
        if tag == "details" or (tag in CONTAINERS and (is_anchor(element) or self._twins.has_twin(element))):
            self.pen.at_entry = True
            return [*steps, partial(self._end_entries, self._heading, self._section)]
        return steps

    def _heading_steps(self, element: Element) -> list[Step]:
        """Return nothing if it is no heading."""
        tag = element.tag
        if tag in HEADING_LEVELS:
            return [*self._as_heading(element, HEADING_LEVELS[tag]), self._end_section_heading]
        if element.role == "heading":
            level = HEADING_LEVELS.get("h" + element.get("aria-level"), 2)
            return [*self._as_heading(element, level), self._end_section_heading]
        if tag == "dt" and not (self._in_contents or names_a_part(element)):
            return self._as_heading(element, self._open_lists[-1].level if self._open_lists else TERM_LEVEL)
        if self.awaits_name and tag == "summary" and element.own_chars:
            return self.name(element)
        return []

    def _as_heading(self, element: Element, level: int) -> list[Step]:
        level = min(level, LOWEST)
        self.pen.new_paragraph()
        self.pen.line = element
        self.pen.marker = "#" * level + " "
        return [*element.children, partial(self._end_heading, level, len(self.pen.parts)), self.pen.new_paragraph]

    def _end_heading(self, level: int, first_part: int) -> None:
        self.pen.end_line()
        if written := "".join(self.pen.parts[first_part:]):
            self._heading = _Heading(level, written.strip().partition(" ")[2])
            self.pen.has_body = False

    def _end_section_heading(self) -> None:
        if not self.pen.has_body:
            self._section = self._heading

    def _terms(self, listing: Element) -> list[Step]:
        self._open_lists.append(_Terms(max(TERM_LEVEL, self._heading.level + 1), is_contents(listing)))
        return [*listing.children, self._end_terms, partial(self._end_entries, self._heading, self._section)]

    def _end_terms(self) -> None:
        self._open_lists.pop()

    def _end_entries(self, outer: _Heading, section: _Heading) -> None:
        """What follows belongs to the heading above the entries, and not to the last of them."""
        if self._section is not section:
            outer = self._section
        if self._heading is not outer and self.pen.has_body:
            self._heading = outer
            self.pen.interlude = "---"
            if outer.level:
                self.pen.interlude = f"{'#' * outer.level} {outer.text}{CONTINUED}"

    def _table(self, rows: list[Element | list[Cell]]) -> list[Step]:
        """A header that stays in view is often a table of its own, just above its body."""
        first = rows[0]
        width, end = self._lone_row
        self.pen.gap = "\n\n"
        if end == self.pen.length and isinstance(first, list) and 0 <= width - len(first) <= 1 and not is_header(first):
            self.pen.gap = "\n"
        steps: list[Step] = []
        for row in rows:
            if isinstance(row, Element):
                steps.append(row)
            else:
                steps += self._row(row)
        lines = [row for row in rows if isinstance(row, list)]
        if len(lines) == 1:
            steps.append(partial(self._end_lone_row, len(lines[0]), self.pen.length))
        return steps

    def _end_lone_row(self, width: int, start: int) -> None:
        if self.pen.length > start:
            self._lone_row = width, self.pen.length

    def _row(self, row: list[Cell]) -> list[Step]:
        steps: list[Step] = [partial(self.pen.start_row, row), *row[0]]
        for cell in row[1:]:
            steps += [self.pen.next_cell, *cell]
        return [*steps, self.pen.end_line]

    def _end_list(self) -> None:
        self._numbers.pop()
