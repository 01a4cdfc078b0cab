"""A page's elements as plain objects, each with the measures of its visible text."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ..notation import Shift
from .formulas import formula_in, holders, pictured_formula
from .limits import check_depth
from .styles import Block, Styles, hidden_by_convention
from .svg import begins_line, shift_of, with_words
from .tags import BLOCKS, tags

NO_TEXT = tags(
    "link source script style template svg select datalist textarea title canvas video audio annotation rt rp rtc "
    "desc defs metadata symbol path"
)
FALLBACK_ONLY = tags("iframe noembed noframes")
# A page that hides all of itself does so only until its scripts have run.
NEVER_HIDDEN = tags("html body")
WITHIN_WORDS = tags("a b code em font i mark span strong sub sup u wbr")
CELL_ROLES = tags("cell gridcell columnheader rowheader")
DRAWN = tags("g text tspan foreignObject foreignobject")
SPECIAL = FALLBACK_ONLY | NEVER_HIDDEN | DRAWN | {"dialog", "img"}
MIN_SENTENCE_CHARS = 15
MAX_PART_CHARS = 1000


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    attributes: dict[str, str | None]
    children: "list[Element | str]"
    parent: "Element | None" = None
    index: int = 0
    """Its place among all elements in the order of the page. Its descendants follow it, up to `end`."""
    hidden: bool = False
    role: str = ""
    node: int = 0
    """The id of the parser's node."""
    end: int = 0
    dropped: bool = False
    """It is visible, but it is not part of the main text."""
    chars: int = 0
    linked: int = 0
    """How many of the characters are in links."""
    own_chars: int = 0
    """How many are in none of its elements."""
    is_struck: bool = False
    shift: Shift = ""
    is_formula: bool = False

    @property
    def shown(self) -> bool:
        return not (self.hidden or self.dropped)

    @property
    def in_sentence(self) -> bool:
        return self.tag not in BLOCKS and self.parent is not None and self.parent.own_chars > MIN_SENTENCE_CHARS

    @property
    def is_cell(self) -> bool:
        return self.tag in ("td", "th") or self.role in CELL_ROLES

    def ancestors(self, limit: int) -> "Iterator[Element]":
        outer = self.parent
        while outer and limit > 0:
            yield outer
            outer = outer.parent
            limit -= 1

    def siblings(self, limit: int) -> "list[Element | str]":
        """Return the first children of its parent, which may include itself."""
        if self.parent is None:
            return []
        return self.parent.children[:limit]

    def get(self, name: str) -> str:
        return self.attributes.get(name) or ""

    def holds(self, other: "Element") -> bool:
        return self.index <= other.index < self.end

    def elements(self) -> "list[Element]":
        return [child for child in self.children if isinstance(child, Element)]

    def below(self, limit: int) -> "Iterator[Element | str]":
        """Yield its first visible descendants. The limit keeps the time linear when many nested elements are asked."""
        stack = [iter(self.children)]
        while stack and limit > 1:
            limit -= 1
            child = next(stack[-1], None)
            if child is None:
                stack.pop()
            elif isinstance(child, str):
                yield child
            elif self.hidden or not child.hidden:
                yield child
                stack.append(iter(child.children))

    def label(self, limit: int = 120) -> str:
        """Return the beginning of its text, on one line. `limit` counts the descendants that are looked at."""
        if len(self.children) == 1 and isinstance(only := self.children[0], str):
            return " ".join(only[:MAX_PART_CHARS].split())
        if not (self.chars or self.hidden):
            return ""
        parts = []
        stack = self.children[limit::-1]
        while stack and limit > 1:
            limit -= 1
            part = stack.pop()
            if isinstance(part, str):
                parts.append(part[:MAX_PART_CHARS])
            elif self.hidden or not part.hidden:
                if part.tag not in WITHIN_WORDS:
                    parts.append(" ")
                stack += part.children[limit::-1]
        return " ".join("".join(parts).split())


@contextmanager
def elements_of(tree: LexborHTMLParser, blocks: Sequence[Block]) -> Iterator[list[Element]]:
    """Give all elements in the order of the page, the root first. Whatever lies in a hidden element is hidden."""
    elements = _build(tree, Styles(blocks))
    try:
        yield elements
    finally:
        for element in elements:
            element.parent = None  # Without cycles they are freed at once, and cost the garbage collector nothing.
        elements.clear()


