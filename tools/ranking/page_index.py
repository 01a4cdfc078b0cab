"""Which terms stand in which passages. A page is cut and tokenised once, into arrays a few times its text's size."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.evidence import Page, Passage
from ..link_lists import link_share
from ..page_caches import PerPage
from ..passages import split
from ..stems import is_english, stems
from ..table_headers import tables_of
from ..terms import name_terms, terms

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Term = str | tuple[str, str] | frozenset[str]
"""A pair is two neighbours, so that a name or a phrase counts for more than its words. Of a set, any one will do."""

MAX_TABLE_PIECES = 6
PAIRING = np.int64(0x5851F42D4C957F2D)


class Index(NamedTuple):
    spans: list[tuple[int, int, str]]
    """Each passage's start, end and heading."""
    lengths: Integers
    """Numbers do not count, or a table would seem many times as wordy as it is."""
    figures: Floats
    """For a piece of a table, the share of its terms that are numbers. For other passages, 0."""
    continues: NDArray[np.bool_]
    """Whether each passage is a later piece of a small table."""
    linked: Floats
    """The share of each passage that is links."""
    keys: Integers
    """Sorted hashes: one for each time that a term stands in a passage."""
    places: NDArray[np.unsignedinteger]
    """For each key, the place of the passage that it stands in."""


def _hashes(words: Sequence[str]) -> Integers:
    return np.fromiter(map(hash, words), np.int64, len(words))


def _paired(first: Integers, second: Integers) -> Integers:
    return first * PAIRING + second


def _as_pairs(term: Term) -> list[tuple[str, str]]:
    if isinstance(term, tuple):
        return [term]
    if isinstance(term, frozenset):
        return [("", each) for each in term]
    return [("", term)]


@PerPage
def index_of(page: Page) -> Index:
    passages = split(page)
    title = name_terms(page)
    header_above = tables_of(page).header_above
    english = is_english(page.text)
    words = []
    stemmed = []
    for passage in passages:
        heading = passage.heading
        if passage.text.startswith("#"):
            heading = ""  # The text begins with its heading, which must not count twice.
        words.append(title + terms(f"{heading} {header_above(passage.start)} {passage.text}"))
        stemmed.append(stems(f"{page.title}\n{heading}\n{passage.text}", english))
    keys = _hashes([*chain.from_iterable(words)])
    numbered = np.arange(len(words), dtype=np.min_scalar_type(len(words)))
    places = numbered.repeat([*map(len, words)])
    together = places[:-1] == places[1:]
    keys = np.concatenate([keys, _paired(keys[:-1], keys[1:])[together], _hashes([*chain.from_iterable(stemmed)])])
    places = np.concatenate([places, places[1:][together], numbered.repeat([*map(len, stemmed)])])
    order = keys.argsort()
    sizes = np.fromiter(map(len, words), np.int64)
    numbers = np.fromiter((len([*filter(str.isdigit, own)]) for own in words), np.int64)
    in_table, continues = _table_pieces(page, passages)
    figures = np.where(in_table, numbers / sizes.clip(1), 0)
    spans = [(each.start, each.end, each.heading) for each in passages]
    linked = np.fromiter(map(link_share, passages), float)
    return Index(spans, sizes - numbers, figures, continues, linked, keys[order], places[order])


def _table_pieces(page: Page, passages: Sequence[Passage]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which passages hold rows, and which of those go on with a small table."""
    in_table = np.zeros(len(passages), bool)
    continues = np.zeros(len(passages), bool)
    for table in tables_of(page).tables:
        first = bisect_right(passages, table.start, key=lambda passage: passage.end)
        stop = bisect_left(passages, table.end, key=lambda passage: passage.start)
        in_table[first:stop] = True
        # A passage that holds the end of one table and the start of the next must not chain them.
        if stop - first <= MAX_TABLE_PIECES and not continues[first : first + 1].any():
            continues[first + 1 : stop] = True
    return in_table, continues


class Matches(NamedTuple):
    """One row for each term in each passage that has it."""

    terms: Integers
    places: Integers
    counts: Integers

    def merged(self, groups: Integers) -> "Matches":
        """The same for groups of passages. `groups` has each passage's group."""
        cells, rows = np.unique(self.terms * len(groups) + groups[self.places], return_inverse=True)
        return Matches(*np.divmod(cells, len(groups)), np.bincount(rows, self.counts).astype(np.int64))


class Pool:
    """The passages of some pages, numbered throughout. Making one costs nothing once its pages are indexed."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self.pages = pages
        self.indexes = [index_of(page) for page in pages]
        self.firsts = [0, *accumulate(len(index.spans) for index in self.indexes)]
        """The place of each page's first passage."""
        self.size = self.firsts.pop()

    def passage(self, place: int) -> Passage:
        number = bisect_left(self.firsts, place + 1) - 1
        return Passage(self.pages[number], *self.indexes[number].spans[place - self.firsts[number]])

    def passages(self) -> list[Passage]:
        indexed = zip(self.pages, self.indexes, strict=True)
        return [Passage(page, *span) for page, index in indexed for span in index.spans]

    def matches(self, wanted: Sequence[Term]) -> Matches:
        alternatives = [_as_pairs(term) for term in wanted]
        pairs = [*chain.from_iterable(alternatives)]
        firsts = _hashes([first for first, _ in pairs])
        lasts = _hashes([last for _, last in pairs])
        keys = np.where([bool(first) for first, _ in pairs], _paired(firsts, lasts), lasts)
        rows = np.arange(len(pairs)) * self.size
        found = [np.empty(0, np.int64)]
        for first, index in zip(self.firsts, self.indexes, strict=True):
            starts = index.keys.searchsorted(keys)
            sizes = index.keys.searchsorted(keys, "right") - starts
            if total := sizes.sum():
                held = np.arange(total) + (starts + sizes - sizes.cumsum()).repeat(sizes)
                found.append((rows + first).repeat(sizes) + index.places[held])
        cells, counts = np.unique(np.concatenate(found), return_counts=True)
        key_rows, places = np.divmod(cells, self.size or 1)
        # A set counts as often as the commonest of its members does.
        owners = np.arange(len(wanted)).repeat([*map(len, alternatives)])
        cells, merged = np.unique(owners[key_rows] * self.size + places, return_inverse=True)
        most = np.zeros(len(cells), np.int64)
        np.maximum.at(most, merged, counts)
        return Matches(*np.divmod(cells, self.size or 1), most)
