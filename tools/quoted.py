"""The phrases that a query puts in quotation marks, and where they stand in a text."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..core.evidence import Page, Passage
from .spelling import MARKS, SEGMENTED, SEGMENTED_RUN, SUPERSCRIPTS
from .terms import UNSPACED, UNSPACED_RUN, terms

MAX_PHRASES = 10
# A mark after a letter or digit opens nothing, as in 5" disk, and a minus before one rules the phrase out.
QUOTED = re.compile(r'(?P<minus>(?<!\S)-)?(?:(?<![A-Za-z\d])"([^"]+)"|[“„]([^“”]+)[”“]|「([^「」]+)」)')
SPACED_LETTER = rf"[^\W_{UNSPACED}{SEGMENTED}{SUPERSCRIPTS}]"
IN_A_WORD = re.compile(f"(?:{SPACED_LETTER}|(?![{SEGMENTED}])[{MARKS}])")
UNSPACED_LETTER = re.compile(f"[{UNSPACED}{SEGMENTED}]")
POINTS = "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0652\u0670]*+"
"""The vowel points of Hebrew and Arabic, which writers may leave out."""
DIGITS = frozenset("0123456789₀₁₂₃₄₅₆₇₈₉")
POWER = re.compile(f"[{SUPERSCRIPTS}]+")
PIECE = re.compile(r"\^[-−+]?[0-9]+|[A-Za-z]+|.")
SUPERSCRIPT = str.maketrans("0123456789-+−", SUPERSCRIPTS + "⁻")
MARKUP = r"(?:[*`\\\u00ad]|~~)*+"
GAP = r"(?:(?:[*`_]|~~)*+[\s|])++(?:[*`_]|~~)*+"
LOOKALIKES = ("'’‘", '"“”', "-‐‑–—−", ",，", ":：", ";；", "(（", ")）", "?？", "!！")


class Phrase(NamedTuple):
    text: str
    pattern: re.Pattern[str]
    """It matches whole words in any case, across line breaks and Markdown's marks."""

    @property
    def terms(self) -> list[str]:
        """Those that the index has for any text with the phrase.

        It holds a lone Chinese character only in a pair, and where a Thai word ends depends on what surrounds it.
        """
        own = terms(SEGMENTED_RUN.sub(" ", self.text))
        return [term for term in own if len(term) > 1 or not UNSPACED_RUN.match(term)]

    def starts_in(self, text: str) -> list[int]:
        return [match.start() for match in self.pattern.finditer(text)]


def phrases_of(query: str) -> list[Phrase]:
    texts = (" ".join(match[match.lastindex or 0].split()) for match in QUOTED.finditer(query) if not match["minus"])
    return [Phrase(text, _pattern(text)) for text in dict.fromkeys(texts) if text][:MAX_PHRASES]


def is_all_quoted(query: str) -> bool:
    return not terms(QUOTED.sub(" ", query))


def _pattern(text: str) -> re.Pattern[str]:
    text = POWER.sub(lambda power: "^" + unicodedata.normalize("NFKC", power[0]), text)
    text = unicodedata.normalize("NFC", re.sub(POINTS, "", text).strip() or text)
    pattern = GAP.join(_word(PIECE.findall(word)) for word in text.split())
    if IN_A_WORD.match(text[0]):
        pattern = f"(?<!{IN_A_WORD.pattern}){pattern}"
    if IN_A_WORD.match(text[-1]):
        pattern += f"(?!{IN_A_WORD.pattern})"
    # 577 is not in 1,577, and 3 is not in 3.5.
    if text[0].isdigit():
        pattern = rf"(?<!\d[.,]){pattern}"
    if text[-1].isdigit():
        pattern += r"(?![.,]\d)"
    return re.compile(pattern, re.IGNORECASE)


def _word(pieces: Sequence[str]) -> str:
    pattern = _piece(pieces[0])
    for before, piece in pairwise(pieces):
        if UNSPACED_LETTER.search(before + piece):
            pattern += r"[\s*`]*?"
        elif piece not in "*`\\":
            pattern += MARKUP
        pattern += _piece(piece)
    return pattern


def _piece(piece: str) -> str:
    """Match each way to write it: H2O as H₂O, 10^6 as 10⁶, and é as e with its accent."""
    if len(piece) > 1 and piece[0] == "^":
        return f"(?:\\^{''.join(map(_piece, piece[1:]))}|{piece[1:].translate(SUPERSCRIPT)}(?![{SUPERSCRIPTS}]))"
    if piece in DIGITS:
        return f"[{unicodedata.digit(piece)}{chr(ord('₀') + unicodedata.digit(piece))}]"
    if unicodedata.bidirectional(piece[0]) in ("R", "AL"):
        return piece + POINTS
    if (decomposed := unicodedata.normalize("NFD", piece)) != piece:
        return f"(?:{re.escape(piece)}|{re.escape(decomposed)})"
    for alike in LOOKALIKES:
        if piece in alike:
            return f"[{re.escape(alike)}]"
    return re.escape(piece)


class Occurrences:
    """Where some phrases begin in some pages."""

    def __init__(self, phrases: Sequence[Phrase], pages: Sequence[Page]) -> None:
        self.phrases = phrases
        self.pages = pages
        self._starts = {page: [phrase.starts_in(page.text) for phrase in phrases] for page in pages}
        self.found = any(starts for own in self._starts.values() for starts in own)

    def in_page(self, page: Page) -> list[int]:
        """A count for each phrase."""
        return [len(starts) for starts in self._starts[page]]

    def in_passage(self, passage: Passage) -> list[int]:
        starts = self._starts[passage.page]
        return [bisect_left(own, passage.end) - bisect_left(own, passage.start) for own in starts]
