"""The secrets of source code. They are string literals, and a type or an operator may part one from its name."""

import re
from collections.abc import Iterator

from .fields import Span
from .labels import HINT, LABEL, is_secret, may_be_secret

LITERAL = r"""[a-z@]?["'`](?P<value>[^\s"'`]{1,200})["'`]"""
NAMED = re.compile(
    rf"""(?P<label>{LABEL})["'$]?[\w\[\]:&*?<> ]{{0,30}}?\)? ?(?:[:!=]?==?|<-|\|\||\?\?|\bor\b) *{LITERAL}""",
    re.IGNORECASE,
)
AFTER_USER = re.compile(
    rf"""(?:login|auth\w*|getConnection|credentials?) ?=? ?\((?:[^(),\n]{{1,200}}, *){{1,2}}{LITERAL} ?\)""",
    re.IGNORECASE,
)
EXPRESSION = re.compile(r"(?:self|this)\.\w+\W*|[A-Za-z_]+(?:\.[A-Za-z_]+)*[(\[][A-Za-z_.,\[\]() ]*[;:]?")


def in_program(text: str) -> Iterator[Span]:
    start = 0
    for line in text.split("\n"):
        if HINT.search(line.lower()):
            for found in NAMED.finditer(line):
                if is_secret(found["label"], found["value"]):
                    yield start + found.start("value"), start + found.end("value")
        start += len(line) + 1
    yield from (found.span("value") for found in AFTER_USER.finditer(text) if may_be_secret(found["value"]))


def is_expression(text: str, span: Span) -> bool:
    """In `password = input(prompt)`, what follows the label is code, and no secret."""
    start, end = span
    return text[start - 1 : start] in (" ", "=") and bool(EXPRESSION.fullmatch(text, start, end))
