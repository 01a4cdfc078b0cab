"""How a page's tags and styles make its text look, where the look changes what the text says."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser

from ..notation import Shift, barred, grouped
from ..overrides import as_forced
from ..symbols import as_drawn, is_symbol_font
from .phrases import marked_text
from .selectors import MAX_ANCESTORS, MAX_SIBLINGS, Matcher, Selector, names_of, selectors_in
from .stacks import read_as_fraction, read_as_two_scripts
from .styles import COMMENT, INLINE_SPECIFICITY, MAX_RULES_PER_NAME, Block, Weight
from .tags import BLOCKS, tags
from .tree import Element
from .variables import resolved, variables_of

STRUCK = {"text-decoration": "line-through"}
RAISED = {"vertical-align": "super"}
LOWERED = {"vertical-align": "sub"}
BY_TAG = {
    **dict.fromkeys(("s", "del", "strike"), STRUCK),
    **{"sup": RAISED, "sub": LOWERED, "bdo": {"unicode-bidi": "bidi-override"}},
}
# The style sheets that define these are not fetched, but every framework means the same by them.
BY_CLASS = {
    **dict.fromkeys(("line-through", "text-decoration-line-through", "strike", "strikethrough"), STRUCK),
    "a-text-strike": STRUCK,
    **dict.fromkeys(("align-super", "superscript"), RAISED),
    **dict.fromkeys(("align-sub", "subscript"), LOWERED),
}
BY_ROLE = {"deletion": STRUCK, "superscript": RAISED, "subscript": LOWERED}
LOOKED_AT = frozenset([*BY_TAG, "font"])
TELLING_STYLE = re.compile(
    r"line-through|overline|-override|(?:family|font)\s*:\W*(?:symbol|w\w+dings)|variant-position|[\"']su[pb]s[\"']"
    r"|mso-text-raise|vertical-align\s*:\s*(?:su|[-\d.]|(?:text-)?top)|(?<![\w-])(?:top|bottom)\s*:\s*-?[\d.]+(?:em|ex|pt|px)"
    r"|translate(?:y\(|(?:3d)?\(\s*0\w*\s*,|\s*:\s*0\w*\s)"
)
MAY_MATTER = re.compile(r"decoration|align|bidi|font|raise|top|bottom|translate", re.IGNORECASE)
TRANSLATION = re.compile(r"(?:translatey\(|translate(?:3d)?\(\s*0\w*\s*,|\A0\w*\s)\s*([^\s,)]+)")
RESETTING_STYLE = re.compile(r"text-decoration|vertical-align")
PROPERTIES = tags(
    "text-decoration vertical-align font-variant-position position top bottom left font-size font-family direction "
    "unicode-bidi font-feature-settings mso-text-raise transform translate"
)
LENGTH = re.compile(r"(-?\d*\.?\d+)(r?em|ex|%|px|pt)")
UNITS_PER_EM = {"em": 1, "rem": 1, "ex": 2, "%": 100, "px": 16, "pt": 12}
MIN_SCRIPT_EMS = 0.15
MAX_MOVED_CHARS = 12
MAX_FORCED_PARTS = 200

Declarations = dict[str, tuple[str, bool]]
"""Each property's value, and whether it is marked as important."""


def apply_looks(elements: list[Element], blocks: Sequence[Block], tree: LexborHTMLParser) -> None:
    """Mark what is struck out, raised or lowered, and rewrite what is drawn as other characters or in another order."""
    sheet = _Sheet(blocks, Matcher(tree, len(elements)))
    symbol_fonts: dict[Element | None, str] = {}
    forced_until = 0
    for element in elements:
        if element.parent and element.parent.is_struck:
            element.is_struck = True
        if element.hidden or not element.chars:
            continue
        style = {}
        if element.attributes or element.tag in sheet.tags or element.node in sheet.nodes:
            style = sheet.style_of(element)
        if style or symbol_fonts:
            _apply_font(element, style, symbol_fonts)
        if style:
            element.is_struck |= "line-through" in style.get("text-decoration", "")
            element.shift = _shift(element, style) or element.shift
            if "overline" in style.get("text-decoration", ""):
                _draw_bar(element)
            if "override" in style.get("unicode-bidi", "") and element.index >= forced_until:
                _force_direction(element, style)
                forced_until = element.end
    for element in reversed(elements):  # A fraction may hold others.
        if (element.attributes or element.tag == "small") and element.chars and not element.hidden:
            read_as_fraction(element)


