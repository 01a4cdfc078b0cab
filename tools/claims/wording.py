"""Judge a claim by its wording alone, which can show that a source says much the same, and seldom that it does not."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from ...core.language import HAN
from ..reading.unmarking import in_one_spelling, without_struck
from ..terms import terms
from .checker import Numbered
from .claim import REASONED, Claim, Finding
from .figures import Figure, words_and_figures
from .quotes import LINE_MARKER, closest_sentences, sentences_of
from .reading import Item, Reading, bare, missing_figures, normalised, read, setting
from .reasons import reason

MIN_SHARE = 0.6
"""Of a supported claim's terms and figures, the share that the closest sentences hold."""
NEAR_COPY = 0.6
"""Of a claim's words, the share that stands in the same order in a sentence that it nearly copies."""
NEGATION = re.compile(
    r"\b(?:not(?! only)|no|never|cannot|without)\b|n['’]t\b|不(?![同仅断少久])|没|未(?!来)|无(?!论)", re.I
)
TOKEN = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")
MEANINGFUL_SIGN = re.compile(r"[<>≤≥√∛∜∑∏∫]|(?<=[A-Za-z])[#+]+|\((?!(?:19|20)\d\d\))\$?\d[\d,.]*\)")
"""As in p < 0.05, C# and a loss of $(52). The terms of a text leave these out."""
SIGN = re.compile(rf"{MEANINGFUL_SIGN.pattern}|[=%$€£¥?？^]|(?<=\d)[.,/ _](?=\d)|(?<!\w)[-−+](?=\d)")


class WordingChecker:
    """`--checker lexical`."""

    async def check(self, text: Sequence[Claim], shown: Numbered = (), question: str = "") -> None:
        def examine_all() -> None:
            for claim in text:
                if claim.is_open and claim.passages:
                    claim.finding = examine(claim)
                elif claim.is_open:
                    claim.finding = examine_uncited(claim, text, question)

        await asyncio.to_thread(examine_all)


def examine(claim: Claim) -> Finding:
    if found := repeated(claim) or struck_out(claim) or refuted(claim):
        return found
    said = read(claim.labelled)
    own = read(claim.text)
    everything = read(" ".join(f"{setting(passage)} | {passage.text}" for passage in claim.passages))
    missing = [figure.written for figure in missing_figures(claim.text, claim.passages)]
    if missing:
        return Finding("uncertain", reason("missing", claim.text, ", ".join(dict.fromkeys(missing))))
    closest = _closest(claim)
    near = read(" | ".join([*map(setting, claim.passages), *closest]))
    is_held = own.items and own.names <= everything.words and _share(said, near) >= MIN_SHARE
    if closest and is_held and not _may_differ(claim, closest):
        return Finding("supported")
    return Finding("uncertain", reason("wording", claim.text))


def examine_uncited(claim: Claim, text: Sequence[Claim], question: str) -> Finding:
    """Without a model, only a new figure shows that a sentence is more than reasoning."""
    sourced = [each.labelled for each in text if each.passages or each.piece.get("support")]
    given = read(" | ".join([question, *sourced]))
    for figure in read(claim.text).figures:
        if (figure.is_measure or figure.unit == "year") and not figure.spelled and not given.has(figure):
            return Finding("unsupported", reason("no source", claim.text))
    return REASONED


def repeated(claim: Claim) -> Finding | None:
    """A claim is supported if it is whole sentences of its source. Even leaving out "may" can turn one round."""
    wanted = bare(claim.text)
    for passage in claim.passages:
        # A computation prints whatever its writer tells it to, and a cell means nothing without its labels.
        if passage.page.code or claim.piece["kind"] == "cell" or not wanted:
            continue
        spans = sentences_of(passage)
        for index, (start, _) in enumerate(spans):
            if marker := LINE_MARKER.match(passage.page.text, start):
                start = marker.end()
            for _, end in spans[index:]:
                source = without_struck(passage.page.text[start:end])
                if bare(source) == wanted and _signs(source) == _signs(claim.text):
                    return Finding("supported", quotes={passage: (start, end)})
                if not wanted.startswith(bare(source)):
                    break
    return None


def _signs(text: str) -> list[str]:
    return SIGN.findall(normalised(text))


def struck_out(claim: Claim) -> Finding | None:
    """A claim is in doubt if it needs a word or a figure that its closest sentence has only where it is struck out.

    It may still be right, as "the toll used to be 30" is.
    """
    said = read(claim.text)
    places = [(passage, span) for passage in claim.passages for span in closest_sentences(claim.labelled, passage)]
    written = [passage.page.text[slice(*span)] for passage, span in places]
    standing = list(map(without_struck, written))
    if standing == written:
        return None
    whole = read(" | ".join(written))
    rest = read(" | ".join(standing))
    if any(whole.has(item) and not rest.has(item) for item in said.items):
        passage, span = next(place for place, text in zip(places, written, strict=True) if text not in standing)
        return Finding("uncertain", reason("struck", claim.text), {passage: span})
    return None


