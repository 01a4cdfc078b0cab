"""Write elements as plain text that keeps headings, lists, tables and code, and note where each link stands."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ...headings import CONTINUED, LOWEST
from ..notation import Run, shifted
from ..overrides import without_overrides
from .entries import CONTAINERS, Twins, is_anchor, is_contents, is_field, may_open_name, name_in, names_a_part
from .phrases import PLAIN, Phrase, marked_text, note_mark
from .tables import TABLE_ROLES, Cell, grid, is_header
from .tags import BLOCKS, tags
from .tree import Element

HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
# An entry's name heads its text. These levels leave room for the page's own headings above.
ENTRY_LEVEL = 4
TERM_LEVEL = 5
POINTER = re.compile(r"[¶#§🔗]|\[\d{1,3}\]")
# With a space that does not break, a comment in code looks the same and is no heading.
FALSE_HEADING = re.compile(r"((?:^|[.!?。！？]['\")]*)[ \t]*+#{1,6}) ", re.MULTILINE)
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
    writer = _Writer()
    stack: list[Step] = [root]
    while stack:
        step = stack.pop()
        if isinstance(step, str):
            writer.text(step)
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
                writer.note_anchor()
            stack += step.children[::-1]
        elif not _is_pointer(step):
            stack += writer.enter(step)[::-1]
    text = "".join(writer.parts).rstrip()
    offsets = writer.offsets | dict.fromkeys(writer.unplaced, len(text))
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
    def __init__(self) -> None:
        self.parts: list[str] = []
        self.offsets: dict[Element, int] = {}
        self.unplaced: list[Element] = []
        self._length = 0
        self._phrase = Phrase(self.parts)
        self._style = PLAIN
        # These three are written only before the next text, so that empty elements leave no trace.
        self._gap = ""
        self._marker = ""
        self._bars = 0
        self._line: Element | list[Cell] | None = None
        """The heading or row that is being written, in which nothing starts a new line."""
        self._verbatim = False
        self._numbers: list[int | None] = []
        self._lone_row = 0, -1
        """The width of the last table of one row, and where it ended."""
        self._at_entry = False
        """No text has come since an anchor or a rule."""
        self._twins = Twins()
        self._heading = self._section = _Heading(0, "")
        """The last heading of any kind, and the last that the markup declares."""
        self._open_lists: list[_Terms] = []
        self._has_body = False
        self._interlude = ""
        """A rule, or a heading that is taken up again. It is written only if text follows that is no heading."""

    @property
    def _in_contents(self) -> bool:
        return bool(self._open_lists) and self._open_lists[-1].is_contents

    @property
    def awaits_name(self) -> bool:
        if not self._at_entry or self._line is not None or self._verbatim or self._numbers:
            return False
        return "\n" in self._gap or not self.parts

    def note_anchor(self) -> None:
        self._at_entry = True

    def name(self, element: Element) -> list[Step]:
        if self._open_lists:
            return self._as_heading(element, LOWEST)
        return self._as_heading(element, max(ENTRY_LEVEL, self._section.level + 1))

    def enter(self, element: Element) -> list[Step]:
        """Return what is to be written for the element, in order."""
        tag = element.tag
        steps: list[Step] = [*element.children]
        if tag == "hr" or is_anchor(element):
            self._at_entry = True
        if tag not in BLOCKS and element.role not in TABLE_ROLES and element.role != "row":
            self._inline(element)
            if element.role and element.is_cell:
                self._space()
            return steps
        if self._line is not None:
            self._space()
            return [*steps, self._space]
        if self._verbatim:
            self._new_line()
            return [*steps, self._new_line]
        if tag in ("dt", "dd") and is_field(element):
            if tag == "dt":
                self._new_line()
            else:
                self._space()
            return steps
        in_list = tag == "li" or (tag in ("ul", "ol") and self._numbers) or self._in_contents
        end = self._new_line if in_list else self._new_paragraph
        if not (self._marker and self._numbers and tag != "li"):  # An item's first paragraph stays on its line.
            end()
        return [*self._block(element, steps), end]

    def enter_styled(self, element: Element) -> list[Step]:
        outer = self._style
        if element.shift == "raised" and (mark := note_mark(element)):
            self.unplaced += [part for part in element.below(20) if isinstance(part, Element) and part.tag == "a"]
            return [mark]
        if element.shift and outer.shift and element.parent and element.chars < element.parent.chars:
            return [shifted(marked_text(element), element.shift)]  # It is a script within a script.
        self._style = Run("", element.shift or outer.shift, element.is_struck, element.is_formula or outer.is_formula)
        if self._style == outer:
            self._style = outer
        return [*self.enter(element), partial(setattr, self, "_style", outer)]

    def _inline(self, element: Element) -> None:
        if element.tag in ("a", "img", "iframe", "time"):
            self.unplaced.append(element)
            if element.tag in ("a", "time") and not (self._verbatim or self._style.shift) and self._touches_link():
                self._space()
            elif element.get("href").startswith("#") and element.own_chars and self._touches_number():
                self._space()  # A style sheet that we do not see raises a footnote's mark.
        elif element.tag == "br" and self._verbatim and self._line is None:
            self.text("\n")
        elif element.tag == "br" and self._line is None:
            self._gap = "\n\n" if "\n" in self._gap else "\n"
        elif element.tag in ("br", "button", "label") and not self._verbatim:
            self._space()

    def _touches_number(self) -> bool:
        return bool(self.parts) and self.parts[-1][-1:].isdigit() and not self._verbatim

    def _touches_link(self) -> bool:
        """Style sheets set neighbouring links apart, where the markup does not."""
        previous = next(reversed(self.offsets), None)
        return previous is not None and previous.chars > 0 and self.offsets[previous] + previous.chars == self._length

    def _block(self, element: Element, steps: list[Step]) -> list[Step]:
        tag = element.tag
        if element.chars <= MAX_HEADING_CHARS and (heading := self._heading_steps(element)):
            return heading
        if tag == "dl":
            return self._terms(element)
        if tag == "dt" and self._in_contents:
            self._marker = "- "
            return [*steps, self._end_line]
        if tag in ("hr", "article") and self._has_body and not self._numbers:
            self._interlude = self._interlude or "---"
        if (tag == "table" or element.role in TABLE_ROLES) and (rows := grid(element)):
            return self._table(rows)
        if tag in ("ul", "ol"):
            self._numbers.append(_first_number(element))
            return [*steps, self._end_list]
        if tag == "li":
            indent = "  " * min(len(self._numbers) - 1, MAX_INDENT)
            self._marker = indent + "- "
            if self._numbers and (number := self._numbers[-1]) is not None:
                self._marker = f"{indent}{number}. "
                self._numbers[-1] = number + 1
            return [*steps, self._end_line]
        if tag == "pre":
            self._verbatim = True
            if element.chars:
                self._write_interlude()
            self._marker = ""
            return [*steps, partial(self._end_verbatim, len(self.parts))]
        if tag == "details" or (tag in CONTAINERS and (is_anchor(element) or self._twins.has_twin(element))):
            self._at_entry = True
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
        self._new_paragraph()
        self._line = element
        self._marker = "#" * level + " "
        return [*element.children, partial(self._end_heading, level, len(self.parts)), self._new_paragraph]

    def _end_heading(self, level: int, first_part: int) -> None:
        self._end_line()
        if written := "".join(self.parts[first_part:]):
            self._heading = _Heading(level, written.strip().partition(" ")[2])
            self._has_body = False

    def _end_section_heading(self) -> None:
        if not self._has_body:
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
        if self._heading is not outer and self._has_body:
            self._heading = outer
            self._interlude = "---"
            if outer.level:
                self._interlude = f"{'#' * outer.level} {outer.text}{CONTINUED}"

    def _table(self, rows: list[Element | list[Cell]]) -> list[Step]:
        """A header that stays in view is often a table of its own, just above its body."""
        first = rows[0]
        width, end = self._lone_row
        self._gap = "\n\n"
        if end == self._length and isinstance(first, list) and 0 <= width - len(first) <= 1 and not is_header(first):
            self._gap = "\n"
        steps: list[Step] = []
        for row in rows:
            if isinstance(row, Element):
                steps.append(row)
            else:
                steps += self._row(row)
        lines = [row for row in rows if isinstance(row, list)]
        if len(lines) == 1:
            steps.append(partial(self._end_lone_row, len(lines[0]), self._length))
        return steps

    def _end_lone_row(self, width: int, start: int) -> None:
        if self._length > start:
            self._lone_row = width, self._length

    def _row(self, row: list[Cell]) -> list[Step]:
        steps: list[Step] = [partial(self._start_row, row), *row[0]]
        for cell in row[1:]:
            steps += [self._next_cell, *cell]
        return [*steps, self._end_line]

    def _start_row(self, row: list[Cell]) -> None:
        self._new_line()
        self._line = row
        self._marker = "| "

    def _next_cell(self) -> None:
        """An empty cell keeps its place, or the next would stand in the wrong column."""
        self._space()
        self._bars += 1

    def _end_line(self) -> None:
        self._line = None
        self._marker = ""
        self._bars = 0

    def _end_list(self) -> None:
        self._numbers.pop()

    def _end_verbatim(self, first_part: int) -> None:
        self._verbatim = False
        if code := "".join(self.parts[first_part:]):
            self.parts[first_part:] = [FALSE_HEADING.sub("\\1\u00a0", code)]

    def _write_interlude(self) -> None:
        if self._interlude:
            self.parts.append(f"\n\n{self._interlude}")
            self._length += len(self.parts[-1])
            self._interlude = ""
            self._new_paragraph()

    def _space(self) -> None:
        self._gap = self._gap or " "

    def _new_line(self) -> None:
        if self._gap != "\n\n" and not (self._verbatim and self.parts and self.parts[-1].endswith("\n")):
            self._gap = "\n"

    def _new_paragraph(self) -> None:
        self._gap = "\n\n"

    def text(self, raw: str) -> None:
        if not self._verbatim and raw.isspace():
            self._gap = self._gap or " "
            return
        if not raw.isascii():
            raw = without_overrides(raw)
        text = raw if self._verbatim else " ".join(raw.split())
        if not (self._gap or self._verbatim) and raw[:1].isspace():
            self._gap = " "
        if not text:
            return
        if text[0] == "#" and self._line is None and not self._verbatim:
            text = FALSE_HEADING.sub("\\1\u00a0", text)
        elif isinstance(self._line, list):
            text = text.replace("|", "\\|")
        lead = self._marker + "| " * self._bars
        if self._interlude and not isinstance(self._line, Element):
            self._write_interlude()
        if self.parts:
            lead = self._gap + lead
        self._interlude = ""
        self._at_entry = False
        self._has_body = True
        if self._style is PLAIN and not self._phrase.runs:
            self.parts.append(lead + text)
            self._length += len(lead) + len(text)
        else:
            self._length += self._phrase.add(lead, text, self._style)
        if self.unplaced:
            self.offsets |= dict.fromkeys(self.unplaced, max(self._length - len(text), 0))
            self.unplaced.clear()
        self._gap = ""
        if not self._verbatim and raw[-1].isspace():
            self._gap = " "
        self._marker = ""
        self._bars = 0