class _Sheet:
    def __init__(self, blocks: Sequence[Block], matcher: Matcher) -> None:
        self._matcher = matcher
        self._rules: dict[str, list[tuple[Selector, int, Declarations]]] = defaultdict(list)
        self._telling: set[str] = set()
        self.nodes: set[int] = set()
        """Only elements with those names, or among these nodes, can look other than plain."""
        unconditional = [block for block in blocks if "(" not in block.condition]
        self._variables = variables_of(unconditional)
        for place, block in enumerate(unconditional):
            if not MAY_MATTER.search(block.body):
                continue
            body = resolved(block.body, self._variables)
            is_telling = _is_telling(body)
            if is_telling or RESETTING_STYLE.search(body):
                for selector in selectors_in(block.selectors):
                    self._add(selector, place, body, is_telling)
        self.tags = LOOKED_AT | self._telling

    def _add(self, selector: Selector, place: int, body: str, is_telling: bool) -> None:
        own = selector.steps[-1]
        name = min(own.names, default="*")
        self._rules[name].append((selector, place, _declarations(body)))
        if is_telling and own.names:
            self._telling.add(name)
        elif is_telling and own.condition:
            self.nodes |= self._matcher.nodes(own.condition)

    def style_of(self, element: Element) -> dict[str, str]:
        """Return nothing for an element that looks plain."""
        inline = resolved(element.attributes.get("style") or "", self._variables)
        names = names_of(element)
        style = BY_ROLE.get(element.role) or _by_class(element.attributes.get("class") or "")
        if "text-decoration" in element.attributes:  # SVG has it as an attribute.
            style = style | {"text-decoration": element.get("text-decoration")}
        is_named = element.tag in self.tags or names & self._telling or element.node in self.nodes
        if not (style or is_named or (inline and _is_telling(inline))):
            return {}
        weighed = sorted([*self._matching(element, names), *_weighed(_declarations(inline), INLINE_SPECIFICITY, 0)])
        # Sheets reset these tags' own style only to draw the same in another way.
        style = style | {name: value for _, name, value in weighed} | BY_TAG.get(element.tag, {})
        if element.tag == "font" and element.get("face"):
            style.setdefault("font-family", element.get("face"))
        return style

    def _matching(self, element: Element, names: frozenset[str]) -> Iterator[tuple[Weight, str, str]]:
        for name in (names | {"*"}) & self._rules.keys():
            for selector, place, declarations in self._rules[name][-MAX_RULES_PER_NAME:]:
                if self._matcher.matches(element, selector):
                    yield from _weighed(declarations, selector.specificity, place)


def _is_telling(block: str) -> bool:
    block = block.lower()
    is_moved = "relative" in block or ("absolute" in block and "font-size" in block)
    return any(is_moved or not each.startswith(("top", "bottom")) for each in TELLING_STYLE.findall(block))


@lru_cache(maxsize=4096)
def _by_class(classes: str) -> dict[str, str]:
    return {name: value for each in classes.split() for name, value in BY_CLASS.get(each, {}).items()}


@lru_cache(maxsize=256)
def _declarations(block: str) -> Declarations:
    found = {}
    for declaration in COMMENT.sub("", block).lower().split(";"):
        name, _, value = declaration.partition(":")
        value, important, _ = value.partition("!")
        found[name.strip().removeprefix("-webkit-").removesuffix("-line")] = (value.strip(), bool(important))
    return {name: found[name] for name in PROPERTIES & found.keys()}


