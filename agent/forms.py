"""Fill in the form that a call of `navigate` names. One that only reads is sent; any other is held for approval."""

import asyncio
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import httpx

from ..core.actions import FILL_ARGUMENT
from ..core.errors import ActionError
from ..core.evidence import Page
from ..core.forms import BUTTON, NO_FORM, Button, Form, Held, Outgoing
from ..tools.forms.fields import (
    button_for,
    button_named,
    describe,
    field_named,
    filled_in,
    form_for,
    names_other_button,
    refuse_secret,
)
from ..tools.forms.requests import outgoing, request_of
from ..tools.forms.sending import ask_of, cookie_header, open_session, read_reply
from ..tools.forms.steps import ACT, Values, fill_step, start_of, values_of
from ..tools.library import Library
from ..tools.targets import Target
from ..tools.terms import terms
from .acting import could_change
from .context import Context
from .locating import already_read
from .opening import library_for
from .privacy import can_ask_user

LISTED_FORMS = 4
LISTED_CHARS = 1200
SHELL_CHARS = 3000
NOT_TAKEN = ("HTTP 400", "HTTP 404", "HTTP 405", "HTTP 419")


class Filled(NamedTuple):
    page: Page | None
    """What the form led to, as far as that needed no approval."""
    held: Held | None = None


def is_offered_forms(context: Context) -> bool:
    return any(FILL_ARGUMENT in action.schema.get("properties", {}) for action in context.actions)


def forms_to_list(context: Context, page: Page) -> list[str]:
    """A line for each form that the model cannot still read of, since a site has its search box on every page."""
    known = {line for outcome in context.transcript.unfolded for line in outcome.get("forms", [])}
    new = [line for line in map(describe, page.forms) if line not in known]
    lines = new[:1]
    for line in new[1:LISTED_FORMS]:
        if len(line) + sum(map(len, lines)) <= LISTED_CHARS:
            lines.append(line)
    more = f'{len(new) - len(lines)} more, which a `fill` of {{"?": ""}} lists'
    if len(new) > len(lines):
        lines.append(more)
    return lines


async def fill_form(context: Context, target: Target, pages: Mapping[str, Page]) -> Filled:
    """The target's last step holds the values."""
    library = library_for(context, target)
    values = values_of(target.pressed[-1])
    start = Target(target.url, target.pressed[:-1])
    page = already_read(start, pages) or await library.open(*start)
    page = await _as_a_person_sees_it(library, page, values)
    form = _form_meant(page, values)
    for name in values:
        if field := field_named(form, name):
            refuse_secret(field)
    if form.scripted and await asyncio.to_thread(library.can_press, page):
        return await _in_browser(context, library, page, form, values)
    if not form.action or not all(field.sent_as for field in form.fields if field.name in values):
        raise ActionError('only its scripts can send this form, which needs the browser: pip install ".[browser]"')
    return await _without_browser(context, library, page, form, values)


def _form_meant(page: Page, values: Values) -> Form:
    if not names_other_button(page.buttons, page.forms, values):
        return form_for(page.forms, values)
    if list(values) == [BUTTON]:
        return NO_FORM
    return form_for(page.forms, values)._replace(scripted=True)


async def _as_a_person_sees_it(library: Library, page: Page, values: Values) -> Page:
    """The page after its scripts have run, unless the form that is meant works without them."""
    try:
        needs_scripts = _form_meant(page, values).scripted
    except ActionError:
        needs_scripts = not page.forms or any(form.scripted for form in page.forms)  # They may draw the form.
    if needs_scripts and not page.pressed and await asyncio.to_thread(library.can_press, page):
        return await library.browser.render(page.url)
    return page


