"""How every reader writes what plain text has no place for: scripts, formulas and struck-out words."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from ...core.evidence import Page
from ..passages import sentences
from .symbols import UNKNOWN

Shift = Literal["", "raised", "lowered"]

STRIKE = "~~"
# It begins a word, for within a longer number only a digit was corrected.
STRUCK_NUMBER = re.compile(r"(?<![\w~])(~~[^\s~][^~\n]{0,40}(?<=[\d%€])~~)(?=[\d$€£¥])")
UNREAD_FORMULA = "[formula]"
SUBSCRIPT_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
CENTS = re.compile(r"[.,]\d\d")
EXPONENT = re.compile(r"[-−–+]?\d+(?:\.\d+)?|[^\W\d_]+")
OPERAND = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_][₀-₉′\u0300-\u036f\u20d0-\u20ef]*|\S")
BRACKETED = re.compile(r"\((?:[^()]|\([^()]*+\))*+\)|\[[^\[\]]*\]")
OPEN_END = re.compile(r"[\^_/√∛∜](?:[-−–+]?[^\W_]+(?:\.\d+)?|[-−+*∗∞])\Z")
DIVISOR_END = re.compile(r"/[^\W_]+\Z")
FRACTION_START = re.compile(r"\d[\d.,]*[/⁄]")
# A script on such a base would seem to belong to its last part alone.
COMPOUND_END = re.compile(r"[\^/√∛∜](?:[-−+]?[\w.]+|\([^()]*\))\Z")
PRIMES = "′″‴⁗'°"
RELATIONS = tuple("=≠<>≤≥≈≡∼≃≅∝⇒⇔")
TWICE_BRACKETED = re.compile(r"\[(\[[^\[\];]*+;[^\[\]]*+\])\]")
SCRIPT_FRACTION = re.compile(r"(\d?)\^(\d+) ?[/⁄∕] ?([₀-₉]+)")
ITALIC_LETTERS = re.compile("[ℎ\U0001d400-\U0001d49b\U0001d6a8-\U0001d7ff]+")
SOFT_SPACE = "\x1f"
NEEDED_SPACE = re.compile(r"(?<=[\w)∞′\u0300-\u036f\u20d7])\x1f++(?=[\w√])")
MAX_OPEN_END_CHARS = 30
MAX_SCRIPT_CHARS = 60
"""A longer stretch of raised or lowered text is small print."""
ROOT_SIGNS = {"": "√", "2": "√", "3": "∛", "4": "∜"}
ACCENTS = dict(
    zip(
        "^ˆ~˜¯ˉ‾―_˙.¨→←ˇ´ˊ`ˋ˘˚",
        "\u0302\u0302\u0303\u0303\u0304\u0304\u0304\u0304\u0304\u0307\u0307\u0308\u20d7\u20d6\u030c\u0301\u0301"
        "\u0300\u0300\u0306\u030a",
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
    is_formula: bool = False


def written(runs: Iterable[Run]) -> str:
    """Write a paragraph's runs. Programs cut runs anywhere, so neighbours of one style are joined first."""
    shown = [run for run in runs if run.text]
    if len({run.shift for run in shown if run.text.strip()}) == 1:  # With nothing beside it, a script is small print.
        shown = [run._replace(shift="") if run.shift else run for run in shown]
    parts = []
    for is_struck, alike in groupby(shown, key=lambda run: run.is_struck):
        by_style = groupby(alike, key=lambda run: (run.shift, run.is_formula))
        text = _with_scripts([_as_one([*group]) for _, group in by_style])
        parts.append(struck(text) if is_struck else text)
    return with_numbers_apart("".join(parts))


def _as_one(alike: list[Run]) -> Run:
    texts = [run.text for run in alike]
    if alike[0].is_formula:
        return Run(joined(texts), alike[0].shift)
    return Run("".join(texts), alike[0].shift)


def with_numbers_apart(text: str) -> str:
    """Put a space between a struck number and the one that replaces it, so that nobody takes them for one."""
    if STRIKE not in text:
        return text
    return STRUCK_NUMBER.sub(r"\1 ", text)


def _with_scripts(runs: list[Run]) -> str:
    if len(runs) == 1 and not runs[0].shift:
        return runs[0].text
    parts = [run.text if len(run.text) > MAX_SCRIPT_CHARS else shifted(run.text, run.shift) for run in runs]
    # Two plain runs never meet, so one side of each seam is a script or a formula.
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
    """Each sentence and line has marks of its own, so that it is still marked when it is quoted alone."""
    return "\n".join(map(_struck_line, text.replace(STRIKE, "").split("\n")))


def _struck_line(line: str) -> str:
    parts = []
    done = 0
    for start, end in sentences(line):
        parts += [line[done:start], STRIKE, line[start:end], STRIKE]
        done = end
    return "".join(parts) + line[done:]


def shifted(text: str, shift: Shift) -> str:
    """Write 10^6, 2^(n+1), H₂O and V_max. Signs such as ® and the ending of 3rd need no mark."""
    script = text.strip()
    if not shift or not script or (shift == "raised" and _needs_no_mark(script)):
        return text
    return text.replace(script, _marked(script, shift), 1)