def _build(tree: LexborHTMLParser, styles: Styles) -> list[Element]:
    formulas = holders(tree)
    drawings = with_words(tree)
    current = Element("", {}, [])
    elements = [current]
    pending: list[LexborNode | None] = []
    names: dict[int, str] = {}
    node = tree.root
    deepest = 0
    has_rules = styles.has_rules
    # A third of a page's time is spent in this loop, so the common cases make no calls.
    while True:
        if node is None:
            if not pending:
                break
            if has_rules:
                styles.leave()
            node = pending.pop()
            parent = current.parent
            assert parent
            current.end = len(elements)
            if chars := current.chars + current.own_chars:
                current.chars = chars
                if current.tag == "a" and "href" in current.attributes:
                    current.linked = chars
                if not current.hidden:
                    parent.chars += chars
                    parent.linked += current.linked
            current = parent
            continue
        if (tag := names.get(node.tag_id)) is None:
            tag = names[node.tag_id] = sys.intern(node.tag or "-")
        if tag == "-text":
            text = node.text_content or ""
            current.children.append(text)
            current.own_chars += len(text.strip())
        elif formulas and node.mem_id in formulas and (formula := formula_in(node)) is not None:
            _add_formula(formula, node, current, elements, styles)
        elif (tag not in NO_TEXT and tag[0] != "-") or (tag == "svg" and node.mem_id in drawings):
            attributes = node.attributes
            if has_rules or "style" in attributes or "hidden" in attributes:
                hidden = styles.enter(tag, attributes) or current.hidden
            else:
                hidden = current.hidden or ("class" in attributes and hidden_by_convention(attributes["class"]))
            role = attributes.get("role") or ""
            element = Element(tag, attributes, [], current, len(elements), hidden, role, node.mem_id)
            current.children.append(element)
            elements.append(element)
            current = element
            pending.append(node.next)
            if len(pending) > deepest:
                deepest = len(pending)
                check_depth(deepest)
            node = _adjust(element, node) if tag in SPECIAL else node.first_child
            continue
        elif tag == "svg" and current.tag not in ("a", "button"):
            _add_icon(node, current, elements)
        node = node.next
    current.end = len(elements)
    return elements


def _adjust(element: Element, node: LexborNode) -> LexborNode | None:
    """Apply the rule for a tag in SPECIAL, and return the first child to be read."""
    tag = element.tag
    if tag in NEVER_HIDDEN:
        element.hidden = False
    elif tag == "dialog" and "open" not in element.attributes:
        element.hidden = True
    elif tag in DRAWN:
        _adjust_drawn(element)
    elif tag == "img":
        outer_classes = " ".join(outer.get("class")[:200] for outer in element.ancestors(2))
        if formula := pictured_formula(element.attributes, outer_classes):
            element.children.append(formula)
            element.is_formula = True
    if tag in FALLBACK_ONLY:
        return None
    return node.first_child


def _adjust_drawn(element: Element) -> None:
    element.hidden |= element.get("display") == "none" or element.get("visibility") == "hidden"
    if not begins_line(element.tag, element.attributes):
        element.shift = shift_of(element.attributes)
    elif element.parent:
        element.parent.children.insert(-1, " ")
        if element.tag != "tspan":
            element.parent.children.append(" ")


def _add_formula(formula: str, node: LexborNode, parent: Element, elements: list[Element], styles: Styles) -> None:
    tag = node.tag or ""
    hidden = styles.enter(tag, node.attributes) or parent.hidden
    styles.leave()
    index = len(elements)
    size = len(formula.strip())
    element = Element(tag, {}, [formula], parent, index, hidden, end=index + 1, chars=size, own_chars=size)
    element.is_formula = True
    elements.append(element)
    parent.children.append(element)
    if not hidden:
        parent.chars += size


def _add_icon(node: LexborNode, parent: Element, elements: list[Element]) -> None:
    """In a cell a drawing may be all that is said, so its name is kept."""
    if parent.is_cell or any(outer.is_cell for outer in parent.ancestors(2)):
        title = next((child.text() for child in node.iter() if child.tag == "title"), None)
        index = len(elements)
        elements.append(
            Element("svg", {"title": title, **node.attributes}, [], parent, index, parent.hidden, end=index + 1)
        )
        parent.children.append(elements[-1])
