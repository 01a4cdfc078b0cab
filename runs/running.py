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

from ..core.errors import WebThinkerError
from ..core.settings import Settings
from ..core.state import Result
from ..core.transcript import Entry, Transcript, total_usage
from ..graphs import research_graph
from ..nodes.start import question_entry
from .folder import RunFolder

log = logging.getLogger(__name__)
Event = dict[str, Any]


@dataclass(frozen=True)
class Stored:
    result: Result
    transcript: list[Entry]
    finished: bool


async def advance(run: RunFolder, settings: Settings, reply: str | None, on_event: Callable[[Event], None]) -> Result:
    """Carry the run to its end. `reply` is a follow-up to a finished run."""
    with run.locked():
        stored = await read(run)
        if reply:
            question_entry(reply)
        if reply and not stored.finished:
            raise WebThinkerError(f"Run {run.record.run_id} is unfinished. Resume it first, without a follow-up.")
        if reply or not stored.finished:
            question = reply or (None if stored.transcript else run.record.question)
            await _stream(run, settings, question, on_event)
            stored = await read(run)
        else:
            log.info("This run has finished. To go further, give `resume` a follow-up question.")
        run.record.status = stored.result["status"]
        run.save()
        return stored.result


async def read(run: RunFolder) -> Stored:
    """Needs neither the run's model nor its corpus."""
    async with _graph(run, Settings(home=run.settings().home)) as graph:
        state = await graph.aget_state(_config(run))
        saved = await cast(AsyncSqliteSaver, graph.checkpointer).aget_tuple(_config(run))
    entries = state.values.get("transcript", [])
    # Calls that ended while others of their turn had not are stored, but are not yet in the transcript.
    waiting = [value for _, _, value in (saved and saved.pending_writes) or [] if isinstance(value, dict)]
    entries += [value for value in waiting if value.get("kind") == "outcome" and value not in entries]
    if entries and not state.tasks:
        return Stored(cast(Result, {name: state.values[name] for name in Result.__annotations__}), entries, True)
    unfinished = Result(
        run_id=run.record.run_id,
        status="failed" if run.record.status == "failed" else "paused",
        answer="",
        explanation=run.record.error,
        report="",
        sources=[],
        citations=[],
        usage=total_usage(entries),
        seconds=round(Transcript(entries).seconds, 1) if entries else 0,
    )
    return Stored(unfinished, entries, False)


@asynccontextmanager
async def _graph(run: RunFolder, settings: Settings) -> AsyncIterator[CompiledStateGraph[Any, Any, Any, Any]]:
    try:
        async with aiosqlite.connect(run.checkpoints, timeout=60) as connection:
            yield research_graph(settings, checkpointer=AsyncSqliteSaver(connection))
    except sqlite3.DatabaseError as error:
        raise WebThinkerError(f"Cannot use {run.checkpoints}: {error}. Check the disk and its free space.") from error


def _config(run: RunFolder) -> RunnableConfig:
    return {"configurable": {"thread_id": run.record.run_id}}


async def _stream(run: RunFolder, settings: Settings, question: str | None, on_event: Callable[[Event], None]) -> None:
    opening = {"question": question} if question else None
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
