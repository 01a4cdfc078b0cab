"""What the page shows of one run, sent once and then as it changes."""

import asyncio
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from ...core.entries import Usage
from ...core.evidence import Page
from ...core.transcript import Transcript, sum_usage, total_usage
from ...report.history import can_undo
from ...runs.exploring import unfinished_explorations
from ...runs.hosting import Host
from ...runs.live import Live
from ...runs.running import Event, Stored
from ..export.words import chinese_variant
from .concealing import Folders, with_stand_ins
from .formatting import Formatter
from .listing import runs_elsewhere
from .meter import seconds_used
from .numbering import source_numbers
from .offer import chosen_for
from .prose import report_view
from .steering import steering_view
from .thread import exchanges
from .trace import LiveRows, Row, page_hashes, stored_rows

View = dict[str, Any]
SECONDS_BETWEEN_CHANGES = 0.08
SECONDS_BETWEEN_LOOKS = 1.5
"""A run in another process sends us no events, so it is read again this often."""
MESSAGES = ("error", "notice", "warnings")
PASSAGE_MARKS = re.compile(r" ?\[[\d, ]*(?:\]|\Z)|</?think>|^From \d+: ?", re.MULTILINE)


class Watcher:
    def __init__(self, host: Host, run_id: str) -> None:
        self._host = host
        self._run_id = run_id
        self._pages: dict[str, Page] = {}
        self._view: View = {"writing": "", "notice": "", "warnings": []}
        self._trace = LiveRows([])
        self._formatter = Formatter()
        self._folders = Folders(host.settings)
        self._sent: View = {}
        self._sent_rows: list[Row] = []

    async def load(self, entries: int | None = None) -> None:
        """Read the stored run. If `entries` is given, the trace ends after that many, and live events continue it."""
        # Without the shield, a client that leaves would also cancel the closing of the database.
        await asyncio.shield(self._load(entries))

    async def changes(self) -> AsyncGenerator[View]:
        """Yield the whole view, and then its changes until the run is at rest. Call `load` first."""
        while True:
            if live := self._host.live(self._run_id):
                self._view["state"] = "running"
                yield await asyncio.to_thread(self._change)
                async with aclosing(_batches(live)) as batches:
                    async for batch in batches:
                        await self._take(batch)
                        yield await asyncio.to_thread(self._change)
            elif self._view["state"] != "running":
                yield await asyncio.to_thread(self._change)
                if self._view["state"] != "elsewhere":
                    return
                await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
            await self.load()

    async def _load(self, entries: int | None) -> None:
        host = self._host
        record = await host.runs.open(self._run_id)
        self._folders = Folders(host.settings, record.settings.get("corpus"))
        # This is asked before the read, so that a run which ends meanwhile is read again and not shown as stopped.
        busy = ""
        if host.live(self._run_id):
            busy = "running"
        elif await runs_elsewhere(host, record):
            busy = "elsewhere"
        stored = await host.runs.read(record)
        explorations = []
        if not stored.finished:
            explorations = await unfinished_explorations(host.runs.archive, record, before_this_start=busy == "running")
        explored = [entry for exploration in explorations for entry in exploration]
        self._pages |= await host.runs.store.get(set(page_hashes([*stored.transcript, *explored])) - self._pages.keys())
        state = busy or _state_at_rest(stored)
        self._view |= await asyncio.to_thread(_stored_view, stored) | {"state": state, "writing": "", "notice": ""}
        self._view["seconds"] = seconds_used(stored, is_at_work=bool(busy))
        self._view["usage"] = total_usage([*stored.transcript[:entries], *explored])
        self._view["chosen"] = await asyncio.to_thread(chosen_for, record, host.settings)
        sources = source_numbers(stored.transcript, stored.report["sources"])
        self._trace = LiveRows(await asyncio.to_thread(stored_rows, stored.transcript[:entries], self._pages, sources))
        for exploration in explorations:
            self._trace.add_explorer(exploration, self._pages)

    async def _take(self, batch: list[Event]) -> None:
        warned = [event["text"] for event in batch if event.get("warning")]
        self._view["warnings"] = list(dict.fromkeys([*self._view["warnings"], *warned]))
        if saves := [place for place, event in enumerate(batch) if event["event"] == "saved"]:
            await self.load(batch[saves[-1]]["entries"])
            self._view["state"] = "running"
            batch = batch[saves[-1] + 1 :]
        for event in batch:
            if event["event"] == "notice":
                if not event["warning"]:
                    self._view["notice"] = event["text"]
                continue
            self._view["notice"] = ""
            used: Usage | None = event.get("turn", {}).get("usage")
            if used:  # An explorer's turns are stored only when it ends.
                self._view["usage"] = sum_usage([self._view["usage"], used])
            if event["event"] == "writing":
                self._view["writing"] += event["text"]
            else:
                self._trace.add(event)

    def _change(self) -> View:
        """Return the parts of the view and the rows of the trace that differ from those last sent."""
        view = self._view | {"writing": self._formatter.text(PASSAGE_MARKS.sub("", self._view["writing"]).strip())}
        rows = self._trace.rows
        parts = {name: part for name, part in view.items() if name not in self._sent or part != self._sent[name]}
        changed = {place: row for place, row in enumerate(rows) if self._sent_rows[place : place + 1] != [row]}
        parts = with_stand_ins(parts)
        parts |= {name: self._folders.shortened(parts[name]) for name in MESSAGES if name in parts}
        shown = self._folders.shortened(with_stand_ins(changed))
        formatted = {place: self._formatter.row(row) for place, row in shown.items()}
        self._sent = view
        self._sent_rows = rows
        return {"parts": parts, "rows": formatted, "length": len(rows)}


def _state_at_rest(stored: Stored) -> str:
    if stored.asking:
        return "question"
    if stored.reviewing:
        return "review"
    if stored.to_approve:
        return "approval"
    return stored.result["status"]


def _stored_view(stored: Stored) -> View:
    record = stored.record
    plan = None
    if stored.reviewing:
        plan = Transcript(stored.transcript).plan
    return {
        "id": record.run_id,
        "mode": record.mode,
        "updated": record.updated,
        "error": record.error,
        "chinese": chinese_variant(record.question, stored.report["report"]),
        "plan": plan and {"title": plan["title"], "sections": plan["sections"], "comments": plan["comments"]},
        "toApprove": stored.to_approve,
        "answered": any(entry["kind"] == "ending" for entry in stored.transcript),
        "canUndo": can_undo(stored.transcript),
        "report": report_view(stored.report),
        "exchanges": exchanges(stored),
        "steering": steering_view(stored),
    }


async def _batches(live: Live) -> AsyncGenerator[list[Event]]:
    """Group the events, so that a fast model does not cost a message per token, nor a slow client a read per step."""
    waiting: list[Event] = []
    woken = asyncio.Event()

    async def collect() -> None:
        async for event in live.follow():
            waiting.append(event)
            woken.set()

    collecting = asyncio.create_task(collect())
    collecting.add_done_callback(lambda _: woken.set())
    try:
        while waiting or not collecting.done():
            await woken.wait()
            woken.clear()
            batch = waiting.copy()
            waiting.clear()
            yield batch
            await asyncio.sleep(SECONDS_BETWEEN_CHANGES)
    finally:
        collecting.cancel()
