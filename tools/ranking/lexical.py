"""Rank passages by their words."""

import math
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TypeVar

import numpy as np

from ...core.evidence import Passage
from ..stems import stems_by_term
from ..terms import names, terms
from .page_index import Floats, Matches, Pool, Term
from .ranker import Candidate

Number = TypeVar("Number", float, Floats)
MAX_CLOSEST = 40
# These are BM25's usual parameters, for the saturation of a term and for the length of a text.
K1 = 1.2
B = 0.6
INTENT_WEIGHT = 0.7
PAIR_WEIGHT = 0.3
ANY_FORM = 0.6
"""The share of a word's weight that any of its forms earns. The rest is for the form that was asked for."""
FROM_TABLE = 0.9
"""A piece of a small table makes up this share of its gap to the score of the whole table."""
FIGURES_BONUS = 0.7
"""A table of figures gains up to this share. It names a matter once, where the prose about it repeats the name."""
# The bonuses are shares of the best BM25 score of the search.
TITLE_BONUS = 0.2
RANK_BONUS = 0.2
SNIPPET_BONUS = 0.2
NAMED_BONUS = 0.4
LEAD_BONUS = 0.1
"""A page's first passage says what its subject is."""


def wanted_terms(query: str, intent: str = "") -> dict[Term, float]:
    asked = terms(query)
    weights: dict[Term, float] = dict.fromkeys(terms(intent), INTENT_WEIGHT)
    weights.update(dict.fromkeys(asked, 1.0))
    weights.update(dict.fromkeys(pairwise(asked), PAIR_WEIGHT))
    return weights


def _in_any_form(query: str, intent: str) -> dict[Term, float]:
    weights = wanted_terms(query, intent)
    for term, stems in stems_by_term(f"{query}\n{intent}").items():
        weight = weights.get(term, 1.0)
        weights[term] = (1 - ANY_FORM) * weight
        weights[frozenset([term, *stems])] = ANY_FORM * weight
    return weights


def bm25(labels: Sequence[Counter[str]], wanted: Mapping[Term, float]) -> list[float]:
    """Scores short texts that are not worth an index, such as the labels of links."""
    lengths = [label.total() for label in labels]
    average = 1.0
    if any(lengths):
        average = sum(lengths) / len(lengths)
    scores = [0.0] * len(labels)
    for term, weight in wanted.items():
        if isinstance(term, str):
            counts = {index: label[term] for index, label in enumerate(labels) if term in label}
            worth = weight * _rarity(len(counts), len(labels))
            for index, count in counts.items():
                scores[index] += worth * _saturated(count, lengths[index] / average)
    return scores


def _rarity(holders: int, among: int) -> float:
    return math.log(1 + (among - holders + 0.5) / (holders + 0.5))


def _saturated(count: Number, length: Number) -> Number:
    """`length` is relative to the average."""
    return count * (K1 + 1) / (count + K1 * (1 - B + B * length))


def _scores(pool: Pool, wanted: Mapping[Term, float]) -> Floats:
    """A query's words are often spread over the rows of a table, so a small table is scored whole as well."""
    found = pool.matches([*wanted])
    lengths = np.concatenate([index.lengths for index in pool.indexes]) / 1
    alone = _bm25_shares(found, lengths, wanted)
    groups = np.cumsum(~np.concatenate([index.continues for index in pool.indexes])) - 1
    whole = _bm25_shares(found.merged(groups), np.bincount(groups, lengths) / 1, wanted)[groups]
    is_piece = np.bincount(groups)[groups] > 1
    return np.where(is_piece, alone + FROM_TABLE * (whole - alone).clip(0), alone)


