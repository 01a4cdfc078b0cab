"""A small model can tell that a page lacks the answer, but it picks links badly. So the ranker picks."""

from collections.abc import Sequence
from itertools import pairwise

from ..agent.context import Context
from ..core.evidence import Link, Page, Passage
from ..core.transcript import Transcript
from .chain import chain_of, found_nothing, opened_by

CANDIDATES = 60
"""Of the best links, these many are looked through for one that can be followed."""


def best_link(context: Context, pages: Sequence[Page]) -> list[Link]:
    """On these pages or any that the question has led to before, so that a wrong turn costs one step. This blocks."""
    agent = context.agent
    chain = chain_of(context.transcript)
    outcomes = [outcome for _, own in context.transcript.steps() for outcome in own]
    earlier = [agent.store.page(key) for outcome in reversed(outcomes) for key in outcome.get("pages", [])]
    anchors = [Passage(page, 0, 0) for page in (*pages, *earlier)]
    # The last query may be in the pages' language where the question is not.
    intent = "".join(chain.queries[-1:])
    ranked = agent.ranker.links(anchors, chain.asked, intent, CANDIDATES, figures=False, fill=True)

    visited = {page.url for page in (*pages, *earlier)} | _followed(context)
    return [link for link in ranked if link.url.partition("#")[0] not in visited and _is_allowed(context, link)][:1]


def dead_ends(transcript: Transcript) -> set[int]:
    """The indexes of the turns that opened a page on which the next turn found nothing, and went on."""
    turns = [(index, entry) for index, entry in enumerate(transcript.entries) if entry["kind"] == "turn"]
    return {
        index
        for (index, turn), (_, after) in pairwise(turns)
        if opened_by(turn) and found_nothing(after) and "calls" in after
    }


def _followed(context: Context) -> set[str]:
    """The links that were tried, even if they failed or led on to another address."""
    tried = set()
    listed: dict[str, str] = {}
    for turn, outcomes in context.transcript.steps():
        targets = opened_by(turn)
        tried |= {url.partition("#")[0] for text, url in listed.items() if text in targets}
        listed |= {link["text"]: link["url"] for outcome in outcomes for link in outcome.get("links", [])}
    return tried


def _is_allowed(context: Context, link: Link) -> bool:
    library = context.agent.library
    if link.url.startswith("file:"):
        return True
    return library.fetcher.guard.is_in_reach(link.url) and library.scope.has_address(link.url)
