"""Find a model's quotation in the passages, so that a reader only ever sees the page's own words."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ...core.evidence import Passage
from ..passages import sentences
from ..reading.unmarking import without_struck
from ..terms import terms
from .reading import setting

Span = tuple[int, int]
"""A stretch of a page's text."""

MAX_QUOTE_CHARS = 900
MAX_CLOSEST_SENTENCES = 3
LINE_MARKER = re.compile(r"(?:#{1,6}|[-*+]) +")
ELLIPSIS = re.compile(r"…|\.{3}")
WORD = re.compile(r"[^\W_]+")


def find_quotes(quotes: Sequence[str], claim: str, passages: Sequence[Passage]) -> dict[Passage, Span] | None:
    """Returns the whole sentences or rows that hold the quotes, or None unless all are the source's words.

    A quote may come from around a passage, such as its title. It then has no span.
    """
    parts = [part for quote in quotes for part in ELLIPSIS.split(quote) if terms(part)]
    if not parts:
        return None
    wanted = set(terms(claim))

    def likeness(place: tuple[Passage, Span]) -> int:
        passage, (start, end) = place
        return len(wanted.intersection(terms(passage.page.text[start:end])))

    spans: dict[Passage, list[Span]] = {}
    for part in parts:
        places = [(passage, span) for passage in passages for span in _exactly(part, passage)]
        places = places or [(passage, span) for passage in passages for span in _with_gaps(part, passage)]
        if places:
            passage, span = max(places, key=likeness)
            spans.setdefault(passage, []).append(span)
        elif not any(_letters(part)[0] in _letters(f"{setting(each)} {each.text}")[0] for each in passages):
            return None
    return {passage: joined(passage, own) for passage, own in spans.items()}


def closest_span(claim: str, passage: Passage) -> Span:
    """Across languages no sentence may share a term with the claim. The quote is then the passage's opening."""
    spans = closest_sentences(claim, passage) or sentences_of(passage)
    if not spans:
        return passage.start, passage.start
    return joined(passage, spans)


def closest_sentences(claim: str, passage: Passage) -> list[Span]:
    """The best comes first, and each adds most to what those before it hold of the claim."""
    wanted = set(terms(claim))
    held = {span: wanted.intersection(terms(passage.page.text[slice(*span)])) for span in sentences_of(passage)}
    chosen: list[Span] = []

    def stands(span: Span) -> bool:
        """A struck sentence is often followed by its new wording, which is the one to quote."""
        return bool(without_struck(passage.page.text[slice(*span)]))

    while held and len(chosen) < MAX_CLOSEST_SENTENCES:
        best = max(held, key=lambda span: (len(held[span] & wanted), stands(span)))
        if not held[best] & wanted:
            break
        chosen.append(best)
        wanted -= held.pop(best)
    return chosen


def joined(passage: Passage, spans: Sequence[Span]) -> Span:
    """One unbroken stretch from the first span, with as many of the others as a quote has room for."""
    start, end = spans[0]
    for other_start, other_end in spans[1:]:
        if max(end, other_end) - min(start, other_start) <= MAX_QUOTE_CHARS:
            start = min(start, other_start)
            end = max(end, other_end)
    if marker := LINE_MARKER.match(passage.page.text, start, end):
        start = marker.end()
    return start, end


@lru_cache(maxsize=256)
def sentences_of(passage: Passage) -> list[Span]:
    return [(passage.start + start, passage.start + end) for start, end in sentences(passage.text)]


def _exactly(quote: str, passage: Passage) -> Iterator[Span]:
    """Spacing, punctuation and letter case may differ."""
    letters, places = _letters(passage.text)
    for found in re.finditer(re.escape(_letters(quote)[0]), letters):
        first = passage.start + places[found.start()]
        last = passage.start + places[found.end() - 1]
        touched = [(start, end) for start, end in sentences_of(passage) if start <= last and first < end]
        yield touched[0][0], touched[-1][1]


def _with_gaps(quote: str, passage: Passage) -> list[Span]:
    """A model quotes a row as its name and one cell, without the cells between."""
    return [span for span in sentences_of(passage) if _has_in_order(quote, passage.page.text[slice(*span)])]


def _has_in_order(quote: str, text: str) -> bool:
    words = iter(WORD.findall(text.casefold()))
    return all(word in words for word in WORD.findall(quote.casefold()))


@lru_cache(maxsize=256)
def _letters(text: str) -> tuple[str, list[int]]:
    """The text's letters and digits in one form, and where each stands."""
    letters = []
    places: list[int] = []
    for found in re.finditer(r"[^\W_]", text):
        folded = unicodedata.normalize("NFKC", found[0]).casefold()
        letters.append(folded)
        places += [found.start()] * len(folded)
    return "".join(letters), places
