"""LangServe's routes. The runnable behind them only begins or joins a hosted run, which outlives its request."""

from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Any

import orjson
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langserve import add_routes
from langserve.serialization import WellKnownLCSerializer
from pydantic import BaseModel, ValidationError

from ...core.brief import brief_for
from ...core.errors import UsageError, WebThinkerError
from ...core.state import empty_result
from ...runs.errors import IdTaken, NoSuchRun, NotNow
from ...runs.hosting import Host
from ...runs.live import Live
from ...tools.collections.store import Collections
from .schemas import ResearchInput, ResearchOutput

# These endpoints get progress. stream_log, which the playground uses, gets none, because LangServe's clients cannot
# read a log of changing chunks or of tools.
STREAMING = ("stream", "stream_events")
MAX_NESTING = 50
SHOWN = ("thinking", "writing", "action", "outcome")


class Chunk(dict[str, Any]):
    """LangChain adds up a stream's chunks to get its output. Our output is simply the last chunk."""

    def __add__(self, later: "Chunk") -> "Chunk":
        return later


class Serializer(WellKnownLCSerializer):
    """Also writes LangGraph's own objects, which the graph's events hold. An upload's address loses the home."""

    def __init__(self, collections: Collections) -> None:
        self._uploads = collections.folder.as_uri().encode()

    def dumps(self, value: Any) -> bytes:
        return orjson.dumps(value, _as_json).replace(self._uploads, b"file:collections")


def _as_json(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump()
    return type(value).__name__


def add_research_routes(app: FastAPI, host: Host) -> None:
    async def research(given: ResearchInput, config: RunnableConfig) -> AsyncIterator[Chunk]:
        endpoint = config["metadata"]["__langserve_endpoint"]
        try:
            if given.undo:
                stored = await host.undo(given.run_id)
                yield Chunk(stored.result, messages=stored.messages)
                return
            live = await _launch(host, given, traced=endpoint == "stream_events")
        except WebThinkerError as error:
            if endpoint == "invoke":
                raise
            # An HTTP status cannot say this: a stream has already begun, and a batch's other runs must not be lost.
            yield Chunk(empty_result(given.run_id, "failed", []), explanation=str(error), messages=[])
            return
        if endpoint in STREAMING:
            yield Chunk(progress=[{"run_id": live.run_id, "event": "started"}])
            async with aclosing(live.follow()) as events:
                async for event in events:
                    if event["event"] in SHOWN or event.get("warning"):
                        yield Chunk(progress=[{"run_id": live.run_id, **event}])
        stored = await live.result()
        yield Chunk(stored.result, messages=stored.messages)

    async def admit(request: Request) -> None:
        if request.method == "POST":
            await _refuse_early(host, _inputs(await request.body(), request.url.path.endswith("/batch")))

    add_routes(
        app,
        RunnableLambda(research, name="research"),
        path="/research",
        input_type=ResearchInput,
        output_type=ResearchOutput,
        config_keys=(),
        disabled_endpoints=("config_hashes", "feedback", "public_trace_link"),
        dependencies=[Depends(admit)],
        serializer=Serializer(Collections(host.settings.folder)),
    )
    # LangServe has no option that disables this route.
    app.router.routes[:] = [route for route in app.routes if not getattr(route, "path", "").endswith("token_feedback")]


async def _launch(host: Host, given: ResearchInput, traced: bool) -> Live:
    if not given.asked:
        return await host.carry_on(given.run_id, given.reply, traced=traced)
    options = given.model_dump(include={"review_plan"}, exclude_unset=True)
    try:
        return await host.begin(
            given.asked, given.mode, run_id=given.run_id, messages=given.conversation, traced=traced, **options
        )
    except IdTaken:
        await _must_be_a_retry(host, given)
    # A request that is sent again gives no reply, so that it cannot accept a plan that nobody has seen.
    return await host.carry_on(given.run_id, None, traced=traced)


async def _must_be_a_retry(host: Host, given: ResearchInput) -> None:
    with suppress(NoSuchRun):
        record = await host.record_of(given.run_id)
        if (record.question, record.mode, record.messages) != (given.asked, given.mode, given.conversation):
            raise IdTaken(f"Run {given.run_id} has another question. Choose a new run_id, or follow it up with reply.")


def _inputs(body: bytes, batch: bool) -> list[ResearchInput]:
    """Check the body ourselves. LangServe answers 500 to a bad input in a batch, and to deeply nested JSON."""
    try:
        sent = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise UsageError(f"The body is not JSON in UTF-8: {error}.") from error
    if _is_deeper(sent, MAX_NESTING):
        raise UsageError(f"The body is nested over {MAX_NESTING} levels deep. Send the input's own fields alone.")
    if not isinstance(sent, dict):
        sent = {}
    if batch:
        key = "inputs"
        inputs = sent.get(key)
        if not isinstance(inputs, list):
            raise UsageError('The body must be like {"inputs": [{"question": …}]}.')
    else:
        key = "input"
        inputs = [sent.get(key)]
        if not isinstance(inputs[0], dict):
            raise UsageError('The body must be like {"input": {"question": …}}.')
    try:
        return [ResearchInput.model_validate(each) for each in inputs]
    except ValidationError as error:
        raise RequestValidationError([{**each, "loc": (key, *each["loc"])} for each in error.errors()]) from error


def _is_deeper(value: object, levels: int) -> bool:
    if levels < 0:
        return True
    if isinstance(value, dict):
        value = list(value.values())
    return isinstance(value, list) and any(_is_deeper(each, levels - 1) for each in value)


async def _refuse_early(host: Host, inputs: list[ResearchInput]) -> None:
    """Raise what would stop these inputs now, while a refusal can have an HTTP status and no run has begun."""
    not_running = [given for given in inputs if not host.live(given.run_id)]
    host.check_room(len(not_running))
    named = [given.run_id for given in inputs if given.run_id]
    if len(set(named)) < len(named):
        raise UsageError("A batch names one run twice. Give each input a run_id of its own, or none.")
    for given in inputs:
        if given.mode == "report":
            brief_for(given.asked, host.settings, 0)  # This raises if the topic asks for an impossible report.
        if not given.run_id:
            continue
        if given.asked:
            await _must_be_a_retry(host, given)
            continue
        status = await host.runs.status_of(await host.runs.open(given.run_id))
        if status == "running" and (given.reply.strip() or not host.live(given.run_id)):
            raise NotNow(f"Run {given.run_id} is still at work. Wait for it, or stop it.")
