"""Rank a corpus's passages with FTS5 in a time that hardly grows with the corpus.

FTS5 scores every passage that has any term of a query, and some terms are in most passages. So the rarest terms choose
the passages, and the commoner ones only add to their scores. In a small corpus all terms count as rare.
"""

import json
import sqlite3
from collections.abc import Collection
from itertools import accumulate, chain
from typing import NamedTuple

from ..stems import stems_by_term
from ..terms import terms
from .corpus_index import PER_FILE

MAX_TERMS = 300
"""Of a longer query, the first so many different words count."""
MAX_SCORED = 2000
MAX_SKIMMED = 20_000
"""Occurrences of a query's rare terms, and of its commoner ones. The commonest of all weigh next to nothing."""
# SQLite takes the other columns of a group from the row that has its minimum.
RANKED = f"""
select best, id, start, stop from (
    select min(rank) as best, rowid as id from passages where passages match ? and rank match 'bm25(3, 1)' {{}}
    group by rowid / {PER_FILE} order by 1 limit ?
) join passages on passages.rowid = id
"""
HOLDERS = "select count(*) from passages where passages match ? {}"
IN_FILES = f"and rowid between ? and ? and rowid / {PER_FILE} in (select value from json_each(?))"


class Match(NamedTuple):
    file: int
    start: int
    stop: int
    score: float


class Queries:
    def __init__(self, db: sqlite3.Connection, holders: dict[str, int], files: Collection[int] = ()) -> None:
        """`holders` remembers how many passages have each term. With `files`, no others are looked at."""
        self._db = db
        self._holders = holders
        self._condition = ""
        self._values: tuple[object, ...] = ()
        if files:
            self._condition = IN_FILES
            self._values = min(files) * PER_FILE, (max(files) + 1) * PER_FILE, json.dumps([*files])

    def only_in(self, files: Collection[int]) -> "Queries":
        return Queries(self._db, {}, files)

    def best(self, text: str, limit: int) -> list[Match]:
        """The best passage of each of the best documents, so that a long document crowds out no other."""
        stems = self._held_stems(text)
        # One stem stands for a word's other forms, but not if it is rarer than the word, which it would outweigh.
        wider = [own[-1] for word, own in stems.items() if self._count(own[-1]) > self._count(word)]
        if len(_phrases(text)) == 1:  # All of a lone word's stems, below, tell its forms from other words better.
            wider = []
        matches = self._best([*dict.fromkeys(_phrases(text) + wider)], limit)
        if stems and len(matches) < limit:
            matches += _below(matches, self._best([*dict.fromkeys(chain.from_iterable(stems.values()))], limit))
        return matches[:limit]

    def _held_stems(self, text: str) -> dict[str, list[str]]:
        """The stems of each word that any passage has, with the rarest first."""
        held = {}
        for term, stems in [*stems_by_term(text).items()][:MAX_TERMS]:
            if own := self._by_rarity([*filter(self._count, map(_phrase, stems))]):
                held[_phrase(term)] = own
        return held

    def _best(self, phrases: list[str], limit: int) -> list[Match]:
        rare = self._rarest(phrases, MAX_SCORED)
        others = self._by_rarity([each for each in phrases if each not in rare])
        common = self._rarest(others, MAX_SKIMMED)
        # A passage has its whole score in the first, or else in the second.
        matches = []
        if rare and common:
            matches.append(f"{_any(rare)} AND {_any(common)}")
        if rare:
            matches.append(_any(rare))
        if not others or sum(map(self._holders.__getitem__, rare)) >= limit:
            return self._ranked(matches, limit)
        # The rare terms choose too few. Two common ones together are rare too, and one alone is the last resort.
        if len(others) > 1:
            matches.append(f"{others[0]} AND {_any(common[1:] or others[1:2])}")
        else:
            matches.append(others[0])
        return self._ranked(matches, limit) or self._ranked(others[:1], limit)

    def best_headed(self, heading: str, text: str, limit: int) -> list[Match]:
        """Among those with a term of `heading` in their own, or in their page's title."""
        headed = self._rarest(_phrases(heading), 4 * MAX_SCORED)
        about = self._rarest(_phrases(text), MAX_SKIMMED)
        if not (headed and about):
            return []
        return self._ranked([f"heading: {_any(headed)} AND {_any(about)}"], limit)

    def _count(self, phrase: str) -> int:
        if phrase not in self._holders:
            counted = self._db.execute(HOLDERS.format(self._condition), (phrase, *self._values))
            self._holders[phrase] = counted.fetchone()[0]
        return self._holders[phrase]

    def _by_rarity(self, phrases: list[str]) -> list[str]:
        return sorted(phrases, key=self._count)

    def _rarest(self, phrases: list[str], max_occurrences: int) -> list[str]:
        """As many as occur no more than `max_occurrences` times together."""
        ordered = self._by_rarity(phrases)
        totals = accumulate(map(self._holders.__getitem__, ordered))
        return [phrase for phrase, total in zip(ordered, totals, strict=True) if total <= max_occurrences]

    def _ranked(self, matches: list[str], limit: int) -> list[Match]:
        query = RANKED.format(self._condition)
        rows = sorted(row for match in matches for row in self._db.execute(query, (match, *self._values, limit)))
        best: dict[int, Match] = {}
        for score, rowid, start, stop in rows:
            file = rowid // PER_FILE
            best.setdefault(file, Match(file, start, stop, -score))  # FTS5's best score is its lowest.
        return [*best.values()][:limit]


def _below(matches: list[Match], others: list[Match]) -> list[Match]:
    """Return those of the others that add a document, with lower scores than any of the matches."""
    if not matches:
        return others
    found = {match.file for match in matches}
    added = [other for other in others if other.file not in found]
    return [other._replace(score=matches[-1].score / 2 * other.score / added[0].score) for other in added]


def _phrases(text: str) -> list[str]:
    wanted = list(dict.fromkeys(terms(text)))[:MAX_TERMS]
    return [_phrase(term) for term in wanted]


def _phrase(term: str) -> str:
    """A lone Chinese character is found as the start of a pair."""
    if len(term) == 1 and not term.isascii():
        return f'"{term}"*'
    return f'"{term}"'


def _any(phrases: list[str]) -> str:
    return f"({' OR '.join(phrases)})"
