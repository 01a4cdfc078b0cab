"""Kept runs that a test can answer, send remarks to and edit, without a server."""

import asyncio
from contextlib import aclosing, asynccontextmanager

from webthinker.runs.running import Runs

from .servers import Reply

WHICH = "Which lighthouse do you mean?"
CHOICES = ["Kestrel Point", "Marrow Head"]


def clarify(question=WHICH, choices=CHOICES):
    return Reply(calls=[("clarify", {"question": question, "choices": choices})])


class Kept:
    """One run, which a user attends."""

    def __init__(self, runs, settings):
        self.runs, self.settings = runs, settings
        self.loop = asyncio.get_running_loop()

    async def begin(self, question, mode="ask"):
        await self.runs.create(self.settings, question, mode)
        return await self.go_on()

    async def go_on(self, reply=None, attended=True):
        record = await self.runs.open(self.settings.run_id)
        record.attended = attended
        return await self.runs.advance(record, self.settings, reply, lambda _: None)

    async def read(self):
        return await self.runs.read(await self.runs.open(self.settings.run_id))

    def say(self, text):
        """Sends a remark from the thread of a scripted server."""
        asyncio.run_coroutine_threadsafe(self.runs.remark(self.settings.run_id, text), self.loop).result(60)

    def during(self, reply, text):
        """A reply of the model's, during which the user says something."""

        def script(body):
            self.say(text)
            return reply(body) if callable(reply) else reply

        return script


@asynccontextmanager
async def kept(settings, **overrides):
    """Each use stands for a new process."""
    own = settings(**{"run_id": "r"} | overrides)
    async with aclosing(Runs(own)) as runs:
        yield Kept(runs, own)
