"""How every reader writes what plain text has no place for: scripts, formulas and struck-out words."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

Shift = Literal["", "raised", "lowered"]

STRIKE = "~~"
UNREAD_FORMULA = "[formula]"
SUBSCRIPT_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
EXPONENT = re.compile(r"[-−+]?\d+(?:\.\d+)?|[^\W\d_]+")
OPERAND = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_][₀-₉\u0300-\u036f]*|\S")
BRACKETED = re.compile(r"\((?:[^()]|\([^()]*+\))*+\)|\[[^\[\]]*\]")
OPEN_END = re.compile(r"[\^_/√∛∜][-−+]?[^\W_]+(?:\.\d+)?\Z")
FRACTION_START = re.compile(r"\d+/|\d+⁄")
SCRIPT_FRACTION = re.compile(r"(\d?)\^(\d+) ?[/⁄∕] ?([₀-₉]+)")
ITALIC_LETTERS = re.compile("[ℎ\U0001d400-\U0001d49b\U0001d6a8-\U0001d7ff]+")
MAX_OPEN_END_CHARS = 30
ROOT_SIGNS = {"": "√", "2": "√", "3": "∛", "4": "∜"}
ACCENTS = dict(
    zip(
        "^ˆ~˜¯‾―˙¨→ˇ´`˘",
        "\u0302\u0302\u0303\u0303\u0304\u0304\u0304\u0307\u0308\u20d7\u030c\u0301\u0300\u0306",
        strict=True,
    )
)
COMBINING = re.compile("[\u0300-\u036f\u20d0-\u20ef]")
# Invisible times, function application and the like, and spaces of no width.
INVISIBLE = dict.fromkeys([0x200B, 0x2061, 0x2062, 0x2063, 0x2064])


class Run(NamedTuple):
    """Text in one style."""

    text: str
    shift: Shift = ""
    is_struck: bool = False


def written(runs: Iterable[Run]) -> str:
    """Write a paragraph's runs. Programs cut runs anywhere, so neighbours of one style are joined first."""
    parts = []
    for is_struck, alike in groupby((run for run in runs if run.text), key=lambda run: run.is_struck):
        by_shift = groupby(alike, key=lambda run: run.shift)
        text = _with_scripts([Run("".join(run.text for run in group), shift) for shift, group in by_shift])
        parts.append(struck(text) if is_struck else text)
    return "".join(parts)


def _with_scripts(runs: list[Run]) -> str:
    parts = [shifted(run.text, run.shift) for run in runs]
    # Two plain runs never meet, so one side of each seam is a script.
    return with_fractions("".join(seam(before, part) + part for before, part in pairwise(["", *parts])))


def with_fractions(text: str) -> str:
    """A raised number, a slash and a lowered number make a fraction."""

    def plain(found: re.Match[str]) -> str:
        return f"{found[1] and found[1] + ' '}{found[2]}/{unicodedata.normalize('NFKC', found[3])}"

    return SCRIPT_FRACTION.sub(plain, text)


def in_plain_letters(text: str) -> str:
    """Formulas have italic letters of their own, which nobody types in a search."""
    return ITALIC_LETTERS.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), text).translate(INVISIBLE)


def struck(text: str) -> str:
    if not (words := text.strip()):
        return text
    return text.replace(words, f"{STRIKE}{words}{STRIKE}", 1)


def shifted(text: str, shift: Shift) -> str:
    """Write 10^6, 2^(n+1), H₂O and V_max. Signs such as ® and the ending of 3rd need no mark."""
    script = text.strip()
    if not shift or not script or (shift == "raised" and _needs_no_mark(script)):
        return text
    if shift == "lowered" and script.isascii() and script.isdigit():
        return text.translate(SUBSCRIPT_DIGITS)
    marked = script
    if not (len(script) == 1 or EXPONENT.fullmatch(script) or BRACKETED.fullmatch(script)):
        marked = f"({script})"
    return text.replace(script, {"raised": "^", "lowered": "_"}[shift] + marked, 1)


def _needs_no_mark(script: str) -> bool:
    return script in ORDINAL_ENDINGS or not any(char.isalnum() or char == "∞" for char in script)


def seam(before: str, after: str) -> str:
    """Return the space that keeps two parts of a formula apart, where x^2 and 3 would read as x^23."""
    if not (before and after[:1].isalnum()) or after[0] in "₀₁₂₃₄₅₆₇₈₉":
        return ""
    if OPEN_END.search(before[-MAX_OPEN_END_CHARS:]) or (before[-1].isdecimal() and FRACTION_START.match(after)):
        return " "
    return ""


def joined(parts: Iterable[str]) -> str:
    """Join the parts of a formula."""
    kept: list[str] = []
    for part in filter(None, parts):
        if kept and (seam(kept[-1], part) or (kept[-1][-1].isdecimal() and part[0].isdecimal())):
            kept.append(" ")
        kept.append(part)
    return "".join(kept)


def grouped(text: str) -> str:
    text = text.strip()
    if OPERAND.fullmatch(text) or BRACKETED.fullmatch(text):
        return text
    return f"({text})"


def fraction(numerator: str, denominator: str) -> str:
    return f"{grouped(numerator)}/{grouped(denominator)}"


def root(radicand: str, degree: str = "") -> str:
    if sign := ROOT_SIGNS.get(degree.strip()):
        return sign + grouped(radicand)
    return f"{grouped(radicand)}^({fraction('1', degree)})"


def scripted(base: str, lower: str = "", upper: str = "") -> str:
    """Write a formula's base with what stands below and above it."""
    base = base.strip()
    if not (base.isalpha() or base.endswith((")", "]", "}", "|", "‖")) or not base):
        base = grouped(base)
    return base + shifted(lower.strip(), "lowered") + shifted(upper.strip(), "raised")


def accented(base: str, accent: str) -> str:
    """Put the accent over the base. Whatever else stands there is written as a raised script."""
    accent = ACCENTS.get(accent, accent)
    if not COMBINING.fullmatch(accent):
        return scripted(base, upper=accent)
    if base.isdecimal():  # The bar of a repeating decimal covers each digit.
        return "".join(digit + accent for digit in base)
    return grouped(base) + accent


def rows(cells: Iterable[Iterable[str]]) -> str:
    """Write a matrix, or equations below each other, as [1, 2; 3, 4]."""
    lines = [", ".join(filter(None, map(str.strip, row))) for row in cells]
    if len(lines) == 1:
        return lines[0]
    return f"[{'; '.join(lines)}]"


def unread_formulas(count: int) -> str:
    if not count:
        return ""
    subject = "1 formula is" if count == 1 else f"{count:,} formulas are"
    return f"{subject} not read, and marked {UNREAD_FORMULA}"
