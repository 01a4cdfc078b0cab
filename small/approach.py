"""The way in to this package: what a small model does differently from the plain approach."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from ..agent.approach import Aim, Approach, Draft
from ..agent.auxiliary import Aux, Form
from ..agent.context import Context
from ..agent.plans import planned_items
from ..agent.prompt import outline_of, with_instructions
from ..agent.templates import PROMPTS, as_text, templates_in
from ..core.actions import ANALYSIS, DRAFT, NAVIGATE, PLAIN_NAVIGATE, SEARCH, Action
from ..core.entries import Final, Turn
from ..core.evidence import Link, Page, Passage, passage_key
from ..core.language import Script, chinese_script
from ..core.phrases import say, sentence_gap
from ..core.report import Piece, Section
from ..core.transcript import Transcript
from ..models.backend import Backend
from ..models.protocols.base import REPEATED, Adapter, Exchange, Offer
from ..models.protocols.forms import Line
from ..models.protocols.guided import CHANGE
from ..report.section import Declined
from ..tools.claims.checker import Checker, Numbered
from ..tools.claims.claim import Claim
from ..tools.passages import split
from ..tools.ranking.ranker import Ranked
from ..tools.ranking.selection import select
from .chain import chain_of
from .checking import MAX_EVIDENCE_BYTES, CautiousJudge, corrections_one_by_one
from .editing import revise_stepwise
from .lines import INSTRUCTIONS
from .links import best_link, dead_ends
from .offer import NarrowOffer, narrow
from .protocol import NarrowGuided
from .rereading import gains_from_rereading, reread
from .summary import summary_points
from .writing import Paragraphs

log = logging.getLogger(__name__)
OPENING_PASSAGES = 2
WEAKER_IN_A_LOOK_UP = 0.6
SMALL_TEMPLATES = templates_in(PROMPTS, Path(__file__).with_name("prompts"))


def small_approach(backend: Backend) -> Approach:
    """A small model that was trained on another protocol thinks in that one, and is only helped with side jobs."""
    if backend.protocol == "guided":
        return GuidedSmallApproach()
    return SmallApproach()


class SmallApproach(Approach):
    templates = SMALL_TEMPLATES
    reads_drafts = False  # A CPU would take minutes over them.
    reads_outlines = False
    clarifies = False
    max_evidence_bytes = MAX_EVIDENCE_BYTES

    def usable(self, actions: Sequence[Action]) -> Sequence[Action]:
        """Without forms, it can neither choose a part nor write code."""
        analysis = [action.node for action in ANALYSIS]
        return [PLAIN_NAVIGATE if action == NAVIGATE else action for action in actions if action.node not in analysis]

    def equip(self, aux: Aux) -> None:
        super().equip(aux)
        aux.form_for = _form_for

    def checker(self, aux: Aux) -> Checker:
        return CautiousJudge(aux)

    async def corrections(
        self, aux: Aux, text: Sequence[Claim], shown: Numbered, question: str, clean: Callable[[str], str]
    ) -> dict[Claim, Claim]:
        return await corrections_one_by_one(aux, text, clean)

    def caution(self, script: Script | None) -> str:
        return say("small model", script) if script else ""

    async def draft(self, context: Context, heading: str, instructions: str, words: int, may_decline: bool) -> Draft:
        writer = Paragraphs(context, heading, instructions)
        return Draft(await writer.write(words, with_table=True))

    async def redraft(self, context: Context, section: Section, instructions: str, kind: str) -> Draft:
        if not kind:
            raise Declined
        return await revise_stepwise(context, section, instructions, kind)

    async def sum_up(self, context: Context, old: Section | None, instructions: str) -> list[Piece]:
        return [piece | {"lead": sentence_gap(context.script)} for piece in await summary_points(context)]

    async def review(self, context: Context) -> str:
        return ""  # It cannot hold a whole report in mind.


class GuidedSmallApproach(SmallApproach):
    shows_addresses = False

    def usable(self, actions: Sequence[Action]) -> Sequence[Action]:
        """Its forms for `read` and `compute` take a passage's number, and plain arithmetic."""
        return [PLAIN_NAVIGATE if action == NAVIGATE else action for action in actions]

    def protocol(self, backend: Backend) -> Adapter:
        return NarrowGuided()

    def offer(self, context: Context, offer: Offer) -> Offer:
        return narrow(context, offer)

    def examples(self, context: Context, offer: Offer) -> list[str | Exchange]:
        """They are in the question's language, as a small model drifts into theirs. Their subjects are invented."""
        wanted = context.agent.settings.examples
        if wanted is None:
            wanted = context.backend.profile.examples
        if not wanted:
            return []
        name = "examples_report" if offer.outline else "examples"
        name += "_zh" if chinese_script(context.transcript.question["text"]) else "_en"
        text = self._render(name, outline=offer.outline, can=[action.name for action in offer.actions])
        # The user and the model alternate, with a line of dashes between.
        items: list[str | Exchange] = []
        for index, part in enumerate(text.split("\n---\n")):
            if index % 2:
                items.append(Exchange({"native": {"form": NarrowGuided().read(part, offer)}}, []))
            else:
                items.append(part)
        return items

    def first_shown(self, transcript: Transcript) -> int:
        # The outline tells it all that it needs of a report, and a CPU would take minutes to read the rest again.
        if transcript.is_report and transcript.had_report:
            return len(transcript.entries) - len(transcript.current)
        return 0

    def left_out(self, transcript: Transcript) -> set[int]:
        """Once it has read itself finding nothing on a few pages, it finds nothing on the right one."""
        return dead_ends(transcript)

    def reminder(self, context: Context, index: int) -> str:
        """A small model forgets its task over a page of results."""
        entries = context.transcript.entries
        entry = entries[index]
        if entry["kind"] == "plan":
            return "".join(f"Next in the plan: {item}" for item in planned_items(entry)[:1])
        results = takewhile(lambda later: later["kind"] in ("approval", "outcome", "remark"), entries[index + 1 :])
        so_far = Transcript([*entries[: index + 1], *results])
        drafts = DRAFT in context.agent.actions
        return self._render(
            "reminder", question=so_far.question, chain=chain_of(so_far), outline=outline_of(so_far), drafts=drafts
        )

    def aim(self, context: Context) -> Aim:
        plain = super().aim(context)
        if context.transcript.is_report:
            return plain
        chain = chain_of(context.transcript)
        # The words that an earlier step has settled would only find that step's passages again.
        aim = plain._replace(intent=f"{context.intent} {chain.sought}")
        if not chain.unnamed:
            return aim
        # It often answers straight after a look-up, so it needs the weaker passages on the rest of the question too.
        return Aim(f"{aim.query} {chain.sought}", aim.intent, aim.weakest * WEAKER_IN_A_LOOK_UP)

    def worth_showing(self, context: Context, ranked: Ranked) -> Ranked:
        """Shown a passage that it has used, it finds the same fact again."""
        used = chain_of(context.transcript).used
        numbers = context.transcript.numbers
        return [pair for pair in ranked if numbers.get(passage_key(pair[1].ref)) not in used] or ranked

    def shown_of(self, context: Context, page: Page, ranked: Ranked) -> list[Passage]:
        """It cannot ask for a page's opening, which says who wrote it and when. Weak passages only cost it time."""
        first = [passage for _, passage in ranked[:1]]
        if not page.pressed:
            first += [passage for passage in split(page)[:OPENING_PASSAGES] if passage not in first]
        return select(ranked, context.reading_bytes, context.transcript.seen, context.budget.effort.weakest, first)

    def links(self, context: Context, pages: Sequence[Page], ranked: Callable[[], list[Link]]) -> list[Link]:
        if context.transcript.is_report:
            return ranked()
        return best_link(context, pages)

    async def before_turn(self, context: Context, offer: Offer) -> None:
        """The embedded engine keeps its state after the instructions and examples, which take a CPU a minute."""
        assert isinstance(offer, NarrowOffer)
        is_first_turn = not any(context.transcript.steps())
        if offer.wants_table and is_first_turn and (caution := self.caution(chinese_script(offer.question))):
            log.warning("%s", caution)
        await context.backend.keep_prefix(with_instructions(context, offer, []).messages)

    async def after_turn(self, context: Context, offer: Offer, turn: Turn) -> Turn:
        """A turn that only repeats queries is sent back, and the next form has no search."""
        assert isinstance(offer, NarrowOffer)
        if offer.outline or "calls" not in turn:
            return turn
        checked = turn.copy()
        calls = checked.pop("calls")
        if new := [call for call in calls if call["name"] != SEARCH.name or offer.chain.is_new(call["args"]["query"])]:
            checked["calls"] = new
        else:
            checked["fault"] = REPEATED
        return checked

    async def settle(self, context: Context, aux: Aux, final: Final, passages: Sequence[Passage]) -> Final:
        if gains_from_rereading(context.transcript):
            return await reread(aux, context.transcript, final, passages)
        return final

    def _render(self, template: str, **values: Any) -> str:
        return as_text(self.templates.get_template(template).render(**values))


def _form_for(job: str, values: Mapping[str, Any]) -> Form:
    """The form that holds a small model's reply to a side job."""
    match job:
        case "plan":
            sections = Line("Section", "headed", 160, min_count=2, max_count=values["sections"] + 3)
            if values["comments"]:
                sections = replace(sections, kind="sentence", min_count=1)  # The user's own lines have any form.
            return [Line("Title", "sentence", 100), Line("Compared", "sentence", 100), sections]
        case "edit":
            return [Line("Section", choices=values["choices"]), CHANGE, INSTRUCTIONS]
    return ()
