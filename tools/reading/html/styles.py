"""What a page hides: by attribute, by inline style, by its own simple style rules, or by a conventional class."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from .tags import tags

MAX_RULES_PER_NAME = 40
MAX_SELECTOR_CHARS = 200

COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
UP_TO_BRACE = re.compile(r"([^{}]*+)([{}]|\Z)")
DECLARATION = re.compile(r"\s*+(display|visibility|left|top|text-indent)\s*:\s*([\w.-]+)\s*(!important)?")
HIDING_VALUE = re.compile(r"none|hidden|collapse|-\d{4,}px|-\d{3,}r?em")
NAME = re.compile(r"[.#]?[^.#>]+")
SIMPLE = re.compile(r"(?:[\w.#\s>-]|\\.)+")
INTERACTION = re.compile(r":(?::|hover|focus|active|target|checked|before|after)")
CONDITION = re.compile(r"\[[^\]]*\]|(?<!\\):[\w-]+(?:\([^)]*\))?")
# The style sheets that define these are not fetched, but every framework means the same by them.
SPOKEN_ONLY = tags("sr-only visually-hidden visuallyhidden screen-reader-text")
HIDING_CLASSES = SPOKEN_ONLY | tags("hidden d-none is-hidden")
# React sends late parts of a page hidden, and moves them into place as they arrive.
STREAMED = re.compile(r"S:[0-9a-f]+")
SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table|contents)")

Weight = tuple[bool, int, int]
"""A rule's weight is its importance, its specificity and its place in the sheet."""
INLINE_SPECIFICITY = 1_000_000


class Block(NamedTuple):
    selectors: str
    body: str
    condition: str
    """The head of the rule that it stands in, such as @media."""


class Selector(NamedTuple):
    """The tags, classes and ids that it asks for."""

    own: frozenset[str]
    parent: frozenset[str]
    ancestors: frozenset[str]
    specificity: int
    is_conditional: bool
    """It also asks for an attribute or a state, which is not looked at."""


class _Rule(NamedTuple):
    own: frozenset[str]
    parent: frozenset[str]
    ancestors: frozenset[str]
    property: str
    hides: bool
    weight: Weight


class Styles:
    """It is told of each element as that is entered and left, so that no selector needs a search of the tree."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        self._path: list[set[str]] = [set()]
        self._open: Counter[str] = Counter()
        for key, rule in _rules(blocks):
            self._rules[key].append(rule)
        self.has_rules = bool(self._rules)
        """Without rules, `leave` need not be called."""
        self._asked_of_ancestors = {name for rules in self._rules.values() for rule in rules for name in rule.ancestors}

    def enter(self, tag: str, attributes: Mapping[str, str | None]) -> bool:
        """Return whether the element is hidden."""
        classes = attributes.get("class") or ""
        declared = []
        if self._rules:
            declared = self._matching(tag, attributes.get("id") or "", classes)
        if (style := attributes.get("style")) and (declared or _may_hide(style)):
            declared += [
                ((important, INLINE_SPECIFICITY, place), name, hides)
                for place, (name, hides, important) in enumerate(_declarations(style))
            ]
        if "hidden" in attributes:
            return attributes["hidden"] != "until-found" and not is_streamed(attributes)
        if declared and any({name: hides for _, name, hides in sorted(declared)}.values()):
            return True
        return hidden_by_convention(classes)

    def leave(self) -> None:
        if self._rules:
            for name in self._path.pop():
                self._open[name] -= 1

    def _matching(self, tag: str, identifier: str, classes: str) -> list[tuple[Weight, str, bool]]:
        names = {tag, "#" + identifier, *["." + name for name in classes.split()]}
        found = [
            (rule.weight, rule.property, rule.hides)
            for name in names & self._rules.keys()
            for rule in self._rules[name][-MAX_RULES_PER_NAME:]
            if rule.own <= names and rule.parent <= self._path[-1] and all(self._open[each] for each in rule.ancestors)
        ]
        self._path.append(asked := names & self._asked_of_ancestors)
        for name in asked:
            self._open[name] += 1
        return found


def is_streamed(attributes: Mapping[str, str | None]) -> bool:
    return "hidden" in attributes and bool(STREAMED.fullmatch(attributes.get("id") or ""))


@lru_cache(maxsize=1024)
def hidden_by_convention(classes: str | None) -> bool:
    return (
        classes is not None and not HIDING_CLASSES.isdisjoint(classes.split()) and not SHOWN_WHEN_WIDE.search(classes)
    )


def _may_hide(style: str) -> bool:
    style = style.lower()
    return "none" in style or "hidden" in style or "collapse" in style or ":-" in style or " -" in style


def _declarations(block: str) -> list[tuple[str, bool, bool]]:
    if "/*" in block:
        block = COMMENT.sub("", block)
    found = map(DECLARATION.match, block.lower().split(";"))
    return [(each[1], bool(HIDING_VALUE.fullmatch(each[2])), bool(each[3])) for each in found if each]


def blocks_of(sheets: Iterable[str]) -> list[Block]:
    """Return the rules of the sheets in order, without those for printing."""
    blocks = []
    heads: list[str] = []
    for text, brace in UP_TO_BRACE.findall(COMMENT.sub("", "\n".join(sheets))):
        if brace == "{":
            heads.append(text.rpartition(";")[2].strip())
        elif heads:
            selectors = heads.pop()
            condition = "".join(heads[:1])[:MAX_SELECTOR_CHARS]
            if "print" not in condition:
                blocks.append(Block(selectors, text, condition))
    return blocks


def _rules(blocks: Iterable[Block]) -> Iterator[tuple[str, _Rule]]:
    """Yield each rule with one of the names that it asks for.

    In doubt, text is shown: a condition such as @media counts as met only for a rule that shows something.
    """
    for place, block in enumerate(blocks):
        for name, hides, important in {each[0]: each for each in _declarations(block.body)}.values():
            if hides and block.condition:
                continue
            for selector in filter(None, map(_parse_selector, block.selectors.split(","))):
                if not (hides and selector.is_conditional):
                    own, parent, ancestors, specificity, _ = selector
                    yield min(own), _Rule(own, parent, ancestors, name, hides, (important, specificity, place))


def _parse_selector(selector: str) -> Selector | None:
    """Return None for one that is not simple, or that waits for the user to do something."""
    selector = selector.strip()
    if len(selector) > MAX_SELECTOR_CHARS or INTERACTION.search(selector):
        return None
    selector, conditions = CONDITION.subn("", selector)
    if not SIMPLE.fullmatch(selector):
        return None
    steps = selector.replace("\\", "").replace(">", " > ").split() or [""]
    *outer, own = (frozenset(NAME.findall(step)) for step in steps)
    ancestors = frozenset().union(*outer)
    # A script takes such a class off the root as the page loads.
    if not own or ".no-js" in ancestors:
        return None
    parent: frozenset[str] = frozenset()
    if len(outer) > 1 and not outer[-1]:  # The last step is ">", which has no names.
        parent = outer[-2]
    specificity = 100 * conditions + sum({"#": 10_000, ".": 100}.get(each[0], 1) for each in [*own, *ancestors])
    return Selector(own, parent, ancestors, specificity, bool(conditions))
