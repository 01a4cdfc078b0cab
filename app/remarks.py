"""Read remarks from the terminal while a run is at work."""

import asyncio
import os
import select
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from ..core.errors import WebThinkerError
from .progress import Progress

HINT = "To add a remark while it works, press Enter."
PROMPT = "Type your remark and press Enter. The run goes on meanwhile."
MAX_LINE_BYTES = 65_536


def has_terminal() -> bool:
    """Whether a person reads the output and can type. A job in the background would be stopped if it tried to read."""
    if not all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        return False
    if sys.platform == "win32":
        return True
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        return False


class Listener:
    """An empty line holds the live view still, so that the typing does not mix with the model's words."""

    def __init__(self, progress: Progress, send: Callable[[str], Awaitable[None]]) -> None:
        self._progress = progress
        self._send = send
        self._lines: asyncio.Queue[str | None] = asyncio.Queue()
        self._at_rest = asyncio.Event()
        """Set unless the user is typing."""
        self._at_rest.set()

    def read(self) -> None:
        """The terminal hands over one whole line at a time."""
        line = b""
        if has_terminal():  # It may have been put into the background since.
            line = os.read(sys.stdin.fileno(), MAX_LINE_BYTES)
        if line:
            self._lines.put_nowait(line.decode(sys.stdin.encoding, errors="replace").strip())
            return
        asyncio.get_running_loop().remove_reader(sys.stdin.fileno())
        self._lines.put_nowait(None)

    async def take_lines(self) -> None:
        while (line := await self._lines.get()) is not None:
            if line or not self._at_rest.is_set():
                await self._take(line)
            else:
                self._progress.line(PROMPT, "bold")
                self._progress.hold_back()
                self._at_rest.clear()
            self._lines.task_done()
        await self._take("")
        self._lines.task_done()

    async def wait_for_typing(self) -> None:
        """A run that ends in the middle of a remark waits for it, or the rest of it would go to the shell."""
        await self._lines.join()
        await self._at_rest.wait()

    async def _take(self, line: str) -> None:
        try:
            if line:
                await self._send(line)
                self._progress.line("The remark waits for the model's next turn.", "dim")
        except WebThinkerError as error:
            self._progress.line(f"The remark was not sent. {error}", "yellow")
        self._progress.catch_up()
        self._at_rest.set()


@asynccontextmanager
async def listening(progress: Progress, send: Callable[[str], Awaitable[None]]) -> AsyncIterator[None]:
    """Lines that were typed ahead are left alone, since they are meant for the shell or for a later prompt."""
    # Windows' event loop cannot wait for its console.
    if sys.platform == "win32" or not has_terminal() or select.select([sys.stdin], [], [], 0)[0]:
        yield
        return
    listener = Listener(progress, send)
    loop = asyncio.get_running_loop()
    taking = asyncio.create_task(listener.take_lines())
    loop.add_reader(sys.stdin.fileno(), listener.read)
    progress.once(HINT, "dim")
    try:
        yield
        await listener.wait_for_typing()
    finally:
        loop.remove_reader(sys.stdin.fileno())
        taking.cancel()
        progress.catch_up()
