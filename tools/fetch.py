"""Fetch a page from the web, and never from a private address that the user has not named."""

import asyncio
import ipaddress
import socket
from collections.abc import Collection
from urllib.request import getproxies

import httpx

from ..core.errors import ActionError
from ..core.evidence import Page
from ..core.http import describe, http_client
from .reading.documents import read_document

LARGEST_DOWNLOAD = 50_000_000
MOST_REDIRECTS = 8
NAT64 = ipaddress.ip_network("64:ff9b::/96")


class Refused(ActionError):
    """Our own rule stopped the request, so the user may want to know."""


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        ip = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast


class Fetcher:
    def __init__(self, allowed_hosts: Collection[str] = (), *, web: bool = True) -> None:
        self._allowed = allowed_hosts
        self._web = web

    async def fetch(self, url: str, seconds: float = 30) -> Page:
        try:
            async with asyncio.timeout(seconds):
                return await self._follow(httpx.URL(url), seconds)
        except (TimeoutError, httpx.TimeoutException) as error:
            raise ActionError(f"no answer within {seconds:g} s") from error
        except socket.gaierror as error:
            raise ActionError("its host name was not found") from error
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, OverflowError) as error:
            raise ActionError(describe(error)) from error

    async def _follow(self, url: httpx.URL, seconds: float) -> Page:
        for _ in range(MOST_REDIRECTS + 1):
            address = await self._checked(url)
            named = {"headers": {"Host": url.netloc.decode()}, "extensions": {"sni_hostname": url.raw_host.decode()}}
            async with (
                http_client(str(url), seconds) as client,
                client.stream("GET", address, **named) as response,  # type: ignore[arg-type]
            ):
                if response.has_redirect_location:
                    url = url.join(response.headers["location"])
                    continue
                if not response.is_success:
                    raise ActionError(f"HTTP {response.status_code} {response.reason_phrase}".strip())
                body = bytearray()
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > LARGEST_DOWNLOAD:
                        raise ActionError(f"it is larger than {LARGEST_DOWNLOAD // 1_000_000} MB, which is the limit")
            kind = response.headers.get("content-type", "").lower()
            charset = response.charset_encoding
            return await asyncio.to_thread(read_document, bytes(body), str(url.copy_with(fragment=None)), kind, charset)
        raise ActionError(f"more than {MOST_REDIRECTS} redirects")

    async def _checked(self, url: httpx.URL) -> httpx.URL:
        """Where to connect: to the very address that was checked, unless a proxy does the connecting."""
        if url.scheme not in ("http", "https") or not url.host:
            raise Refused("only http and https addresses can be fetched")
        if url.host in self._allowed or url.netloc.decode() in self._allowed:
            return url
        if not self._web:
            raise Refused("this run reads only its corpus; add --search to use the web as well")
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
        addresses = sorted((str(entry[4][0]) for entry in found), key=lambda address: ":" in address)
        if not all(map(is_public, addresses)):
            raise Refused(f"{url.host} is a private address; add --allow-host {url.host} to read it")
        return url if getproxies().keys() & {url.scheme, "all"} else url.copy_with(host=addresses[0])
