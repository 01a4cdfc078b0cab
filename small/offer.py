"""What makes sense at this step. A small model's forms offer nothing else."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile

from ..agent.context import Context
from ..agent.plans import planned_items
from ..agent.privacy import is_web_first
from ..agent.templates import as_text
from ..core.actions import CHECK, COMPUTE, SEARCH
from ..core.entries import Outcome, Turn
from ..core.errors import ActionError
from ..core.evidence import Passage, PassageRef, passage_key
from ..core.language import asks_for_list
from ..core.transcript import queries_of
from ..models.protocols.base import REPEATED, Offer
from ..tools.outline import find_part, has_pages
from ..tools.targets import addresses_in
from .chain import Chain, chain_of, opened_by
from .links import link_is_likelier
from .subject import subject_of

WORTH_OPENING = 1500
"""Unread characters. A small model opens whatever it is offered, and a search finds the rest of a short page."""
OPENING_CHARS = 100


@dataclass(frozen=True)
class NarrowOffer(Offer):
    chain: Chain = field(default_factory=lambda: Chain(""))
    question: str = ""
    searched: bool = False
    searches_in_a_row: int = 0
    bilingual: bool = False
    """The question is not in English, the language of most sources."""
    wants_table: bool = False
    keeps_to_plan: bool = False
    """Nobody has asked for more. Left free to add to it, it pads the report with what is off the subject."""
    subject: str = ""
    """Of a report, in a few words."""
    targets: Sequence[str] = ()
    parts: Mapping[str, str] = field(default_factory=dict)
    """By the mark of a fresh passage, the part around it, where that has more to read."""
    citable: Sequence[int] = ()
    fresh: Sequence[int] = ()
    """The passages that the last action brought."""
    spent: Sequence[str] = ()
    """Actions that would only do again what was just done."""
    must_look_on: bool = False
    """The fresh passages are unlikely to hold the fact, and a small model would "find" one in them all the same."""

    @property
    def must_search(self) -> bool:
        return SEARCH in self.actions and not self.searched and not self.closing


def narrow(context: Context, offer: Offer) -> NarrowOffer:
    """This blocks while it loads pages."""
    transcript = context.transcript
    question = transcript.request
    steps = list(transcript.steps())
    searched = bool(transcript.outcomes)
    fresh: list[PassageRef] = []
    for turn, outcomes in steps:
        if outcomes:
            searched = not is_web_first(turn)
            fresh = [ref for outcome in outcomes for ref in outcome.get("passages", [])]
    spent = []
    if steps:
        turn, outcomes = steps[-1]
        spent = [turn["calls"][outcome["call"]]["name"] for outcome in outcomes if _is_spent(turn, outcome)]
        if turn.get("fault") == REPEATED:
            spent.append(SEARCH.name)
    wants_table = asks_for_list(question) and not transcript.is_report
    not_latin = [char for char in question if char.isalpha() and ord(char) > 0x24F]
    chain = chain_of(transcript)
    targets = _targets(context)
    may_open = bool(targets) and not (offer.closing or wants_table)
    return NarrowOffer(
        **vars(offer),
        chain=chain,
        searches_in_a_row=len(list(takewhile(queries_of, (turn for turn, _ in reversed(steps))))),
        question=as_text(question),
        searched=searched,
        bilingual=len(not_latin) > len(question.split()),
        wants_table=wants_table,
        keeps_to_plan=bool(planned_items(transcript.plan)) and not (transcript.had_report or transcript.remarks),
        subject=as_text(subject_of(context)),
        targets=targets,
        parts=_parts(context, fresh),
        citable=range(1, len(transcript.passages) + 1),
        fresh=sorted({transcript.numbers[passage_key(ref)] for ref in fresh}),
        spent=spent,
        must_look_on=may_open and link_is_likelier(context, chain, fresh, has_tried_again=SEARCH.name in spent),
    )


def _is_spent(turn: Turn, outcome: Outcome) -> bool:
    return outcome.get("repeated", False) or turn["calls"][outcome["call"]]["name"] in (CHECK.name, COMPUTE.name)


def _targets(context: Context) -> list[str]:
    """What was listed last and has not been tried since, and any address in the question."""
    transcript = context.transcript
    targets: list[str] = []
    for turn, outcomes in transcript.steps():
        targets = [target for target in targets if target not in opened_by(turn)]
        for outcome in outcomes:
            if "links" in outcome:
                targets = [link["text"] for link in (*outcome["links"], *outcome["figures"])]
                targets += outcome.get("buttons", [])
    opened = [target for turn, _ in transcript.steps() for target in opened_by(turn)]
    targets += [address for address in addresses_in(transcript.question["text"]) if address not in opened]
    return [*dict.fromkeys(map(as_text, targets))]


def _parts(context: Context, fresh: Sequence[PassageRef]) -> dict[str, str]:
    transcript = context.transcript
    read = {(each["read"]["page"], each["read"]["part"]) for each in transcript.outcomes if "read" in each}
    parts = {}
    for ref in fresh:
        passage = context.agent.store.passage(ref)
        page = passage.page
        part = _part_around(passage, context.budget.effort.part_bytes)
        if len(page.text) - len(passage.text) > WORTH_OPENING and (page.hash, part) not in read:
            parts[f"[{transcript.numbers[passage_key(ref)]}]"] = part
    return parts


def _part_around(passage: Passage, max_bytes: int) -> str:
    """Its page or section. If `read` would not reach it that way, the words with which it begins."""
    page = passage.page
    if has_pages(page):
        return f"page {page.page_at(passage.start)}"
    if passage.heading:
        with suppress(ActionError):
            section = find_part(page, passage.heading).span
            is_near = len(page.text[section.start : passage.end].encode()) <= max_bytes / 2
            if is_near and section.start < passage.end <= section.end:
                return passage.heading
    return passage.text[:OPENING_CHARS]
