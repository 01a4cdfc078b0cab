"""Drive the graph for a run that is kept, and read such a run back."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, cast

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from ..agent.budget import LIMITS
from ..agent.question import question_entry
from ..agent.run_config import AFTER_A_STOP, ASK_USER, KEPT_RUN
from ..core.brief import brief_for
from ..core.effort import EFFORTS
from ..core.entries import Entry, Turn
from ..core.errors import WebThinkerError
from ..core.settings import Settings
from ..core.state import Result, Status, completed, empty_result
from ..core.transcript import Transcript
from ..graphs import research_graph
from ..graphs.edges import after_planning
from ..report.assembly import assemble
from ..report.history import can_undo, undo_entries
from .catalog import Catalog
from .errors import IdTaken, NotNow
from .record import Record, new_id, now

log = logging.getLogger(__name__)
Event = dict[str, Any]
Reply = str | dict[str, Any] | None
"""What the user typed, or else the value that answers an interrupt."""
Graph = CompiledStateGraph[Any, Any, Any, Any]


@dataclass(frozen=True)
class Stored:
    record: Record
    result: Result
    report: Result
    """The same, less the answer to a follow-up question."""
    transcript: list[Entry]
    messages: Sequence[BaseMessage]
    finished: bool
    reviewing: bool = False
    """It waits for a word on its plan."""
    to_approve: Sequence[str] = ()
    """It waits for a word on sending these."""
    adrift: bool = False
    """It was stopped between a node and its edge. LangGraph then keeps the node's result, and has no next step."""


class Runs(Catalog):
    def __init__(self, settings: Settings, build: Callable[[Settings], Graph] = research_graph) -> None:
        super().__init__(settings)
        # Runs with the same settings share a graph, and so its connection to the model.
        self.graph_for = lru_cache(maxsize=16)(build)

    async def create(
        self,
        settings: Settings,
        question: str,
        mode: str,
        messages: Sequence[dict[str, str]] = (),
        choices: dict[str, Any] | None = None,
    ) -> Record:
        """Bad usage is refused before a run is left behind."""
        record = Record(settings.run_id or new_id(), question_entry(question)["text"], now(), mode, [*messages])
        record.choices = choices or {}
        record.remember(settings)
        self.graph_for(self.settings_of(record))
        if mode == "report":
            brief_for(record.question, settings, 0)
        async with self.locked(record.run_id):
            if await asyncio.to_thread(self.archive.load, record.run_id):
                raise IdTaken(f"There is already a run {record.run_id}. Resume it, or choose another id.")
            await self.save(record)
        return record

    async def advance(
        self, record: Record, settings: Settings, reply: Reply, on_event: Callable[[Event], None]
    ) -> Stored:
        """Carry the run to its end or its next pause. `reply` answers a paused plan, or follows up a finished run.

        With None, a paused plan stays paused; an empty reply accepts it.
        The first event, `started`, says that the run is ours and that the reply can be used.
        """
        async with self.locked(record.run_id):
            await self.open(record.run_id)  # it may have been deleted since
            stored = await self.read(record)
            if stored.finished and not reply and not _has_more_room(stored, settings):
                further = "a follow-up or a larger limit" if stored.result["status"] == "budget" else "a follow-up"
                log.info("This run has finished. To go further, give `resume` %s.", further)
            elif reply is not None or not stored.reviewing:
                await self._stream(record, settings, _opening(stored, settings, reply), on_event)
                stored = await self.read(record)
                if stored.adrift:  # which shows only once the stopped step has been taken up
                    await self._stream(record, settings, _opening(stored, settings, None), on_event)
                    stored = await self.read(record)
            record.status = stored.result["status"]
            record.served = False
            record.reviewing = stored.reviewing
            record.approving = bool(stored.to_approve)
            await self.save(record)
            return stored

    async def undo(self, record: Record) -> Stored:
        """Take back the latest follow-up that changed the report. It needs no model, and can be repeated."""
        async with self.locked(record.run_id):
            await self.open(record.run_id)  # it may have been deleted since
            async with self._graph(record, Settings(home=self.settings.folder)) as graph:
                entries = (await graph.aget_state(_config(record))).values.get("transcript", [])
                if not can_undo(entries):
                    raise NotNow(f"Run {record.run_id} has nothing to undo: no follow-up has changed its report.")
                added = undo_entries(entries)
                result = await assemble(Transcript([*entries, *added]), self.store, record.run_id, "done")
                result["explanation"] = f"{result['explanation']}\n\n{added[-1].get('changed')}".strip()
                await graph.aupdate_state(_config(record), {**result, "transcript": added}, as_node="finish")
            record.status = "done"
            record.error = ""
            record.served = record.reviewing = record.approving = False
            await self.save(record)
            return await self.read(record)

    async def read(self, record: Record) -> Stored:
        """Needs neither the run's model nor its corpus."""
        try:
            return await self._read(record)
        except WebThinkerError:
            await self.open(record.run_id)  # says so, if it is being deleted
            raise

    async def _read(self, record: Record) -> Stored:
        async with self._graph(record, Settings(home=self.settings.folder)) as graph:
            state = await graph.aget_state(_config(record))
            saved = await cast(Any, graph.checkpointer).aget_tuple(_config(record))
        entries = state.values.get("transcript", [])
        messages = state.values.get("messages", [])
        # Calls that ended while others of their turn had not are stored, but are not yet in the transcript.
        waiting = [value for _, _, value in (saved and saved.pending_writes) or [] if isinstance(value, dict)]
        entries += [value for value in waiting if value.get("kind") == "outcome" and value not in entries]
        at_rest = bool(entries) and not state.tasks
        finished = at_rest and entries[-1]["kind"] == "ending"
        status: Status = "paused"
        if finished:
            status = state.values["status"]
        elif record.status == "failed":
            status = "failed"
        report = empty_result(record.run_id, status, [])
        if entries:
            report = await assemble(Transcript(entries), self.store, record.run_id, status)
        if finished:
            # The state has no `plan` after an answer.
            result = cast(Result, {name: state.values.get(name, empty) for name, empty in report.items()})
            result["usage"] = report["usage"]
            return Stored(record, completed(result), report, entries, messages, True)
        asking = {key: value for each in state.interrupts if status == "paused" for key, value in each.value.items()}
        result = report | {"explanation": record.error}
        return Stored(
            record, result, report, entries, messages, False, "plan" in asking, asking.get("approve", ()), at_rest
        )

    @asynccontextmanager
    async def _graph(self, record: Record, settings: Settings) -> AsyncIterator[Graph]:
        graph = self.graph_for(replace(settings, run_id=None))
        async with self.archive.checkpointer(record.run_id) as checkpointer:
            yield graph.copy({"checkpointer": checkpointer})

    async def _stream(self, record: Record, settings: Settings, opening: Any, tell: Callable[[Event], None]) -> None:
        self.graph_for(replace(settings, run_id=None))  # bad settings must not replace the stored ones
        config = _config(record)
        config["configurable"] |= {ASK_USER: record.attended, AFTER_A_STOP: record.status == "paused"}
        record.status = "paused"
        record.error = ""
        record.reviewing = record.approving = False
        record.remember(settings)
        await self.save(record)
        tell({"event": "started"})
        try:
            async with self._graph(record, settings) as graph:
                # "sync": a step is on disk before the next one is paid for.
                events: Any = graph.astream(
                    opening, config, stream_mode=["custom", "checkpoints"], subgraphs=True, durability="sync"
                )
                async with aclosing(events):
                    async for inside, mode, event in events:
                        if mode == "custom":
                            tell(event)
                        elif not inside:
                            tell({"event": "saved", "entries": len(event["values"].get("transcript", ()))})
        except Exception as error:
            record.status = "failed"
            record.served = False
            record.error = str(error)
            if not isinstance(error, WebThinkerError):
                record.error = f"The run broke off with {type(error).__name__}: {error}"
            with suppress(WebThinkerError):  # a full disk, which is then the first error's cause too
                await self.save(record)
            raise


