"""The steps that lead from an address to a page: a button's label, the filling of a form, or a scroll.

`Page.pressed` keeps them as text. Those that are no press hold a tab, which no label does.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from urllib.parse import quote, urlencode

from ...core.errors import ActionError
from ...core.evidence import Page
from ...core.text import well_formed_throughout

SCROLL = "scroll\t"
FILL = "fill\t"
ACT = "act\t"
"""It fills in a form that could change something, so that not even a GET may leave unapproved."""
DIRECTIVE = ":~:"
"""Browsers hide from a page what follows this in its fragment, so the address still opens the form."""
MAX_FILL_CHARS = 10_000
TITLE_CHARS = 120

Values = dict[str, list[str]]


def values_from(written: object) -> Values:
    """Read the argument of `navigate`. Some models give the object itself, and not its JSON."""
    if isinstance(written, str):
        try:
            written = json.loads(written, strict=False)
        except (ValueError, RecursionError):
            written = None
    if not isinstance(written, Mapping):
        raise ActionError('`fill` must be a JSON object of fields and their values, such as {"q": "tides"}')
    if len(str(written)) > MAX_FILL_CHARS:
        raise ActionError(f"`fill` is longer than {MAX_FILL_CHARS:,} characters, which is the limit")
    values = {}
    for name, given in well_formed_throughout(dict(written)).items():
        several = given if isinstance(given, list) else [given]
        if given is not None:
            values[str(name)] = [each if isinstance(each, str) else json.dumps(each) for each in several]
    return values


def fill_step(values: Values, kind: str = FILL) -> str:
    return kind + as_json(values)


def as_json(values: Values) -> str:
    plain = {name: given[0] if len(given) == 1 else given for name, given in values.items()}
    return json.dumps(plain, ensure_ascii=False)


def is_fill(step: str) -> bool:
    return step.startswith((FILL, ACT))


def values_of(step: str) -> Values:
    return values_from(step.partition("\t")[2])


def filled_by(steps: Sequence[str]) -> Values:
    """All that these steps have filled in."""
    filled: Values = {}
    for step in filter(is_fill, steps):
        filled |= values_of(step)
    return filled


def in_words(step: str) -> str:
    if step == SCROLL:
        return "scroll"
    if is_fill(step):
        return f"fill in {as_json(values_of(step))}"
    return f"press {step}"


def start_of(url: str) -> str:
    """The address at which a page's steps begin."""
    return url.partition(DIRECTIVE)[0].removesuffix("#")


def reached_by(page: Page, url: str, steps: Sequence[str]) -> Page:
    """The page as what those steps lead to. Its address and title say what was filled in, so it is its own source."""
    url = start_of(url)
    filled = filled_by(steps)
    if not filled:
        return replace(page, url=url, pressed=tuple(steps))
    if "#" not in url:
        url += "#"
    url += f"{DIRECTIVE}form={urlencode(filled, doseq=True, quote_via=quote)}"
    said = "; ".join(f"{name} = {', '.join(given)}" for name, given in filled.items())
    title = f"{page.title} (form: {' '.join(said.split())[:TITLE_CHARS]})"
    return replace(page, url=url, title=title.strip(), pressed=tuple(steps))
