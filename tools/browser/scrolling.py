"""Scroll a page that loads as it goes."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from playwright.async_api import Page

MAX_LOADS = 10
MAX_SCREENS = 100
"""For one load."""
MAX_DROPPED_LINES = 3
"""A notice such as "Loading" may go. A page that drops more keeps only what is in view."""
MORE_REMAINS = "it may go on further down; scroll again for more"
TEXT = "() => document.body?.innerText ?? ''"
SCROLL = (Path(__file__).parent / "static" / "scroll.js").read_text("utf-8")


async def scroll(page: Page, settle: Callable[[], Awaitable[None]]) -> bool:
    """Returns whether more may remain. It stops where text begins to leave the page, so that none goes by unread."""
    # In our tall window the end of a list may never leave the view, and then a page does not notice it again.
    await page.set_viewport_size({"width": 1280, "height": 720})
    lines = await _lines(page)
    for _ in range(MAX_LOADS):
        limits = {"maxScreens": MAX_SCREENS, "maxDroppedLines": MAX_DROPPED_LINES}
        is_at_end = await page.evaluate(SCROLL, limits)
        await settle()
        before, lines = lines, await _lines(page)
        if len(set(before) - set(lines)) > MAX_DROPPED_LINES:
            return True
        if is_at_end and lines == before:
            return False
    return True


async def _lines(page: Page) -> list[str]:
    return str(await page.evaluate(TEXT)).splitlines()
