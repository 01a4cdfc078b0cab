"""Call our async code from sync code, and long blocking work from async code."""

import asyncio
import contextvars
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
_cancelled: contextvars.ContextVar[threading.Event] = contextvars.ContextVar("cancelled")


async def in_thread(function: Callable[..., T], *arguments: object) -> T:
    """As `asyncio.to_thread`, but a caller that is cancelled also ends the work, at its next `check_cancelled`."""
    cancelled = threading.Event()

    def work() -> T:
        _cancelled.set(cancelled)
        return function(*arguments)

    try:
        return await asyncio.to_thread(work)
    finally:
        cancelled.set()


def check_cancelled() -> None:
    if (cancelled := _cancelled.get(None)) and cancelled.is_set():
        raise asyncio.CancelledError


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """In a thread of its own, because the caller's may already run a loop, as a notebook's does."""
    started: Future[asyncio.Task[T]] = Future()

    async def main() -> T:
        started.set_result(asyncio.create_task(work))
        return await started.result()

    context = contextvars.copy_context()
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(lambda: context.run(asyncio.run, main())).result()
        except KeyboardInterrupt:
            task = started.result()
            task.get_loop().call_soon_threadsafe(task.cancel)
            raise
