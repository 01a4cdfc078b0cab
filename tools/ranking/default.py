"""The ranker that a run uses: words find the likely passages and links, and a reranker orders the best of them."""

import logging
import time
from collections.abc import Sequence

from ...core.errors import WebThinkerError
from ...core.evidence import Link, Passage
from ...models.rerankers import Reranker
from .lexical import rank_passages
from .links import rank_buttons, score_links
from .ranker import Candidate, Ranked
from .reranking import rerank_links, rerank_passages

log = logging.getLogger(__name__)
RETRY_SECONDS = 180


class DefaultRanker:
    """Without a reranker, or while it fails, the words alone decide."""

    buttons = staticmethod(rank_buttons)

    def __init__(self, reranker: Reranker | None = None) -> None:
        self._reranker = reranker
        self._retry_at = 0.0
        self.failure = ""

    def passages(self, candidates: Sequence[Candidate], query: str, intent: str) -> Ranked:
        return rerank_passages(self.scores, rank_passages(candidates, query, intent), query or intent)

    def links(
        self, passages: Sequence[Passage], query: str, intent: str, limit: int, *, figures: bool, fill: bool
    ) -> list[Link]:
        if not limit:
            return []
        ranked = score_links(passages, query, intent, figures=figures, fill=fill)
        pages = {passage.page.url: passage.page for passage in passages}.values()
        titles = {link: page.title for page in pages for link in (*page.links, *page.figures)}
        return [link for _, link in rerank_links(self.scores, ranked, titles, query or intent)[:limit]]

    def scores(self, query: str, texts: Sequence[str]) -> list[float] | None:
        """After a failure the reranker is left alone for a while, so that searches do not wait."""
        if not self._reranker or time.monotonic() < self._retry_at:
            return None
        try:
            scores = self._reranker.scores(query, texts)
        except WebThinkerError as error:
            if not self.failure:
                log.warning("Ranking by words alone, without the reranker. %s", error)
            self.failure = str(error)
            self._retry_at = time.monotonic() + RETRY_SECONDS
            return None
        self.failure = ""
        return scores
