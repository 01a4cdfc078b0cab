"""What a run's explorers have done so far. It reaches the run's own transcript only when they end."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from datetime import datetime
from typing import cast

from langgraph.checkpoint.base import CheckpointTuple

from ..core.entries import Entry
from .archive import Archive
from .record import Record

MAX_CHECKPOINTS = 1000


async def unfinished_explorations(archive: Archive, record: Record, before_this_start: bool) -> list[list[Entry]]:
    """Return each explorer's transcript. With `before_this_start`, leave out what the run's live events tell.

    LangGraph gives no state for a subgraph that a task has called, so the steps' writes are put together here.
    """
    began = record.last_active
    later: dict[str, datetime] = {}
    explorations: dict[str, list[Entry]] = {}
    async with archive.checkpointer(record.run_id) as checkpointer:
        newest_first = checkpointer.alist({"configurable": {"thread_id": record.run_id}}, limit=MAX_CHECKPOINTS)
        async with aclosing(cast(AsyncGenerator[CheckpointTuple], newest_first)) as checkpoints:
            async for saved in checkpoints:
                explorer = saved.config["configurable"]["checkpoint_ns"]
                if not explorer:
                    break
                # A step's writes are stored with the checkpoint before it, so the next one tells when it ended.
                ended = later.get(explorer)
                later[explorer] = datetime.fromisoformat(saved.checkpoint["ts"])
                if before_this_start and not (ended and ended < began):
                    continue
                writes = [value for _, channel, value in saved.pending_writes or [] if channel == "transcript"]
                explorations.setdefault(explorer, [])[:0] = [entry for write in writes for entry in write]
    return [entries for entries in reversed(explorations.values()) if entries and entries[0]["kind"] == "question"]
