"""The process's Chromium. It lives in a thread with a loop of its own, as its callers' loops come and go."""

import asyncio
import atexit
import contextvars
import os
import re
import sys
import threading
from collections.abc import Awaitable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from playwright.async_api import Browser, Error, Playwright, async_playwright

from ...core.errors import ActionError
from ...core.http import describe
from ..fetching import Fetcher, Refused
from ..fetching.deadline import Deadline
from .sight import Sight
from .tab import Trip, look

TABS_AT_ONCE = 4
VISIT_SECONDS = 150
IDLE_SECONDS = 120
CLOSING_SECONDS = 10
FLAGS = (
    # No network of its own: all goes to a proxy whose name, like every name and address, does not resolve.
    "--proxy-server=http://nowhere.invalid:9",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--blink-settings=imagesEnabled=false",
    "--js-flags=--max-old-space-size=512",
    "--disable-gpu",
)
SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|PROXY|^WEBTHINKER_", re.IGNORECASE)


class Chromium:
    def __init__(self, program: str) -> None:
        self._program = program
        self._tabs = asyncio.Semaphore(TABS_AT_ONCE)
        self._changing = asyncio.Lock()
        self._driver: Playwright | None = None
        self._browser: Browser | None = None
        self._visits = 0
        self._idling: asyncio.Task[None] | None = None
        if sys.platform == "win32":  # only this kind starts programs, and psycopg needs the other as the default
            self.loop = asyncio.ProactorEventLoop()
        else:
            self.loop = asyncio.SelectorEventLoop()
        threading.Thread(target=self.loop.run_forever, name="webthinker-browser", daemon=True).start()
        atexit.register(self._close_at_exit)

    async def visit(self, fetcher: Fetcher, trip: Trip, has_tab: Future[None]) -> Sight:
        self._visits += 1
        try:
            async with asyncio.timeout(VISIT_SECONDS), self._tabs:
                browser = await self._running()
                has_tab.set_result(None)
                try:
                    return await _in_new_profile(browser, fetcher, trip)
                except Exception:
                    if await _answers(browser):
                        raise
                await self._close(browser)
                return await _in_new_profile(await self._running(), fetcher, trip)
        except TimeoutError as error:
            raise ActionError(f"the browser did not finish within {VISIT_SECONDS} s; try it later") from error
        except ActionError:
            raise
        except Exception as error:  # a driver that died raises a plain Exception
            cause = _first_line(error)
            if "crashed" in str(error):
                cause = "it crashed its tab, as too much memory does"
            raise ActionError(f"the browser failed on it ({cause}); use another source") from error
        finally:
            self._visits -= 1
            if self._idling:
                self._idling.cancel()
            self._idling = asyncio.create_task(self._close_when_idle())

    async def _running(self) -> Browser:
        return await asyncio.shield(self._start())  # a caller that gives up must not leave half a start behind

    async def _start(self) -> Browser:
        async with self._changing:
            if not self._browser:
                self._driver = self._driver or await async_playwright().start()
                self._browser = await self._launch(self._driver)
            return self._browser

    async def _launch(self, driver: Playwright) -> Browser:
        is_root = sys.platform != "win32" and os.geteuid() == 0
        try:
            return await driver.chromium.launch(
                executable_path=self._program,
                args=FLAGS,
                env={name: value for name, value in os.environ.items() if not SECRET_VARIABLE.search(name)},
                chromium_sandbox=not is_root,  # Chromium has none for root
                handle_sigint=False,
                timeout=60_000,
            )
        except Error as error:
            if "sandbox" in error.message.lower().replace("--no-sandbox", ""):
                cure = "its sandbox needs unprivileged user namespaces, or the system's own Chromium package"
            else:
                cure = "name a working Chromium, Chrome or Edge with --chromium"
            raise Refused(f"{self._program} did not start ({_first_line(error)}); {cure}") from error

    async def _close(self, browser: Browser | None) -> None:
        """Unless another has taken its place. The driver kills, as it stops, a browser that would not close."""
        async with self._changing:
            if browser is not self._browser:
                return
            driver = self._driver
            self._driver = None
            self._browser = None
            if browser:
                await _attempt(browser.close())
            if driver:
                await _attempt(driver.stop())

    async def _close_when_idle(self) -> None:
        await asyncio.sleep(IDLE_SECONDS)
        if not self._visits:
            await asyncio.shield(self._close(self._browser))

    def _close_at_exit(self) -> None:
        with suppress(TimeoutError, KeyboardInterrupt):
            asyncio.run_coroutine_threadsafe(self._close(self._browser), self.loop).result(2 * CLOSING_SECONDS)


async def _in_new_profile(browser: Browser, fetcher: Fetcher, trip: Trip) -> Sight:
    opening = asyncio.ensure_future(
        browser.new_context(
            user_agent=fetcher.user_agent,
            accept_downloads=False,
            service_workers="block",
            reduced_motion="reduce",
            viewport={"width": 1280, "height": 2400},  # tall, as many pages load only what is in view
        )
    )

    async def close() -> None:
        await (await opening).close()

    try:
        return await look(await asyncio.shield(opening), fetcher, trip)
    finally:
        await asyncio.shield(_attempt(close()))


async def _attempt(closing: Awaitable[None]) -> None:
    with suppress(Exception):
        await asyncio.wait_for(closing, CLOSING_SECONDS)


async def _answers(browser: Browser) -> bool:
    """`is_connected` lags behind a crash, and never notices that the driver has died."""
    try:
        async with asyncio.timeout(CLOSING_SECONDS):
            await (await browser.new_browser_cdp_session()).detach()
    except Exception:
        return False
    return True


def _first_line(error: Exception) -> str:
    return describe(Exception(str(error).partition("\n")[0]))


_by_program: dict[str, Chromium] = {}
_lock = threading.Lock()


def _chromium(program: str) -> Chromium:
    with _lock:
        if program not in _by_program:
            _by_program[program] = Chromium(program)
        return _by_program[program]


async def visit(program: str, fetcher: Fetcher, trip: Trip, seconds: float) -> Sight:
    """Raise TimeoutError after `seconds`, in which Chromium's start and the wait for a tab do not count."""
    chromium = await asyncio.to_thread(_chromium, program)
    has_tab: Future[None] = Future()
    work = chromium.visit(fetcher, trip, has_tab)
    # In a fresh context, or the browser would keep the first run's for as long as it lives.
    sight = asyncio.wrap_future(contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, chromium.loop))
    try:
        events: list[asyncio.Future[Any]] = [sight, asyncio.wrap_future(has_tab)]
        await asyncio.wait(events, return_when=asyncio.FIRST_COMPLETED)
        async with Deadline(seconds).counting():
            return await sight
    finally:
        sight.cancel()
