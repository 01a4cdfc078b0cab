"""Open a page, press its buttons, fill in its forms or scroll it, and look at it."""

import asyncio
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import httpx
from playwright.async_api import BrowserContext, Error, Frame, JSHandle, Page

from ...core.errors import ActionError
from ...core.forms import BUTTON, NO_FORM, Form
from ...core.text import well_formed
from ..fetching import Fetcher, Refused
from ..forms.fields import button_for, button_named, field_named, form_for, values_for
from ..forms.steps import ACT, SCROLL, Values, is_fill, values_of
from ..reading.html import bot_checks as html_bot_checks
from ..reading.html.forms import MARK
from .filling import LISTS, live_forms, set_field, submit
from .holding import Answers, Holding
from .labels import Control, buttons_among, choose, controls_from
from .scrolling import MORE_REMAINS, TEXT, scroll
from .settling import MAX_FRAMES, settle
from .sight import Sight
from .traffic import Traffic

STEP_SECONDS = 40
"""To open the page, or for one step on it."""
MAX_HTML_CHARS = 20_000_000
SCROLLS = "() => (window[Symbol.for('scrolls')] ?? (() => false))()"
MARKUP = "(max) => document.documentElement?.outerHTML.slice(0, max + 1) ?? ''"
IS_IN_FORM = "(found, place) => Boolean(found[place].element.form ?? found[place].element.closest('form'))"
CONFIRM = "() => { window.confirm = () => true; }"
"""A page may ask "Are you sure?" before it sends a form. That is left to the user, who is asked for approval."""
FRAME_MARK = re.compile(r"<!--frame (\d+)-->")
PREPARE, SNAPSHOT, CONTROLS, PRESS = (
    (Path(__file__).parent / "static" / f"{name}.js").read_text("utf-8")
    for name in ("prepare", "snapshot", "controls", "press")
)


class Trip(NamedTuple):
    address: httpx.URL
    steps: Sequence[str]
    answers: Answers = ()
    """To the requests of the last form, which the user has approved."""


async def look(context: BrowserContext, fetcher: Fetcher, trip: Trip) -> Sight:
    await context.add_init_script(PREPARE)
    page = await context.new_page()  # with no listener for dialogs, Playwright dismisses them
    traffic = Traffic(fetcher, trip.address, page, Holding(trip.answers), any(map(is_fill, trip.steps)))
    page.on("console", traffic.hear)
    await context.route(lambda _: True, traffic.take)
    try:
        async with asyncio.timeout(STEP_SECONDS) as limit:
            tab = Tab(page, traffic, limit)
            await tab.open(str(trip.address.copy_with(userinfo=b"")))
            for step in trip.steps:
                await tab.take(step)
            if trip.answers and not traffic.holding.answered:
                raise ActionError("its scripts did not ask again for the answer")
            return await tab.sight()
    except TimeoutError as error:
        raise ActionError(f"its scripts kept the browser busy for {STEP_SECONDS:g} s, which is the limit") from error
    except (TypeError, ValueError, LookupError) as error:  # a page can replace what our scripts call
        raise ActionError("its scripts keep it from being read") from error
    finally:
        await traffic.stop()


