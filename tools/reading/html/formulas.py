"""Find a page's formulas. Most pages give each two or three times over, as MathML, as TeX and as a drawing."""

import re
from xml.etree.ElementTree import Element as MathNode

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ..mathml import MAX_DEPTH, TooDeep, from_mathml, from_tex
from ..notation import UNREAD_FORMULA
from .drawn_formulas import from_katex, from_mathjax

MATH = r"math, m\:math, mml\:math"
SOURCES = "script[type^='math/' i]"
# MathJax 2 puts a preview and then a frame before the script that holds the formula's source.
FRAMES = ("MathJax", "MathJax_Display", "MathJax_SVG", "MathJax_SVG_Display", "MathJax_CHTML", "MJXc-display")
HOLDING_TAGS = ("math", "m:math", "mml:math", "mjx-container")
HOLDERS = f"{MATH}, {SOURCES}, mjx-container, .katex, .mwe-math-element, [class*=MathJax], .MJXc-display"
PICTURE_CLASS = re.compile(r"(?<![a-z])(?:math|latex|tex|equation|formula)(?![a-z])", re.IGNORECASE)
PICTURE_ADDRESS = re.compile(r"latex\.php\?|\.latex\?|/math/render/|/_images/math/|tex\.cgi\?|[?&]cht=tx\b")
TEX_SYNTAX = re.compile(r"[\\{]")
TEX_DELIMITERS = re.compile(r"\A\$+|\$+\Z|\A\\[(\[]|\\[)\]]\Z")


def holders(tree: LexborHTMLParser) -> set[int]:
    """Return the ids of the nodes that may hold a formula."""
    return {node.mem_id for node in tree.css(HOLDERS)}


def formula_in(holder: LexborNode) -> str | None:
    """Return nothing if a neighbour gives the same formula, and None if the node is to be read as any other."""
    try:
        formula = _formula(holder)
    except TooDeep:
        return UNREAD_FORMULA
    attributes = holder.attributes
    if formula and (attributes.get("display") in ("block", "true") or "display" in (attributes.get("type") or "")):
        return f" {formula} "
    return formula


def pictured_formula(attributes: dict[str, str | None], outer_classes: str) -> str:
    """Return the formula that an image shows, or nothing if it is another picture."""
    is_named = PICTURE_CLASS.search(attributes.get("class") or "") or "math" in outer_classes.split()
    if not (is_named or PICTURE_ADDRESS.search((attributes.get("src") or "")[:200])):
        return ""
    words = (attributes.get("alt") or "").strip()
    if TEX_SYNTAX.search(words):
        return from_tex(TEX_DELIMITERS.sub("", words))
    return words or UNREAD_FORMULA


def _formula(holder: LexborNode) -> str | None:
    classes = _classes(holder)
    if holder.tag == "script":
        return _from_source(holder.text(), (holder.attributes.get("type") or "").lower())
    is_frame = holder.tag != "mjx-container" and not classes.isdisjoint(FRAMES)
    is_preview = "MathJax_Preview" in classes
    later = _next_element(holder)
    if later and (is_frame or is_preview) and _is_source(later):
        return ""
    if later and is_preview and not _classes(later).isdisjoint(FRAMES):
        return ""
    if not (is_frame or classes & {"katex", "mwe-math-element"} or holder.tag in HOLDING_TAGS):
        return None
    if math := holder.css_first(MATH):
        return from_mathml(_as_xml(math, 0))
    if "katex" in classes:
        return from_katex(holder)
    if holder.tag == "mjx-container":
        return from_mathjax(holder)
    if picture := holder.css_first("img"):
        return pictured_formula(picture.attributes, "math")
    if copy := holder.css_first("[data-mathml]"):
        return _from_source(copy.attributes["data-mathml"] or "", "math/mml")
    if "mwe-math-element" in classes:
        return holder.text()  # Wikipedia can also show the TeX itself.
    return UNREAD_FORMULA


def _classes(node: LexborNode) -> set[str]:
    return set((node.attributes.get("class") or "").split())


def _is_source(node: LexborNode) -> bool:
    return node.tag == "script" and (node.attributes.get("type") or "").lower().startswith("math/")


def _next_element(node: LexborNode) -> LexborNode | None:
    """Return the next element, unless words come first."""
    later = node.next
    while later and not later.is_element_node and not (later.text_content or "").strip():
        later = later.next
    if later and later.is_element_node:
        return later
    return None


def _from_source(source: str, kind: str) -> str:
    if kind.startswith("math/tex"):
        return from_tex(re.sub(r"% <!\[CDATA\[|%\]\]>", "", source))
    if not kind.startswith("math/mml"):
        return source  # AsciiMath is readable as it is.
    from lxml import etree  # Few pages need it, and it is slow to load.

    try:
        return from_mathml(etree.fromstring(source.encode(), etree.HTMLParser(encoding="utf-8")))
    except (etree.XMLSyntaxError, AttributeError):
        return UNREAD_FORMULA


def _as_xml(node: LexborNode, depth: int) -> MathNode:
    if depth > MAX_DEPTH:
        raise TooDeep
    element = MathNode(node.tag or "", {name: value or "" for name, value in node.attributes.items()})
    for child in node.iter(include_text=True):
        if child.is_element_node:
            element.append(_as_xml(child, depth + 1))
        elif child.is_text_node and len(element):
            element[-1].tail = child.text_content
        elif child.is_text_node:
            element.text = child.text_content
    return element
