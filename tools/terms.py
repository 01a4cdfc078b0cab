"""The terms by which text is indexed and ranked: stemmed words, and character pairs where words have no spaces."""

import re
import threading
from itertools import chain
from operator import add
from posixpath import splitext

import Stemmer

from ..core.evidence import Page
from ..core.language import HAN, KANA_AND_HANGUL
from .spelling import MARKS, folded, segmented

UNSPACED = HAN + KANA_AND_HANGUL
UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
WORD = re.compile(rf"[^\W_](?:[^\W_]|[{MARKS}])*+")
# A year stands apart from what is written onto it, as in FY2019, 2023Q2 and Q22023.
WITH_YEAR = re.compile(r"([a-z]+|[qh][1-4]|)((?:19|20)\d\d)([a-z][a-z\d]*|)")
SHORT_YEAR = re.compile(r"fy(\d\d)([a-z][a-z\d]*|)")
CAPITAL_WITHIN = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
UNIT_WITH_POWER = re.compile(r"([kcm]?m|ft)([23])")
"""km2 must match km² and km^2."""
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be by did do does for from had has have how i in is it its of on or s that the their "
        "this to was were what when where which who whom whose why with",
    )
)
MAX_REMEMBERED = 50_000
MAX_REMEMBERED_CHARS = 40
_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


class _Stems(dict[str, tuple[str, ...]]):
    """Remembers the stems of what stands between two spaces. Most of it recurs, and a dict is the fastest cache."""

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        stems: tuple[str, ...] = ()
        if not WORD.fullmatch(chunk):
            stems = tuple(chain.from_iterable(map(self.__getitem__, WORD.findall(chunk))))
        elif unit := UNIT_WITH_POWER.fullmatch(chunk):
            stems = unit.groups()
        elif (dated := WITH_YEAR.fullmatch(chunk)) and dated[2] != chunk:
            stems = tuple(chain.from_iterable(map(self.__getitem__, filter(None, dated.groups()))))
        elif short := SHORT_YEAR.fullmatch(chunk):
            stems = self[f"fy20{short[1]}{short[2]}"]
        elif chunk not in STOP_WORDS:
            with _stemmer_lock:
                stems = (_stemmer.stemWord(chunk),)
        if len(self) >= MAX_REMEMBERED:
            self.clear()
        if len(chunk) <= MAX_REMEMBERED_CHARS:
            self[chunk] = stems
        return stems


_stems = _Stems()


def terms(text: str) -> list[str]:
    """Only English is stemmed here. `stems` has what other languages need besides."""
    text = folded(text)
    found: list[str] = []
    parts = [text]
    if not text.isascii():
        parts = UNSPACED_RUN.split(segmented(text))
    for place, part in enumerate(parts):
        is_spaced = place % 2 == 0  # `split` puts each unspaced run between two spaced parts.
        if is_spaced:
            found += chain.from_iterable(map(_stems.__getitem__, part.split()))
        elif len(part) == 1:
            found.append(part)
        else:
            found += map(add, part, part[1:])
    return found


def path_words(path: str) -> str:
    """The path without its suffix, and with AnnualReport as two words."""
    return CAPITAL_WITHIN.sub(" ", splitext(path)[0])


def name_terms(page: Page) -> list[str]:
    """The terms of a page's title, and those that its path adds."""
    title = terms(page.title)
    return title + [term for term in terms(path_words(page.path)) if term not in title]


def names(text: str, title: str) -> bool:
    """Tell whether the text has the title as it is written, less a closing remark as in "Mercury (planet)"."""
    name = title.split(" (")[0]
    return len(name.encode()) > 4 and name in text
