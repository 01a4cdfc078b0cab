"""A style sheet's own variables, as in `text-decoration: var(--was)`."""

import re
from collections.abc import Iterable

from .styles import Block

DEFINITION = re.compile(r"(?<![\w-])(--[\w-]++)\s*+:([^;]{0,100}+)(?![^;])")
USE = re.compile(r"var\(\s*+(--[\w-]++)\s*+(?:,([^()]{0,100}+))?\)")
ROOT = re.compile(r"(?:\A|,)\s*+(?::root|html|body)\s*+(?:,|\Z)")
MAX_LEVELS = 3


def variables_of(blocks: Iterable[Block]) -> dict[str, str]:
    """Return those that are set for the whole page."""
    bodies = [block.body for block in blocks if "--" in block.body and ROOT.search(block.selectors)]
    return dict(DEFINITION.findall(";".join(bodies)))


def resolved(body: str, variables: dict[str, str]) -> str:
    if "var(" not in body:
        return body
    own = dict(DEFINITION.findall(body))

    def value(use: re.Match[str]) -> str:
        return str(own.get(use[1]) or variables.get(use[1]) or use[2] or "").strip()

    limit = 10 * len(body)
    for _ in range(MAX_LEVELS):
        body = USE.sub(value, body)[:limit]
    return body
