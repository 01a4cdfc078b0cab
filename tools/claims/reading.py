"""A text as code can compare it: its terms and figures in order, and its names."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from urllib.parse import unquote

from ...core.evidence import Passage
from ...core.language import HAN, simplified
from ..passages import table_header
from ..reading.unmarking import in_one_spelling
from ..terms import terms
from .figures import SCALES, Figure, words_and_figures

Item = str | Figure

# They join a sentence to others, and claim nothing themselves.
LINKING_WORDS = frozenset(
    terms(
        """he she his her him they them we our you your these those there then than been being will would also but
        however while whereas although though after before during into about such both each other so thus therefore
        additionally furthermore moreover meanwhile similarly likewise instead overall contrast hand finally if
        because since as according example later despite unlike following like some this"""
    )
)
CAPITALISED = re.compile(r"(?<![A-Za-z\d_])(?:[A-Z][A-Za-z\dÀ-ž]*|[a-z]+[A-Z\d_]\w*)", re.ASCII)
ENGLISH = re.compile(r"\b(?:the|of|and|is|are|was|to|that|with|for|has|by)\b", re.IGNORECASE)
OTHER_LATIN = re.compile(r"\b(?:l[ae]s?|el|los|de[lrs]?|die|das|und|est|ist|et|une?|que|von|wurde|het|il|di|em)\b")
TABLE_SCALE = re.compile(
    r"\b(thousand|million|billion)(?:s\b|(?=\)))|(?<![\d ])(千|百万|万|亿)[美港欧]?元", re.IGNORECASE
)


@dataclass(frozen=True)
class Reading:
    items: tuple[Item, ...]
    words: frozenset[str]
    figures: tuple[Figure, ...]
    names: frozenset[str]
    """The words with capitals, but for the first word, which has one anyway."""

    def has(self, item: Item) -> bool:
        if isinstance(item, str):
            return item in self.words
        return any(map(item.equals, self.figures))


def normalised(sentence: str) -> str:
    return simplified(" ".join(in_one_spelling(sentence).split()))


@lru_cache(maxsize=20_000)
def read(sentence: str) -> Reading:
    text = normalised(sentence)
    items: list[Item] = []
    for part in words_and_figures(text):
        if isinstance(part, str):
            items += [term for term in terms(part) if term not in LINKING_WORDS]
        else:
            items.append(part)
    words = frozenset(item for item in items if isinstance(item, str))
    capitalised = CAPITALISED.findall(re.sub(r"\A\W*[A-Z][a-z]+\b", "", text))
    names = frozenset(name for name in words.intersection(terms(" ".join(capitalised))) if len(name) > 1)
    return Reading(tuple(items), words, tuple(item for item in items if isinstance(item, Figure)), names)


def setting(passage: Passage) -> str:
    """What a reader knows from around the passage."""
    page = passage.page
    inputs = [each.text for each in page.inputs]
    return " ".join([page.title, page.date, unquote(page.url), passage.heading, *inputs, table_header(passage)])


def stated_figures(passages: Sequence[Passage]) -> list[Figure]:
    """Under "(in millions)", a figure counts both as it is written and at that scale."""
    stated: list[Figure] = []
    for passage in passages:
        text = f"{setting(passage)} | {passage.text}"
        figures = read(text).figures
        stated += figures
        for name in {"".join(found).lower() for found in TABLE_SCALE.findall(simplified(text))}:
            for figure in figures:
                if not isinstance(figure.value, str) and not figure.is_date:
                    stated.append(replace(figure, value=figure.value * SCALES[name]))
    return stated


def missing_figures(text: str, passages: Sequence[Passage]) -> list[Figure]:
    """The figures of a text that no passage gives, even rounded."""
    stated = stated_figures(passages)
    return [
        figure
        for figure in read(text).figures
        if not any(figure.equals(other) or figure.resembles(other) for other in stated)
    ]


def bare(text: str) -> str:
    """Letters and digits only, so that spacing and punctuation do not tell two wordings apart."""
    return re.sub(r"[\W_]+", "", simplified(in_one_spelling(text)).casefold())


def language_of(text: str) -> str:
    """Only as finely as it takes to know that two texts' words cannot be compared."""
    text = text[:3000]
    if 8 * len(re.findall(f"[{HAN}]", text)) > len(re.findall("[A-Za-z]", text)):
        return "CJK"
    other = re.findall(r"[^\W\d_A-Za-zÀ-ž]", text)
    if 2 * len(other) > len(re.findall(r"[^\W\d_]", text)):
        return unicodedata.name(other[0], "?").split()[0]
    return "other Latin" if len(OTHER_LATIN.findall(text)) > len(ENGLISH.findall(text)) + 1 else "English"
