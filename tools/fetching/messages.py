"""A request and its reply, as the parts of fetching pass them on."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import httpx

MAX_DOWNLOAD_BYTES = 50_000_000


@dataclass(frozen=True)
class Ask:
    url: httpx.URL
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)
    """With names in lower case."""
    body: bytes = b""
    limit: int = MAX_DOWNLOAD_BYTES
    cut_at_limit: bool = False
    wants_body: Callable[[httpx.Response], bool] = lambda head: head.is_success
    is_page: bool = True
    """Crawl-delay spaces out pages, and not the redirects, scripts and data of one page."""
    is_document: bool = True
    """--include-domain limits documents, and not the scripts, data and robots.txt that it takes to read them."""
    trusted: bool = True
    """It may reach a private address that the user has named. A public page's scripts may not."""
    once: bool = False
    """It could change something, so it is not tried again when the site asks for that."""

    def bare(self) -> Self:
        """With the credentials moved into a header, so that no record of the address has them."""
        headers = dict(self.headers)
        if self.url.userinfo:
            headers["authorization"] = (
                "Basic " + b64encode(f"{self.url.username}:{self.url.password}".encode()).decode()
            )
        return replace(self, url=self.url.copy_with(userinfo=b"", fragment=None), headers=headers)

    def redirected(self, reply: "Reply") -> Self:
        url = reply.location
        stays = url.netloc == self.url.netloc and url.scheme in (self.url.scheme, "https")
        dropped: set[str] = set()
        if not stays:
            dropped |= {"authorization", "cookie"}
        ask = self
        if self.method == "POST" and reply.head.status_code not in (307, 308):
            ask = replace(self, method="GET", body=b"")
            dropped.add("content-type")
        headers = {name: value for name, value in self.headers.items() if name not in dropped}
        return replace(ask, url=url, headers=headers, is_page=self.is_page and not stays)

    def with_headers(self, more: Mapping[str, str]) -> Self:
        return replace(self, headers={**self.headers, **more})


@dataclass(frozen=True)
class Reply:
    url: httpx.URL
    head: httpx.Response
    body: bytes = b""
    """Decompressed. Empty unless it was wanted."""

    @property
    def location(self) -> httpx.URL:
        return self.url.join(self.head.headers["location"])

    @property
    def status(self) -> str:
        return f"HTTP {self.head.status_code} {self.head.reason_phrase}".strip()
