"""Put a page's text down piece by piece, with the spaces, line breaks and markers that stand between the pieces."""

import re

from ..overrides import without_overrides
from .phrases import PLAIN, Phrase
from .tables import Cell
from .tree import Element

# With a space that does not break, a comment in code looks the same and is no heading.
FALSE_HEADING = re.compile(r"((?:^|[.!?。！？]['\")]*)[ \t]*+#{1,6}) ", re.MULTILINE)


class Pen:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self.offsets: dict[Element, int] = {}
        self.unplaced: list[Element] = []
        self.length = 0
        self._phrase = Phrase(self.parts)
        self.style = PLAIN
        # These three are written only before the next text, so that empty elements leave no trace.
        self.gap = ""
        self.marker = ""
        self._bars = 0
        self.line: Element | list[Cell] | None = None
        """The heading or row that is being written, in which nothing starts a new line."""
        self.verbatim = False
        self.at_entry = False
        """No text has come since an anchor or a rule."""
        self.has_body = False
        self.interlude = ""
        """A rule, or a heading that is taken up again. It is written only if text follows that is no heading."""

    def start_row(self, row: list[Cell]) -> None:
        self.new_line()
        self.line = row
        self.marker = "| "

    def next_cell(self) -> None:
        """An empty cell keeps its place, or the next would stand in the wrong column."""
        self.space()
        self._bars += 1

    def end_line(self) -> None:
        self.line = None
        self.marker = ""
        self._bars = 0

    def end_verbatim(self, first_part: int) -> None:
        self.verbatim = False
        if code := "".join(self.parts[first_part:]):
            self.parts[first_part:] = [FALSE_HEADING.sub("\\1\u00a0", code)]

    def write_interlude(self) -> None:
        if self.interlude:
            self.parts.append(f"\n\n{self.interlude}")
            self.length += len(self.parts[-1])
            self.interlude = ""
            self.new_paragraph()

    def space(self) -> None:
        self.gap = self.gap or " "

    def new_line(self) -> None:
        if self.gap != "\n\n" and not (self.verbatim and self.parts and self.parts[-1].endswith("\n")):
            self.gap = "\n"

    def new_paragraph(self) -> None:
        self.gap = "\n\n"

    def text(self, raw: str) -> None:
        if not self.verbatim and raw.isspace():
            self.gap = self.gap or " "
            return
        if not raw.isascii():
            raw = without_overrides(raw)
        text = raw if self.verbatim else " ".join(raw.split())
        if not (self.gap or self.verbatim) and raw[:1].isspace():
            self.gap = " "
        if not text:
            return
        if text[0] == "#" and self.line is None and not self.verbatim:
            text = FALSE_HEADING.sub("\\1\u00a0", text)
        elif isinstance(self.line, list):
            text = text.replace("|", "\\|")
        lead = self.marker + "| " * self._bars
        if self.interlude and not isinstance(self.line, Element):
            self.write_interlude()
        if self.parts:
            lead = self.gap + lead
        self.interlude = ""
        self.at_entry = False
        self.has_body = True
        if self.style is PLAIN and not self._phrase.runs:
            self.parts.append(lead + text)
            self.length += len(lead) + len(text)
        else:
            self.length += self._phrase.add(lead, text, self.style)
        if self.unplaced:
            self.offsets |= dict.fromkeys(self.unplaced, max(self.length - len(text), 0))
            self.unplaced.clear()
        self.gap = ""
        if not self.verbatim and raw[-1].isspace():
            self.gap = " "
        self.marker = ""
        self._bars = 0

    def _touches_number(self) -> bool:
        return bool(self.parts) and self.parts[-1][-1:].isdigit() and not self.verbatim

    def _touches_link(self) -> bool:
        """Style sheets set neighbouring links apart, where the markup does not."""
        previous = next(reversed(self.offsets), None)
        return previous is not None and previous.chars > 0 and self.offsets[previous] + previous.chars == self.length

    def inline(self, element: Element) -> None:
        if element.tag in ("a", "img", "iframe", "time"):
            self.unplaced.append(element)
            if element.tag in ("a", "time") and not (self.verbatim or self.style.shift) and self._touches_link():
                self.space()
            elif element.get("href").startswith("#") and element.own_chars and self._touches_number():
                self.space()  # A style sheet that we do not see raises a footnote's mark.
        elif element.tag == "br" and self.verbatim and self.line is None:
            self.text("\n")
        elif element.tag == "br" and self.line is None:
            self.gap = "\n\n" if "\n" in self.gap else "\n"
        elif element.tag in ("br", "button", "label") and not self.verbatim:
            self.space()