def _config(record: Record) -> RunnableConfig:
    return {"configurable": {"thread_id": record.run_id, KEPT_RUN: True}}


def _has_more_room(stored: Stored, settings: Settings) -> bool:
    """Than the limit that ended it gave."""
    if stored.result["status"] != "budget":
        return False
    closing = Transcript(stored.transcript).last_turn[1].get("closing", "")
    if closing not in LIMITS:
        return True  # Its last reply was cut off, or a limit was met while the report was being completed.
    name = LIMITS[closing].removeprefix("--").replace("-", "_")
    old = stored.record.settings
    new = vars(settings)
    efforts = [*EFFORTS]
    harder = efforts.index(settings.effort or "low") > efforts.index(old.get("effort", "low"))
    return bool((new[name] or 0) > old.get(name, 0) or (name == "max_steps" and not new[name] and harder))


def _opening(stored: Stored, settings: Settings, reply: Reply) -> Any:
    """The graph's input. None carries on from the last checkpoint."""
    record = stored.record
    if isinstance(reply, dict):
        awaited = stored.to_approve if "approve" in reply else stored.reviewing
        if not awaited:
            raise NotNow(f"Run {record.run_id} no longer waits for that. Look again to see where it stands.")
        return Command(resume=reply)
    said = question_entry(reply)["text"] if reply and reply.strip() else ""
    if stored.reviewing:
        return Command(resume=said or "accept")
    # A follow-up that was stopped or has failed gives way to the next. The first question must be finished.
    if said and not any(entry["kind"] == "ending" for entry in stored.transcript):
        raise NotNow(f"Run {record.run_id} is unfinished. Resume it first, without a follow-up.")
    if said:
        if record.mode == "report":
            brief_for(said, settings, 0)  # the graph could not get past a refusal
        return {"messages": [("user", said)]} if record.messages else {"question": said}
    if stored.finished:
        return Command(update={"transcript": [Turn(kind="turn", seeded=True, extends=True)]}, goto="think")
    if stored.adrift:
        last = stored.transcript[-1]
        if "final" in last or "closing" in last:
            return Command(goto="finish")
        return Command(goto=after_planning({"transcript": stored.transcript}))
    if stored.transcript:
        return None
    if record.messages:
        return {"mode": record.mode, "messages": record.messages}
    return {"mode": record.mode, "question": record.question}
