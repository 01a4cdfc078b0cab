"""A SearXNG instance, through its JSON API."""

import httpx

from ...core.errors import ActionError, WebThinkerError
from ...core.http import describe, http_client
from .base import Hit, hits_from


class Searxng:
    name = "SearXNG"

    def __init__(self, url: str) -> None:
        self._url = url.removesuffix("/search") + "/search"

    async def search(self, query: str, limit: int, intent: str = "") -> list[Hit]:
        try:
            async with http_client(self._url, 30, follow_redirects=True) as client:
                response = await client.get(self._url, params={"q": query, "format": "json"})
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise WebThinkerError(f"Cannot reach SearXNG at {self._url}. Start it, or correct --search-url.") from error
        except httpx.HTTPError as error:
            raise ActionError(f"SearXNG failed: {describe(error)}") from error
        if response.status_code == 403:
            raise WebThinkerError(f"{self._url} refuses JSON (403). Add json to search.formats in its settings.yml.")
        if response.is_server_error or response.status_code in (400, 429):
            raise ActionError(f"SearXNG answered HTTP {response.status_code}")
        try:
            reply = response.json()
            hits = hits_from(reply["results"], "url", "content", "publishedDate")
        except (ValueError, KeyError, TypeError) as error:
            raise WebThinkerError(
                f"{self._url} does not answer as SearXNG does (HTTP {response.status_code}). Correct --search-url."
            ) from error
        if not hits and (silent := reply.get("unresponsive_engines")):
            raise ActionError(f"SearXNG's engines did not answer: {', '.join(' '.join(entry) for entry in silent)}")
        return hits[:limit]
