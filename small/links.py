"""A small model picks links badly, and stops at the wrong page. So the ranker helps it with both."""

import math
from collections.abc import Sequence
from itertools import pairwise
from urllib.parse import urljoin

from ..agent.context import Context
from ..core.evidence import Link, Page, Passage, PassageRef
from ..core.transcript import Transcript
from ..tools.ranking.reranking import as_read
from ..tools.targets import addresses_in
from .chain import Chain, chain_of, found_nothing, opened_by

CANDIDATES = 60
"""Of the best links, these many are looked through for one that can be followed."""
SURE = 2
"""At these log-odds or better, a passage is always left to the model's judgement."""
MARGIN = 1


def best_link(context: Context, pages: Sequence[Page]) -> list[Link]:
    """On these pages or any that the question has led to before, so that a wrong turn costs one step. This blocks."""
    agent = context.agent
    chain = chain_of(context.transcript)
    outcomes = [outcome for _, own in context.transcript.steps() for outcome in own]
    earlier = [agent.store.page(key) for outcome in reversed(outcomes) for key in outcome.get("pages", [])]
    anchors = [Passage(page, 0, 0) for page in _at_the_start(context, [*pages, *earlier])]
    # The last query may be in the pages' language where the question is not.
    intent = "".join(chain.queries[-1:])
    ranked = agent.ranker.links(anchors, chain.sought, intent, CANDIDATES, figures=False, fill=True)

    visited = {page.url for page in (*pages, *earlier)} | _followed(context)
    return [link for link in ranked if link.url.partition("#")[0] not in visited and _is_allowed(context, link)][:1]


def link_is_likelier(context: Context, chain: Chain, fresh: Sequence[PassageRef], has_tried_again: bool) -> bool:
    """Whether the reranker expects the fact behind the listed link, and not in the fresh passages. This blocks."""
    transcript = context.transcript
    if transcript.is_report or not fresh or not (links := transcript.outcomes[-1].get("links")):
        return False
    passages = list(map(context.agent.store.passage, fresh))
    texts = [f"{passages[0].page.title} > {links[0]['text']}", *map(as_read, passages)]
    if not (odds := context.agent.ranker.scores(chain.unnamed or chain.sought, texts)):
        return False
    link, *own = odds
    # A table of contents has all the words of the question, and none of the answer.
    prose = max(
        (each for each, passage in zip(own, passages, strict=True) if not is_mostly_links(passage)), default=-math.inf
    )
    return prose < SURE and (has_tried_again or link > prose + MARGIN or max(own) > prose)


def is_mostly_links(passage: Passage) -> bool:
    labels = [link.text for link in passage.page.links if passage.start <= link.offset < passage.end]
    return sum(map(len, labels)) > len(passage.text) / 2


def dead_ends(transcript: Transcript) -> set[int]:
    """The indexes of the turns that opened a page on which the next turn found nothing, and went on."""
    turns = [(index, entry) for index, entry in enumerate(transcript.entries) if entry["kind"] == "turn"]
    return {
        index
        for (index, turn), (_, after) in pairwise(turns)
        if opened_by(turn) and found_nothing(after) and "calls" in after
    }


def _at_the_start(context: Context, pages: list[Page]) -> list[Page]:
    """If the question says where to start, only the pages in that folder."""
    folders = tuple(urljoin(address, ".") for address in addresses_in(context.transcript.question["text"]))
    return [page for page in pages if page.url.startswith(folders)] or pages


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
