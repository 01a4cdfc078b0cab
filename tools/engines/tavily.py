"""Tavily, through its own client. Without TAVILY_API_KEY it runs in the service's keyless mode."""

import httpx
from tavily import AsyncTavilyClient, errors

from ...core.errors import ActionError, WebThinkerError
from ...core.http import describe
from .base import Hit, hits_from

LONGEST_QUERY = 400


class Tavily:
    name = "Tavily"

    def __init__(self, url: str | None = None) -> None:
        self._url = url and url.removesuffix("/search")

    async def search(self, query: str, limit: int, intent: str = "") -> list[Hit]:
        try:
            async with AsyncTavilyClient(api_base_url=self._url) as client:
                reply = await client.search(query[:LONGEST_QUERY], max_results=limit, timeout=30)
        except errors.InvalidAPIKeyError as error:
            raise WebThinkerError("Tavily refused the key. Set TAVILY_API_KEY to a valid one.") from error
        except (errors.ForbiddenError, errors.TavilyKeylessLimitError) as error:
            raise WebThinkerError(
                "Tavily's quota is spent. Set a TAVILY_API_KEY that has credit, or use --search ddgs."
            ) from error
        except httpx.ConnectError as error:
            raise WebThinkerError(
                f"Cannot reach {self._url or 'Tavily'}. Check the network and --search-url."
            ) from error
        except errors.UsageLimitExceededError as error:
            raise ActionError("Tavily is limiting the rate of searches") from error
        except (errors.BadRequestError, errors.TimeoutError, httpx.HTTPError, ValueError) as error:
            raise ActionError(f"Tavily failed: {describe(error)}") from error
        return hits_from(reply.get("results") or [], "url", "content", "published_date")
