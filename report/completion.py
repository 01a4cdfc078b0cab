"""Write what a report still lacks when its model has stopped: planned sections, and the summary."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from ..agent.context import Context
from ..agent.plans import heading_of, planned_items, planned_place
from ..core.actions import DRAFT
from ..core.errors import ActionError, UnusableReplies
from ..core.phrases import say
from ..core.report import Change, Section, applied, claim_of
from ..core.transcript import changes_in
from .gaps import never_written
from .material import USUAL_SECTIONS
from .section import Declined, summary_index, write_section, write_summary

log = logging.getLogger(__name__)
SPENT_LIMITS = ("steps", "tokens", "cost", "time")
"""At these, what was kept back is enough for the summary alone."""


async def complete_report(context: Context) -> tuple[list[Change], list[str]]:
    """The changes, and the plan's items that are still missing."""
    transcript = context.transcript
    changes: list[Change] = []
    missing: list[str] = []
    at_limit = transcript.last_turn[1].get("closing") in SPENT_LIMITS

    # A follow-up changes only what it asks for.
    if context.memory.pages and not transcript.had_report:
        planned = never_written(transcript) if DRAFT in context.agent.actions else []
        for item in planned:
            if at_limit or not await _add_planned(_after(context, changes), item, changes):
                missing.append(item)
        if not (transcript.sections or changes):
            changes += await _findings(context, at_limit)
    changes += await _summary(_after(context, changes), [*changes_in(transcript.entries), *changes])
    return changes, missing


def _after(context: Context, changes: Sequence[Change]) -> Context:
    return replace(context, sections=applied([*changes_in(context.transcript.entries), *changes]))


async def _add_planned(context: Context, item: str, changes: list[Change]) -> bool:
    """Returns whether the report now covers the item."""
    heading = heading_of(item)
    instructions = item.removeprefix(heading).lstrip(":： ")
    try:
        section = await write_section(context, heading, instructions, may_decline=bool(context.sections))
    except Declined:
        return True  # It stands under another heading.
    except ActionError as error:
        log.warning("The planned section %s could not be written: %s", heading, error)
        return False
    changes.append({"new": planned_place(context.transcript.plan, context.sections, heading), "section": section})
    return True


async def _findings(context: Context, at_limit: bool) -> list[Change]:
    """What was read should not be lost because the model stopped, or was stopped, before its first draft."""
    instructions = context.topic
    words = 0
    if DRAFT not in context.agent.actions:
        # Without drafting this is the whole report, so it gets the length and the passages of all its sections.
        planned = planned_items(context.transcript.plan)
        instructions = "\n".join([context.topic, *planned])
        words = context.brief["words"]
        effort = context.budget.effort
        effort = replace(effort, section_bytes=effort.section_bytes * (len(planned) or USUAL_SECTIONS))
        context = replace(context, budget=replace(context.budget, effort=effort))
    try:
        return [
            {"new": 0, "section": await write_section(context, say("findings", context.script), instructions, words)}
        ]
    except ActionError as error:
        if at_limit or context.aux.failed_for("limit"):
            return []
        raise UnusableReplies(
            f"No section of the report could be written: {error}. Name another writer with --aux-model."
        ) from error


async def _summary(context: Context, changes: Sequence[Change]) -> list[Change]:
    """Writes the summary, or brings it up to date. `changes` are all that made the report."""
    old = summary_index(context.sections)
    if old is None:
        if any(change.get("section", {}).get("summary") for change in changes):
            return []  # It was removed on purpose.
        summary = await write_summary(context, None)
        return [{"new": 0, "section": summary}] if summary else []

    if any(piece.get("by_hand") for piece in context.sections[old]["pieces"]):
        return []  # The user's own words change only when the user asks for that.
    if _texts(context.sections) == _texts(_when_summed_up(changes)):
        return []
    if summary := await write_summary(context, context.sections[old]):
        return [{"old": old, "new": old, "section": summary}]
    return [{"old": old}]


def _when_summed_up(changes: Sequence[Change]) -> list[Section]:
    """The report as it stood when its summary was last written. An undo brings back the two together."""
    last = max(
        index for index, change in enumerate(changes) if "report" in change or change.get("section", {}).get("summary")
    )
    return applied(changes[: last + 1])


def _texts(sections: Sequence[Section]) -> set[tuple[str, str | None]]:
    """What the body says, in whatever order and under whatever headings."""
    body = [section for section in sections if not section.get("summary")]
    return {(claim_of(piece), piece.get("verdict")) for section in body for piece in section["pieces"]}
