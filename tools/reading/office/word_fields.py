"""The fields that Word draws anew each time, and for which it stores no result: EQ and SYMBOL."""

import re
from collections.abc import Iterator

from .. import notation
from ..notation import UNREAD_FORMULA
from ..symbols import PRIVATE, UNKNOWN, as_drawn

MAX_EQ_CHARS = 5_000
MAX_DEPTH = 40
EQ = re.compile(r"\s*EQ\b(.*)", re.IGNORECASE | re.DOTALL)
SYMBOL = re.compile(r'\s*SYMBOL\s+(0x[\da-f]{1,4}|\d{1,5})\b(?:.*?\\f\s*"?([^"\\]*))?', re.IGNORECASE)
FORMAT_SWITCH = re.compile(r'\\\*\s*(?:"[^"]*"|\w+)')
OPTION = r"\\(?:[lrbfv]c\s*\\.|[a-z]{2}\s*-?\d*)\s*"
TOKEN = re.compile(rf"\\[a-z]\s*(?:{OPTION})*+\(|\\.|.", re.IGNORECASE | re.DOTALL)
SIGN_OPTION = re.compile(r"\\([lrbfv]c)\s*\\(.)", re.IGNORECASE)
CLOSING = {"(": ")", "[": "]", "{": "}", "<": ">"}


def symbol(code: int, font: str) -> str:
    sign = as_drawn(chr(code), font)
    if PRIVATE.match(sign):
        return UNKNOWN
    return sign


def drawn_field(code: str) -> str:
    """Return what the field shows, or nothing if it is of another kind."""
    if found := SYMBOL.match(code):
        base = 16 if found[1].lower().startswith("0x") else 10
        return symbol(int(found[1], base), (found[2] or "").strip())
    if not (found := EQ.match(code)):
        return ""
    if len(code) > MAX_EQ_CHARS:
        return UNREAD_FORMULA
    instructions = FORMAT_SWITCH.sub("", found[1])
    # Where the comma is the decimal sign, a semicolon separates the arguments.
    separator = ";" if re.search(r"(?<!\\);", instructions) else ","
    try:
        return notation.finished(separator.join(_arguments(iter(TOKEN.findall(instructions)), separator, 0)))
    except ValueError:
        return UNREAD_FORMULA


def _arguments(tokens: Iterator[str], separator: str, depth: int) -> list[str]:
    """Read up to the closing bracket."""
    if depth > MAX_DEPTH:
        raise ValueError
    arguments = [""]
    for token in tokens:
        if token == ")" and depth:
            break
        if token == separator:
            arguments.append("")
        elif token == "(":
            arguments[-1] += f"({separator.join(_arguments(tokens, separator, depth + 1))})"
        elif len(token) > 2:
            built = _built(token, [each.strip() for each in _arguments(tokens, separator, depth + 1)])
            arguments[-1] = notation.joined([arguments[-1], built]) + notation.SOFT_SPACE
        else:
            arguments[-1] += token[-1]
    return arguments


def _built(switch: str, arguments: list[str]) -> str:
    signs: dict[str, str] = {option.lower(): sign for option, sign in SIGN_OPTION.findall(switch)}
    switch = switch.lower()
    match switch[1], arguments:
        case "f", [numerator, denominator]:
            return notation.fraction(numerator, denominator)
        case "r", [radicand]:
            return notation.root(radicand)
        case "r", [degree, radicand]:
            return notation.root(radicand, degree)
        case "i", [lower, upper, term]:
            sign = signs.get("fc") or signs.get("vc") or "∫"
            if "\\su" in switch:
                sign = "∑"
            elif "\\pr" in switch:
                sign = "∏"
            return f"{notation.scripted(sign, lower, upper)} {term}"
        case "s", [upper, lower]:
            return notation.scripted("", lower, upper)
        case "s", [script] if "\\do" in switch:
            return notation.scripted("", lower=script)
        case "s", [script]:
            return notation.scripted("", upper=script)
        case "a", _:
            columns = re.search(r"\\co\s*([1-9]\d*)", switch)
            width = int(columns[1]) if columns else 1
            return notation.rows(arguments[start : start + width] for start in range(0, len(arguments), width))
        case "b", _:
            opening = signs.get("bc", "" if signs else "(")
            closing = CLOSING.get(opening, opening)
            return signs.get("lc", opening) + ",".join(arguments) + signs.get("rc", closing)
        case "o", [guide, base] if guide.startswith("^") and not base.startswith(("^", "_")):
            return base  # A phonetic guide stands above its word, and is left out as in ruby.
        case "o" | "l" | "x" | "d", _:
            return " ".join(arguments)
    raise ValueError
