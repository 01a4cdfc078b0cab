"""Send an approved request once, and follow it to its answer."""

import asyncio
from base64 import b64decode
from collections.abc import Mapping

import httpx

from ...core.errors import ActionError
from ...core.evidence import Page
from ...core.forms import Outgoing
from ..fetching import Fetcher
from ..fetching.fetcher import MAX_REDIRECTS
from ..fetching.messages import Ask, Reply
from ..reading.documents import read_document

SECONDS = 30


async def send(fetcher: Fetcher, request: Outgoing) -> tuple[Reply, httpx.Cookies]:
    """The answer, with the cookies of the session. The request is never repeated, whatever the site asks."""
    return await _follow(fetcher, ask_of(request))


def ask_of(request: Outgoing) -> Ask:
    return Ask(
        httpx.URL(request["url"]),
        request["method"],
        request["headers"],
        b64decode(request["body"]),
        wants_body=lambda _: True,
        is_document=request["answer"] == "page",
        trusted=request["trusted"],
        once=True,
    )


async def open_session(fetcher: Fetcher, url: str) -> tuple[Reply, httpx.Cookies]:
    """Fetch a form's page afresh, since a site pairs a hidden field with a cookie that no cache keeps."""
    reply, cookies = await _follow(fetcher, Ask(httpx.URL(url)))
    if not reply.head.is_success:
        raise ActionError(reply.status)
    return reply, cookies


async def _follow(fetcher: Fetcher, first: Ask) -> tuple[Reply, httpx.Cookies]:
    cookies = httpx.Cookies()
    for pair in filter(None, first.headers.get("cookie", "").split("; ")):
        setting = httpx.Headers({"set-cookie": f"{pair}; Path=/"}, encoding="utf-8")
        cookies.extract_cookies(httpx.Response(200, headers=setting, request=httpx.Request("GET", first.url)))
    ask = first
    for _ in range(MAX_REDIRECTS + 1):
        reply = await fetcher.relay(ask, SECONDS, follow=False)
        cookies.extract_cookies(reply.head)
        if not reply.head.has_redirect_location:
            return reply, cookies
        url = _location(reply)
        keeps_body = ask.method != "GET" and reply.head.status_code in (307, 308)
        if keeps_body or (first.once and first.method == "GET" and url == first.url):
            raise ActionError(f"the site asked to have it sent again, to {url}, which was not approved")
        ask = Ask(url, headers=cookie_header(cookies, url), is_document=first.is_document, trusted=first.trusted)
    raise ActionError(f"more than {MAX_REDIRECTS} redirects")


def _location(reply: Reply) -> httpx.URL:
    try:
        return reply.location.copy_with(userinfo=b"", fragment=None)
    except (httpx.InvalidURL, ValueError) as error:
        raise ActionError("it leads to an invalid address") from error


def cookie_header(cookies: httpx.Cookies, url: httpx.URL) -> Mapping[str, str]:
    if header := httpx.Request("GET", url, cookies=cookies).headers.get("cookie"):
        return {"cookie": header}
    return {}


async def read_reply(reply: Reply) -> Page:
    kind = reply.head.headers.get("content-type", "").lower()
    return await asyncio.to_thread(read_document, reply.body, str(reply.url), kind, reply.head.charset_encoding)
