"""One tab's requests. Chromium has no network, so each is answered by the fetcher or not at all."""

import asyncio
import json
from contextlib import suppress
from dataclasses import replace

import httpx
from playwright.async_api import ConsoleMessage, Error, Page, Request, Route

from ...core.errors import ActionError
from ..fetching import Fetcher, Refused
from ..fetching.bot_checks import belongs_to_bot_check
from ..fetching.fetcher import MAX_REDIRECTS
from ..fetching.messages import Ask, Reply
from .gaps import Gaps
from .holding import Holding
from .posts import asks_for_data

MAX_REQUESTS = 500
MAX_BYTES = 60_000_000
MAX_RESPONSE_BYTES = 20_000_000
REQUESTS_AT_ONCE = 8
REQUEST_SECONDS = 25
DATA = ("xhr", "fetch")
NEEDED = ("document", "script", "stylesheet", *DATA)
STOP_SECONDS = 5
# What `sandbox` does not list is off, in frames too: forms, popups, downloads and dialogs.
CONFINEMENT = "sandbox allow-scripts allow-same-origin; form-action 'none'; object-src 'none'"
# Where a form is to be filled in, the browser turns it into a request, which `Holding` then judges.
CONFINEMENT_WITH_FORMS = "sandbox allow-scripts allow-same-origin allow-forms; object-src 'none'"
# These speak of Chromium or of one connection, or would have a response saved or reported on.
NOT_SENT = ("sec-ch-", "proxy-", ":", "host", "connection", "content-length", "transfer-encoding", "upgrade")
NOT_RETURNED = ("content-encoding", "content-length", "transfer-encoding", "content-disposition", "alt-svc", "link")
FORWARD = """(target) => {
  const to = new URL(target);
  if (location.hash && !to.hash) to.hash = location.hash;
  const isSame = to.href.split("#")[0] === location.href.split("#")[0];
  if (isSame) history.replaceState(null, "", to);
  isSame ? location.reload() : location.replace(to);
}"""


