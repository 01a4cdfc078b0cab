"""The interface of ranking. Another ranker is one class with these methods, which may block."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ...core.evidence import Link, Page, Passage

Ranked = list[tuple[float, Passage]]
"""Best first. The scores are above zero, since they are compared as shares of the best."""


@dataclass(frozen=True)
class Candidate:
    """A page, with the snippet that the engine showed for it."""

    page: Page
    snippet: str = ""
    weight: float = 1
    """How well the page fits the names and years in the query. Its passages keep this share of their scores."""


class Ranker(Protocol):
    def passages(self, candidates: Sequence[Candidate], query: str, intent: str) -> Ranked:
        """All the passages of the candidates, which are in the engine's order."""

    def links(
        self, passages: Sequence[Passage], query: str, intent: str, limit: int, *, figures: bool, fill: bool
    ) -> list[Link]:
        """The best links, or `figures`, of the passages' pages. With `fill`, also those that match no word."""

    def buttons(self, page: Page, intent: str, limit: int, *, fill: bool) -> list[str]:
        """The labels of the page's best buttons."""

    def scores(self, query: str, texts: Sequence[str]) -> list[float] | None:
        """The log-odds that each text answers the query, or None if it cannot tell."""
