"""The passages that a small model writes a section from. It writes up whatever it is given, so they must all fit."""

from statistics import fmean

from ..agent.context import Context
from ..agent.plans import heading_of, planned_items
from ..core.evidence import Passage
from ..tools.ranking.lexical import rank_passages
from ..tools.ranking.ranker import Candidate
from ..tools.ranking.reranking import as_read
from .links import is_mostly_links

JUDGED_BY = 3
SURE = 3
BEHIND_THE_BEST = 3
"""A page is on the subject at SURE log-odds, or within these of the best page. One on a like subject has even odds."""
ODDS_OF_A_PLACE = 0.2
"""One place in the retriever's order counts as much as these log-odds."""
OWN_QUESTION_WEIGHT = 1.25
"""Above 1, so that a passage which answers no section's question stays behind one that answers several."""


def fitting(context: Context, heading: str, passages: list[Passage]) -> list[Passage]:
    """Those on the report's subject, with the ones that belong under this heading first. This blocks."""
    prose = [passage for passage in passages if not is_mostly_links(passage)] or passages
    if prose and not context.memory.subjects:
        prose = _on_the_subject(context, heading, prose)
    if any(section["heading"] == heading for section in context.sections):
        return prose  # An edit follows its instructions, and not the plan.
    return _own_first(context, heading, prose)


def _on_the_subject(context: Context, heading: str, passages: list[Passage]) -> list[Passage]:
    """A search for "Debian upgrades" also finds how to upgrade other things.

    Whole pages are judged, by their best passages, since most of a good page does not answer the topic.
    """
    query = f"{context.topic} {heading}"
    pages = dict.fromkeys(passage.page for passage in passages)
    best = [each for page in pages for _, each in rank_passages([Candidate(page)], query, "")[:JUDGED_BY]]
    if not (odds := context.agent.ranker.scores(query, list(map(as_read, best)))):
        return passages
    enough = min(SURE, max(odds) - BEHIND_THE_BEST)
    kept = {passage.page for passage, own in zip(best, odds, strict=True) if own >= enough}
    return [passage for passage in passages if passage.page in kept]


def _own_first(context: Context, heading: str, passages: list[Passage]) -> list[Passage]:
    """A passage that names the subject scores well for every section, so what counts is its lead over the others."""
    items = {heading_of(item): item for item in planned_items(context.transcript.plan)}
    if heading not in items or len(items) < 2 or not passages:
        return passages
    texts = list(map(as_read, passages))
    above_average = {}
    for name, item in items.items():
        if not (odds := context.agent.ranker.scores(item, texts)):
            return passages
        average = fmean(odds)
        above_average[name] = [each - average for each in odds]
    own = above_average.pop(heading)

    def fit(place: int) -> float:
        elsewhere = max(odds[place] for odds in above_average.values())
        return OWN_QUESTION_WEIGHT * own[place] - elsewhere - ODDS_OF_A_PLACE * place

    return [passages[place] for place in sorted(range(len(passages)), key=fit, reverse=True)]
