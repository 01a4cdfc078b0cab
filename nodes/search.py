"""Search, read the results, and show the best passages; or hand all that to the explorer."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial

from ..agent.actions import BUTTONS_OF_A_RESULT, links_outcome, reading_outcome
from ..agent.context import Context
from ..agent.explorer import explore, explore_the_web, explores_searches
from ..agent.privacy import NOT_APPROVED, WEB_FIRST, as_shown
from ..core.actions import NAVIGATE, SEARCH
from ..core.entries import Outcome
from ..core.errors import ActionError, StorageError, WebThinkerError
from ..core.evidence import Page, Passage, passage_key
from ..core.transcript import Transcript
from ..tools.engines.corpus_problems import Problem
from ..tools.library import Library, Results
from ..tools.omissions import others_notes, phrase_notes, unread_notes
from ..tools.quoted import Occurrences, is_all_quoted, phrases_of
from ..tools.ranking.ranker import Candidate, Ranked
from ..tools.ranking.selection import select, select_of_each, with_phrases
from ..tools.within import Place, place_of

log = logging.getLogger(__name__)
MORE = "More passages match. The same search again shows the next."


async def search(context: Context) -> Outcome:
    if context.call["name"] == WEB_FIRST.name:
        return await explore_the_web(context)
    max_searches = context.budget.effort.searches
    if max_searches and _searches_made(context.transcript) >= max_searches:
        raise ActionError(f"the limit of {max_searches} searches is reached; go on with what you have")

    try:
        place = await _place(context)
    except ActionError as error:
        failure: Outcome = {"note": f"Nothing was searched: {error}.", "failed": True}
        return failure | _private_if(context.library().corpus)  # It may name files.
    library = context.library(_outgoing(context, place)).keeping_to(place)
    withheld = library.closed and bool(_outgoing(context, place))
    # An explorer's notes would lose what is exact, and only this context has the pages already read.
    is_plain = not (place.name or withheld or phrases_of(context.argument("query")))
    if is_plain and explores_searches(context.agent.settings):
        limits = context.budget.explorer_share(context.parallel_calls)
        if context.explorer and limits:
            return await explore(context, limits)
    return await _search(context, library, withheld)


async def _search(context: Context, library: Library, withheld: bool) -> Outcome:
    query = context.argument("query")
    aim = context.thinker.aim(context)
    found = await _find(context, library, query, aim.intent)
    candidates = _joined(found.candidates, await _pages_at_hand(context, library, withheld))
    pages = [candidate.page for candidate in candidates]
    ranked = await asyncio.to_thread(context.agent.ranker.passages, candidates, aim.query, aim.intent)
    exact = await asyncio.to_thread(Occurrences, phrases_of(query), pages)
    passages, has_more = await asyncio.to_thread(_to_show, context, ranked, exact, aim.weakest)

    outcome = _private_if(found.named or (library.corpus and (exact.phrases or library.place.name)))
    notes = []
    if pages:
        outcome |= await reading_outcome(context, pages, passages)
    if pages and NAVIGATE in context.agent.actions:
        outcome |= await asyncio.to_thread(_ways_on, context, pages, passages)
    if not pages and library.place.site and not context.agent.library.web:
        notes.append(f"This run does not search the web, and no path in the corpus contains {library.place.name}.")
    elif not pages and library.place.name:
        notes.append(f"The search found nothing within {library.place.name}.")
    elif not pages:
        notes.append("The search found nothing.")
    elif not passages:
        notes.append("The results have no text.")
    if withheld:
        searched = "The documents and the pages read so far"
        if library.place.name:
            searched = "Only the pages read so far"
        notes.append(f"Not sent to the web: {NOT_APPROVED}. {searched} were searched.")
        outcome["withheld"] = True

    effort = context.budget.effort
    notes += phrase_notes(exact, found.named, passages, context.transcript.seen)
    if effort.others and not (exact.found and is_all_quoted(query)):
        notes += others_notes(ranked, found.named, passages, effort.others)
    # An explorer's notes go on to the thinker, whose own search would begin anew.
    if has_more and effort.others and not context.agent.exploring:
        notes.append(MORE)
        outcome["continues"] = True

    gaps = found.notes + unread_notes(pages, passages)
    if files := await _unreadable(library, query, pages):
        gaps += files
        outcome["private"] = True
    told = {line for earlier in context.transcript.outcomes for line in earlier.get("note", "").splitlines()}
    notes += [gap for gap in dict.fromkeys(gaps) if gap not in told]
    if notes:
        outcome["note"] = "\n".join(notes)
    return outcome


async def outgoing_query(context: Context) -> str:
    """What the search would send to the web, as the user is asked to approve it."""
    try:
        return _outgoing(context, await _place(context))
    except ActionError:
        return ""


def _outgoing(context: Context, place: Place) -> str:
    query = context.argument("query")
    if not (place.opens or (place.asks_engines and context.agent.library.web)):
        return ""
    if place.name:
        return as_shown("search within", f"{place.name} for {query}")
    return as_shown("search", query)


async def _place(context: Context) -> Place:
    if not (within := context.argument("within")):
        return Place()
    listing = None
    if corpus := context.library().corpus:
        listing = await corpus.listing()
    return await asyncio.to_thread(place_of, within, listing, await _web_pages_read(context))


def _private_if(has_corpus_text: object) -> Outcome:
    if has_corpus_text:
        return {"private": True}
    return {}


async def _find(context: Context, library: Library, query: str, intent: str) -> Results:
    try:
        return await library.find(query, context.budget.effort.results, intent)
    except WebThinkerError as error:
        if isinstance(error, StorageError) or not context.transcript.question.get("web_only"):
            raise
        # A refused key ends a run that has no other source, but this one has the corpus still to come.
        log.warning("%s", error)
        raise ActionError(str(error).rstrip(".")) from error


def _searches_made(transcript: Transcript) -> int:
    names = [turn["calls"][each["call"]]["name"] for turn, outcomes in transcript.steps() for each in outcomes]
    return names.count(SEARCH.name)


async def _web_pages_read(context: Context) -> list[Page]:
    hashes = (key for outcome in context.transcript.outcomes for key in outcome.get("pages", []))
    pages = await context.agent.store.get(hashes)
    return [page for page in pages.values() if not (page.url.startswith("file:") or page.code)]


async def _pages_at_hand(context: Context, library: Library, withheld: bool) -> Sequence[Page]:
    """A search that is kept to a place, or off the web, looks through the pages already read as well."""
    if withheld and not library.place.name:
        return await _web_pages_read(context)
    return library.place.read


def _joined(results: Sequence[Candidate], read: Sequence[Page]) -> list[Candidate]:
    """A page that is among the results counts once, and as a snippet only if it was never read whole."""
    whole = {each.page.url for each in results if not each.page.snippet_only}
    earlier = {(page.url, page.pressed): page for page in read if not (page.snippet_only or page.url in whole)}
    kept = [each for each in results if (each.page.url, ()) not in earlier]
    addresses = {each.page.url for each in kept} | {url for url, _ in earlier}
    snippets = [page for page in read if page.snippet_only and page.url not in addresses]
    return [*kept, *map(Candidate, [*earlier.values(), *snippets])]


async def _unreadable(library: Library, query: str, pages: Sequence[Page]) -> list[str]:
    """What is missing from a file among the results is said with the results."""
    if not library.corpus:
        return []
    files = await library.corpus.unreadable(query, library.place.paths)
    found = {page.path for page in pages}
    return [_gap(problem) for problem in files if problem.path not in found]


def _gap(problem: Problem) -> str:
    label = "Not all was read" if problem.partly else "Not read"
    return f"{label}: {problem.path} ({problem.reason})."


def _to_show(context: Context, ranked: Ranked, exact: Occurrences, weakest: float) -> tuple[list[Passage], bool]:
    """The passages, and whether others as good are left for want of room."""
    effort = context.budget.effort
    room = context.reading_bytes
    seen = context.transcript.seen
    ranked = context.thinker.worth_showing(context, ranked)
    if effort.page_chars:
        return select_of_each(ranked, effort.page_chars, room, seen), False
    if ranked and effort.rereads and context.transcript.only_asks:
        seen = seen - {passage_key(ranked[0][1].ref)}
    matching = with_phrases(ranked, exact)
    if matching and is_all_quoted(context.argument("query")):
        ranked = []
    chosen = select(ranked, room, seen, weakest, first=matching)
    seen = seen | {passage_key(passage.ref) for passage in chosen}
    following = select(ranked, 0, seen, weakest, first=matching)
    return chosen, any(passage_key(passage.ref) not in seen for passage in following)


def _ways_on(context: Context, pages: Sequence[Page], passages: Sequence[Passage]) -> Outcome:
    """The links, figures and buttons that are worth naming. This blocks."""
    ranker = context.agent.ranker
    # A page that is all links, such as an index, has no passage to show.
    anchors = passages or [Passage(pages[0], 0, 0)]
    rank = partial(ranker.links, anchors, context.argument("query"), context.intent, context.budget.effort.links)
    figures = rank(figures=True, fill=False) if context.agent.vision_role else []
    buttons = []
    if context.library().can_press(anchors[0].page):
        buttons = ranker.buttons(anchors[0].page, context.intent, BUTTONS_OF_A_RESULT, fill=False)
    links = context.thinker.links(context, pages, partial(rank, figures=False, fill=False))
    return links_outcome(context, links, figures, buttons)
