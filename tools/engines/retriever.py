"""Any LangChain retriever as a search engine."""

from langchain_core.retrievers import BaseRetriever

from ...core.evidence import Page
from .base import Hit


class Retriever:
    def __init__(self, retriever: BaseRetriever) -> None:
        self._retriever = retriever
        self.name = retriever.get_name()

    async def search(self, query: str, limit: int, intent: str = "") -> list[Hit]:
        hits = []
        for document in (await self._retriever.ainvoke(query))[:limit]:
            about = document.metadata
            url = str(about.get("url") or about.get("source") or f"retriever:{document.id or self.name}")
            page = Page(url, str(about.get("title") or url), document.page_content, str(about.get("date") or ""))
            hits.append(Hit(url, page.title, "", page.date, page))
        return hits
