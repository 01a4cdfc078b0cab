"""A run while a server carries it on. Any number of clients may follow it, and come and go."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextvars import ContextVar

from .running import Event, Stored

TEXT_EVENTS = ("thinking", "writing")
current: ContextVar["Live"] = ContextVar("live")


def _continues(last: Event, event: Event) -> bool:
    """Whether the event is the next piece of the same streamed text."""
    return event["event"] in TEXT_EVENTS and {**last, "text": ""} == {**event, "text": ""}


class Live:
    task: asyncio.Task[Stored]

    def __init__(self, run_id: str) -> None:
        self.run_id = run_id
        self.loop = asyncio.get_running_loop()
        self.started = self.loop.create_future()
        self.interruption = ""
        self._recent: list[Event] = []
        self._followers: list[asyncio.Queue[Event | None]] = []
        self._ended = False

    def publish(self, event: Event) -> None:
        if event["event"] == "started":
            if not self.started.done():
                self.started.set_result(None)
            return
        if event["event"] == "saved":
            self._recent = [event]
        elif self._recent and _continues(self._recent[-1], event):
            last = self._recent[-1]
            self._recent[-1] = {**last, "text": last["text"] + event["text"]}
        else:
            self._recent.append(event)
        for follower in self._followers:
            follower.put_nowait(event)

    def end(self) -> None:
        self._ended = True
        for follower in self._followers:
            follower.put_nowait(None)

    async def follow(self) -> AsyncGenerator[Event]:
        """The events since the last `saved` one, and then each new one until the run ends or pauses.

        What came before is in the first `entries` entries of the stored transcript.
        """
        queue: asyncio.Queue[Event | None] = asyncio.Queue()
        for recent in self._recent:
            queue.put_nowait(recent)
        if self._ended:
            queue.put_nowait(None)
        self._followers.append(queue)
        try:
            while event := await queue.get():
                yield event
        finally:
            self._followers.remove(queue)

    async def result(self) -> Stored:
        """The run as it ended, paused, failed or was stopped. A caller that gives up does not stop it."""
        return await asyncio.shield(self.task)


class Notices(logging.Handler):
    """Tells a run's followers what is logged on its behalf, such as that a model is being fetched.

    A message that names something private brings another wording, as `extra={"for_clients": …}`.
    """

    def emit(self, record: logging.LogRecord) -> None:
        if (live := current.get(None)) and not live.loop.is_closed():
            text = getattr(record, "for_clients", record.getMessage())
            notice = {"event": "notice", "text": text, "warning": record.levelno >= logging.WARNING}
            live.loop.call_soon_threadsafe(live.publish, notice)
