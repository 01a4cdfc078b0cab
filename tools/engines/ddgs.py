"""Web search with no key, through the ddgs metasearch library."""

import asyncio

from ddgs import DDGS
from ddgs.exceptions import DDGSException

from ...core.errors import ActionError
from ...core.http import describe
from ...core.language import chinese_script
from .base import Hit, hits_from

REGIONS = {None: "us-en", "Traditional Chinese": "tw-tzh"}


class Ddgs:
    name = "ddgs"

    async def search(self, query: str, limit: int, intent: str = "") -> list[Hit]:
        region = REGIONS.get(chinese_script(query), "cn-zh")
        try:
            rows = await asyncio.to_thread(lambda: DDGS(timeout=10).text(query, region=region, max_results=limit))
        except DDGSException as error:
            if "No results found" in str(error):
                return []
            raise ActionError(f"ddgs failed ({describe(error)}); check the network, or use another --search") from error
        return hits_from(rows, "href", "body")
