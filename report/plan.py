"""Have the plan written, and work a user's reply into it."""

import math
import re
from typing import Any

from ..agent.clarifying import can_ask, clarification_in, judges_ambiguity, labelled
from ..agent.context import Context
from ..agent.plans import copy_of, is_edited_plan, plan_text, read_edited_plan, read_plan
from ..agent.run_config import run_id
from ..core.brief import units_per_word
from ..core.entries import Brief, Clarification, Entry, Plan
from ..core.errors import UnusableReplies
from ..core.language import in_script
from ..core.state import empty_result
from ..core.text import well_formed
from ..core.transcript import Transcript, said_in
from ..models.protocols import forms
from ..models.protocols.base import json_object

ACCEPTS = re.compile(
    r"(?:\W*(?:y|yes|ok|okay|accept(?:ed)?|approved?|go(?: ahead| on)?|continue|proceed|fine|lgtm|looks good|please"
    r"|thanks|好的?|可以|同意|接受|是的?|行|[继繼][续續]|[确確][认認]))+[.!。！ ]*|",
    re.IGNORECASE,
)
MAX_ACCEPTANCE_CHARS = 100
MIN_PLANNED = 2
MAX_PLANNED = 12
CALLS_FOR_THE_REPORT = 3
"""Under --max-steps, a plan is made only if this many calls are left after it."""


async def plan_or_ask(context: Context) -> Plan | Clarification:
    """The first plan, unless the planner asks the user what the topic means."""
    text = await _planners_reply(context, can_ask(context))
    plan = _plan_in(text, context)
    clarification = clarification_in(text)
    if can_ask(context) and clarification["text"] and not labelled("Section", text):
        return clarification | {"usage": plan["usage"], "seconds": plan["seconds"]}
    return plan


async def make_plan(context: Context) -> Plan:
    """The plan once the user has answered, or the present one with the user's comments worked in."""
    return _plan_in(await _planners_reply(context, may_ask=False), context)


async def _planners_reply(context: Context, may_ask: bool) -> str:
    aux = context.aux
    aux.left.calls -= CALLS_FOR_THE_REPORT
    earlier = context.transcript.plan
    question = context.transcript.question
    comments = earlier["comments"] if earlier else []
    reply = await aux.ask(
        "plan",
        live=True,
        question=question,
        sections=_section_count(context.brief),
        earlier=earlier and plan_text(earlier),
        comments=comments,
        said=said_in(context.transcript.remarks),
        may_ask=may_ask,
        assumes=judges_ambiguity(context),
    )
    if aux.broke("plan"):
        # Half a plan would pass for a whole one, and a comment on it would be lost.
        raise UnusableReplies(f"No plan was made. {aux.failures[-1]['message']} --aux-model names another planner.")
    text = in_script(reply["text"], context.script) if reply else ""
    if json_object(text):  # A form that was enforced by a schema.
        text = forms.as_lines(forms.read(text, ["Title", "Compared", "Section"]))
    return text


def _plan_in(reply: str, context: Context) -> Plan:
    plan = read_plan(reply, context.transcript.request, context.transcript.plan)
    plan.pop("assumed", None)
    if assumed := labelled("Assumed", reply):
        plan["assumed"] = " ".join(assumed)
    return plan | {"usage": context.aux.usage, "seconds": context.aux.seconds}


def _section_count(brief: Brief) -> int:
    """A longer report has both more sections and longer ones: 3 for 800 words, 5 for 2,000 and 7 for 4,000."""
    words = brief["words"] / units_per_word(brief["language"])
    return min(max(round(math.sqrt(words) / 9), MIN_PLANNED), MAX_PLANNED)


def with_typed_reply(plan: Plan, reply: str) -> Plan:
    reply = well_formed(reply.strip())
    if len(reply) < MAX_ACCEPTANCE_CHARS and ACCEPTS.fullmatch(reply):
        return copy_of(plan) | {"accepted": True}
    if is_edited_plan(reply, plan):
        return read_edited_plan(reply, plan)
    return _with_comment(plan, reply)


def with_edits(plan: Plan, reply: dict[str, Any]) -> Plan:
    """`reply` is the interrupt's own value, edited. With no new comment it accepts, unless `accept` is false."""
    edited = read_edited_plan(well_formed(reply["plan"]), plan)
    comments = [well_formed(str(each)) for each in reply.get("comments") or []]
    for old in plan["comments"]:
        if old in comments:
            comments.remove(old)
    if comments:
        return _with_comment(edited, " ".join(comments))
    return edited | {"accepted": bool(reply.get("accept", True))}


def _with_comment(plan: Plan, comment: str) -> Plan:
    return copy_of(plan) | {"comments": [*plan["comments"], comment], "revising": True}


def plan_update(earlier: list[Entry], new: list[Entry]) -> dict[str, Any]:
    """Adds the entries to the state, with the graph's output in case it pauses on their plan."""
    plan = Transcript(earlier + new).plan
    if not plan or plan["accepted"]:
        return {"transcript": new}
    return {**empty_result(run_id(), "paused", earlier + new), "plan": plan_text(plan), "transcript": new}
