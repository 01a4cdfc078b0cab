"""The words of a claim can all be in its source and still say something else. Say when that may be so."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher

from ...core.language import HAN, simplified
from ..terms import terms
from .excerpts import Sentence
from .figures import words_and_figures
from .reading import Reading

OPPOSITES = [
    tuple(frozenset(terms(side)) for side in pair.split("/"))
    for pair in (
        "increase rise rose risen grow grew gain/decrease reduce fall fell drop decline shrank",
        "增长 增加 上升 上涨/下降 减少 下跌",
        "more higher larger greater above over faster 高于 超过/less fewer lower smaller below under slower 低于 少于",
        "maximum largest highest most 最大 最高 最多/minimum smallest lowest least 最小 最低 最少",
        "enable allow permit approve 允许 启用/disable forbid prohibit prevent reject 禁止 禁用",
        "won win profit 盈利/lost lose loss 亏损",
        "always/rarely sometimes",
    )
]
QUALIFIER = re.compile(
    r"\b(?:may|might|could|plan(?:s|ned) to|propos|expected to|alleged|rumou?r|myth|false|except|no (?:\w+ )?evidence"
    r"|(?:fewer|less) than|up to \d)|[?？]|可能|[计計]划|[预預][计計]|[据據][称稱]|[谣謠]言|除了"
)
TOKEN = re.compile(f"[{HAN}]|[^\\W_{HAN}]+")
# Exchanging one of these for another changes nothing. A pronoun may become whatever it stood for.
IDLE = frozenset(TOKEN.findall("a an the is are was were has have had in on at of and also that 的了是为于在和与"))
PRONOUNS = frozenset(TOKEN.findall("it its he his she her they their this i we my our 它他她其该"))
NEARLY_THE_SAME = 0.6


def turned(text: str, claim: Reading, chosen: Sequence[Sentence]) -> bool:
    best = chosen[0]
    source = best.reading
    within = len(claim.words - source.words) <= len(claim.words) / 4
    return (
        _negation_differs(claim, chosen)
        or _swapped(claim, source)
        or _opposed(claim.words, source.words)
        or (within and bool(QUALIFIER.search(best.text)) and not QUALIFIER.search(text))
        or (sum(sentence.is_row for sentence in chosen) > 1 and not source.words >= claim.words)
        or _altered(_tokens(text), _tokens(best.text))
    )


def _negation_differs(claim: Reading, chosen: Sequence[Sentence]) -> bool:
    best = chosen[0].reading
    denied = frozenset().union(*(each.reading.denied for each in chosen))
    if claim.denied:
        return not denied or bool(claim.denied & best.words and not claim.denied & denied)
    return bool(best.denied & claim.words)


def _opposed(claim: frozenset[str], source: frozenset[str]) -> bool:
    """The claim has one side of a pair such as rose and fell, and the source only the other."""
    return any(
        claim & said and not source & said and (source - claim) & other
        for pair in OPPOSITES
        for said, other in (pair, pair[::-1])
    )


def _swapped(claim: Reading, source: Reading) -> bool:
    """A word stands between two names in both, and the names stand the other way round."""
    shared = [item for item in dict.fromkeys(claim.items) if item in source.words]
    names = claim.names | claim.opening
    return any(
        source.items.index(last) < source.items.index(word) < source.items.index(first)
        for first, word, last in zip(shared, shared[1:], shared[2:], strict=False)
        if first in names and word not in names and last in names
    )


def _tokens(text: str) -> list[str]:
    """Small words too. Figures are judged elsewhere, so all look alike here."""
    parts = words_and_figures(simplified(unicodedata.normalize("NFKC", text)))
    words = [word for part in parts for word in (TOKEN.findall(part.casefold()) if isinstance(part, str) else ["#"])]
    return [word if word in PRONOUNS | IDLE else "".join(terms(word)) or word for word in words]


def _altered(claim: list[str], source: list[str]) -> bool:
    """It is the source's sentence with a word exchanged, which may be a synonym or its opposite."""
    if sorted(claim) == sorted(source) and claim != source and not "".join(claim).isascii():
        return True  # Chinese has no capitals to show which names changed places
    edits = SequenceMatcher(None, claim, source, autojunk=False).get_opcodes()
    if sum(end - start for kind, start, end, _, _ in edits if kind == "equal") < NEARLY_THE_SAME * len(claim):
        return False
    if any(kind == "insert" and set(source[first:last]) - IDLE == {"by"} for kind, _, _, first, last in edits[1:-1]):
        return True
    changes = [(claim[start:end], source[first:last]) for kind, start, end, first, last in edits if kind != "equal"]
    changes = [(said, stood) for said, stood in changes if set(said) - IDLE - PRONOUNS - {"#"}]
    # More changes, or longer ones, make a paraphrase, which the share of its words judges.
    if len(changes) > 2 or any(_length(said) > 2 for said, _ in changes):
        return False
    return any(
        0 < _length(stood) <= 2 and set(stood) - IDLE - {"#"} and not PRONOUNS.intersection(stood)
        for _, stood in changes
    )


def _length(tokens: list[str]) -> float:
    return sum(1 if token.isascii() else 1 / 3 for token in tokens if token not in IDLE)
