"""The words in a drawing that stands in the page, such as a chart's labels or a diagram's boxes."""

import re

from selectolax.lexbor import LexborHTMLParser

from ..notation import Shift

SHIFTS: dict[str, Shift] = {"super": "raised", "sub": "lowered"}
LENGTH = re.compile(r"-?\d*\.?\d+")


def with_words(tree: LexborHTMLParser) -> set[int]:
    """Return the ids of the nodes that hold such words."""
    found: set[int] = set()
    for node in tree.css("text, foreignObject"):
        outer = node.parent
        while outer and outer.mem_id not in found:
            found.add(outer.mem_id)
            outer = outer.parent
    return found


def begins_line(tag: str, attributes: dict[str, str | None]) -> bool:
    return tag != "tspan" or ("x" in attributes and ("y" in attributes or "dy" in attributes))


def shift_of(attributes: dict[str, str | None]) -> Shift:
    declared = attributes.get("baseline-shift") or ""
    if declared in SHIFTS:
        return SHIFTS[declared]
    lift = _number(declared)
    is_resized = "font-size" in attributes or "font-size" in (attributes.get("style") or "")
    if is_resized and "x" not in attributes:
        lift -= _number(attributes.get("dy") or "")
    if lift > 0:
        return "raised"
    if lift < 0:
        return "lowered"
    return ""


def _number(length: str) -> float:
    if found := LENGTH.match(length[:20]):
        return float(found[0])
    return 0
