"""The cheap stage of the claim check. It settles the plain cases, and says which a model should look at."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from ...core.evidence import Passage
from ...core.report import Verdict
from .binding import belongs, in_step
from .excerpts import LONGEST_QUOTE, Sentence, excerpt, sentences_of, setting
from .reading import Reading, bare, language_of, opposed, quotations, read

# Shares of a claim's words and figures that its excerpt holds.
UNRELATED, LIKELY, PLAIN = 0.25, 0.62, 0.9
WIDE_GAP = 5


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    """What stands if no model is asked."""
    settled: bool
    excerpt: Sequence[Sentence]
    share: float = 0
    gap: int = 0
    """The most words in a row that the excerpt lacks, where the two are in one language."""
    thin: bool = False
    """Much of the claim is not in the source's words. Only a good model can tell a paraphrase from an invention."""


def examine(text: str, evidence: Sequence[Passage], labels: str = "") -> Finding:
    """`labels` say what a bare value is about, as a cell's row and column do. They need not be the source's words."""
    claim, own = read(f"{labels}: {text}" if labels else text), read(text)
    chosen = excerpt(claim, evidence)
    around = read(" ".join(map(setting, evidence)))
    everything = [around, *(sentence.reading for passage in evidence for sentence in sentences_of(passage))]
    if len(everything) == 1 or not claim.items:
        return Finding("unsupported" if claim.items else "uncertain", True, chosen)
    near = [around, *(sentence.reading for sentence in chosen)]
    share = sum(any(reading.has(item) for reading in near) for item in set(claim.items)) / len(set(claim.items))
    missing = {item for item in claim.items if not any(reading.has(item) for reading in everything)}
    foreign = all(language_of(passage.text) != language_of(text) for passage in evidence)

    stated = [figure for reading in everything for figure in reading.figures]
    absent = [figure for figure in claim.figures if figure in missing]
    wrong = any(not figure.spelled and not any(map(figure.resembles, stated)) for figure in absent if own.has(figure))
    # A name or a quotation may have been translated. Latin letters in a Chinese claim have not.
    if not foreign or language_of(text) == "CJK":
        wrong |= any(_is_unknown(name, evidence) for name in own.names & missing)
    if not foreign:
        source = bare(" ".join(passage.text for passage in evidence))
        wrong |= any(bare(part) not in source for quoted in quotations(text) for part in re.split(r"…|\.{3}", quoted))
    gap = 0 if foreign else longest_gap(own, near)
    thin = not foreign and not labels and (share < LIKELY or gap >= WIDE_GAP)
    if wrong or (share < UNRELATED and not foreign):
        return Finding("unsupported", wrong, chosen, share, gap, thin)
    if foreign or not chosen:
        # Names and figures show where to look, but what is said of them may stand in the next sentence.
        short = [
            sentence for passage in evidence if len(passage.text) <= LONGEST_QUOTE for sentence in sentences_of(passage)
        ]
        return Finding("uncertain", False, list(dict.fromkeys([*chosen, *short])), share)

    doubtful = (
        share < LIKELY
        or bool(absent or (claim.names | claim.opening) & missing)
        or _turned(claim, chosen)
        or not all(belongs(figure, claim, chosen, around) for figure in claim.figures)
    )
    plain = not doubtful and _is_plain(claim, chosen[0], around)
    return Finding("uncertain" if doubtful else "supported", plain, chosen, share, gap, thin)


def longest_gap(claim: Reading, source: Sequence[Reading]) -> int:
    runs = groupby(claim.items, lambda item: any(reading.has(item) for reading in source))
    # One new Chinese word makes about three new pairs of characters.
    return int(
        max((sum(1 if str(item).isascii() else 0.4 for item in run) for held, run in runs if not held), default=0)
    )


def _is_unknown(name: str, evidence: Sequence[Passage]) -> bool:
    """A passage often says "it" for what its page is about. Whether it means this name is then for the model."""
    return not any(name in passage.page.text.casefold() for passage in evidence if passage.text != passage.page.text)


def _turned(claim: Reading, chosen: Sequence[Sentence]) -> bool:
    """The words are there, but the sense may be the opposite, or two names may have changed places."""
    best = chosen[0].reading
    denied = frozenset().union(*(each.reading.denied for each in chosen))
    if (claim.denied and not denied) or (claim.denied & best.words and not claim.denied & denied):
        return True
    if best.denied & claim.words and not claim.denied:
        return True
    return _swapped(claim, best) or opposed(claim.words, best.words)


def _swapped(claim: Reading, source: Reading) -> bool:
    """A word stands between two names in both, and the names stand the other way round."""
    shared = [item for item in dict.fromkeys(claim.items) if item in source.words]
    names = claim.names | claim.opening
    return any(
        first in names
        and word not in names
        and last in names
        and source.items.index(last) < source.items.index(word) < source.items.index(first)
        for first, word, last in zip(shared, shared[1:], shared[2:], strict=False)
    )


def _is_plain(claim: Reading, best: Sentence, around: Reading) -> bool:
    """The claim is one sentence of the source, nearly word for word and with little left out of its middle."""
    own = [item for item in claim.items if best.reading.has(item) or not around.has(item)]
    shared = [item for item in own if best.reading.has(item)]
    if len(shared) < PLAIN * len(own) or not in_step(claim.items, best.reading, best.reading.figures):
        return False
    return len(best.reading.items) <= 1.5 * len(shared) + 1