def _bm25_shares(found: Matches, lengths: Floats, wanted: Mapping[Term, float]) -> Floats:
    """The BM25 score of each text, as a share of the best."""
    size = len(lengths)
    holders = np.bincount(found.terms, minlength=len(wanted)).tolist()
    worth = np.array([weight * _rarity(own, size) for weight, own in zip(wanted.values(), holders, strict=True)])
    relative: Floats = lengths[found.places] / (lengths.mean() or 1)
    scores = np.bincount(found.places, worth[found.terms] * _saturated(found.counts / 1, relative), size)
    return scores / float(scores.max() or 1)


def closest_passages(pool: Pool, text: str) -> list[Passage]:
    """The passages that share the most of the text's rarer terms, whatever their length."""
    wanted = wanted_terms(text)
    found = pool.matches([*wanted])
    holders = np.bincount(found.terms, minlength=len(wanted)).clip(1)
    worth = np.fromiter(wanted.values(), float) * np.log1p(pool.size / holders)
    scores = np.bincount(found.places, worth[found.terms])
    held = scores.nonzero()[0]
    return [pool.passage(place) for place in held[(-scores[held]).argsort(kind="stable")[:MAX_CLOSEST]].tolist()]


@lru_cache(maxsize=4096)
def _name_terms(name: str) -> frozenset[str]:
    """The terms of a name, without a closing remark in brackets, as in "Mercury (planet)"."""
    return frozenset(terms(name.split(" (")[0]))


def _share(part: frozenset[str], whole: Container[str]) -> float:
    if not part:
        return 0.0
    return len([term for term in part if term in whole]) / len(part)


def rank_passages(candidates: Sequence[Candidate], query: str, intent: str) -> list[tuple[float, Passage]]:
    """Returns the best first. `candidates` are in the engine's order."""
    pool = Pool([candidate.page for candidate in candidates])
    asked = set(terms(query or intent))
    if not pool.size:
        return []
    bonuses = np.concatenate([_bonuses(candidate, rank, asked) for rank, candidate in enumerate(candidates)])
    # A table of contents matches every query and answers none.
    weights = 1 - np.concatenate([index.linked for index in pool.indexes]) ** 2 / 2
    weights *= 1 + FIGURES_BONUS * np.concatenate([index.figures for index in pool.indexes])
    weights *= np.repeat([each.weight for each in candidates], [len(index.spans) for index in pool.indexes])
    scores = (_scores(pool, _in_any_form(query, intent)) + bonuses) * weights
    order = (-scores).argsort(kind="stable")
    passages = pool.passages()
    ranked = zip(scores[order].tolist(), map(passages.__getitem__, order.tolist()), strict=True)
    return _with_named_pages_raised(list(ranked))


def _bonuses(candidate: Candidate, rank: int, asked: set[str]) -> Floats:
    """The bonus of each of the candidate's passages."""
    own = Pool([candidate.page])
    headings = [heading for _, _, heading in own.indexes[0].spans]
    shares = {name: _share(_name_terms(name), asked) for name in {candidate.page.title, *headings}}
    named = np.fromiter(map(shares.__getitem__, headings), float).clip(shares[candidate.page.title])
    bonuses: Floats = TITLE_BONUS * named**2 + RANK_BONUS / (1 + rank)
    bonuses[:1] += LEAD_BONUS
    if snippet := [*set(terms(candidate.snippet))]:
        bonuses += SNIPPET_BONUS * (np.bincount(own.matches(snippet).places, minlength=own.size) / len(snippet)) ** 2
    return bonuses


def _with_named_pages_raised(ranked: list[tuple[float, Passage]]) -> list[tuple[float, Passage]]:
    """The next fact of a chain is often on a page that the best passage names. Each such page's best passage rises."""
    met: set[str] = set()
    for index, (score, passage) in enumerate(ranked):
        best = ranked[0][1]
        title = passage.page.title
        if title not in met and names(best.text, title) and not names(best.page.title, title):
            ranked[index] = min(score + NAMED_BONUS * ranked[0][0], ranked[0][0]), passage
        met.add(title)
    return sorted(ranked, key=lambda pair: -pair[0])
