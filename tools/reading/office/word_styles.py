"""What a Word document's styles and numbering make of its text: a heading, a list's item, a hidden or struck run."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..notation import Shift
from .package import Element, Package, attribute, children, find, is_on, tag, text_of
from .runs import ALIGNMENTS, shift_by

MAX_INHERITANCE_DEPTH = 20
BODY_OUTLINE_LEVEL = 9
MIN_SCRIPT_POINTS = 2.0
"""Programs that convert a PDF move whole words by less."""
SHORT_NUMBER = re.compile(r"[-−]?\d\d?")
ROMAN = (
    ("", "m", "mm", "mmm"),
    ("", "c", "cc", "ccc", "cd", "d", "dc", "dcc", "dccc", "cm"),
    ("", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"),
    ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"),
)


class Look(NamedTuple):
    is_hidden: bool
    shift: Shift
    is_struck: bool
    font: str


def _points(position: str) -> float:
    """A bare number counts half points."""
    if not (found := re.fullmatch(r"(-?\d+(?:\.\d+)?)(pt)?", position)):
        return 0
    if found[2]:
        return float(found[1])
    return float(found[1]) / 2


def numeral(number: int, style: str) -> str:
    text = str(number)
    if 0 < number < 4000:
        if style.endswith("Roman"):
            text = "".join(names[int(digit)] for names, digit in zip(ROMAN, f"{number:04}", strict=True))
        elif style.endswith("Letter"):
            text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
        elif style.startswith("chinese"):
            from cn2an import an2cn

            text = str(an2cn(number))
    if style.startswith("upper"):
        return text.upper()
    return text


class Styles:
    def __init__(self, package: Package) -> None:
        styles, numbering = (package.related_root(package.main, kind) for kind in ("styles", "numbering"))
        self._styles = {attribute(style, "styleId"): style for style in children(styles, "style")}
        self._lists = {attribute(each, "numId"): each for each in children(numbering, "num")}
        self._schemes = {attribute(each, "abstractNumId"): each for each in children(numbering, "abstractNum")}
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._restarted: set[tuple[str, int]] = set()
        self._inherited: dict[tuple[str, str], Element | None] = {}
        self._of_runs: dict[str, dict[str, Element]] = {}

    def _lineage(self, style_id: str) -> Iterator[Element]:
        for _ in range(MAX_INHERITANCE_DEPTH):
            if (style := self._styles.get(style_id)) is None:
                return
            yield style
            style_id = attribute(find(style, "basedOn"))

    def _of_style(self, style_id: str, path: str) -> Element | None:
        if (style_id, path) not in self._inherited:
            found = (find(style, path) for style in self._lineage(style_id))
            self._inherited[style_id, path] = next((each for each in found if each is not None), None)
        return self._inherited[style_id, path]

    def _setting(self, paragraph: Element, path: str) -> str:
        own = find(paragraph, path)
        if own is not None:
            return attribute(own)
        return attribute(self._of_style(self.style_of(paragraph), path))

    @staticmethod
    def style_of(paragraph: Element) -> str:
        return attribute(find(paragraph, "pPr/pStyle"))

    def look_of(self, run: Element, paragraph_style: str) -> Look:
        """A run's own properties count first, then those of its style, and then those of its paragraph's."""
        own = {tag(each): each for properties in children(run, "rPr") for each in properties}
        run_style = attribute(own.get("rStyle"))
        properties = self._run_properties(paragraph_style) | self._run_properties(run_style) | own
        shift = ALIGNMENTS.get(attribute(properties.get("vertAlign")), "")
        if not shift and "position" in properties:
            least = MIN_SCRIPT_POINTS
            if SHORT_NUMBER.fullmatch(text_of(find(run, "t"))):
                least = MIN_SCRIPT_POINTS / 2  # LibreOffice lowers the 2 of H₂O by a single point.
            shift = shift_by(_points(attribute(properties["position"])), least)
        is_struck = is_on(properties.get("strike")) or is_on(properties.get("dstrike"))
        font = attribute(properties.get("rFonts"), "ascii") or attribute(properties.get("rFonts"), "hAnsi")
        return Look(is_on(properties.get("vanish")), shift, is_struck, font)

    def _run_properties(self, style_id: str) -> dict[str, Element]:
        if style_id not in self._of_runs:
            oldest_first = reversed(list(self._lineage(style_id)))
            self._of_runs[style_id] = {
                tag(each): each for style in oldest_first for each in children(find(style, "rPr"))
            }
        return self._of_runs[style_id]

    def is_title(self, paragraph: Element) -> bool:
        return self._setting(paragraph, "name").lower() == "title"

    def heading_level(self, paragraph: Element) -> int:
        """Return 0 for body text. A built-in style has its English name in every language."""
        if self.is_title(paragraph):
            return 1
        if named := re.fullmatch(r"heading ([1-9])", self._setting(paragraph, "name").lower()):
            return min(int(named[1]), 6)
        outline = int(self._setting(paragraph, "pPr/outlineLvl") or BODY_OUTLINE_LEVEL)
        if outline >= BODY_OUTLINE_LEVEL:
            return 0
        return min(outline + 1, 6)

    def next_label(self, paragraph: Element) -> tuple[int, str] | None:
        """Return a list item's depth, and its number as Word shows it ("2.1", "(a)"), which is empty for a bullet."""
        list_id = self._setting(paragraph, "pPr/numPr/numId")
        if (instance := self._lists.get(list_id)) is None:
            return None
        depth = int(self._setting(paragraph, "pPr/numPr/ilvl") or 0)
        scheme = attribute(find(instance, "abstractNumId"))
        levels = {int(attribute(each, "ilvl")): each for each in children(self._schemes.get(scheme), "lvl")}
        levels |= {int(attribute(each, "ilvl")): each for each in instance.iter("{*}lvl")}

        def setting(level: int, name: str) -> str:
            return attribute(find(levels.get(level), name))

        counts = self._counts[scheme] = {level: n for level, n in self._counts[scheme].items() if level <= depth}
        if depth in counts:
            counts[depth] += 1
        else:
            counts[depth] = int(setting(depth, "start") or 1)
        for override in children(instance, "lvlOverride"):
            start = attribute(find(override, "startOverride"))
            if start and attribute(override, "ilvl") == str(depth) and (list_id, depth) not in self._restarted:
                self._restarted.add((list_id, depth))
                counts[depth] = int(start)

        def number(found: re.Match[str]) -> str:
            level = int(found[1]) - 1
            return numeral(counts.get(level, int(setting(level, "start") or 1)), setting(level, "numFmt"))

        if setting(depth, "numFmt") == "none":
            return None
        if setting(depth, "numFmt") == "bullet":
            return depth, ""
        return depth, re.sub(r"%(\d)", number, setting(depth, "lvlText"))
