"""The equations that Word, PowerPoint and Excel store alike, as Office Math (OMML)."""

import re
from collections.abc import Callable
from itertools import groupby

from .. import notation
from ..mathml import BRACES, MAX_DEPTH, TooDeep
from ..notation import UNREAD_FORMULA, Run
from .package import Element, attribute, children, find, is_on, tag, text_of

RunReader = Callable[[Element], list[Run]]
"""Each program styles the runs of an equation as it does those of a paragraph."""

# The schema also allows the parts of an equation to stand in a paragraph by themselves.
PARTS = ("f", "rad", "nary", "sSub", "sSup", "sSubSup", "d", "m")
OLD_EDITORS = re.compile(r"Equation\.|MathType|DSEquations|.*MathDocument", re.IGNORECASE)
STRIKES = ("strikeH", "strikeBLTR", "strikeTLBR")


def is_equation(element: Element) -> bool:
    """Drawings have elements named `f` and `m` too."""
    name = tag(element)
    return name in ("oMath", "oMathPara") or (name in PARTS and "/math}" in str(element.tag))


def equation(element: Element, read_run: RunReader) -> Run:
    try:
        return Run(notation.finished(_Equation(read_run).written(element, 0)), is_formula=True)
    except TooDeep:
        return Run(UNREAD_FORMULA)


def is_old_equation(element: Element) -> bool:
    """Tell whether it embeds an object of Equation Editor or MathType, whose binary format we do not read."""
    return bool(OLD_EDITORS.match(element.get("ProgID") or element.get("progId") or ""))


def _setting(element: Element, name: str, default: str) -> str:
    own = find(element, f"{tag(element)}Pr/{name}")
    if own is None:
        return default
    return attribute(own)


def _limit(element: Element) -> str:
    """Return the first text that stands below or above a base."""
    return text_of(find(element, "lim/r/t"))


class _Equation:
    def __init__(self, read_run: RunReader) -> None:
        self._read_run = read_run

    def written(self, element: Element | None, depth: int) -> str:
        if element is None or tag(element) in ("del", "moveFrom") or tag(element).endswith("Pr"):
            return ""
        if depth > MAX_DEPTH:
            raise TooDeep

        def part(name: str) -> str:
            if is_on(find(element, f"{tag(element)}Pr/{name}Hide")):
                return ""
            return self.written(find(element, name), depth + 1)

        def parts(parent: Element, name: str = "e") -> list[str]:
            return [self.written(child, depth + 1) for child in children(parent, name)]

        match tag(element):
            case "f" if _setting(element, "type", "") == "noBar":
                return notation.stacked(part("num"), part("den"))
            case "f":
                return notation.fraction(part("num"), part("den"))
            case "rad":
                return notation.root(part("e"), part("deg"))
            case "sSub" | "sSup" | "sSubSup":
                return notation.scripted(part("e"), part("sub"), part("sup"))
            case "sPre":
                return f" {notation.scripted('', part('sub'), part('sup'))} {part('e')}"
            case "nary":
                return f"{notation.scripted(_setting(element, 'chr', '∫'), part('sub'), part('sup'))} {part('e')}"
            case "limLow" | "limUpp" if _limit(element) in BRACES:
                return notation.grouped(part("e"))
            case "limLow":
                return notation.scripted(part("e"), part("lim")) + " "
            case "limUpp":
                return notation.scripted(part("e"), upper=part("lim")) + " "
            case "func":
                return notation.named(part("fName")) + part("e")
            case "acc":
                return notation.accented(part("e"), _setting(element, "chr", "^"))
            case "bar" if _setting(element, "pos", "bot") == "top":
                return notation.accented(part("e"), "¯")
            case "groupChr" if _setting(element, "chr", "⏟") in BRACES:
                return notation.grouped(part("e"))
            case "groupChr":  # It is an arrow, with its words above or below it.
                return notation.scripted(_setting(element, "chr", ""), upper=part("e")) + " "
            case "d":
                inside = _setting(element, "sepChr", "|").join(parts(element))
                return _setting(element, "begChr", "(") + inside + _setting(element, "endChr", ")")
            case "m":
                return notation.rows(parts(row) for row in children(element, "mr"))
            case "eqArr":  # In these, & aligns the lines, and # sets an equation's number apart.
                return notation.rows([line.replace("&", " ").replace("#", " ")] for line in parts(element))
            case "oMathPara":
                return "; ".join(parts(element, "oMath"))
            case "phant" if _setting(element, "show", "1") in ("0", "off", "false"):
                return ""
            case "borderBox" if any(is_on(find(element, f"borderBoxPr/{name}")) for name in STRIKES):
                return notation.struck(part("e"))
        return self._row(element, depth)

    def _row(self, parent: Element, depth: int) -> str:
        parts = []
        for is_run, alike in groupby(children(parent), key=lambda child: tag(child) == "r"):
            if is_run:
                parts.append(notation.written(run for child in alike for run in self._read_run(child)))
            else:
                parts += [self.written(child, depth + 1) for child in alike]
        return notation.joined(parts)