class Tab:
    def __init__(self, page: Page, traffic: Traffic, limit: asyncio.Timeout) -> None:
        self._limit = limit
        self._is_asked = False
        """Its address has a query, or one of its forms has been filled in."""
        self._page = page
        self._traffic = traffic
        self._pressed: list[str] = []
        self._may_scroll_on: bool | None = None
        """None unless the last step was a scroll."""
        self._has_moved = False
        self._is_halted = False

    async def open(self, url: str) -> None:
        self._is_asked = "?" in url
        try:
            await self._page.goto(url, wait_until="commit", timeout=0)
        except Error as error:
            raise self._traffic.navigation_failure or error from None
        await self._settle()
        if isinstance(self._traffic.navigation_failure, html_bot_checks.BotCheck):
            raise self._traffic.navigation_failure
        await self._refuse_bot_check()

    async def take(self, step: str) -> None:
        self._traffic.navigation_failure = None
        self._traffic.gaps.begin_step()
        self._may_scroll_on = None
        self._has_moved = self._is_halted = False
        if step == SCROLL:
            self._may_scroll_on = await scroll(self._page, self._settle)
        elif is_fill(step):
            await self._fill(values_of(step), acts=step.startswith(ACT))
        else:
            step = await self._press(step)
        await self._refuse_bot_check()
        self._pressed.append(step)

    async def _press(self, wanted: str) -> str:
        label, (elements, place) = await self._find(wanted)
        if await elements.evaluate(IS_IN_FORM, place):
            self._traffic.holding.hold_posts()  # A script may send the form as JSON, with the values that it came with.
        await elements.evaluate(PRESS, place)
        await self._settle()
        if failure := self._traffic.navigation_failure:
            raise type(failure)(f'after "{label}" is pressed, {failure}')
        return label

    async def _fill(self, values: Values, acts: bool) -> None:
        """A field at a time, since one may load the choices of the next, or send the form by itself."""
        traffic = self._traffic
        start = self._page.url, traffic.documents
        names = [name for name in values if name != BUTTON]
        forms = await self._forms()
        form = NO_FORM
        if names or any(button_named(each, values) for each in forms):
            form = form_for(forms, values)
        text = await self._page.evaluate(TEXT)
        field = None
        documents = traffic.documents
        self._is_asked = True
        traffic.holding.begin_form(str(await self._page.evaluate("document.characterSet")))
        if acts:
            traffic.holding.hold_all()
        for name in names:
            field = field_named(form, name)
            if not field:
                raise ActionError(f'the field "{name}" has gone, now that those before it are filled in')
            documents = traffic.documents
            if traffic.holding.held and field.kind in LISTS and not field.choices:
                raise ActionError(f'"{name}" gets its choices by a request that could change something')
            await set_field(self._page, field, values_for(field, values[name]))
            await self._settle()
            # Its elements may have been drawn anew, so they are looked for again.
            forms = await self._forms()
            form = next((each for each in forms if field_named(each, field.name)), NO_FORM)
            field = field_named(form, field.name)

        is_other_button = BUTTON in values and not button_named(form, values)
        sender = form if is_other_button else button_for(form, values)
        if acts or sender.method != "GET":
            acts = True
            traffic.holding.hold_all()
            await self._page.evaluate(CONFIRM)
        if is_other_button:
            with suppress(Refused):  # What it holds back is reported below.
                await self._press("".join(values[BUTTON]))
        elif BUTTON in values or (field and traffic.documents == documents):
            has_reacted = text != await self._page.evaluate(TEXT)
            await submit(self._page, field, button_for(form, values), has_reacted)
            await self._settle()

        held = traffic.holding.held
        self._is_halted = any(acts or each["answer"] == "page" for each in held) and not traffic.holding.answered
        if (failure := traffic.navigation_failure) and not held:
            raise type(failure)(f"after the form is sent, {failure}")
        self._has_moved = self._page.url != start[0] and traffic.documents != start[1] and not held

    async def _forms(self) -> tuple[Form, ...]:
        html = well_formed(await _snapshot(self._page.main_frame, marked=True))
        return await asyncio.to_thread(live_forms, html, self._page.url)

    async def _refuse_bot_check(self) -> None:
        """A script may draw the check, and then its buttons must not be offered or pressed."""
        markup = well_formed(str(await self._page.evaluate(MARKUP, html_bot_checks.MAX_BYTES)))
        if kind := await asyncio.to_thread(html_bot_checks.bot_check_in, markup, rendered=True):
            raise html_bot_checks.bot_check_error(kind)

    async def _find(self, wanted: str) -> tuple[str, tuple[JSHandle, int]]:
        controls, places = await self._controls()
        try:
            chosen = choose(wanted, controls)
        except ActionError:
            # A listener leaves no mark on its element, and may sit on any ancestor.
            controls, places = await self._controls(exact_text=wanted)
            if not controls:
                raise
            chosen = 0
        return controls[chosen].label, places[chosen]

    async def sight(self) -> Sight:
        html = well_formed(await _snapshot(self._page.main_frame))
        controls, _ = await self._controls()
        traffic = self._traffic
        failure = traffic.navigation_failure or traffic.data_failure
        unread = [*traffic.gaps.notes(), traffic.limit_met]
        scrolls = self._may_scroll_on
        if scrolls:
            unread.append(MORE_REMAINS)
        elif scrolls is None:
            scrolls = bool(await self._page.evaluate(SCROLLS))
        return Sight(
            url=self._page.url,
            title=well_formed(await self._page.title()),
            html=html,
            buttons=buttons_among(controls),
            pressed=tuple(self._pressed),
            unread="; ".join(filter(None, unread)),
            failure=failure,
            scrolls=scrolls,
            has_moved=self._has_moved,
            held=tuple(traffic.holding.held),
            is_halted=self._is_halted,
        )

    async def _settle(self) -> None:
        """Each wait has the whole time limit, since a form or a scroll has several."""
        self._limit.reschedule(asyncio.get_running_loop().time() + STEP_SECONDS)
        await settle(self._page, self._traffic, self._is_asked)
        self._limit.reschedule(asyncio.get_running_loop().time() + STEP_SECONDS)

    async def _controls(self, exact_text: str | None = None) -> tuple[list[Control], list[tuple[JSHandle, int]]]:
        """What can be pressed, and for each the list of elements that has it, with its place there."""
        found = []
        places = []
        for frame in await _visible_frames(self._page):
            elements = await frame.evaluate_handle(CONTROLS, exact_text)
            described = await elements.evaluate("found => found.map(each => [each.shown, each.spoken, each.isLink])")
            found += [
                (well_formed(str(shown)), well_formed(str(spoken)), bool(is_link))
                for shown, spoken, is_link in described
            ]
            places += [(elements, place) for place in range(len(described))]
        return controls_from(found), places


