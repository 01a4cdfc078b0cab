"""Whether a file still says what a run read in it.

A run keeps the text and not the file, and it may be older than today's reader, which orders columns, joins hyphens and
repeats a table's headers in its own way. So equal texts cannot be asked for.
"""

import re
from collections import Counter
from itertools import pairwise

from ....core.evidence import Page
from .highlights import folded

WORD = re.compile(r"[^\W_]+")
# The first row of a table, or one whose first cell is empty or gives the units.
HEADER = re.compile(r"(?:\A|^(?!\|).*\n)(\|.*)|^(\| *[|(].*)", re.MULTILINE)
FIGURE = re.compile(r"\d+")


def says_the_same(read: Page, now: Page) -> bool:
    words_read = WORD.findall(read.text)
    words_now = WORD.findall(now.text)
    if words_read == words_now:
        return True
    if Counter(words_read) == Counter(words_now) or len(read.page_starts) != len(now.page_starts):
        return False  # Words or pages have changed places.
    return all(
        _has_lost_nothing(before, after) and _has_nothing_new(before, after)
        for before, after in zip(_pages(read), _pages(now), strict=True)
    )


def _pages(page: Page) -> list[str]:
    return [page.text[start:end] for start, end in pairwise([*(page.page_starts or [0]), len(page.text)])]


def _has_lost_nothing(before: str, after: str) -> bool:
    # An earlier reader gave 10^6 as "106" or as "10 6".
    figures = Counter(FIGURE.findall(after)) | Counter(FIGURE.findall(after.replace("^", "")))
    return Counter(folded(before)) <= Counter(folded(after)) and Counter(FIGURE.findall(before)) <= figures


def _has_nothing_new(before: str, after: str) -> bool:
    """A word that seems new must be one that was cut or joined in another way, or a header that is repeated."""
    words_before = Counter(WORD.findall(before))
    words_after = Counter(WORD.findall(after))
    letters = folded(before)
    headers = " ".join(found[1] or found[2] for found in HEADER.finditer(after))
    repeated = set(WORD.findall(headers))
    surplus = words_after - words_before
    if not all(folded(word) in letters for word in surplus):
        return False
    new = [word for word in surplus.elements() if word not in repeated]
    return Counter(folded("".join(new))) <= Counter(folded("".join((words_before - words_after).elements())))
