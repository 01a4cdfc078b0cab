"""Write a formula that is given in MathML or in TeX on one line, in the notation that all readers share."""

import html
import re
from typing import TYPE_CHECKING, TypeAlias
from xml.etree import ElementTree

from . import notation
from .notation import UNREAD_FORMULA

if TYPE_CHECKING:
    from lxml import etree

Node: TypeAlias = "etree._Element | ElementTree.Element"

MAX_DEPTH = 100
MAX_TEX_CHARS = 5_000
TOKENS = ("mi", "mn", "mo", "mtext", "ms", "ci", "cn", "csymbol")
UNSEEN = ("annotation", "annotation-xml", "mphantom", "none", "mprescripts", "msline")
TABLES = ("mtable", "mstack", "mlongdiv")
BRACES = ("⏞", "⏟", "︷", "︸", "⎴", "⎵")
UNDERLINES = ("_", "¯", "‾", "―", "\u0332")
STRIKES = ("updiagonalstrike", "downdiagonalstrike", "horizontalstrike")
DEFINITION = re.compile(r"\\(?:def|(?:re)?new(?:command|environment))")
"""Macros that use each other can expand without bound."""
INVISIBLE_TIMES = "\u2062"
NO_BAR = re.compile(r"0[.0]*[a-z%]*")


class TooDeep(Exception):
    """A formula is nested deeper than MAX_DEPTH."""


def from_mathml(math: Node) -> str:
    """Return the formula of a `math` element in any namespace. It is UNREAD_FORMULA if it is nested too deep."""
    try:
        return notation.finished(_written(math, 0)) or notation.finished(_source(math))
    except TooDeep:
        return UNREAD_FORMULA


def from_tex(tex: str) -> str:
    """TeX that cannot be parsed is returned as it is, since it still says what the formula is."""
    from latex2mathml.converter import convert_to_element

    if len(tex) > MAX_TEX_CHARS or DEFINITION.search(tex):
        return notation.finished(tex)
    try:
        math = convert_to_element(tex)
    except Exception:  # The parser's errors have no common base.
        return notation.finished(tex)
    for node in math.iter():
        node.text = html.unescape(node.text or "")  # The library leaves signs as character references.
    formula = from_mathml(math)
    if "\\" in formula or "&" in formula:  # The library did not know a command, whose arguments would run together.
        return notation.finished(tex)
    return formula


def _source(math: Node) -> str:
    """Return the text that the formula was made from, for one that has nothing to show."""
    notes = [node.text or "" for node in math.iter() if _name(node) == "annotation"]
    return math.get("alttext") or "".join(notes[:1])


def _name(node: Node) -> str:
    return str(node.tag).rpartition("}")[2].rpartition(":")[2]


def _children(node: Node) -> list[Node]:
    return [child for child in node if isinstance(child.tag, str)]


def _written(node: Node, depth: int) -> str:
    if depth > MAX_DEPTH:
        raise TooDeep
    name = _name(node)
    if name in UNSEEN:
        return ""
    if name in TABLES:
        return notation.rows(_cells(row, depth + 1) for row in _children(node))
    parts = [_written(child, depth + 1) for child in _children(node)]
    if name in TOKENS:
        return _token(node, parts)
    return _arranged(name, node, parts)


def _token(node: Node, inner: list[str]) -> str:
    tails = [child.tail or "" for child in _children(node)]
    text = notation.in_plain_letters("".join([node.text or "", *map(str.__add__, inner, tails)]))
    if _name(node) == "ms":
        return f'"{text}"'
    if _name(node) != "mtext":
        text = text.strip(" \t\r\n")
    if len(text) > 1 and text.isalpha():
        return notation.named(text)
    return text


def _cells(row: Node, depth: int) -> list[str]:
    if _name(row) not in ("mtr", "mlabeledtr"):
        return [_written(row, depth)]
    cells = [_written(cell, depth + 1) for cell in _children(row)]
    if _name(row) == "mlabeledtr":  # The equation's number comes first, and is shown last.
        return [*cells[1:], *cells[:1]]
    return cells