def refuted(claim: Claim) -> Finding | None:
    """A claim is unsupported if its source is empty, or says the very same of another figure.

    A figure that is merely missing proves nothing, since it may be worked out or converted from those that are there.
    """
    if not any(passage.text.strip() for passage in claim.passages):
        return Finding("unsupported", reason("no text", claim.text))
    said = read(claim.text)
    missing = [figure for figure in missing_figures(claim.text, claim.passages) if not figure.spelled]
    if len(missing) != 1 or len(said.words) < 2:
        return None
    [figure] = missing
    for passage in claim.passages:
        for span in closest_sentences(claim.text, passage)[:1]:
            source = read(without_struck(passage.page.text[slice(*span)]))
            rivals = [other for other in source.figures if figure.rivals(other) and not said.has(other)]
            has_the_rest = all(source.has(item) or item == figure for item in said.items)
            if has_the_rest and len(rivals) == 1 and _can_be_compared(figure, rivals[0], claim):
                why = reason("other figure", claim.text, rivals[0].written, figure.written)
                return Finding("unsupported", why, {passage: span})
    return None


def _can_be_compared(figure: Figure, rival: Figure, claim: Claim) -> bool:
    """They cannot if the scale may stand elsewhere on the page, if one bounds the other, or if both may be parts."""
    if rival.written.startswith(f"{figure.written}^") and figure.value != 10:
        return False  # The raised number may be a footnote's mark.
    if figure.is_date or isinstance(figure.value, str) or isinstance(rival.value, str):
        return True
    if rival.written[-1].isdigit() and not figure.written[-1].isdigit():
        return False
    before = _word_before(figure, claim.text)
    return any(before == _word_before(rival, passage.text) for passage in claim.passages)


def _word_before(figure: Figure, text: str) -> list[str]:
    """It tells "rose by 5" from "rose to 12", and "nearly 200" from "carries 187"."""
    standing = " ".join(in_one_spelling(without_struck(text)).split())
    return TOKEN.findall(standing.partition(figure.written)[0].casefold())[-1:]


def drops_an_opening(claim: Claim) -> bool:
    """Whether it copies a sentence without its first words, which often hold a condition or narrow its subject."""
    said = read(claim.text).items
    for sentence in _closest(claim)[:1]:
        first_word = TOKEN.search(claim.text.casefold())
        if first_word and first_word[0] not in TOKEN.findall(sentence.casefold()):
            return False  # It has an opening of its own, such as a pronoun for the subject.
        written = read(sentence).items
        return any(written[start : start + len(said)] == said for start in range(1, len(written)))
    return False


def _closest(claim: Claim) -> list[str]:
    """The sentences that hold most of the claim, the best first."""
    found = [
        without_struck(passage.page.text[start:end])
        for passage in claim.passages
        if not passage.page.code
        for start, end in closest_sentences(claim.labelled, passage)
    ]
    return sorted(found, key=lambda sentence: -_share(read(claim.labelled), read(sentence)))


def _share(claim: Reading, source: Reading) -> float:
    items = set(claim.items)
    return len([item for item in items if source.has(item)]) / (len(items) or 1)


def _may_differ(claim: Claim, closest: Sequence[str]) -> bool:
    """The source can have all the words of a claim and still say something else."""
    best = closest[0]
    said = read(claim.labelled)
    # Which column a cell is in takes a reader to tell.
    if "|" in best or "\t" in best:
        return True
    if bool(NEGATION.search(claim.text)) != bool(NEGATION.search(best)):
        return True
    if MEANINGFUL_SIGN.findall(claim.text) != MEANINGFUL_SIGN.findall(best):
        return True
    measures = [figure for figure in said.figures if figure.is_measure]
    if any(_may_be_anothers(figure, said, closest) for figure in measures):
        return True
    return _is_altered_copy(claim.text, best)


def _may_be_anothers(figure: Figure, claim: Reading, closest: Sequence[str]) -> bool:
    """Whether the source has another figure of its kind that the claim leaves out, or has them in another order."""
    kin: list[Item] = [each for sentence in closest for each in read(sentence).figures if each.unit == figure.unit]
    return len(kin) > 1 and kin != [each for each in claim.figures if each.unit == figure.unit]


def _is_altered_copy(claim: str, source: str) -> bool:
    """Where a sentence is nearly copied, one word that is exchanged, moved or left out may be what matters."""
    figures = read(claim).figures
    said = _tokens(claim, figures)
    written = _tokens(source, figures)
    if Counter(said) == Counter(written):
        return said != written
    edits = SequenceMatcher(None, said, written, autojunk=False).get_opcodes()
    kept = sum(end - start for kind, start, end, _, _ in edits if kind == "equal")
    changes = [kind for kind, *_ in edits if kind != "equal"]
    return kept >= NEAR_COPY * len(said) and len(changes) <= 2


def _tokens(text: str, figures: Sequence[Figure]) -> list[Item]:
    """Each of `figures` is the same token, however the text spells it."""
    tokens: list[Item] = []
    for part in words_and_figures(normalised(text)):
        if isinstance(part, str):
            tokens += ["".join(terms(token)) or token for token in TOKEN.findall(part.casefold())]
        else:
            tokens.append(next(filter(part.equals, figures), part))
    return tokens
