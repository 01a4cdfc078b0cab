"""Compute the formula that a judge gives for a figure which the writer worked out in its head."""

import ast
import math
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...core.evidence import Passage
from ..reading.unmarking import in_one_spelling
from .reading import missing_figures, read, setting

FORMULA = re.compile(r"(?P<expression>[^=~≈<>]{1,400})(?P<relation>[=~≈<>])=? *[$+]?(?P<figure>-?\d+(?:\.\d+)?)\D*")
NUMBER = re.compile(r"\d+(?:\.\d+)?")
THOUSANDS_MARK = re.compile(r"(?<=\d),(?=\d{3})")
SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**", "$": "", "%": ""})
OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
# A formula may use these without a source: counts, the calendar, the clock, bytes, and changes of scale.
CONSTANTS = {*range(13), 24, 52, 60, 360, 365, 366, 3600, 86400, *(1024**n for n in range(5))}
CONSTANTS |= {10**n for n in range(13)}
ABOUT = 0.1
"""How far a figure after "about" may be from the exact one."""
ROUND = 0.05
"""The same for a round number, such as 1,200 for 1,234."""


class UnusableFormula(Exception):
    """The message tells the judge what is wrong with it."""


@dataclass(frozen=True)
class Computed:
    expression: str
    value: str
    claimed: str
    holds: bool

    def __str__(self) -> str:
        return f"{self.expression} = {self.value}"


def compute_all(formulas: Sequence[str], claim: str, passages: Sequence[Passage], question: str = "") -> list[Computed]:
    """A result that is not the claim's would prove nothing. Only words such as "twice" and "a third" have no digits."""
    if not formulas:
        return []  # Most claims have none, so their passages need not be read for figures.
    known = _digits_in(" | ".join([question, *(f"{setting(passage)} | {passage.text}" for passage in passages)]))
    sums = [_compute(formula, known) for formula in formulas]
    strays = [each.claimed for each in sums if _digits(float(each.claimed)) not in _digits_in(claim)]
    results = {_digits(float(each.claimed)) for each in sums}
    worked_out = [figure for figure in missing_figures(claim, passages) if not (figure.spelled or figure.is_date)]
    if strays and any(results.isdisjoint(_digits_in(figure.written)) for figure in worked_out):
        raise UnusableFormula(f"{strays[0]} is not the figure that the sentence gives")
    return sums


def _compute(formula: str, known: set[str]) -> Computed:
    """`formula` is like `(520 - 410) / 410 * 100 = 26.8`. Its left side may use only the `known` figures."""
    found = FORMULA.fullmatch(_plain(formula).translate(SIGNS).strip())
    if not found:
        raise UnusableFormula("a formula is arithmetic, then =, ~, > or <, then the sentence's figure")
    expression = found["expression"].strip()
    for number in NUMBER.findall(expression):
        if float(number) not in CONSTANTS and _digits(float(number)) not in known:
            raise UnusableFormula(f"{number} is not in the cited passages")
    claimed = found["figure"]
    try:
        value = _value(ast.parse(expression, mode="eval").body)
    except (SyntaxError, ArithmeticError, ValueError, RecursionError) as error:
        raise UnusableFormula("a formula has only numbers, brackets and + - * / **") from error
    holds = _holds(value, found["relation"], claimed)
    if not holds and any(_holds(value * 10.0**power, "=", claimed) for power in range(-12, 13)):
        raise UnusableFormula(f"it gives {_shown(value)}: convert to the sentence's unit, or answer no")
    return Computed(expression, _shown(value), claimed, holds)


def _value(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.UnaryOp(op=ast.USub()):
            return -_value(node.operand)
        case ast.BinOp() if type(node.op) in OPERATORS:
            return OPERATORS[type(node.op)](_value(node.left), _value(node.right))
    raise ValueError


def _holds(value: float, relation: str, claimed: str) -> bool:
    figure = float(claimed)
    if relation == ">":
        return value > figure
    if relation == "<":
        return value < figure
    # A sentence gives the sign in words, as in "fell by 3%". The judge reads those.
    error = abs(abs(value) - abs(figure))
    whole, point, decimals = claimed.partition(".")
    if error <= 0.5001 * 10 ** -len(decimals):
        return True
    if relation != "=":
        return error <= ABOUT * abs(value)
    zeros = len(whole) - len(whole.rstrip("0"))
    return not point and error <= min(10**zeros / 2, ROUND * abs(value))


def _plain(text: str) -> str:
    return THOUSANDS_MARK.sub("", in_one_spelling(text))


def _digits(number: float) -> str:
    """The significant digits, which are the same at any scale."""
    return f"{abs(number):.11e}".partition("e")[0]


def _digits_in(text: str) -> set[str]:
    numbers = [float(number) for number in NUMBER.findall(_plain(text))]
    numbers += [figure.value for figure in read(text).figures if not isinstance(figure.value, str)]
    return set(map(_digits, numbers))


def _shown(value: float) -> str:
    if abs(value) >= 1:
        return f"{value:.3f}".rstrip("0").rstrip(".")
    return f"{value:.4g}"
