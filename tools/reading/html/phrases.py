"""Write raised, lowered and struck-out text. Its marks depend on what stands next to it, whatever tags lie between."""

import re

from .. import notation
from ..notation import Run
from .tags import BLOCKS
from .tree import Element

PLAIN = Run("")
SLASHES = ("/", "⁄", "∕")
NOTE_MARK = re.compile(r"[^\W_]{1,3}(?:[ ,–-]{1,3}\d{1,3})*")
MAX_RUNS = 60
MAX_CHARS = 2_000
"""Past either limit a new phrase begins, so that rewriting takes linear time."""
MAX_LABEL_PARTS = 60
MAX_LABEL_DEPTH = 8


class Phrase:
    """The styled runs at the end of the text so far. They are the last of its parts, which each new run rewrites."""

    def __init__(self, parts: list[str]) -> None:
        self._parts = parts
        self._lead = ""
        self._style = PLAIN
        self.runs: list[Run] = []

    def add(self, lead: str, text: str, style: Run) -> int:
        """`lead` is the space, line break or marker before the text. Return how much longer the whole has become."""
        parts = self._parts
        runs_on = bool(parts) and lead in ("", " ") and len(self.runs) < MAX_RUNS
        if self.runs and len(parts[-1]) > MAX_CHARS:
            runs_on = False
        if not runs_on:
            self._lead = lead
            self.runs = []
            parts.append("")
        elif not self.runs:  # The character before it tells a mixed number from a fraction.
            self._lead = ""
            self.runs = [Run(parts[-1][-1:])]
            parts[-1:] = [parts[-1][:-1], parts[-1][-1:]]
        if runs_on and lead and style is self._style:
            text = lead + text
        elif runs_on and lead:
            self.runs.append(Run(lead, is_struck=style.is_struck and self.runs[-1].is_struck))
        self.runs.append(style._replace(text=text))
        self._style = style
        before = len(parts[-1])
        parts[-1] = self._lead + notation.written(self.runs)
        if style is PLAIN and text not in SLASHES:
            self.runs = []
        return len(parts[-1]) - before


def marked_text(element: Element) -> str:
    """Return the beginning of its text on one line, as `Element.label` does, but with its marks."""
    return " ".join(_marked(element, MAX_LABEL_DEPTH, [MAX_LABEL_PARTS]).split())


def _marked(element: Element, depth: int, budget: list[int]) -> str:
    runs = []
    for part in element.children[: max(budget[0], 0)]:
        budget[0] -= 1
        if isinstance(part, str):
            runs.append(Run(part[:1000], is_struck=element.is_struck))
        elif part.tag == "br" or (part.tag in BLOCKS and not part.hidden):
            runs += [Run(" "), Run(_inner(part, depth, budget)), Run(" ")]
        elif not part.hidden:
            runs.append(Run(_inner(part, depth, budget), part.shift, element.is_struck, part.is_formula))
    return notation.written(runs)


def _inner(element: Element, depth: int, budget: list[int]) -> str:
    if depth:
        return _marked(element, depth - 1, budget)
    return element.label(20)


def note_mark(element: Element) -> str:
    """Return the mark of a footnote or a reference as Word's are written, or nothing if the element is none.

    A raised link to a place in the page is no exponent.
    """
    near = [element, *element.ancestors(1), *(part for part in element.below(6) if isinstance(part, Element))]
    addresses = [part.get("href") for part in near if part.tag == "a"]
    if not addresses or element.chars > notation.MAX_SCRIPT_CHARS:
        return ""
    label = element.label(20)
    if label.startswith("["):
        return label
    if NOTE_MARK.fullmatch(label) and any("#" in address for address in addresses):
        return f"[^{label}]"
    return ""
