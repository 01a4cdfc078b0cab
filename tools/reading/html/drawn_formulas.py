"""Formulas that KaTeX or MathJax 3 have laid out, on a page that keeps no MathML beside them."""

import re
from collections.abc import Iterator
from itertools import chain, zip_longest
from xml.etree.ElementTree import Element as MathNode

from selectolax.lexbor import LexborNode

from .. import notation
from ..mathml import MAX_DEPTH, TooDeep, from_mathml
from ..notation import UNREAD_FORMULA
from ..symbols import with_signs_joined
from .tags import tags

TOKENS = tags("mi mn mo mtext ms")
LAYOUTS = tags(
    "math mrow texatom mstyle mpadded mphantom menclose mspace mfrac msqrt mroot msub msup msubsup munder mover "
    "munderover mmultiscripts mtable mtr mlabeledtr mtd"
)
STACKS = tags("mfrac msupsub op-limits accent katex-accent")
GLYPH = re.compile(r"\bmjx-c([0-9A-F]{2,5})\b")
HEIGHT = re.compile(r"translate\([-\d.]+,\s*(-?\d+)")


class _Unknown(Exception):
    """The layout is one whose order we do not know."""


def from_mathjax(container: LexborNode) -> str:
    """Both its HTML and its SVG name the MathML element that each part draws."""
    math = MathNode("math")
    try:
        math.extend(_math_within(container, 0))
    except _Unknown:
        return UNREAD_FORMULA
    return from_mathml(math) or UNREAD_FORMULA


def _math_within(node: LexborNode, depth: int) -> Iterator[MathNode]:
    if depth > MAX_DEPTH:
        raise TooDeep
    for child in node.iter():
        name = (child.attributes.get("data-mml-node") or child.tag or "").removeprefix("mjx-").lower()
        element = MathNode(name, transform=child.attributes.get("transform") or "")
        if name in TOKENS:
            element.text = "".join(map(_glyph, child.traverse())) + child.text()
            yield element
        elif name in LAYOUTS:
            element.extend(_math_within(child, depth + 1))
            _put_in_order(element, {part.tag for part in child.iter()}, child.tag == "g")
            yield element
        elif name == "frac" and "atop" in child.attributes:
            yield from [*_math_within(child, depth + 1), MathNode("none")]
        else:
            yield from _math_within(child, depth + 1)


def _glyph(node: LexborNode) -> str:
    """The characters are drawn by a style sheet or as paths, and only their codes are in the markup."""
    code = node.attributes.get("data-c") or ""
    if (found := GLYPH.search(node.attributes.get("class") or "")) and not node.text(deep=False):
        code = found[1]
    if re.fullmatch(r"[0-9A-F]{2,5}", code):
        return chr(int(code, 16))
    return ""


def _put_in_order(element: MathNode, boxes: set[str | None], is_svg: bool) -> None:
    """The parts come in the order in which they are drawn, which is not that of MathML."""
    parts = list(element)
    if element.tag == "mmultiscripts":
        raise _Unknown
    if element.tag in ("msqrt", "mroot"):
        parts = [part for part in parts if part.text != "√"]
        if element.tag == "mroot" and not is_svg:
            parts.reverse()
    elif "mjx-over" in boxes:
        parts.reverse()
        element.tag = "mover"
    elif element.tag in ("msubsup", "munderover"):
        scripts = parts[:0:-1]  # In HTML the upper one comes first. In SVG each has its height.
        parts[1:] = sorted(scripts, key=_height)
    elif element.tag == "mfrac" and (len(parts) > 2 or (is_svg and "rect" not in boxes)):
        element.set("linethickness", "0")
    element[:] = parts


def _height(part: MathNode) -> int:
    if found := HEIGHT.search(part.get("transform", "")):
        return int(found[1][:9])
    return 0


def from_katex(formula: LexborNode) -> str:
    try:
        return with_signs_joined(notation.finished(_katex(formula, 0)))
    except _Unknown:
        return UNREAD_FORMULA


def _katex(node: LexborNode, depth: int) -> str:
    if depth > MAX_DEPTH:
        raise TooDeep
    if not node.is_element_node:
        return (node.text_content or "").replace("\u200b", "").replace("\ue020", "\u0338")
    classes = (node.attributes.get("class") or "").split()
    if "mtable" in classes:
        columns = [_stack(part, depth) for part in node.iter() if part.css_first(".vlist")]
        return notation.rows(zip_longest(*columns, fillvalue=""))
    if "sqrt" in classes:
        *degree, radicand = [_stack(part, depth) for part in node.iter()] or [[]]
        return notation.root("".join(radicand), "".join(chain(*degree)))
    if not STACKS.isdisjoint(classes):
        return _stacked(node, classes, list(filter(None, _stack(node, depth))))
    parts = [_katex(child, depth + 1) for child in node.iter(include_text=True)]
    if "vlist" in classes and len(list(filter(None, parts))) > 1:
        raise _Unknown
    text = notation.joined(parts)
    if "mop" in classes and text.isalpha():
        return notation.named(text)
    return text


def _stack(node: LexborNode, depth: int) -> list[str]:
    """Return what stands above each other in it, from the bottom up, but a table's column from the top down."""
    stack = node.css_first(".vlist") or node
    return [_katex(level, depth + 4) for level in stack.iter(include_text=True)]


def _stacked(node: LexborNode, classes: list[str], levels: list[str]) -> str:
    table = node.css_first(".vlist-t")
    hangs_low = table is not None and "vlist-t2" in (table.attributes.get("class") or "")
    match levels:
        case []:
            return ""
        case [lower, upper] if "mfrac" in classes and node.css_first(".frac-line"):
            return notation.fraction(upper, lower)
        case [lower, upper] if "mfrac" in classes:
            return notation.stacked(upper, lower)
        case [lower, upper] if "msupsub" in classes:
            return notation.scripted("", lower, upper)
        case [script] if "msupsub" in classes and hangs_low:
            return notation.scripted("", lower=script)
        case [script] if "msupsub" in classes:
            return notation.scripted("", upper=script)
        case [lower, base, upper] if "op-limits" in classes:
            return notation.scripted(base, lower, upper) + " "
        case [lower, base] if "op-limits" in classes and hangs_low:
            return notation.scripted(base, lower) + " "
        case [base, accent] if "op-limits" not in classes:
            return notation.accented(base, accent)
        case [base]:
            return base
    raise _Unknown
