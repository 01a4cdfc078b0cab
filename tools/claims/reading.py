"""A sentence as the check sees it: its terms and figures in order, its names, and the words that can turn its sense."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from ...core.language import HAN, simplified
from ..terms import terms
from .figures import Figure, words_and_figures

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
NEGATION = re.compile(
    r"\b(?:not(?! only)|no|never|cannot|without|neither|nor|none|unable|fail(?:s|ed)? to)\b|n['’]t\b"
    r"|不(?![同仅断少久])|没|未(?!来)|无(?!论)|并非",
    re.IGNORECASE,
)
CAPITALISED = re.compile(r"(?<![A-Za-z\d_])(?:[A-Z][A-Za-z\dÀ-ž]*|[a-z]+[A-Z\d_]\w*)", re.ASCII)
LATIN_WORD = re.compile(r"[A-Za-z][A-Za-z\d]+")
QUOTATION = re.compile(r'"([^"]{3,})"|“([^”]{3,})”|「([^」]{2,})」')
ENGLISH = re.compile(r"\b(?:the|of|and|is|are|was|to|that|with|for|has|by)\b", re.IGNORECASE)
OTHER_LATIN = re.compile(r"\b(?:l[ae]s?|el|los|de[lrs]?|die|das|und|est|ist|et|une?|que|von|wurde|het|il|di|em)\b")


@dataclass(frozen=True)
class Reading:
    items: tuple[Item, ...]
    words: frozenset[str]
    figures: tuple[Figure, ...]
    names: frozenset[str]
    opening: frozenset[str]
    """Its first word, which has a capital whether or not it is a name."""
    denied: frozenset[str]
    """The words that follow a negation."""

    def has(self, item: Item) -> bool:
        return item in self.words if isinstance(item, str) else any(map(item.equals, self.figures))


@lru_cache(maxsize=20_000)
def read(sentence: str) -> Reading:
    text = simplified(unicodedata.normalize("NFKC", sentence))
    parts = list(words_and_figures(text))
    items = [item for part in parts for item in (terms(part) if isinstance(part, str) else [part])]
    items = [item for item in items if item not in LINKING_WORDS]
    words = frozenset(item for item in items if isinstance(item, str))
    first = re.match(r"\W*([A-Z][a-z]+)\b", text)
    # In Chinese, whatever stands in Latin letters is a name.
    pattern = LATIN_WORD if language_of(text) == "CJK" else CAPITALISED
    names = words.intersection(terms(" ".join(pattern.findall(text, first.end() if first else 0))))
    return Reading(
        tuple(items),
        words,
        tuple(item for item in items if isinstance(item, Figure)),
        frozenset(name for name in names if len(name) > 1),
        words.intersection(terms(first[1])) if first else frozenset(),
        frozenset(word for rest in NEGATION.split(text)[1:] for word in terms(rest)[:3] or [""]),
    )


def quotations(text: str) -> list[str]:
    return ["".join(groups) for groups in QUOTATION.findall(text)]


def bare(text: str) -> str:
    """Letters and digits only, so that spacing and punctuation do not tell two wordings apart."""
    return re.sub(r"[\W_]+", "", simplified(unicodedata.normalize("NFKC", text)).casefold())


def language_of(text: str) -> str:
    """Only as finely as it takes to know that two texts' words cannot be compared."""
    text = text[:3000]
    if 8 * len(re.findall(f"[{HAN}]", text)) > len(re.findall("[A-Za-z]", text)):
        return "CJK"
    other = re.findall(r"[^\W\d_A-Za-zÀ-ž]", text)
    if 2 * len(other) > len(re.findall(r"[^\W\d_]", text)):
        return unicodedata.name(other[0], "?").split()[0]
    return "other Latin" if len(OTHER_LATIN.findall(text)) > len(ENGLISH.findall(text)) + 1 else "English"
