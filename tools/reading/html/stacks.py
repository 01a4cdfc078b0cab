"""Fractions and scripts that a page stacks by hand, with spans and a style sheet."""

import re

from .. import notation
from .phrases import marked_text
from .tags import BLOCKS, tags
from .tree import Element

FRACTIONS = tags("frac sfrac fraction")
NUMERATORS = tags("num numerator")
DENOMINATORS = tags("den denom denominator")
SLASHES = ("", "/", "⁄", "∕")
PLAIN_FRACTION = re.compile(r"\d+[/⁄]\d+")
MAX_CHARS = 200
MAX_PARTS = 12


def read_as_fraction(element: Element) -> None:
    """Put one formula in the place of a numerator and a denominator among its children, if it has them."""
    if element.chars > MAX_CHARS or len(element.children) > MAX_PARTS:
        return
    if not element.is_formula and len(element.children) == 1:
        is_set_apart = element.tag == "small" or "frac" in element.get("class")
        element.is_formula = is_set_apart and bool(PLAIN_FRACTION.fullmatch(element.label(5)))
    if element.end - element.index < 3:
        return
    parts = [part for part in element.elements() if not part.hidden and part.label(5) not in SLASHES]
    if len(parts) < 2 or not _are_stacked(element, *parts[-2:]):
        return
    numerator, denominator = parts[-2:]
    start = element.children.index(numerator)
    end = element.children.index(denominator)
    if all(part.strip() in SLASHES for part in element.children[start:end] if isinstance(part, str)):
        numerator.children = [notation.fraction(marked_text(numerator), marked_text(denominator))]
        numerator.is_formula = True
        numerator.shift = ""
        element.children[start : end + 1] = [numerator]


def _are_stacked(outer: Element, upper: Element, lower: Element) -> bool:
    if NUMERATORS.intersection(upper.get("class").split()) and DENOMINATORS.intersection(lower.get("class").split()):
        return True
    if FRACTIONS.intersection(outer.get("class").split()):
        return not (upper.is_formula or lower.is_formula) or outer.own_chars == 0 == len(outer.elements()) - 2
    has_bar = "border-bottom" in upper.get("style") or "border-top" in lower.get("style")
    return has_bar and outer.tag not in BLOCKS and "inline-" in outer.get("style") and not outer.own_chars


def read_as_two_scripts(element: Element) -> bool:
    """Two lines in a moved box are a raised script over a lowered one. Return whether it was such a box."""
    breaks = [place for place, part in enumerate(element.children) if isinstance(part, Element) and part.tag == "br"]
    if len(breaks) != 1:
        return False
    lines = element.children[: breaks[0]], element.children[breaks[0] + 1 :]
    upper, lower = (Element("", {}, line, chars=1).label() for line in lines)
    element.children = [notation.scripted("", lower, upper)]
    element.is_formula = True
    return True
