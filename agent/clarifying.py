"""Let the model ask what an ambiguous request means, once, and before anything is spent on it.

The thinker asks with an action, and the planner in place of its plan, so neither costs a call of its own.
"""

import re
from collections.abc import Iterable
from typing import Any

from ..core.actions import CLARIFY
from ..core.entries import Clarification, Entry, Outcome, Turn
from ..core.state import empty_result
from ..core.transcript import Transcript
from .context import Context
from .run_config import ASK_TO_CLARIFY, configured, run_id

MAX_QUESTION_CHARS = 600
MAX_CHOICE_CHARS = 200
MAX_CHOICES = 5
ASKED = "The question was put to the user."
NOT_RUN = "Not run, since you asked the user first."
NOT_ASKED = "The user cannot be asked now. Take the likeliest reading, and say in your result what you assumed."


def judges_ambiguity(context: Context) -> bool:
    """Whether the model is told what to do about an ambiguous request."""
    agent = context.agent
    return agent.clarifies and context.thinker.clarifies and not agent.exploring


def can_ask(context: Context) -> bool:
    """Whether somebody is there to answer now."""
    return bool(configured(ASK_TO_CLARIFY)) and judges_ambiguity(context)


def is_offered(context: Context) -> bool:
    """Once offered, the action stays for the whole thread, so that the start of the prompt does not change."""
    if context.agent.node_of(CLARIFY.name):
        return False  # One of the user's own tools has its name.
    return judges_ambiguity(context) and any(entry.get("may_ask") for entry in context.transcript.entries)


def labelled(label: str, text: str) -> list[str]:
    """The values of a reply's lines that have this label."""
    found = re.findall(rf"^[-*# ]*{label}(?: \d)?\**[:：]\**(.+)", text, re.IGNORECASE | re.MULTILINE)
    return [value.strip() for value in found if value.strip()]


def clarification_in(reply: str) -> Clarification:
    """Reads the lines that a side job asks with. The text is empty if the reply has none."""
    return _clarification(" ".join(labelled("Ask", reply)), labelled("Choice", reply))


def after_a_turn(context: Context, turn: Turn) -> list[Entry]:
    """The entries that follow a turn which wants to ask the user. Any other turn gets none."""
    calls = turn.get("calls", [])
    asking = [place for place, call in enumerate(calls) if call["name"] == CLARIFY.name]
    if not asking or not is_offered(context):
        return []

    def outcome(place: int, note: str) -> Outcome:
        # Like a repeat, such a call has brought nothing, and does not count as done.
        return Outcome(kind="outcome", turn=len(context.transcript.entries), call=place, note=note, repeated=True)

    if not can_ask(context) or _is_too_late(context.transcript):
        return [outcome(place, NOT_ASKED) for place in asking]
    arguments = calls[asking[0]]["args"]
    choices = arguments.get("choices")
    if not isinstance(choices, list):
        choices = []
    outcomes = [outcome(place, NOT_RUN) for place in range(len(calls))]
    outcomes[asking[0]] |= {"note": ASKED, "repeated": False}
    return [*outcomes, _clarification(str(arguments["question"]), map(str, choices))]


def clarification_update(earlier: list[Entry], new: list[Entry]) -> dict[str, Any]:
    """Adds the entries to the state, with the graph's output in case it pauses on their question."""
    asking = Transcript(earlier + new).asking
    if not asking:
        return {"transcript": new}
    update: dict[str, Any] = {**empty_result(run_id(), "paused", earlier + new), "explanation": asking["text"]}
    del update["plan"]  # Many a parent graph has a plan of its own.
    return update | {"transcript": new}


def _is_too_late(transcript: Transcript) -> bool:
    if any(entry["kind"] in ("clarification", "plan") for entry in transcript.current):
        return True
    return any(outcomes and not turn.get("seeded") for turn, outcomes in transcript.steps())


def _clarification(text: str, choices: Iterable[str]) -> Clarification:
    lines = dict.fromkeys(" ".join(choice.split())[:MAX_CHOICE_CHARS] for choice in choices)
    kept = [line for line in lines if line][:MAX_CHOICES]
    return Clarification(kind="clarification", text=text.strip()[:MAX_QUESTION_CHARS], choices=kept)
