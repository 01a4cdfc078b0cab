"""The one way we make HTTP clients."""

import ssl
from functools import cache
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import httpx


@cache
def _defaults() -> tuple[ssl.SSLContext, str]:
    return httpx.create_ssl_context(), f"WebThinker/{version('webthinker')} (research agent)"


def http_client(url: str, timeout: float, **options: Any) -> httpx.AsyncClient:
    """Made for each use, so that nothing is tied to one event loop. A proxy is never asked for this machine."""
    tls, agent = _defaults()
    local = urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
    limits = httpx.Timeout(timeout, connect=min(timeout, 10))
    return httpx.AsyncClient(verify=tls, headers={"User-Agent": agent}, timeout=limits, trust_env=not local, **options)


def describe(error: BaseException) -> str:
    """Many network errors have no message."""
    return " ".join(str(error).split())[:300] or type(error).__name__
