"""The terms by which text is indexed and ranked: stemmed words, and character pairs where words have no spaces."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

from ..core.language import HAN, KANA_AND_HANGUL, simplified

UNSPACED = HAN + KANA_AND_HANGUL
TOKEN = re.compile(f"([{UNSPACED}]+)|([^\\W_{UNSPACED}]+)")
ACCENTS = re.compile("[\u0300-\u036f]")
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be by did do does for from had has have how i in is it its of on or s that the their "
        "this to was were what when where which who whom whose why with",
    )
)
_stemmer, _stemmer_lock = Stemmer.Stemmer("english"), threading.Lock()


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def terms(text: str) -> list[str]:
    if not text.isascii():
        text = simplified(unicodedata.normalize("NFC", ACCENTS.sub("", unicodedata.normalize("NFKD", text))))
    found: list[str] = []
    for run, word in TOKEN.findall(text.casefold()):
        if run:
            found += [run[index : index + 2] for index in range(max(len(run) - 1, 1))]
        elif word not in STOP_WORDS:
            found.append(_stem(word))
    return found


def names(text: str, title: str) -> bool:
    """Whether the text has the title as it is written, less a closing remark such as that of "Mercury (planet)"."""
    name = title.split(" (")[0]
    return len(name.encode()) > 4 and name in text
