"""Ask several engines at once, and make one list of their results."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import NamedTuple

from ...core.errors import ActionError, WebThinkerError
from ..scope import Scope
from ..terms import terms
from .addresses import normal_address
from .base import Engine, Hit
from .corpora import Corpora
from .corpus import Corpus
from .corpus_queries import MAX_TERMS
from .pacing import StillRefused
from .service import Incomplete, Service

log = logging.getLogger(__name__)
ENGINE_SECONDS = 30
LAST_CHARS = 30
WIDER = 5
"""How many times more an engine without pages is asked for, when the scope has left too few."""
MAX_SITE_GROUPS = 5
"""How many requests one search may take to tell an engine of all the included domains."""


class Found(NamedTuple):
    hits: list[Hit]
    failures: list[str]
    """A line for each engine that failed, and for what the user's domains and dates left out."""
    named: Sequence[Hit] = ()
    """The corpus's other matches, which were not opened."""


class Merged(NamedTuple):
    hits: list[Hit]
    failures: list[str]
    """A line for each engine that failed, wholly or in part."""
    outside: list[Hit]
    """The results that the scope left out."""
    named: list[Hit]


@dataclass
class _Results:
    """One engine's, kept as they come so that a later page's failure loses nothing."""

    scope: Scope
    kept: dict[str, Hit] = field(default_factory=dict)
    dropped: dict[str, Hit] = field(default_factory=dict)
    failure: ActionError | WebThinkerError | None = None
    shortcoming: str = ""
    """Why results that did come are not all that was asked for."""

    def add(self, key: str, hit: Hit) -> None:
        if self.scope.has_address(hit.url) and self.scope.has_date(hit.date):
            self.kept[key] = _best(self.kept.get(key), hit)
        else:
            self.dropped[key] = hit


async def search_all(engines: Sequence[Engine], scope: Scope, query: str, limit: int, intent: str = "") -> Merged:
    """Up to `limit` hits from a web engine, and twice that in all. Raises only if every engine failed."""
    asking = []
    failures = []
    for engine in engines:
        groups = _site_groups(engine, scope)
        if len(groups) > MAX_SITE_GROUPS:
            first = groups[MAX_SITE_GROUPS].include[0]
            failures.append(f"{engine.name} cannot take so many domains; those from {first} on were not searched")
        if cut := _cut_short(engine, query, groups[0]):
            failures.append(cut)
        asking += [_ask(engine, scope, told, query, limit, intent) for told in groups[:MAX_SITE_GROUPS]]
    replies = await asyncio.gather(*asking)

    errors = list({str(reply.failure): reply.failure for reply in replies if reply.failure}.values())
    if replies and all(reply.failure and not (reply.kept or reply.dropped) for reply in replies):
        raise _together(errors)
    failures += dict.fromkeys(reply.shortcoming for reply in replies if reply.shortcoming)
    for failure in failures:
        log.warning("%s", failure)
    for error in errors:
        if not isinstance(error, StillRefused):
            log.warning("%s", error)
        failures.append(str(error))

    hits, outside = _in_turns(replies, scope)
    # The corpus has its own limits, and a phrase's every match must be counted.
    kept = [hit for place, hit in enumerate(hits) if place < 2 * limit or hit.path]
    named = [hit for hit in kept if hit.is_only_named]
    return Merged([hit for hit in kept if not hit.is_only_named], failures, outside, named)


def _cut_short(engine: Engine, query: str, scope: Scope) -> str:
    """Say where the engine stops reading a long query."""
    if isinstance(engine, Corpus | Corpora) and len(set(terms(query))) > MAX_TERMS:
        return f"The query is too long: only its first {MAX_TERMS} different words were sought in the corpus."
    if not isinstance(engine, Service):
        return ""
    sent = engine.part_sent(query, scope)
    if len(sent) == len(" ".join(query.split())):
        return ""
    return f'The query is too long for {engine.name}, which got it up to "…{sent[-LAST_CHARS:]}". Search for the rest.'


def _site_groups(engine: Engine, scope: Scope) -> list[Scope]:
    """What the engine is told in each request, where one request cannot hold all the included domains."""
    if not (isinstance(engine, Service) and engine.max_sites and scope.include):
        return [scope]
    starts = range(0, len(scope.include), engine.max_sites)
    return [replace(scope, include=scope.include[start : start + engine.max_sites]) for start in starts]


