"""Carry out a turn's calls of `navigate`, ask the user about the forms that they hold back, and send those approved."""

from functools import partial

from ..agent.actions import run_calls
from ..agent.agent import Agent
from ..agent.context import Context
from ..agent.privacy import can_ask_user
from ..agent.sending import approval_text, send_approved, was_begun
from ..core.actions import NAVIGATE
from ..core.entries import Entry, Outcome
from ..core.forms import Held
from ..core.state import Research
from ..core.transcript import Transcript, total_usage
from .approve import ask_user
from .navigate import NOT_SENT, navigate, page_outcome


async def navigate_and_send(agent: Agent, state: Research) -> Research:
    """Each call's outcome is checkpointed, so after the pause the user's word meets the very requests that were shown.

    An approval holds for this turn alone. The same form in a later turn is asked about again.
    """
    entries = (await run_calls(agent, NAVIGATE.node, navigate, state))["transcript"]
    outcomes = {entry["call"]: entry.copy() for entry in entries if entry["kind"] == "outcome"}
    held = {place: outcome.pop("held") for place, outcome in outcomes.items() if "held" in outcome}
    if not held:
        return {"transcript": entries}

    asked = list(dict.fromkeys(approval_text(request) for each in held.values() for request in each["requests"]))
    approval = ask_user(asked, can_ask_user(agent, Transcript(state["transcript"])))
    due = await _due(agent, held, approval["approved"])
    for place, form in held.items():
        if outcomes[place].get("unsent"):
            outcomes[place]["note"] = NOT_SENT.format(form["visit"][0][:200])
        if place not in due and any(approval_text(request) in approval["approved"] for request in form["requests"]):
            outcomes[place] |= {"note": "Another call of this turn has sent the same form.", "unsent": False}
    added: list[Entry] = [approval, *(outcome for place, outcome in outcomes.items() if place not in due)]
    if not due:
        return {"transcript": added}

    send = partial(_send, due)
    sent = await run_calls(agent, NAVIGATE.node, send, {"transcript": [*state["transcript"], *added]})
    for outcome in sent["transcript"]:
        assert outcome["kind"] == "outcome"
        first = outcomes[outcome["call"]]
        added.append(
            outcome | {"usage": total_usage([first, outcome]), "seconds": first["seconds"] + outcome["seconds"]}
        )
    return {"transcript": added}


async def _due(agent: Agent, held: dict[int, Held], approved: list[str]) -> dict[int, Held]:
    """By the place of their call. One approval sends one request, however many calls would make it."""
    left = set(approved)
    due = {}
    for place, form in held.items():
        requests = []
        for request in form["requests"]:
            if (text := approval_text(request)) in left:
                left.remove(text)
                requests.append(request)
        # A run that was killed as it sent may be resumed with nobody there. It must not then say "not sent".
        if requests or await was_begun(agent, form):
            due[place] = form | {"requests": requests}
    return due


async def _send(due: dict[int, Held], context: Context) -> Outcome:
    _, turn = context.transcript.last_turn
    place = next(place for place in due if turn["calls"][place] == context.call)
    page, session = await send_approved(context, due[place])
    outcome = await page_outcome(context, page, due[place]["visit"])
    outcome["note"] = f"The user approved the form, and it was sent. {outcome['note']}".strip()
    if session:
        outcome["session"] = session
    return outcome
