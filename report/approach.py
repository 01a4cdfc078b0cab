"""How a large model writes: a whole section, or the whole summary, in one call, with the report so far before it."""

from collections.abc import Sequence
from typing import Any

from ..agent.approach import Approach, Draft
from ..agent.auxiliary import Reply
from ..agent.clarifying import judges_ambiguity
from ..agent.context import Context
from ..agent.plans import heading_of, unwritten
from ..core.brief import units_per_word
from ..core.entries import Brief
from ..core.errors import ActionError
from ..core.evidence import Passage
from ..core.phrases import say
from ..core.report import Piece, Section, claim_of
from ..models.protocols.base import whole_sentences
from ..tools.claims.checker import Numbered
from ..tools.claims.claim import Claim
from ..tools.ranking.selection import by_page
from ..tools.store import load_passages
from .manuscript import FAILED, manuscript, paragraphs, show_report
from .material import SUMMARY_SHARE, cited_in, cleaned, section_bytes, thinker_evidence, thinker_notes, with_retrieved
from .parsing import parse
from .revision import revised, with_known
from .section import Declined, checked

EDIT_SHARE = 0.4
"""Of a section's room for passages, what is retrieved for an edit."""
DECLINE = "SKIP"
MIN_SUMMARY_WORDS = 80
MAX_SUMMARY_WORDS = 250
MAX_FAILURES = 8


class PlainApproach(Approach):
    async def draft(self, context: Context, heading: str, instructions: str, words: int, may_decline: bool) -> Draft:
        show_report(context)
        evidence = await thinker_evidence(context, instructions)
        passages = await with_retrieved(context, evidence, heading, instructions, section_bytes(context))
        later = [heading_of(item) for item in unwritten(context.transcript.plan, context.sections, heading)]
        task = {"heading": heading, "later": later, "words": words, "may_decline": may_decline}
        task["has_remarks"] = bool(context.transcript.remarks)
        reply, shown = await _ask(context, "section", passages, instructions, task)
        if not reply:
            return Draft([])
        if may_decline and _declines(reply):
            raise Declined
        text = whole_sentences(reply["text"]) if reply["cut"] else reply["text"]
        written = _claims_in(context, text, heading, await _citable(context))
        return Draft(written, shown, reply["cut"])

    async def redraft(self, context: Context, section: Section, instructions: str, kind: str) -> Draft:
        show_report(context, whole=bool(section.get("summary")))
        heading = section["heading"]
        # The sentences stand for their own passages. Only those behind a failed claim need to be read again.
        failed = [piece for piece in section["pieces"] if piece.get("verdict", "supported") != "supported"]
        again = [passage for piece in failed for passage in await passages_behind(context, piece)]
        evidence = list(dict.fromkeys([*await thinker_evidence(context, instructions), *again]))
        passages = await with_retrieved(context, evidence, heading, instructions, section_bytes(context) * EDIT_SHARE)

        old = paragraphs(section["pieces"])
        task = {
            "heading": heading,
            "old": [manuscript(context, paragraph) for paragraph in old],
            "failed": [(claim_of(piece), piece["reason"]) for piece in failed if piece.get("reason")],
            "has_table": any(piece["kind"] == "cell" for piece in section["pieces"]),
            "kind": kind,
            "may_decline": not kind,
        }
        reply, shown = await _ask(context, "revision", passages, instructions, task)
        if not reply:
            raise ActionError(f"the section stays as it was. {context.aux.failures[-1]['message'].rstrip('.')}")
        if not kind and _declines(reply):
            raise Declined
        if reply["cut"]:
            raise ActionError("the new text was cut off, so the section stays as it was")
        citable = await _citable(context)
        return Draft(revised(old, reply["text"], lambda text: _claims_in(context, text, heading, citable)), shown)

    async def sum_up(self, context: Context, old: Section | None, instructions: str) -> list[Piece]:
        show_report(context, whole=True)
        transcript = context.transcript
        # The report stands for its own passages. The thinker's last word may cite others, such as two that disagree.
        last_word = "".join(thinker_notes(context)[-1:])
        failures = [outcome["note"] for outcome in transcript.outcomes if outcome.get("failed") and "note" in outcome]
        task = {
            "old": old and manuscript(context, old["pieces"]),
            "words": _summary_length(context.brief),
            "failures": list(dict.fromkeys(failures))[-MAX_FAILURES:],
            "not_found": say("not found", context.script),
            "disputed": say("disputed", context.script),
            "assumes": judges_ambiguity(context),
            "assumed_label": say("assumed", context.script),
            "assumed": transcript.plan and transcript.plan.get("assumed"),
        }
        passages = await cited_in(context, f"{instructions}\n{last_word}")
        reply, shown = await _ask(context, "summary", passages, instructions, task)
        if not reply or reply["cut"]:
            return []  # Half a summary would leave the later sections out.
        if _declines(reply):
            return old["pieces"] if old else []
        heading = say("summary", context.script)
        written = _claims_in(context, reply["text"], heading, await _citable(context))
        known = [section["pieces"] for section in context.sections]
        return await checked(context, heading, Draft(with_known(written, known), shown))

    async def review(self, context: Context) -> str:
        show_report(context, whole=True)
        transcript = context.transcript
        request = transcript.request if transcript.had_report else ""
        reply = await context.aux.ask("review", request=request, notes=thinker_notes(context))
        if not reply:
            return f"No model could read the report through. {context.aux.failures[-1]['message']}"
        return reply["text"].strip()


def _summary_length(brief: Brief) -> int:
    units = units_per_word(brief["language"])
    return round(min(max(brief["words"] * SUMMARY_SHARE, MIN_SUMMARY_WORDS * units), MAX_SUMMARY_WORDS * units))


async def passages_behind(context: Context, piece: Piece) -> list[Passage]:
    return await load_passages(context.agent.store, [support["passage"] for support in piece["support"]])


async def _ask(
    context: Context, job: str, passages: Sequence[Passage], instructions: str, task: dict[str, Any]
) -> tuple[Reply | None, Numbered]:
    """The reply, and the passages as the writer read them. The last are left out if the prompt does not fit."""

    def numbered(some: Sequence[Passage]) -> Numbered:
        return [(context.number_of(passage.ref), passage) for passage in by_page(some)]

    def values(some: Sequence[Passage]) -> dict[str, Any]:
        return task | {
            "passages": numbered(some),
            "notes": thinker_notes(context),
            "instructions": instructions,
            "language": context.brief["language"],
            "decline": DECLINE,
        }

    reply, fitted = await context.aux.ask_to_fit(job, passages, values, live=True)
    return reply, numbered(fitted)


async def _citable(context: Context) -> list[Passage]:
    """Passage n is at index n - 1. A writer may also cite what it only saw cited, in the report or in the notes."""
    return await load_passages(context.agent.store, [*context.transcript.passages, *context.newly_numbered])


def _declines(reply: Reply) -> bool:
    return reply["text"].strip('*."` \n').upper() == DECLINE


def _claims_in(context: Context, text: str, heading: str, citable: Sequence[Passage]) -> list[Claim]:
    return parse(cleaned(context, text.replace(FAILED, ""), citable), heading, citable)
