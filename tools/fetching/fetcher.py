"""Follow an address to its document. Every hop passes the guard, then the cache, robots.txt and the host's queue."""

import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import httpx

from ...core.errors import ActionError
from ...core.http import describe, user_agent
from ...core.settings import Settings
from . import archives, contact
from .bot_checks import refuse_bot_check
from .cache import Cache
from .deadline import Deadline
from .errors import HeldBack, Refused, TooManyRedirects
from .guard import Guard, Route
from .hosts import host_of
from .jats import article_as_html
from .messages import MAX_DOWNLOAD_BYTES, Ask, Reply
from .revalidation import through_cache
from .robots import check_robots
from .threads import in_thread
from .timing import retry_after
from .wire import transmit

MAX_REDIRECTS = 8
MAX_RETRIES = 2

Hop = Callable[[Ask, Route, Deadline], Awaitable[Reply]]


class Download(NamedTuple):
    url: str
    """After redirects, without credentials or fragment."""
    body: bytes
    content_type: str
    charset: str | None


class Fetcher:
    def __init__(self, settings: Settings, *, web: bool = True) -> None:
        self.guard = Guard(settings, web)
        self.user_agent = user_agent(settings)
        self._has_contact = bool(settings.contact or settings.user_agent)
        self._cache = Cache(settings)

    async def download(self, url: str, seconds: float = 30) -> Download:
        return await self.fetch(url, Deadline(seconds))

    async def fetch(self, url: str, deadline: Deadline, max_bytes: int = MAX_DOWNLOAD_BYTES) -> Download:
        """Like `download`, for a caller that watches the deadline."""
        with _failures_in_words(deadline):
            reply = await self._follow(self._cached, deadline, Ask(httpx.URL(url), limit=max_bytes))
        if not self._has_contact and contact.asks_for_contact(reply):
            raise Refused(f"{reply.status}; {contact.ADVICE}")
        if not reply.head.is_success:
            raise ActionError(reply.status)
        kind = reply.head.headers.get("content-type", "").lower()
        return Download(str(reply.url), reply.body, kind, reply.head.charset_encoding)

    async def relay(self, ask: Ask, seconds: float, *, follow: bool) -> Reply:
        """A browser's request: any status is an answer unless it is a bot check, and the cache has no part in it."""
        deadline = Deadline(seconds)
        with _failures_in_words(deadline):
            return await self._follow(self._permitted, deadline, ask, follow=follow)

    async def check(self, ask: Ask, seconds: float = 30) -> None:
        """Raise what the guard or robots.txt would, without sending it."""
        deadline = Deadline(seconds)
        with _failures_in_words(deadline):
            route = await self.guard.route(ask.url, ask.trusted, is_document=ask.is_document)
            await check_robots(ask, route.by_permission, partial(self._follow, self._in_turn, deadline), deadline)

    async def _follow(self, hop: Hop, deadline: Deadline, ask: Ask, *, follow: bool = True) -> Reply:
        cookies = httpx.Cookies()
        for _ in range(MAX_REDIRECTS + 1):
            ask = ask.bare()
            async with deadline.counting():
                route = await self.guard.route(ask.url, ask.trusted, is_document=ask.is_document)
            reply = await hop(_with_cookies(ask, cookies), route, deadline)
            if not (follow and reply.head.has_redirect_location):
                return reply
            cookies.extract_cookies(reply.head)
            ask = ask.redirected(reply)
        raise TooManyRedirects(f"more than {MAX_REDIRECTS} redirects")

    async def _cached(self, ask: Ask, route: Route, deadline: Deadline) -> Reply:
        send = partial(self._document, route=route, deadline=deadline)
        return await through_cache(self._cache, ask, route.by_permission, send, deadline)

    async def _document(self, ask: Ask, route: Route, deadline: Deadline) -> Reply:
        """A paper comes from where its archive wants programs to ask, and keeps the address that readers know."""
        if record := archives.pmc_record(ask.url):
            reply = await self._follow(self._invited, deadline, Ask(record, is_document=False))
            return await in_thread(_as_article, reply, ask.url)
        if copy := archives.arxiv_copy(ask.url):
            # The main site is asked if the copy is missing, but not if arXiv has told us to stop.
            with suppress(httpx.TransportError, socket.gaierror):
                reply = await self._follow(self._invited, deadline, Ask(copy, is_document=False))
                if reply.head.is_success or reply.head.status_code in (403, 429):
                    return replace(reply, url=ask.url)
        return await self._permitted(ask, route, deadline)

    async def _invited(self, ask: Ask, route: Route, deadline: Deadline) -> Reply:
        if not archives.is_for_programs(ask.url):
            return await self._permitted(ask, route, deadline)
        reply = await self._in_turn(ask, route, deadline, archives.INTERVAL_SECONDS)
        await in_thread(refuse_bot_check, reply)
        return reply

    async def _permitted(self, ask: Ask, route: Route, deadline: Deadline) -> Reply:
        fetch_robots = partial(self._follow, self._in_turn, deadline)
        with deadline.apart():
            crawl_delay = await check_robots(ask, route.by_permission, fetch_robots, deadline)
        if not ask.is_page:
            crawl_delay = 0
        reply = await self._in_turn(ask, route, deadline, crawl_delay)
        await in_thread(refuse_bot_check, reply)  # Neither the cache nor the browser is ever given one.
        return reply

    async def _in_turn(self, ask: Ask, route: Route, deadline: Deadline, crawl_delay: float = 0) -> Reply:
        host = host_of(ask.url)
        ask = ask.with_headers({"user-agent": self.user_agent})
        try:
            for _ in range(MAX_RETRIES + 1):
                async with host.turn(deadline, crawl_delay):
                    reply = await transmit(ask, route, deadline)
                    if (seconds := retry_after(reply.head)) is None:
                        break
                    host.hold(seconds)
                    if ask.once:
                        break
        except HeldBack as refusal:
            if not self._has_contact and contact.has_contact_policy(ask.url):
                raise Refused(f"{refusal}; {contact.ADVICE}") from refusal
            raise
        return reply


def _as_article(record: Reply, url: httpx.URL) -> Reply:
    if not record.head.is_success:
        return replace(record, url=url)
    head = httpx.Response(200, headers={"content-type": "text/html; charset=utf-8"}, request=httpx.Request("GET", url))
    return Reply(url, head, article_as_html(record.body))


def _with_cookies(ask: Ask, cookies: httpx.Cookies) -> Ask:
    if not (cookies and (chain := httpx.Request("GET", ask.url, cookies=cookies).headers.get("cookie"))):
        return ask
    return ask.with_headers({"cookie": "; ".join(filter(None, (chain, ask.headers.get("cookie"))))})


@contextmanager
def _failures_in_words(deadline: Deadline) -> Iterator[None]:
    try:
        yield
    except (TimeoutError, httpx.TimeoutException) as error:
        raise ActionError(f"no answer within {deadline.seconds:g} s") from error
    except socket.gaierror as error:
        raise ActionError("its host name was not found") from error
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, OverflowError) as error:
        raise ActionError(describe(error)) from error
