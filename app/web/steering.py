"""The page's routes for steering a run and working on its report, and what the page shows of both."""

import asyncio
from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, ConfigDict, Field

from ...agent.question import MAX_QUESTION_CHARS
from ...core.entries import Entry, Remark
from ...core.transcript import Transcript
from ...report.assembly import assemble
from ...report.differences import differences_of
from ...report.hand_edit import section_to_edit
from ...report.history import entries_of_version, version_ends
from ...runs.errors import NotNow
from ...runs.hosting import Host
from ...runs.running import Stored
from ..text import one_line
from .changes import difference_view
from .concealing import place_of, with_stand_ins
from .prose import report_view

SECONDS_BETWEEN_LOOKS = 0.05
LABEL_CHARS = 80


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Answer(Form):
    question: str
    """What the page showed."""
    answer: str = Field(max_length=MAX_QUESTION_CHARS)
    """Empty to skip."""


class Said(Form):
    text: str


class Edit(Form):
    section: str
    before: str
    heading: str
    text: str


def _not_cached(response: Response) -> None:
    response.headers["Cache-Control"] = "no-store"


def steering_routes(host: Host) -> APIRouter:
    router = APIRouter(prefix="/page/runs/{run_id}", include_in_schema=False, dependencies=[Depends(_not_cached)])

    async def read(run_id: str) -> Stored:
        return await host.runs.read(await host.runs.open(run_id))

    @router.post("/answer", status_code=204)
    async def answer(run_id: str, given: Answer) -> None:
        asking = (await read(run_id)).asking
        if not asking or asking["text"] != given.question:
            raise NotNow(f"Run {run_id} no longer waits for a word on that. Reload the page to see where it stands.")
        await host.carry_on(run_id, {"answer": given.answer}, attended=True)

    @router.post("/remark", status_code=204)
    async def remark(run_id: str, said: Said) -> None:
        await asyncio.shield(_send_remark(host, run_id, said.text))

    @router.get("/versions/{number}")
    async def version(run_id: str, number: int) -> Any:
        entries = entries_of_version((await read(run_id)).transcript, number)
        report = await assemble(Transcript(entries), host.runs.store, run_id, "done")
        return with_stand_ins(await asyncio.to_thread(report_view, report))

    @router.get("/versions/{number}/changes")
    async def changes(run_id: str, number: int) -> Any:
        found = await differences_of((await read(run_id)).transcript, number, host.runs.store)
        return await asyncio.to_thread(list, map(difference_view, found))

    @router.post("/versions/{number}/restore", status_code=204)
    async def restore(run_id: str, number: int) -> None:
        if host.live(run_id):
            raise NotNow(f"Run {run_id} is still at work. Wait for it, or stop it.")
        # A client that leaves must not cut it off between the checkpoint and the record.
        await asyncio.shield(host.runs.restore(await host.runs.open(run_id), number))

    @router.get("/section")
    async def section(run_id: str, heading: str) -> Any:
        stored = await read(run_id)
        heading, text = await section_to_edit(stored.transcript, heading, host.runs.store)
        sources = [
            {"id": source["id"], "title": source["title"], "place": place_of(source)}
            for source in stored.report["sources"]
        ]
        return {"heading": heading, "text": text, "sources": sources}

    @router.post("/section", status_code=204)
    async def edit(run_id: str, given: Edit) -> None:
        await host.carry_on(run_id, {"edit": given.model_dump()}, attended=True)

    return router


async def _send_remark(host: Host, run_id: str, text: str) -> None:
    # A run that is just starting or ending takes no remark for a moment.
    while (live := host.live(run_id)) and not host.runs.is_at_work(run_id):
        await asyncio.wait([live.task], timeout=SECONDS_BETWEEN_LOOKS)
    await host.runs.remark(run_id, text)
    if not live and (await host.runs.read(await host.runs.open(run_id))).finished:
        await host.carry_on(run_id, attended=True)  # It ended while the remark was on its way, so that is a follow-up.


def steering_view(stored: Stored) -> dict[str, Any]:
    entries = stored.transcript
    asking = stored.asking
    view: dict[str, Any] = {
        "asking": asking and {"text": asking["text"], "choices": asking["choices"]},
        "remarks": [],
        "versions": [],
        "headings": [],
    }
    for index, entry in enumerate(entries):
        if entry["kind"] == "remark":
            view["remarks"].append(_remark_view(entry) | {"exchange": _exchange_of(entries[:index])})
    view["remarks"] += [_remark_view(each) | {"waiting": True} for each in stored.remarks]
    for end in version_ends(entries):
        request = one_line(Transcript(entries[:end]).question["text"])[:LABEL_CHARS]
        view["versions"].append({"request": request, "exchange": _exchange_of(entries[:end])})
    if entries:
        view["headings"] = [section["heading"] for section in Transcript(entries).sections]
    return view


def _remark_view(remark: Remark) -> dict[str, Any]:
    return {"id": remark["id"], "text": remark["text"], "answers": remark.get("answers", "")}


def _exchange_of(entries: Sequence[Entry]) -> int:
    """The number of their last question, counted from 0."""
    return sum(entry["kind"] == "question" for entry in entries) - 1