async def _visible_frames(page: Page) -> list[Frame]:
    frames = [page.main_frame]
    for frame in page.main_frame.child_frames[:MAX_FRAMES]:
        with suppress(Error):
            if _has_document(frame) and await (await frame.frame_element()).is_visible():
                frames.append(frame)
    return frames


def _has_document(frame: Frame) -> bool:
    return frame.url.startswith(("http", "about:"))


async def _snapshot(frame: Frame, marked: bool = False) -> str:
    """The visible part of the document as HTML, with its own frames in their places."""
    is_top = frame.parent_frame is None
    options = {"isTop": is_top, "largest": MAX_HTML_CHARS, "frames": MAX_FRAMES, "markName": MARK}
    if marked:
        options["marks"] = secrets.token_hex(4)
    taken = await frame.evaluate_handle(SNAPSHOT, options)
    html = await taken.evaluate("taken => taken.html")
    if not isinstance(html, str) or len(html) > MAX_HTML_CHARS:
        raise ActionError(f"it grows larger than {MAX_HTML_CHARS / 1e6:g} MB in the browser, which is the limit")
    if not is_top:
        return FRAME_MARK.sub("", html)  # Only one level of frames is read.
    framed = {}
    for mark in FRAME_MARK.findall(html)[:MAX_FRAMES]:
        with suppress(Error, ActionError):
            element = (await taken.evaluate_handle("(taken, place) => taken.frames[place]", int(mark))).as_element()
            if element and (inner := await element.content_frame()) and _has_document(inner):
                framed[mark] = await _snapshot(inner, marked)
    return FRAME_MARK.sub(lambda mark: framed.get(mark[1], ""), html)
