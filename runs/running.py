"""Drive the graph for a run that is kept on disk, and read such a run back."""

import logging
import sqlite3
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, cast

import aiosqlite
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from ..core.entries import Entry
from ..core.errors import WebThinkerError
from ..core.settings import Settings
from ..core.state import Result, Status, empty_result
from ..core.transcript import Transcript
from ..graphs import research_graph
from ..nodes.start import question_entry
from ..tools.report.assembly import assemble
from ..tools.store import SqlitePageStore
from .folder import RunFolder

log = logging.getLogger(__name__)
Event = dict[str, Any]


@dataclass(frozen=True)
class Stored:
    result: Result
    report: Result
    """The same, less the answer to a follow-up question."""
    transcript: list[Entry]
    finished: bool
    reviewing: bool = False
    """It waits for a word on its plan."""


async def advance(run: RunFolder, settings: Settings, reply: str | None, on_event: Callable[[Event], None]) -> Stored:
    """Carry the run to its end or its next pause. `reply` answers a paused plan, or follows up a finished run."""
    with run.locked():
        stored = await read(run)
        if reply and reply.strip():
            question_entry(reply)
        if stored.reviewing:
            await _stream(run, settings, Command(resume=reply or "accept"), on_event)
        elif reply and not stored.finished:
            raise WebThinkerError(f"Run {run.record.run_id} is unfinished. Resume it first, without a follow-up.")
        elif reply:
            await _stream(run, settings, {"question": question_entry(reply)["text"]}, on_event)
        elif not stored.finished:
            opening = {"question": run.record.question, "mode": run.record.mode}
            await _stream(run, settings, None if stored.transcript else opening, on_event)
        else:
            log.info("This run has finished. To go further, give `resume` a follow-up.")
        stored = await read(run)
        run.record.status = stored.result["status"]
        run.save()
        return stored


async def read(run: RunFolder) -> Stored:
    """Needs neither the run's model nor its corpus."""
    settings = Settings(home=run.settings().home)
    async with _graph(run, settings) as graph:
        state = await graph.aget_state(_config(run))
        saved = await cast(AsyncSqliteSaver, graph.checkpointer).aget_tuple(_config(run))
    entries = state.values.get("transcript", [])
    # Calls that ended while others of their turn had not are stored, but are not yet in the transcript.
    waiting = [value for _, _, value in (saved and saved.pending_writes) or [] if isinstance(value, dict)]
    entries += [value for value in waiting if value.get("kind") == "outcome" and value not in entries]
    finished = bool(entries) and not state.tasks
    status: Status = state.values["status"] if finished else "failed" if run.record.status == "failed" else "paused"
    report = empty_result(run.record.run_id, status, [])
    if entries:
        report = await assemble(Transcript(entries), SqlitePageStore(settings.folder), run.record.run_id, status)
    if finished:
        return Stored(
            cast(Result, {name: state.values[name] for name in Result.__annotations__}), report, entries, True
        )
    reviewing = bool(state.interrupts) and status == "paused"
    return Stored(report | {"explanation": run.record.error}, report, entries, False, reviewing)


@asynccontextmanager
async def _graph(run: RunFolder, settings: Settings) -> AsyncIterator[CompiledStateGraph[Any, Any, Any, Any]]:
    try:
        async with aiosqlite.connect(run.checkpoints, timeout=60) as connection:
            yield research_graph(settings, checkpointer=AsyncSqliteSaver(connection))
    except sqlite3.DatabaseError as error:
        raise WebThinkerError(f"Cannot use {run.checkpoints}: {error}. Check the disk and its free space.") from error


def _config(run: RunFolder) -> RunnableConfig:
    return {"configurable": {"thread_id": run.record.run_id}}


async def _stream(run: RunFolder, settings: Settings, opening: Any, on_event: Callable[[Event], None]) -> None:
    async with _graph(run, settings) as graph:
        run.record.status, run.record.error = "paused", ""
        run.remember(settings)
        try:
            # "sync": a step is on disk before the next one is paid for.
            events = graph.astream(opening, _config(run), stream_mode="custom", subgraphs=True, durability="sync")
            async for _, event in events:
                on_event(cast(Event, event))
        except Exception as error:
            run.record.status, run.record.error = "failed", str(error)
            run.save()
            raise
