"""What every action's node does: run its calls together and in time, and tell the model of failures."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, cast

from langchain_core.runnables import Runnable
from langchain_core.tools import StructuredTool

from ..core.actions import MAX_CALLS, NAVIGATE, WRITING, Action
from ..core.entries import Call, Outcome
from ..core.errors import ActionError
from ..core.evidence import Link, Page, Passage
from ..core.state import Research
from ..core.transcript import Transcript
from .agent import Agent
from .concurrency import each_checkpointed
from .context import Context
from .late_pages import still_loading, with_late_news
from .privacy import WEB_FIRST
from .run_config import page_user
from .shown import shown_documents

TOOL_NODE = "tool"
BUTTONS_OF_A_RESULT = 3
SHARED_ROOM = "These calls shared the room for results. Fewer at once are each shown more."
SEEN = "You have seen"
"""It begins the note on how much of an opened page was shown."""

Perform = Callable[[Context], Awaitable[Outcome]]
"""An action's node, which carries out `context.call`."""


async def run_calls(
    agent: Agent, node: str, perform: Perform, state: Research, explorer: Runnable[Any, Any] | None = None
) -> Research:
    """Runs those calls of the last turn that are due and belong to this node."""
    context = replace(await Context.open(agent, state["transcript"]), explorer=explorer)
    transcript = context.transcript
    index, turn = transcript.last_turn
    due = transcript.next_calls
    actions = {action.name: action for action in (*agent.actions, WEB_FIRST) if action.node == node}
    earlier = _standing_calls(transcript)

    async def run(place: int) -> Outcome:
        call = turn["calls"][place]
        began = time.monotonic()
        context.emit("action", call=call, node=node)
        before_it = [turn["calls"][other] for other in due if other < place]
        outcome: Outcome
        if _key(call) in map(_key, earlier + before_it):
            outcome = repeated(transcript)
        elif place >= MAX_CALLS:
            outcome = {"note": f"Not run: a turn may take at most {MAX_CALLS} actions.", "failed": True}
        else:
            own = context.for_call(call, min(len(due), MAX_CALLS))
            outcome = await _run_call(own, actions[call["name"]], perform)
            outcome = with_late_news(outcome, agent.library, still_loading(transcript), own.late, place == due[0])
            if place == due[-1] and "passages" in outcome and _got_less(own):
                outcome["note"] = f"{outcome.get('note', '')}\n{SHARED_ROOM}".strip()
        seconds = max(time.monotonic() - began, outcome.get("seconds", 0))
        outcome |= {"kind": "outcome", "turn": index, "call": place, "wave": due[0], "seconds": seconds}
        shown = await agent.store.get(ref["page"] for ref in outcome.get("passages", []))
        pages = shown_documents(outcome.get("passages", []), shown)
        context.emit("outcome", call=call, pages=pages, note=outcome.get("note", ""))
        return outcome

    places = [place for place in due if turn["calls"][place]["name"] in actions]
    return {"transcript": [*await each_checkpointed(f"{node}_call", run, places)]}


def _got_less(context: Context) -> bool:
    return context.reading_bytes < context.budget.reading_bytes(1)


def repeated(transcript: Transcript) -> Outcome:
    ending = "finish" if transcript.is_report else "answer"
    return {"note": f"You have done exactly this before. Try something else, or {ending}.", "repeated": True}


async def reading_outcome(context: Context, pages: Sequence[Page], passages: Sequence[Passage]) -> Outcome:
    """Stores the pages, and shows the passages to the model."""
    await context.agent.store.put(pages, page_user())
    context.downloads.difference_update(page.url for page in pages)
    outcome: Outcome = {"pages": [page.hash for page in pages], "passages": [passage.ref for passage in passages]}
    # Shown or not, since the writer reads every page.
    if any(page.url.startswith("file:") for page in pages):
        outcome["private"] = True
    return outcome


def links_outcome(context: Context, links: Sequence[Link], figures: Sequence[Link], buttons: list[str]) -> Outcome:
    guard = context.agent.library.fetcher.guard
    links = [link for link in links if link.url.startswith("file:") or guard.is_in_reach(link.url)]
    return {
        "links": [{"text": link.text, "url": link.url} for link in links],
        "figures": [{"text": link.text, "url": link.url} for link in figures],
        "buttons": buttons,
    }


async def _run_call(context: Context, action: Action, perform: Perform) -> Outcome:
    budget = context.budget
    seconds = budget.working_seconds
    if seconds is not None:
        seconds += budget.reserve / 4  # A moment more than an explorer is given, so that it can hand back what it has.
    outcome: Outcome
    try:
        async with asyncio.timeout(seconds) as deadline:
            outcome = await _as_tool_call(context, action, perform)
    except ActionError as error:
        outcome = {"note": f"The {action.name} failed: {error}.", "failed": True}
    except TimeoutError:
        if not deadline.expired():
            raise
        outcome = {"note": "The time ran out.", "failed": True}
    if context.downloads:
        # They are noted so that they leave the cache when the run is deleted.
        await context.agent.store.put([Page(url, "", "") for url in context.downloads], page_user())
    if context.aux.replies:
        # Replies that were stored before a resume come back at once, but their time was spent.
        outcome |= {"usage": context.aux.usage, "seconds": context.aux.seconds}
    return outcome


async def _as_tool_call(context: Context, action: Action, perform: Perform) -> Outcome:
    """So that callbacks and traces see our actions as they see the user's tools."""
    if action.node == TOOL_NODE:
        return await perform(context)

    async def run(**_: object) -> Outcome:
        return await perform(context)

    tool = StructuredTool(
        name=action.name, description=action.description, args_schema={**action.schema}, coroutine=run
    )
    known = {name: value for name, value in context.call["args"].items() if name in action.schema["properties"]}
    return cast(Outcome, await tool.ainvoke(known))


def _standing_calls(transcript: Transcript) -> list[Call]:
    """The calls that would give the same again: not those that failed or are folded, nor writing after a change."""
    writing = {action.name for action in WRITING}
    calls: list[Call] = []
    for turn, outcomes in transcript.steps():
        for outcome in outcomes:
            if outcome.get("failed") or outcome.get("repeated") or outcome["turn"] < transcript.fold["results"]:
                continue
            if "change" in outcome or "pages" in outcome:
                calls = [call for call in calls if call["name"] not in writing]
            if not outcome.get("continues"):
                calls.append(turn["calls"][outcome["call"]])
    # The navigate node knows a repeat by where it leads.
    return [call for call in calls if call["name"] != NAVIGATE.name]


def _key(call: Call) -> tuple[str, list[tuple[str, list[str]]]]:
    def words(name: str, value: object) -> list[str]:
        if name == "code":
            return [str(value)]  # Its case and its indents matter.
        return str(value).casefold().split()

    return call["name"], sorted((name, words(name, value)) for name, value in call["args"].items())
