"""Render a page, from nothing each time: no tab outlives its call, so runs share no state and a crash loses none."""

import asyncio
import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from typing import Self

import httpx

from ...core.errors import ActionError, OnlyAPicture
from ...core.evidence import Page
from ...core.forms import Outgoing
from ...core.http import describe
from ...core.settings import Settings
from ..fetching import Fetcher, Refused
from ..forms.steps import ACT, reached_by, start_of
from ..reading.documents import read_document
from ..reading.html.bot_checks import BotCheck
from .holding import Answers
from .program import find_chromium
from .sight import Sight

MAX_PRESSES = 20


class Browser:
    def __init__(self, settings: Settings, fetcher: Fetcher) -> None:
        self._settings = settings
        self._fetcher = fetcher
        self._seconds = math.inf

    def within(self, seconds: float) -> Self:
        """The same browser, whose `render` raises TimeoutError once a page has had its tab for so long."""
        hurried = copy(self)
        hurried._seconds = seconds
        return hurried

    async def render(self, url: str, pressed: Sequence[str] = ()) -> Page:
        """Open `url` and take those steps in order. The page keeps `url`, wherever that led, so that it replays."""
        if any(step.startswith(ACT) for step in pressed):
            raise Refused("it answers a form that is sent only once, so it can be neither pressed nor scrolled")
        sight, url = await self._visit(url, pressed, ())
        return await asyncio.to_thread(_read, sight, url)

    async def attempt(
        self, url: str, steps: Sequence[str], answers: Answers = ()
    ) -> tuple[Page | None, list[Outgoing]]:
        """The last step fills in a form. Returns its result, if it has one yet, and the requests held back."""
        sight, url = await self._visit(url, steps, answers)
        if sight.is_halted:
            return None, list(sight.held)
        if sight.has_moved and not answers:
            url = sight.url
            sight = replace(sight, pressed=())
        try:
            return await asyncio.to_thread(_read, sight, url), list(sight.held)
        except ActionError:
            if not sight.held:
                raise
            return None, list(sight.held)

    async def _visit(self, url: str, pressed: Sequence[str], answers: Answers) -> tuple[Sight, str]:
        if self._settings.browser is False:
            raise Refused("it needs the browser, which is turned off; add --browser")
        if len(pressed) > MAX_PRESSES:
            raise Refused(f"{MAX_PRESSES} presses on one page is the limit; look for a link or search instead")
        try:
            address = httpx.URL(start_of(url))
        except (httpx.InvalidURL, ValueError) as error:
            raise ActionError(describe(error)) from error
        self._fetcher.guard.check_name(address)
        program = await asyncio.to_thread(self.program)
        from .chromium import visit
        from .tab import Trip

        sight = await visit(program, self._fetcher, Trip(address, pressed, answers), self._seconds)
        return sight, str(address.copy_with(userinfo=b""))

    def is_usable(self) -> bool:
        """As far as can be told without starting it. Blocks."""
        return self._settings.browser is not False and bool(find_spec("playwright"))

    def program(self) -> str:
        """Load Playwright and find Chromium, or raise Refused with what to install. This blocks."""
        try:
            import_module("playwright.async_api")
        except ModuleNotFoundError as error:
            raise Refused('it needs the browser extra; in your clone, run: pip install ".[browser]"') from error
        import_module(".chromium", __package__)
        return find_chromium(self._settings.chromium)


def _read(sight: Sight, url: str) -> Page:
    try:
        page = read_document(sight.html.encode(), sight.url, "text/html", "utf-8")
    except ActionError as error:
        if sight.buttons and not isinstance(error, BotCheck):
            page = Page(url, sight.title, "")  # It may be a gate with one button.
        elif sight.failure and not isinstance(error, OnlyAPicture | BotCheck):
            raise sight.failure from None
        else:
            raise
    if sight.failure and not (page.text.strip() or sight.buttons):
        raise sight.failure
    unread = "; ".join(filter(None, (page.unread, sight.unread)))
    forms = tuple(form._replace(scripted=True) for form in page.forms)
    page = replace(page, buttons=sight.buttons, forms=forms, scrolls=sight.scrolls, unread=unread, needs_scripts=False)
    return reached_by(page, url, sight.pressed)
