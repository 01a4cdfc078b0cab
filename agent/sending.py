"""Send the requests of a form that the user has approved, each at most once, and read what comes back."""

from dataclasses import replace

import httpx

from ..core.errors import ActionError
from ..core.evidence import Page
from ..core.forms import SEND_FORM, Held, Outgoing
from ..tools.browser.holding import Answers
from ..tools.fetching.messages import Reply
from ..tools.forms.requests import spelled_out
from ..tools.forms.sending import cookie_header, read_reply, send
from ..tools.forms.steps import reached_by
from .agent import Agent
from .context import Context
from .privacy import as_shown, visible
from .run_config import page_user


def approval_text(request: Outgoing) -> str:
    first, *rest = spelled_out(request)
    return "\n    ".join([as_shown(SEND_FORM, first), *map(visible, rest)])


def _mark_of(held: Held) -> Page:
    """A checkpoint is written after its step, which is too late. So this page is stored before anything leaves."""
    return Page(held["url"], "", f"The form {held['id']} was about to be sent.")


async def was_begun(agent: Agent, held: Held) -> bool:
    return await agent.store.has(_mark_of(held))


async def send_approved(context: Context, held: Held) -> tuple[Page, dict[str, str]]:
    """The page that results, and the session's cookies for its host. `held` has only the approved requests."""
    if await was_begun(context.agent, held):
        raise ActionError(
            "the run was stopped while the form was being sent. It may have arrived, and it is not sent again"
        )
    await context.agent.store.put([_mark_of(held)], page_user())

    answers = []
    for request in held["requests"]:
        try:
            reply, cookies = await send(context.agent.library.fetcher, request)
        except ActionError as error:
            raise ActionError(f"the form may have arrived, and is not sent again: {error}") from error
        answers.append((request, reply))
    try:
        page = await _answer(context, held, answers)
    except ActionError as error:
        raise ActionError(f"the form was sent ({reply.status}), but its answer cannot be read: {error}") from error
    context.agent.library.check_date(page)
    # Pressing and scrolling repeat a page's steps, and this one's cannot be repeated.
    page = replace(page, buttons=(), scrolls=False)
    return page, _session(cookies, reply)


async def _answer(context: Context, held: Held, answers: Answers) -> Page:
    request, reply = max(reversed(answers), key=lambda each: each[0]["answer"] == "page")
    if request["answer"] == "data":
        try:
            page, _ = await context.agent.library.browser.attempt(held["url"], held["steps"], answers)
        except ActionError:
            page = None  # The data is then read as it came.
        if page:
            return page
    if not reply.head.is_success:
        raise ActionError("the site did not accept it")
    page = await read_reply(reply)
    unread = page.unread
    if page.needs_scripts:
        unread = "; ".join(filter(None, (unread, "what its scripts would add")))
    forms = tuple(form._replace(scripted=False) for form in page.forms if form.action)
    return reached_by(replace(page, forms=forms, unread=unread, needs_scripts=False), held["url"], held["steps"])


def _session(cookies: httpx.Cookies, reply: Reply) -> dict[str, str]:
    if header := cookie_header(cookies, reply.url).get("cookie"):
        return {reply.url.host: header}
    return {}
