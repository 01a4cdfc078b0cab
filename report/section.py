"""Have a section or the summary written, and checked. The writing itself is the writer's approach."""

from collections.abc import Sequence

from ..agent.approach import Draft
from ..agent.auxiliary import Aux
from ..agent.context import Context
from ..agent.plans import as_heading, is_source_list, is_summary
from ..core.brief import asked_length
from ..core.entries import Outcome
from ..core.errors import ActionError
from ..core.phrases import say, sentence_gap
from ..core.report import Change, Piece, Section
from ..models.failures import ContextOverflow
from ..tools.claims.claim import REASONED, Claim
from .gaps import is_notice, notice_piece, without_notices
from .key_sentences import MAX_SUMMARY_POINTS, best_verdict, key_sentence
from .locating import named
from .manuscript import manuscript, paragraphs
from .material import cleaned, section_words
from .problems import failed_claims, tally
from .repair import check_and_repair


class Declined(Exception):
    """The writer says that no new text is what is wanted here."""


async def add_section(context: Context, name: str, instructions: str, place: int) -> Outcome:
    """A section of the same heading is replaced."""
    heading = cleaned(context, as_heading(name), ())
    if not heading:
        raise ActionError("the section needs a heading")
    if is_source_list(heading):
        raise ActionError("the list of sources is added for you")
    if is_summary(heading):
        old = summary_index(context.sections)
        place = 0
        section = await write_summary(context, None, instructions)
        if not section:
            raise ActionError("the summary is written last, once the other sections are there")
    else:
        old = named(heading, context.sections)
        section = await write_section(context, heading, instructions)
    change: Change = {"new": place, "section": section}
    if old is not None:
        change |= {"old": old, "new": old}
    return written_outcome(context, change, f"Wrote {section['heading']}: {tally(section)}.")


def written_outcome(context: Context, change: Change, note: str, before: Sequence[Piece] = ()) -> Outcome:
    """Shows the thinker the new paragraphs and what went wrong, and keeps what the step has learned."""
    aux = context.aux
    section = change["section"]
    if aux.broke("section"):
        note += " The writer's reply was cut off, so the section is incomplete."
    if any(is_notice(piece, "no judge", context.script) for piece in section["pieces"]):
        note += " The model's check failed, so some claims have no verdict."
    outcome: Outcome = {"change": change, "note": note}
    if context.thinker.reads_drafts:
        old = paragraphs(before)
        new = [manuscript(context, each) for each in paragraphs(section["pieces"]) if each not in old]
        outcome["written"] = "\n\n".join(filter(None, [*new, "\n".join(failed_claims(section, before))]))
    if context.numbered:
        outcome["numbered"] = context.newly_numbered
    if aux.learned_context:
        outcome["writer_context"] = aux.learned_context
    return outcome


async def write_section(
    context: Context, heading: str, instructions: str, words: int = 0, may_decline: bool = False
) -> Section:
    if not context.memory.pages:
        raise ActionError("nothing has been read yet, so search first")
    words = words or asked_length(instructions) or section_words(context.transcript)
    earlier_failures = len(context.aux.failures)
    draft = await context.writer.draft(context, heading, instructions, words, may_decline)
    if not draft.parts:
        raise _no_text(context.aux, earlier_failures)
    return {"heading": heading, "pieces": await checked(context, heading, draft)}


async def revise_section(context: Context, section: Section, instructions: str, kind: str) -> Section:
    draft = await context.writer.redraft(context, without_notices(section, context.script), instructions, kind)
    if not draft.parts:
        raise ActionError("no text would be left, so the section stays as it was. To remove it, use that operation")
    return section | {"pieces": await checked(context, section["heading"], draft)}


async def write_summary(context: Context, old: Section | None, instructions: str = "") -> Section | None:
    """If the model writes none, a key sentence of each section stands in."""
    aux = context.aux
    body = [section for section in context.sections if not section.get("summary")]
    if not body:
        return None
    earlier_failures = len(aux.failures)
    pieces = await context.writer.sum_up(context, old and without_notices(old, context.script), instructions)
    if not pieces:
        keys = [key_sentence(each, best_verdict(body)) for each in body[:MAX_SUMMARY_POINTS]]
        pieces = [piece | {"lead": sentence_gap(context.script)} for piece in keys if piece]
    if not pieces:
        return None
    if aux.broke("summary", earlier_failures) or aux.broke("point", earlier_failures):
        pieces = [*pieces, notice_piece("no summary", context.script)]
    return {"heading": old["heading"] if old else say("summary", context.script), "pieces": pieces, "summary": True}


def summary_index(sections: Sequence[Section]) -> int | None:
    return next((index for index, section in enumerate(sections) if section.get("summary")), None)


async def checked(context: Context, heading: str, draft: Draft) -> list[Piece]:
    """Only the new text is checked. What an edit kept is its context, and stays as it is."""
    claims = [part for part in draft.parts if isinstance(part, Claim)]
    read = [passage for _, passage in draft.shown]
    also_cited = dict.fromkeys(passage for claim in claims for passage in claim.passages if passage not in read)
    shown = [*draft.shown, *((context.number_of(passage.ref), passage) for passage in also_cited)]
    text = [part if isinstance(part, Claim) else Claim(part, finding=REASONED) for part in draft.parts]
    pieces = await check_and_repair(context, text, shown, heading)
    if draft.cut:
        pieces.append(notice_piece("cut section", context.script))
    return pieces


def _no_text(aux: Aux, earlier_failures: int) -> Exception:
    if len(aux.failures) == earlier_failures:
        return ActionError("no text was written")
    failure = aux.failures[-1]
    if failure["cause"] == "overflow":
        # No other section would fit either, so the model is not left to try again.
        return ContextOverflow(
            f"The writer's prompt is too long for the context of {aux.backend.name}, even with the fewest "
            "passages. Raise the server's context and --context, or name a larger model with --aux-model."
        )
    return ActionError(f"no text was written. {failure['message'].rstrip('.')}")
