"""Which elements a style rule is for.

The parser's own engine answers for one step of a selector, such as `li.done:not([data-new])`. The steps are followed
here, since that engine may take exponential time over them in a deeply nested page.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from .styles import MAX_SELECTOR_CHARS
from .tree import Element

STEP = re.compile(r"\s*+([>+~]?)\s*+((?:\\.|\[[^\]]*+\]|\((?:[^()]|\([^()]*+\))*+\)|[^\s>+~\[(\\])++)")
NAME = re.compile(r"[.#]?(?:[\w-]|\\.)++")
NAMES = re.compile(rf"\*?(?:{NAME.pattern})*+")
# These wait for the user, are for a part of an element, or search the tree by themselves.
NOT_FOLLOWED = re.compile(
    r"(?<!\\):(?::|hover|focus|active|target|visited|before|after|first-l|has\(|(?:is|not|where)\([^)]*[^\s,(][\s>+~])"
)
MAX_ANCESTORS = 30
MAX_SIBLINGS = 500
MAX_VISITS = 5_000_000
"""The engine looks at no more elements than this, for all steps together."""


class Step(NamedTuple):
    combinator: str
    """How it stands to the step before it."""
    names: frozenset[str]
    """The tag, classes and id that it asks for."""
    condition: str
    """The whole step, if it asks for more than those."""


class Selector(NamedTuple):
    steps: list[Step]
    specificity: int


def selectors_in(text: str) -> list[Selector]:
    parts = re.findall(r"(?:\([^()]*+\)|\[[^\[\]]*+\]|[^,])++", text[: 100 * MAX_SELECTOR_CHARS])
    return [*filter(None, map(_parse, parts))]


def _parse(selector: str) -> Selector | None:
    # A script takes the class no-js off the root as the page loads.
    if len(selector) > MAX_SELECTOR_CHARS or NOT_FOLLOWED.search(selector) or ".no-js" in selector:
        return None
    if STEP.sub("", selector).strip():
        return None
    steps = []
    specificity = 0
    for combinator, step in STEP.findall(selector):
        head = NAMES.match(step)
        assert head
        names = frozenset(name.replace("\\", "") for name in NAME.findall(head[0]))
        specificity += sum({"#": 10_000, ".": 100}.get(name[0], 1) for name in names)
        specificity += 100 * len(re.findall(r"[\[:](?!where)", step[head.end() :]))
        condition = ""
        if head[0] != step:
            condition = step
        steps.append(Step(combinator, names, condition))
    if not steps:
        return None
    return Selector(steps, specificity)


def names_of(element: Element) -> frozenset[str]:
    return _names(element.tag, element.attributes.get("id") or "", element.attributes.get("class") or "")


@lru_cache(maxsize=4096)
def _names(tag: str, identifier: str, classes: str) -> frozenset[str]:
    return frozenset([tag, "#" + identifier, *["." + name for name in classes.split()]])


class Matcher:
    def __init__(self, tree: LexborHTMLParser, size: int) -> None:
        self._tree = tree
        self._size = size
        self._visits = 0
        self._found: dict[str, set[int]] = {}

    def nodes(self, condition: str) -> set[int]:
        """Return the ids of the nodes that meet it."""
        if condition not in self._found:
            self._found[condition] = self._search(condition)
        return self._found[condition]

    def matches(self, element: Element, selector: Selector) -> bool:
        *outer, step = selector.steps
        if not self._fits(element, step):
            return False
        for before in reversed(outer):
            related = _related(element, step.combinator)
            if not (found := next((each for each in related if self._fits(each, before)), None)):
                return False
            element, step = found, before
        return True

    def _fits(self, element: Element, step: Step) -> bool:
        return step.names <= names_of(element) and (not step.condition or element.node in self.nodes(step.condition))

    def _search(self, condition: str) -> set[int]:
        visits = self._size
        if ":nth-" in condition or "-of-type" in condition:  # Each element's siblings are counted.
            visits += self._size**2 // 100
        if self._visits + visits > MAX_VISITS:
            return set()
        self._visits += visits
        try:
            return {node.mem_id for node in self._tree.css(condition)}
        except SelectolaxError:  # A browser passes over a selector that it does not know, too.
            return set()


def _related(element: Element, combinator: str) -> list[Element]:
    """Return the elements that the step before may mean, the nearest first."""
    if combinator == ">":
        return [*element.ancestors(1)]
    if not combinator:
        return [*element.ancestors(MAX_ANCESTORS)]
    siblings = element.siblings(MAX_SIBLINGS)
    if element not in siblings:
        return []
    earlier = [each for each in reversed(siblings[: siblings.index(element)]) if isinstance(each, Element)]
    if combinator == "+":
        return earlier[:1]
    return earlier[:MAX_ANCESTORS]