class Traffic:
    def __init__(self, fetcher: Fetcher, address: httpx.URL, tab: Page, holding: Holding, has_forms: bool) -> None:
        self.holding = holding
        self.documents = 0
        """How many the tab has shown."""
        self._confinement = CONFINEMENT_WITH_FORMS if has_forms else CONFINEMENT
        self._fetcher = fetcher
        self._tab = tab
        self._first = Ask(address).bare()
        self._trusted = True
        self._turns = asyncio.Semaphore(REQUESTS_AT_ONCE)
        self._requests = self._bytes = self._redirects = 0
        self._redirected_from = b""
        self.pending: dict[asyncio.Task[None], Request] = {}
        self._taking: set[asyncio.Task[None]] = set()
        self.navigating = False
        """The tab is on its way to another document."""
        self.navigation_failure: ActionError | None = None
        self.data_failure: ActionError | None = None
        self.limit_met = ""
        self.gaps = Gaps()

    async def take(self, route: Route) -> None:
        if taking := asyncio.current_task():
            self._taking.add(taking)
            taking.add_done_callback(self._taking.discard)
        task = asyncio.create_task(self._answer(route))
        self.pending[task] = route.request
        task.add_done_callback(self.pending.pop)
        await asyncio.wait([task])
        if task.cancelled():
            with suppress(Error):
                await route.abort("aborted")
        # Playwright waits for ever on a route whose answer could not be delivered. This ends the wait, or is refused.
        with suppress(Error):
            await route.fallback()

    def hear(self, message: ConsoleMessage) -> None:
        """A form that the sandbox stops makes no request, and only Chromium's log tells of it."""
        if message.text.startswith("Blocked form submission"):
            self.gaps.add("a form", "it would submit something, which the browser never does", is_own=True)

    async def stop(self) -> None:
        """Each route is refused while its tab is still there to hear it."""
        self._requests = MAX_REQUESTS
        for task in self.pending:
            task.cancel()
        if self._taking:
            await asyncio.wait(self._taking, timeout=STOP_SECONDS)

    async def _answer(self, route: Route) -> None:
        request = route.request
        with suppress(Error):  # the tab may close at any moment
            if request.resource_type not in NEEDED:
                return await route.abort("blockedbyclient")
            is_top = request.is_navigation_request() and request.frame == self._tab.main_frame
            if not is_top and belongs_to_bot_check(request.url):
                return await route.abort("blockedbyclient")  # It holds no text, so nothing is noted as unread.
            try:
                if is_top:
                    await self._open(route)
                else:
                    await self._supply(route)
            except ActionError as error:
                await self._fail(route, is_top, error)
            except (httpx.InvalidURL, ValueError):
                await self._fail(route, is_top, ActionError("it leads to an invalid address"))
        return None

    async def _fail(self, route: Route, is_top: bool, failure: ActionError) -> None:
        if is_top:
            self.navigation_failure = failure
            self.navigating = False
            self._redirects = 0
        elif route.request.resource_type != "stylesheet":
            self._note(route.request, failure)
        await route.abort("aborted")  # This leaves the present document in place.

    def note_unanswered(self) -> None:
        """The page is about to be read, though it still waits for these."""
        for request in self.pending.values():
            if request.resource_type in DATA:
                self.gaps.add_request(request.url, self._tab.url, ActionError("it had not been answered yet"))

    def _note(self, request: Request, failure: ActionError) -> None:
        if request.resource_type != "document" and not self.data_failure:
            self.data_failure = type(failure)(f"it is empty, and a request that it makes failed: {failure}")
        if not self.limit_met:  # which accounts for all that follow
            self.gaps.add_request(request.url, self._tab.url, failure)

    async def _open(self, route: Route) -> None:
        self.navigating = True
        url = httpx.URL(route.request.url)
        reply = await self._relay(route.request, is_page=url.netloc != self._redirected_from)
        if reply.head.has_redirect_location:
            self._redirects += 1
            self._redirected_from = url.netloc
            if self._redirects > MAX_REDIRECTS:
                raise ActionError(f"more than {MAX_REDIRECTS} redirects")
            return await self._forward(route, reply)
        if not reply.head.is_success:
            raise ActionError(reply.status)
        if not _is_web_page(reply.head):
            raise ActionError(f"it leads to a file, {reply.url}; open that address, pressing nothing")
        # Once a public page has run here, it must not read the user's private hosts, or steer the tab to them.
        self._trusted &= self._fetcher.guard.names(url)
        self._redirects = 0
        self._redirected_from = b""
        self.gaps = Gaps()
        self.documents += 1
        await route.fulfill(status=200, headers=_headers(reply, self._confinement), body=reply.body)
        self.navigating = False
        return None

    async def _supply(self, route: Route) -> None:
        request = route.request
        if not request.is_navigation_request():
            reply = await self._relay(request)
        elif self._trusted and not self._fetcher.guard.names(httpx.URL(request.url)):
            raise Refused("a page on an allowed host gets no frames from other hosts")
        elif (reply := await self._relay(request)).head.has_redirect_location:
            return await self._forward(route, reply)
        if _is_lost_content(request, reply):
            self._note(request, ActionError(reply.status))
        headers = _headers(reply, self._confinement)
        if reply.url.host != httpx.URL(request.url).host:
            headers.pop("set-cookie", None)  # Chromium saw no redirect, and would credit them to the first host
        return await route.fulfill(status=reply.head.status_code, headers=headers, body=reply.body)

    async def _forward(self, route: Route, reply: Reply) -> None:
        """Playwright would not show us a real redirect's next request, so a page that moves on stands in for it."""
        target = reply.location.copy_with(userinfo=b"")
        self._fetcher.guard.check_name(target)
        literal = json.dumps(str(target)).replace("<", r"\u003c")
        headers = {name: value for name, value in _headers(reply, self._confinement).items() if name == "set-cookie"}
        body = f"<script>({FORWARD})({literal})</script>"
        await route.fulfill(headers=headers, content_type="text/html", body=body)

    async def _relay(self, request: Request, is_page: bool = False) -> Reply:
        self._requests += 1
        self._check_allowance(self._requests <= MAX_REQUESTS)
        url = httpx.URL(request.url)
        body = request.post_data_buffer or b""
        is_document = request.is_navigation_request()
        headers = {name: value for name, value in request.headers.items() if not name.startswith(NOT_SENT)}
        if cookies := await self._tab.context.cookies(request.url):
            headers["cookie"] = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in cookies)
        if (url.scheme, url.netloc) == (self._first.url.scheme, self._first.url.netloc):
            headers = {**self._first.headers, **headers}
        if self.holding.holds(request.method):
            return self._hold(request, Ask(url, request.method, headers, body, trusted=self._trusted))
        is_query = request.method == "POST" and request.resource_type in DATA
        if request.method not in ("GET", "HEAD") and not (
            is_query and asks_for_data(headers.get("content-type", ""), body)
        ):
            raise Refused(f"it would submit something (by {request.method}), which the browser never does")
        async with self._turns:
            self._check_allowance(self._bytes <= MAX_BYTES)
            ask = Ask(url, request.method, headers, body, MAX_RESPONSE_BYTES, wants_body=lambda _: True)
            if is_document:
                ask = replace(ask, wants_body=_is_web_page)
            ask = replace(ask, is_page=is_page, is_document=is_document, trusted=self._trusted)
            reply = await self._fetcher.relay(ask, REQUEST_SECONDS, follow=not is_document)
        self._bytes += len(reply.body)
        return reply

    def _hold(self, request: Request, ask: Ask) -> Reply:
        is_document = request.is_navigation_request()
        self._fetcher.guard.check_name(ask.url, is_document=is_document)
        if request.resource_type == "stylesheet" or (
            not ask.body and "multipart" in ask.headers.get("content-type", "")
        ):
            raise Refused("what it would send cannot be shown for approval")
        return self.holding.answer(ask, is_document)

    def _check_allowance(self, is_within: bool) -> None:
        if not is_within:
            self.limit_met = f"what it loads beyond {MAX_REQUESTS} requests or {MAX_BYTES / 1e6:g} MB, the limit"
            raise Refused(f"a page may load {MAX_REQUESTS} files and {MAX_BYTES / 1e6:g} MB, which it has used up")


def _is_lost_content(request: Request, reply: Reply) -> bool:
    """Pages ask as a matter of course for things that are absent (404) or need a login (401)."""
    is_refused = reply.head.is_server_error or reply.head.status_code in (403, 429)
    return is_refused and request.resource_type != "stylesheet"


def _is_web_page(head: httpx.Response) -> bool:
    is_saved = head.headers.get("content-disposition", "").lower().startswith("attachment")
    return head.is_success and "html" in head.headers.get("content-type", "html").lower() and not is_saved


def _headers(reply: Reply, confinement: str) -> dict[str, str]:
    given = reply.head.headers
    headers = {name: value for name, value in given.items() if name not in NOT_RETURNED}
    headers["content-security-policy"] = ", ".join([confinement, *given.get_list("content-security-policy")])
    if "set-cookie" in given:
        headers["set-cookie"] = "\n".join(given.get_list("set-cookie"))
    return headers