async def _in_browser(context: Context, library: Library, page: Page, form: Form, values: Values) -> Filled:
    # The button may be any on the page, if scripts send the form.
    button = Button("", form.action, form.method)
    if BUTTON not in values or button_named(form, values):
        button = button_for(form, values)
    step = fill_step(values)
    # The browser holds back a POST in any case. Until it is sent, a form that only reads may load its lists.
    if await could_change(context, page, form, button._replace(method="GET"), values):
        step = fill_step(values, ACT)
    steps = [*page.pressed, step]
    result, requests = await library.browser.attempt(page.url, steps)
    requests, refusal = await _permitted(library, requests)
    is_unchanged = result and result.pressed and (result.text, result.links) == (page.text, page.links)
    if refusal and not requests and (is_unchanged or not result):
        raise refusal
    if result and is_unchanged:
        if not requests:
            advice = f'if a button sends it, name that in `fill` as "{BUTTON}"'
            raise ActionError("; ".join(filter(None, ("filling it in changed nothing", result.unread, advice))))
        result = None
    if result:
        library.check_date(result)
    if not requests:
        return Filled(result)
    return Filled(result, _held(page, steps, requests))


async def _permitted(library: Library, requests: list[Outgoing]) -> tuple[list[Outgoing], ActionError | None]:
    """The user is not asked about what may not be sent in any case. Also returns why one of them may not."""
    permitted = []
    refusal = None
    for request in requests:
        try:
            await library.fetcher.check(ask_of(request))
            permitted.append(request)
        except ActionError as error:
            refusal = error
    return permitted, refusal


async def _without_browser(context: Context, library: Library, page: Page, form: Form, values: Values) -> Filled:
    button = button_for(form, values)
    ask = request_of(filled_in(form, values), button)
    guard = library.fetcher.guard
    guard.check_name(ask.url)
    if not await could_change(context, page, form, button, values):
        return await _send_reading(context, library, page, form, values, str(ask.url))

    can_ask = can_ask_user(context.agent, context.transcript)
    headers = _session_of(context, page, ask.url)
    if can_ask and not page.pressed:
        reply, cookies = await open_session(library.fetcher, page.url)
        form = form_for((await read_reply(reply)).forms, values)
        ask = request_of(filled_in(form, values), button_for(form, values))
        headers = cookie_header(cookies, ask.url)
    origin = httpx.URL(start_of(page.url)).copy_with(fragment=None)
    referer = {"origin": str(origin.join("/")).rstrip("/"), "referer": str(origin)}
    ask = replace(ask.with_headers({**referer, **headers}), trusted=guard.names(origin))
    if can_ask:
        await library.fetcher.check(ask)
    request = outgoing(ask, is_page=True, charset=form.charset)
    return Filled(None, _held(page, [*page.pressed, fill_step(values, ACT)], [request]))


async def _send_reading(context: Context, library: Library, page: Page, form: Form, values: Values, url: str) -> Filled:
    """Nothing shows that a form needs a script or its page's cookies, until it fails or leads to the same page."""

    async def by_scripts() -> Filled | None:
        if await asyncio.to_thread(library.can_press, page):
            with suppress(ActionError):
                return await _in_browser(context, library, page, form, values)
        return None

    try:
        result = await _results_at(library, url, values)
    except ActionError as error:
        if str(error).startswith(NOT_TAKEN) and (filled := await by_scripts()):
            return filled
        raise
    if result.text == page.text and (filled := await by_scripts()):
        return filled
    return Filled(result)


async def _results_at(library: Library, url: str, values: Values) -> Page:
    """A short page that has none of the words asked for may be waiting for a script to bring its results."""
    page = await library.open(url)
    words = terms(" ".join(value for given in values.values() for value in given))
    is_empty = len(page.text) < SHELL_CHARS and set(words).isdisjoint(terms(page.text))
    if is_empty and not page.page_starts and await asyncio.to_thread(library.can_press, page):
        with suppress(ActionError):
            return await library.browser.render(page.url)
    return page


def _session_of(context: Context, page: Page, url: httpx.URL) -> Mapping[str, str]:
    """A page that answered a form cannot be fetched again, so its own forms go on in the session that it came in."""
    for outcome in reversed(context.transcript.outcomes):
        if outcome.get("pages") == [page.hash] and (cookie := outcome.get("session", {}).get(url.host)):
            return {"cookie": cookie}
    return {}


def _held(page: Page, steps: list[str], requests: list[Outgoing]) -> Held:
    return Held(id=uuid.uuid4().hex, url=page.url, steps=steps, requests=requests, visit=[])
