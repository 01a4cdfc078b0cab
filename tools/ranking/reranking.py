"""Put the best of a ranking by words in a better order, with the scores of a model that has read them."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from ...core.evidence import Link, Passage
from ..passages import table_header
from .links import words_of
from .ranker import Ranked

T = TypeVar("T")
Scorer = Callable[[str, Sequence[str]], list[float] | None]
"""Gives the log-odds that each text answers a query, or None if there is no model to ask."""

MAX_PASSAGES = 40
MAX_LINKS = 60
MODEL_SHARE = 0.4
"""The rest of a score is the words' own, which also know the engine's order, titles and snippets."""
SOFTNESS = 4
"""A text that is this far below the best, in log-odds, keeps about a third of the model's share."""


def rerank_passages(scorer: Scorer, ranked: Ranked, query: str) -> Ranked:
    texts = [as_read(passage) for _, passage in ranked[:MAX_PASSAGES]]
    return _blended(scorer, ranked, query, texts)


def rerank_links(
    scorer: Scorer, ranked: list[tuple[float, Link]], titles: Mapping[Link, str], query: str
) -> list[tuple[float, Link]]:
    """A label such as "Limits" says little without the title of the page that it is on."""
    texts = [f"{titles[link]} > {words_of(link)}" for _, link in ranked[:MAX_LINKS]]
    return _blended(scorer, ranked, query, texts)


def as_read(passage: Passage) -> str:
    return f"{passage.page.title}\n{passage.heading}\n{table_header(passage)}{passage.text}"


def _blended(scorer: Scorer, ranked: list[tuple[float, T]], query: str, texts: list[str]) -> list[tuple[float, T]]:
    """`texts` stand for the first of `ranked`. The others get nothing from the model, so they stay behind."""
    if len(texts) < 2 or not query.strip() or not (odds := scorer(query, texts)):
        return ranked
    best = max(odds)
    shares = [math.exp((each - best) / SOFTNESS) for each in odds] + [0] * (len(ranked) - len(odds))
    top = ranked[0][0] or 1
    blended = [
        (MODEL_SHARE * share + (1 - MODEL_SHARE) * score / top, item)
        for share, (score, item) in zip(shares, ranked, strict=True)
    ]
    return sorted(blended, key=lambda pair: -pair[0])