def _arranged(name: str, node: Node, parts: list[str]) -> str:
    first, second, third = (part.strip() for part in [*parts, "", "", ""][:3])
    match name:
        case "mfrac" if NO_BAR.fullmatch(node.get("linethickness", "")):
            return notation.stacked(first, second)
        case "mfrac":
            return notation.fraction(first, second)
        case "msqrt":
            return notation.root(notation.joined(parts))
        case "mroot":
            return notation.root(first, second)
        case "mover" | "munder" if second in BRACES:
            return notation.grouped(first)
        case "munder" if second in UNDERLINES:
            return first
        case "mover":
            return notation.accented(first, second)
        case "msup":
            return _spaced_like(parts, notation.scripted(first, upper=second))
        case "msub" | "munder":
            return _spaced_like(parts, notation.scripted(first, second))
        case "msubsup" | "munderover":
            return _spaced_like(parts, notation.scripted(first, second, third))
        case "mmultiscripts":
            return _with_all_scripts(node, parts)
        case "mfenced":
            return _fenced(node, parts)
        case "menclose":
            return _enclosed(node.get("notation", ""), notation.joined(parts))
        case "semantics":
            return first
        case "maction":
            return dict(zip("123", (first, second, third), strict=True)).get(node.get("selection", ""), first)
        case "mspace":
            return " " + notation.joined(parts)  # In HTML, a tag that closes itself may hold all that follows it.
        case "mglyph":
            return node.get("alt", "")
        case "apply":
            return f"{first or ''.join(map(_name, _children(node)[:1]))}({', '.join(parts[1:])})"
    return notation.joined([(node.text or "").strip(), *_kept_apart(node, parts)])


def _kept_apart(row: Node, parts: list[str]) -> list[str]:
    """Two numbers with only an invisible sign between them would read as one, and a/(b/c) as a/b/c."""
    shown = [*parts]
    for place, sign in enumerate(_children(row)[1:-1], 1):
        if sign.text == INVISIBLE_TIMES and parts[place - 1][-1:].isdecimal() and parts[place + 1][:1].isdecimal():
            shown[place] = "⋅"
    for place, part in enumerate(_children(row)[1:], 1):
        if _name(part) == "mfrac" and parts[place - 1] in ("/", "÷"):
            shown[place] = notation.grouped(parts[place])
    return shown


def _spaced_like(parts: list[str], text: str) -> str:
    """A name keeps its distance when it has a script, as in n log₂ n."""
    if parts and parts[0].startswith(notation.SOFT_SPACE):
        return notation.named(text) + " "
    return text


def _with_all_scripts(node: Node, parts: list[str]) -> str:
    """After the base come pairs of a lower and an upper script, and then those that stand before it, as in ^14 C."""
    names = [*map(_name, _children(node)), "mprescripts"]
    divide = names.index("mprescripts")
    after = parts[1:divide]
    before = parts[divide + 1 :]
    text = notation.scripted("".join(parts[:1]), notation.joined(after[::2]), notation.joined(after[1::2]))
    if before:
        return f" {notation.scripted('', notation.joined(before[::2]), notation.joined(before[1::2]))} {text}"
    return text


def _fenced(node: Node, parts: list[str]) -> str:
    separators = "".join(node.get("separators", ",").split())
    inside = parts[:1]
    for place, part in enumerate(parts[1:]):
        inside += [separators[place : place + 1] or separators[-1:], part]
    return notation.joined([node.get("open", "("), *inside, node.get("close", ")")])


def _enclosed(kinds: str, text: str) -> str:
    if any(kind in STRIKES for kind in kinds.split()):
        return notation.struck(text)
    if "radical" in kinds.split():
        return notation.root(text)
    if kinds == "top":
        return notation.accented(text, "¯")
    return text
