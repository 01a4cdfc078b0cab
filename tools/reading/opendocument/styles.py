"""What an OpenDocument file's styles say of the meaning of its text."""

import re
from functools import cache
from typing import NamedTuple

from ..notation import Run, Shift, barred
from ..office.package import Element, children, tag
from ..office.runs import MIN_BASELINE_PERCENT, shift_by
from ..symbols import as_drawn
from .numbers import format_code

Properties = dict[str, str]
POSITION = re.compile(r"-?\d+(?:\.\d+)?")
STRIKES = ("text-line-through-style", "text-line-through-type")
"""In a part of a cell, LibreOffice may give only the second."""
KEPT = {
    *STRIKES,
    *("text-position", "text-overline-style", "display", "font-name", "font-family", "visibility", "data-style-name"),
}


def attributes(element: Element) -> Properties:
    """By their names without namespaces. Where a name comes twice, the standard's comes before a program's own."""
    return {str(key).rpartition("}")[2]: str(value) for key, value in reversed(element.items())}


class Look(NamedTuple):
    shift: Shift = ""
    is_struck: bool = False
    is_hidden: bool = False
    font: str = ""
    has_bar: bool = False

    def runs(self, text: str | None) -> list[Run]:
        if not text or self.is_hidden:
            return []
        if self.has_bar:
            text = barred(text)
        return [Run(as_drawn(text, self.font), self.shift, self.is_struck)]


PLAIN = Look()


class Styles:
    def __init__(self) -> None:
        self._styles: dict[tuple[str, str], tuple[str, Properties]] = {}
        self._fonts: dict[str, str] = {}
        self.number_formats: dict[str, str] = {}
        """As Excel would write them."""
        self.lists: dict[str, dict[int, Properties]] = {}
        """Each list style's levels. That of the headings has no name."""
        self.properties = cache(self._properties)
        self.look = cache(self._look)

    def add(self, holder: Element) -> None:
        """Take the styles or fonts that are the element's children. Nothing of the element is kept."""
        for style in children(holder):
            own = attributes(style)
            name = own.get("name", "")
            match tag(style):
                case "style":
                    given = (item for each in (style, *children(style)) for item in attributes(each).items())
                    kept = {key: value for key, value in given if key in KEPT}
                    self._styles[own.get("family", ""), name] = own.get("parent-style-name", ""), kept
                case "font-face":
                    self._fonts[name] = own.get("font-family", name)
                case "list-style":
                    self.lists[name] = _levels(style)
                case "outline-style":
                    self.lists[""] = _levels(style)
                case kind if kind.endswith("-style"):
                    self.number_formats[name] = format_code(style, self.number_formats)

    def lineage(self, family: str, name: str) -> list[str]:
        names: list[str] = []
        while name and name not in names and len(names) < 100:
            names.append(name)
            name, _ = self._styles.get((family, name), ("", {}))
        return names

    def _properties(self, family: str, name: str) -> Properties:
        found: Properties = {}
        for each in reversed(self.lineage(family, name)):
            _, own = self._styles.get((family, each), ("", {}))
            if own.keys() & STRIKES:
                found = {key: value for key, value in found.items() if key not in STRIKES}
            found |= own
            if "font-name" in own:
                found["font-family"] = self._fonts.get(own["font-name"], own["font-name"])
        return found

    def _look(self, outer: Look, family: str, name: str) -> Look:
        """Return the look of text in that style, inside text that has the outer look."""
        given = self.properties(family, name)
        look = outer._replace(font=given.get("font-family", outer.font))
        if "text-position" in given:
            look = look._replace(shift=_shift(given["text-position"]))
        if strikes := [given[name] for name in STRIKES if name in given]:
            look = look._replace(is_struck="none" not in strikes)
        if "text-overline-style" in given:
            look = look._replace(has_bar=given["text-overline-style"] != "none")
        if "display" in given:
            look = look._replace(is_hidden=given["display"] == "none")
        return look


def _levels(style: Element) -> dict[int, Properties]:
    return {int(level.get("level", 1)): level for level in map(attributes, children(style))}


def _shift(position: str) -> Shift:
    if position.startswith("super"):
        return "raised"
    if percent := POSITION.match(position):
        return shift_by(float(percent[0]), MIN_BASELINE_PERCENT)
    if position.startswith("sub"):
        return "lowered"
    return ""
