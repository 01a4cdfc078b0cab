"""Wait until a page has nothing more to show."""

import asyncio
import time

from playwright.async_api import Error, Page

from .traffic import Traffic

LOADING_SECONDS = 12
RESTLESS_SECONDS = 3
"""How long a page that loads nothing may go on changing before it is read as it is."""
ANSWERING_SECONDS = 30
"""How long a page that has been asked something may go on adding to its answer."""
POLL_SECONDS = 0.08
SLOW_POLL_SECONDS = 0.5
QUIET_POLLS = 3
MAX_FRAMES = 8
ACTIVITY = "() => (window[Symbol.for('activity')] ?? (() => 0))()"  # a frame that may run no scripts has none
TEXT_SIZE = "() => document.body?.textContent.length ?? 0"


async def settle(page: Page, traffic: Traffic, is_asked: bool) -> None:
    """Until nothing loads, changes or is about to. A ticker or a long poll is not waited for to its end."""
    began = loaded = now = time.monotonic()
    before = None
    quiet = largest = 0
    is_cut_short = False
    while quiet < QUIET_POLLS:
        await asyncio.sleep(POLL_SECONDS)
        state, size = await _activity(page)
        polled, now = now, time.monotonic()
        if traffic.navigating:
            began = now
            largest = 0
        # A search that runs in the page first keeps it too busy to answer, and then adds its results one by one.
        is_answering = is_asked and (size > largest or now - polled > SLOW_POLL_SECONDS)
        is_cut_short |= is_asked and size > largest and now - began >= ANSWERING_SECONDS
        largest = max(largest, size)
        if is_answering and now - began < ANSWERING_SECONDS:
            loaded = now
        if traffic.navigating or (traffic.pending and now - began < LOADING_SECONDS):
            loaded = now
            quiet = 0
        elif (state is not None and state == before) or now - loaded > RESTLESS_SECONDS:
            quiet += 1
        else:
            quiet = 0
        before = state
    if is_cut_short:
        traffic.gaps.add("the end of its results", f"it was still adding some after {ANSWERING_SECONDS} s", is_own=True)
    elif now - began >= LOADING_SECONDS:
        traffic.note_unanswered()


async def _activity(page: Page) -> tuple[list[object] | None, int]:
    """A mark that changes with the page, or None while more is sure to come, and the length of the page's text."""
    frames = [frame for frame in page.frames if frame.url.startswith("http")][: MAX_FRAMES + 1]
    try:
        marks = [await frame.evaluate(ACTIVITY) for frame in frames]
        size = int(await page.evaluate(TEXT_SIZE))
    except Error as error:
        if page.is_closed() or "crashed" in error.message:
            raise
        return None, 0  # the document was replaced meanwhile
    if None in marks:
        return None, size
    return marks, size
