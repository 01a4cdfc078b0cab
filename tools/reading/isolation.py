"""Run a reader in a process of its own.

PDFium is not thread-safe, and nothing inside a process can stop a native library that a small file sends into
gigabytes, an endless loop or a crash. A worker does one job at a time, and is kept for the next.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, NamedTuple, Self, TypeVar, cast

import psutil

from ...core.blocking import check_cancelled
from ...core.errors import ActionError, WebThinkerError
from . import limits

T = TypeVar("T")
MAX_WORKERS = 4
WATCH_SECONDS = 0.05
MAX_IDLE_BYTES = 200_000_000


class Allowance(NamedTuple):
    memory_bytes: int
    cpu_seconds: float
    job: str = "reading it"


class _Worker:
    def __init__(self) -> None:
        self._process = psutil.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Otherwise Ctrl-C would look like a crash, and the corpus would remember it.
        )

    def call(self, job: tuple[object, ...], allowance: Allowance) -> object:
        deadline = self._usage()[1] + allowance.cpu_seconds
        with ThreadPoolExecutor(1) as pool:
            reply = pool.submit(self._exchange, job)
            try:
                while not wait([reply], WATCH_SECONDS).done:
                    check_cancelled()
                    memory, seconds = self._usage()
                    if memory > allowance.memory_bytes:
                        raise limits.over_limit(
                            f"{allowance.job} takes over {allowance.memory_bytes // 10**6} MB of memory"
                        )
                    if seconds > deadline:
                        raise limits.over_limit(f"{allowance.job} takes over {allowance.cpu_seconds} s")
                return reply.result()
            except BaseException:
                self._kill()
                raise

    def _exchange(self, job: tuple[object, ...]) -> object:
        try:
            pickle.dump(job, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise ActionError("it made its reader crash, so it is probably damaged") from error

    def _family(self) -> list[psutil.Process]:
        """In a virtual environment on Windows, the process that was started only launches the real one."""
        if sys.platform == "win32":
            return [self._process, *self._process.children()]
        return [self._process]

    def _usage(self) -> tuple[int, float]:
        """Return the bytes of memory in use, and the CPU seconds used so far."""
        try:
            family = self._family()
            return sum(each.memory_info().rss for each in family), sum(sum(each.cpu_times()[:2]) for each in family)
        except psutil.Error:
            return 0, 0

    def is_fit(self) -> bool:
        return self._process.poll() is None and self._usage()[0] < MAX_IDLE_BYTES

    def _kill(self) -> None:
        with suppress(psutil.Error):
            for process in reversed(self._family()):
                process.kill()

    def close(self) -> None:
        self._kill()
        with suppress(OSError):
            self._process.communicate()


_idle: list[_Worker] = []
_turns = threading.Semaphore(MAX_WORKERS)


class Isolation:
    """One worker for a series of calls, so that a model which the first call loads serves them all."""

    def __init__(self) -> None:
        self._worker: _Worker | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._worker:
            _release(self._worker)
            self._worker = None

    def call(self, function: Callable[..., T], *arguments: object, allowance: Allowance | None = None) -> T:
        """The function must be defined at a module's top level, so that it can be pickled."""
        allowance = allowance or Allowance(limits.MAX_MEMORY_BYTES, limits.MAX_CPU_SECONDS)
        with _turns:
            self._worker = self._worker or _fit_worker()
            try:
                reply = self._worker.call((function, *arguments), allowance)
            except BaseException:
                self._worker.close()
                self._worker = None
                raise
        if isinstance(reply, Exception):
            raise reply
        return cast(T, reply)


def isolated(function: Callable[..., T], *arguments: object, allowance: Allowance | None = None) -> T:
    with Isolation() as isolation:
        return isolation.call(function, *arguments, allowance=allowance)


def _fit_worker() -> _Worker:
    with suppress(IndexError):
        while not (worker := _idle.pop()).is_fit():
            worker.close()
        return worker
    return _Worker()


def _release(worker: _Worker) -> None:
    if worker.is_fit():
        _idle.append(worker)
    else:
        worker.close()


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def _outcome(function: Callable[..., object], *arguments: Any) -> object:
    try:
        return function(*arguments)
    except ActionError as error:
        return error
    except ImportError as error:
        return WebThinkerError(f"A document reader cannot load: {error}. Install WebThinker again.")
    except Exception as error:  # One odd file must not end a run.
        return ActionError(f"its reader failed ({type(error).__name__}: {str(error)[:100]})")


def _serve() -> None:
    """Jobs run in a thread, so that the end of input is seen at once when the parent has gone."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints is no reply.

    def answer(*job: Any) -> None:
        try:
            pickle.dump(_outcome(*job), replies)
            replies.flush()
        except BaseException:
            os._exit(1)  # The parent would otherwise wait for ever for a reply that cannot be sent.

    pool = ThreadPoolExecutor(1)
    try:
        while True:
            pool.submit(answer, *pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve()