def _marked(script: str, shift: Shift) -> str:
    if shift == "lowered" and script.isascii() and script.isdigit():
        return script.translate(SUBSCRIPT_DIGITS)
    if not (len(script) == 1 or EXPONENT.fullmatch(script) or BRACKETED.fullmatch(script)):
        script = f"({script})"
    return {"raised": "^", "lowered": "_"}[shift] + script


def _needs_no_mark(script: str) -> bool:
    if script in ORDINAL_ENDINGS or CENTS.fullmatch(script):
        return True
    return not any(char.isalnum() or char in "∞+−" for char in script)


def seam(before: str, after: str) -> str:
    """Return the space that keeps two parts of a formula apart, where x^2 and 3 would read as x^23."""
    end = before[-MAX_OPEN_END_CHARS:]
    if after.startswith(("(", "√", "∛", "∜")) and DIVISOR_END.search(end):
        return " "
    if not (before and after[:1].isalnum()) or after[0] in "₀₁₂₃₄₅₆₇₈₉":
        return ""
    if OPEN_END.search(end) or (before[-1].isalnum() and FRACTION_START.match(after)):
        return " "
    return ""


def joined(parts: Iterable[str]) -> str:
    """Join the parts of a formula. Digits run on, since programs give 10^6 as a 1 and then 0^6."""
    kept: list[str] = []
    for part in filter(None, parts):
        if kept and seam(kept[-1], part):
            kept.append(" ")
        kept.append(part)
    return "".join(kept)


def finished(formula: str) -> str:
    """Return a whole formula on one line."""
    formula = NEEDED_SPACE.sub(" ", in_plain_letters(formula)).replace(SOFT_SPACE, "")
    return TWICE_BRACKETED.sub(r"\1", " ".join(formula.split()))


def named(name: str) -> str:
    """A name such as sin stands apart from the letters around it, once the formula is `finished`."""
    return SOFT_SPACE + name + SOFT_SPACE


def grouped(text: str) -> str:
    text = text.strip()
    if OPERAND.fullmatch(text) or BRACKETED.fullmatch(text):
        return text
    return f"({text})"


def fraction(numerator: str, denominator: str) -> str:
    return f"{grouped(numerator)}/{grouped(denominator)}"


def stacked(upper: str, lower: str) -> str:
    """Without a bar between them, they are a binomial coefficient, or else conditions below each other."""
    if any(sign in upper + lower for sign in RELATIONS):
        return rows([[upper], [lower]])
    return f"{grouped(upper)} choose {grouped(lower)}"


def root(radicand: str, degree: str = "") -> str:
    if sign := ROOT_SIGNS.get(degree.strip()):
        return sign + grouped(radicand)
    return f"{grouped(radicand)}^({fraction('1', degree)})"


def scripted(base: str, lower: str = "", upper: str = "") -> str:
    """Write a formula's base with what stands below and above it."""
    base = base.strip()
    upper = upper.strip().replace("∘", "°")
    if COMPOUND_END.search(base[-MAX_OPEN_END_CHARS:]):
        base = grouped(base)
    if lower := lower.strip():
        base += _marked(lower, "lowered")
    if upper.strip(PRIMES):
        return base + _marked(upper, "raised")
    return base + upper


def accented(base: str, accent: str) -> str:
    """Put the accent over the base. Whatever else stands there is written as a raised script."""
    base = base.strip()
    accent = ACCENTS.get(accent.strip(), accent.strip())
    if not COMBINING.fullmatch(accent):
        return scripted(base, upper=accent)
    if base.isdecimal():  # The bar of a repeating decimal covers each digit.
        return "".join(digit + accent for digit in base)
    return grouped(base) + accent


def barred(text: str) -> str:
    """A line above makes 0.3 a third, and x a mean. Above words it only adorns them."""
    if text.isdecimal() or (text.isalpha() and len(text) <= 2):
        return accented(text, "¯")
    return text


def rows(cells: Iterable[Iterable[str]]) -> str:
    """Write a matrix, or equations below each other, as [1, 2; 3, 4]."""
    lines = [_row([cell.strip() for cell in row]) for row in cells]
    if len(lines) <= 1:
        return "".join(lines)
    return f"[{'; '.join(lines)}]"


def _row(cells: list[str]) -> str:
    """An equation is cut into cells only to align it. In a matrix, an empty cell keeps its place."""
    if any(cell.startswith(RELATIONS) or cell.endswith(RELATIONS) for cell in cells):
        return " ".join(filter(None, cells))
    return ", ".join(cell.removesuffix(",") for cell in cells).rstrip(", ")


def with_unread_formulas(page: Page) -> Page:
    """Add the formulas and the signs that are marked in its text to what the page says of its unread parts."""
    notes = [page.unread]
    for mark, name in ((UNREAD_FORMULA, "formula"), (UNKNOWN, "sign")):
        if (count := page.text.count(mark)) == 1:
            notes.append(f"1 {name} is not read, and marked {mark}")
        elif count:
            notes.append(f"{count:,} {name}s are not read, and marked {mark}")
    return replace(page, unread="; ".join(filter(None, notes)))
