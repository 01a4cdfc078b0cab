"""Call our async code from sync code."""

import asyncio
import contextvars
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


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