def _weighed(declarations: Declarations, specificity: int, place: int) -> list[tuple[Weight, str, str]]:
    return [((important, specificity, place), name, value) for name, (value, important) in declarations.items()]


def _shift(element: Element, style: dict[str, str]) -> Shift:
    if element.tag in BLOCKS:
        return ""
    declared = (style.get("vertical-align"), style.get("font-variant-position"))
    features = style.get("font-feature-settings", "")
    if "super" in declared or "sups" in features:
        return "raised"
    if "sub" in declared or "subs" in features:
        return "lowered"
    lift = _ems(style.get("vertical-align", "")) or _ems(style.get("mso-text-raise", ""))
    if style.get("position") == "relative":
        lift += _ems(style.get("bottom", "")) - _ems(style.get("top", ""))
    if style.get("position") not in ("absolute", "fixed"):
        if moved := TRANSLATION.search(style.get("transform") or style.get("translate", "")):
            lift -= _ems(moved[1])
    elif "font-size" in style and style.get("top", "").startswith("-") and "left" not in style:
        lift -= _ems(style["top"])
    if style.get("vertical-align") in ("top", "text-top") and "font-size" in style:
        lift = 1
    # Badges and buttons are moved too. A script is short, and touches the text that it belongs to.
    if abs(lift) < MIN_SCRIPT_EMS or element.chars > MAX_MOVED_CHARS or read_as_two_scripts(element):
        return ""
    before = _character_before(element)
    if not (before.isalnum() or before == ")"):
        return ""
    return "raised" if lift > 0 else "lowered"


def _draw_bar(element: Element) -> None:
    """After a root sign, it shows how far the root reaches."""
    if element.tag in BLOCKS or element.chars > MAX_MOVED_CHARS:
        return
    text = marked_text(element)
    if _character_before(element) in ("√", "∛", "∜"):
        element.children = [grouped(text)]
    elif barred(text) != text:
        element.children = [barred(text)]


def _character_before(element: Element) -> str:
    siblings = element.siblings(MAX_SIBLINGS)
    if element not in siblings[1:]:
        return ""
    before = siblings[siblings.index(element) - 1]
    while isinstance(before, Element) and before.children and before.tag not in BLOCKS:
        before = before.children[-1]
    if isinstance(before, str):
        return before[-1:]
    return ""


def _ems(length: str) -> float:
    if found := LENGTH.fullmatch(length[:20]):
        return float(found[1]) / UNITS_PER_EM[found[2]]
    return 0


def _apply_font(element: Element, style: dict[str, str], symbol_fonts: dict[Element | None, str]) -> None:
    font = style.get("font-family")
    if not font and "font-family" not in element.get("style"):
        font = symbol_fonts.get(element.parent)
    if font and is_symbol_font(font):
        symbol_fonts[element] = font
        element.children = [as_drawn(part, font) if isinstance(part, str) else part for part in element.children]


def _force_direction(element: Element, style: dict[str, str]) -> None:
    declared = (each.get("dir").lower() for each in (element, *element.ancestors(MAX_ANCESTORS)))
    is_right_to_left = (style.get("direction") or next(filter(None, declared), "")) == "rtl"
    inside = list(element.below(MAX_FORCED_PARTS))
    inner = [part for part in inside if isinstance(part, Element)]
    is_one_line = not any(part.tag in BLOCKS or part.tag in ("br", "a") or part.tag in BY_TAG for part in inner)
    if is_one_line and len(inside) + len(inner) < MAX_FORCED_PARTS - 2:
        element.children = ["".join(part for part in inside if isinstance(part, str))]
        inner = []
    for each in (element, *inner):
        each.children = [as_forced(part, is_right_to_left) if isinstance(part, str) else part for part in each.children]
