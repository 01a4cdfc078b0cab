"""The page's routes. They are private to it, and may change with it."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Annotated, Literal

from fastapi import APIRouter, Response
from pydantic import Field, StringConstraints
from sse_starlette import EventSourceResponse

from ...agent.plans import MAX_SECTIONS, plan_text
from ...agent.question import MAX_QUESTION_CHARS
from ...core.errors import WebThinkerError
from ...core.settings import EffortName
from ...core.transcript import Transcript
from ...runs.choices import Choices
from ...runs.errors import NotNow
from ...runs.hosting import Host
from ..text import exportable, one_line
from .assets import asset
from .downloads import Format, download
from .forms import PRIVATE, Form, private_json
from .listing import listed_runs
from .offer import offer
from .searching import RunSearch
from .thread import answer_to
from .watching import Watcher

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Line = Annotated[Text, StringConstraints(max_length=400)]
Names = Annotated[tuple[Annotated[str, StringConstraints(max_length=300)], ...], Field(max_length=1000)]


class Chosen(Form):
    """The fields of `Choices`."""

    web: bool
    corpus: bool = False
    collections: Names = ()
    sites: Names = ()
    excluded_sites: Names = ()
    since: str = Field("", max_length=40)
    until: str = Field("", max_length=40)
    effort: EffortName | None = None
    model: str = ""


class Question(Form):
    question: str
    mode: Literal["ask", "report"]
    review_plan: bool = True
    words: int | None = Field(None, gt=0)
    language: Literal["English", "Simplified Chinese", "Traditional Chinese"] | None = None
    choices: Chosen | None = None


class PlanReply(Form):
    title: Line
    sections: list[Line] = Field(max_length=MAX_SECTIONS)
    comment: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_QUESTION_CHARS)] = ""
    """Without a comment, the plan is accepted."""


class Approval(Form):
    asked: list[str]
    """What the page showed."""
    approve: list[str]
    ask_again: bool = True


class Search(Form):
    query: Line


class FollowUp(Form):
    question: Text


def page_routes(host: Host, has_token: bool) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    past_runs = RunSearch(host)

    @router.api_route("/", methods=["GET", "HEAD"])
    def page() -> Response:
        return asset("index.html")

    router.add_api_route("/static/{name}", asset, methods=["GET", "HEAD"])

    @router.get("/page/runs")
    async def runs() -> Response:
        return private_json(await listed_runs(host))

    @router.get("/page/offer")
    def offered() -> Response:
        return private_json(offer(host.settings, has_token))

    @router.post("/page/search")
    async def search(wanted: Search) -> Response:
        return private_json(await past_runs.find(wanted.query))

    @router.post("/page/runs")
    async def begin(asked: Question) -> dict[str, str]:
        options = {}
        if asked.mode == "report":
            options = asked.model_dump(exclude={"question", "mode", "choices"})
        if asked.choices:
            options["choices"] = Choices(**asked.choices.model_dump())
        live = await host.begin(asked.question, asked.mode, attended=True, **options)
        return {"id": live.run_id}

    @router.get("/page/runs/{run_id}/changes")
    async def changes(run_id: str) -> Response:
        watcher = Watcher(host, run_id)
        await watcher.load()  # A refusal can have an HTTP status only before the stream begins.
        return EventSourceResponse(_events(watcher), headers=PRIVATE)

    @router.post("/page/runs/{run_id}/plan", status_code=204)
    async def reply_to_plan(run_id: str, reply: PlanReply) -> None:
        await _reply_to_plan(host, run_id, reply)

    @router.post("/page/runs/{run_id}/approval", status_code=204)
    async def approve(run_id: str, approval: Approval) -> None:
        stored = await host.runs.read(await host.runs.open(run_id))
        if list(stored.to_approve) != approval.asked:
            raise NotNow(f"Run {run_id} no longer waits for a word on that. Reload the page to see where it stands.")
        await host.carry_on(run_id, approval.model_dump(exclude={"asked"}), attended=True)

    @router.post("/page/runs/{run_id}/follow-up", status_code=204)
    async def follow_up(run_id: str, asked: FollowUp) -> None:
        await host.carry_on(run_id, asked.question, attended=True)

    @router.post("/page/runs/{run_id}/undo", status_code=204)
    async def undo(run_id: str) -> None:
        await host.undo(run_id)

    @router.post("/page/runs/{run_id}/resume", status_code=204)
    async def resume(run_id: str) -> None:
        # A tab that is out of date must not accept a plan that it never showed.
        if not (await host.runs.open(run_id)).reviewing:
            await host.carry_on(run_id, attended=True)

    router.add_api_route("/page/runs/{run_id}/stop", host.stop, methods=["POST"], status_code=204)
    router.add_api_route("/page/runs/{run_id}", host.delete, methods=["DELETE"], status_code=204)

    @router.get("/page/runs/{run_id}/export/{suffix}")
    async def export(run_id: str, suffix: Format, answer: int | None = None) -> Response:
        stored = await host.runs.read(await host.runs.open(run_id))
        wanted = exportable(stored)
        if answer is not None:
            wanted = await asyncio.to_thread(answer_to, stored, answer)
        response = await asyncio.to_thread(download, *wanted, suffix)
        response.headers.update(PRIVATE)
        return response

    return router


async def _events(watcher: Watcher) -> AsyncIterator[str]:
    try:
        async with aclosing(watcher.changes()) as changes:
            async for change in changes:
                yield json.dumps(change)
    except WebThinkerError:
        return  # The run was deleted or damaged meanwhile. The page asks again, and is then told which.


async def _reply_to_plan(host: Host, run_id: str, reply: PlanReply) -> None:
    """An edit and its acceptance are one request, so that a tab that closes cannot leave it half done."""
    stored = await host.runs.read(await host.runs.open(run_id))
    if not (stored.reviewing and (plan := Transcript(stored.transcript).plan)):
        raise NotNow(f"Run {run_id} no longer waits for a word on its plan. Reload the page to see where it stands.")
    edited = plan_text(plan | {"title": one_line(reply.title), "sections": [*map(one_line, reply.sections)]})
    comments = []
    if reply.comment:
        comments = [*plan["comments"], reply.comment]
    await host.carry_on(run_id, {"plan": edited, "comments": comments}, attended=True)