def _in_turns(replies: Sequence[_Results], scope: Scope) -> tuple[list[Hit], list[Hit]]:
    """The results inside the scope, taken from each engine in turn, and those outside it."""
    merged: dict[str, Hit] = {}
    for row in zip_longest(*(reply.kept.items() for reply in replies)):
        for key, hit in filter(None, row):
            merged[key] = _best(merged.get(key), hit)
    outside = {key: hit for reply in replies for key, hit in reply.dropped.items()}
    inside = []
    for key, hit in merged.items():
        # One engine may know a date that another does not.
        if key in outside and not hit.date and not scope.has_date(outside[key].date):
            continue
        outside.pop(key, None)
        inside.append(hit)
    return inside, list(outside.values())


async def _ask(engine: Engine, scope: Scope, told: Scope, query: str, limit: int, intent: str) -> _Results:
    results = _Results(scope)
    try:
        if isinstance(engine, Corpus | Corpora):
            for hit in await engine.search(query, limit, intent, scope):
                results.add(hit.url, hit)
        else:
            await _ask_the_web(engine, told, query, limit, results)
    except (ActionError, WebThinkerError) as error:
        results.failure = error
    return results


async def _ask_the_web(engine: Engine, told: Scope, query: str, limit: int, results: _Results) -> None:
    """Unlike a corpus, such an engine has a deadline and is never sent the intent."""
    cure = "try again, or use another --search"
    try:
        async with asyncio.timeout(ENGINE_SECONDS):
            if isinstance(engine, Service):
                await _turn_pages(engine, told, query, limit, results)
            else:
                await _widen(engine, query, limit, results)
    except (ActionError, WebThinkerError):
        raise
    except TimeoutError as error:
        raise ActionError(f"{engine.name} did not answer within {ENGINE_SECONDS} s; {cure}") from error
    except Exception as error:
        # Its text is left out, since a client's error may quote a key.
        raise ActionError(f"{engine.name} gave no reply that can be read ({type(error).__name__}); {cure}") from error


async def _turn_pages(service: Service, told: Scope, query: str, limit: int, results: _Results) -> None:
    for number in range(1, service.max_pages + 1):
        kept = len(results.kept)
        dropped = len(results.dropped)
        try:
            hits = await service.page(query, limit, told, number)
        except Incomplete as incomplete:
            hits = incomplete.hits
            results.shortcoming = str(incomplete)
        for hit in hits:
            if len(results.kept) < limit:
                results.add(normal_address(hit.url), hit)
        # A request costs money or time, so a page that was merely short is the last.
        thinned = len(results.dropped) > dropped
        full = len(hits) == service.page_size and len(results.kept) > kept
        if len(results.kept) >= limit or not (thinned or full):
            return


async def _widen(engine: Engine, query: str, limit: int, results: _Results) -> None:
    def add(hit: Hit) -> None:
        if hit.page:
            results.add(hit.page.hash, hit)  # A retriever's documents may be pieces of one address.
        else:
            results.add(normal_address(hit.url), hit)

    for hit in await engine.search(query, limit):
        add(hit)
    if results.dropped and len(results.kept) < limit:
        for hit in await engine.search(query, limit * WIDER):
            if len(results.kept) < limit:
                add(hit)


def _best(first: Hit | None, second: Hit) -> Hit:
    """The one that brings its text, or else the first; with the fuller snippet, and a title and date if either has."""
    if first is None:
        return second
    main, other = sorted((first, second), key=lambda hit: hit.page is None)
    title = main.title
    if title == main.url:
        title = other.title
    return replace(
        main,
        title=title,
        snippet=max(main.snippet, other.snippet, key=len),
        date=max(main.date, other.date, key=len),
    )


def _together(errors: list[ActionError | WebThinkerError]) -> Exception:
    if len(errors) == 1:
        return errors[0]
    if all(isinstance(error, WebThinkerError) for error in errors):
        return WebThinkerError(" ".join(map(str, errors)))
    return ActionError("; ".join(str(error).rstrip(".") for error in errors))
