"""Open one page, and show the passages of it that the intent asks for."""

import asyncio

from ..core.actions import NAVIGATE, SEARCH
from ..core.entries import Outcome
from ..core.errors import ActionError
from ..core.evidence import Page
from ..core.state import Research
from ..tools.ranking import Candidate, rank_passages, select
from ..tools.targets import resolve
from .acting import Job, act
from .agent import Agent


async def navigate(agent: Agent, state: Research) -> Research:
    return await act(agent, state, NAVIGATE.node, _navigate)


async def _navigate(job: Job) -> Outcome:
    target = str(job.call["args"]["target"])
    try:
        page = await _open(job, target)
    except ActionError as error:
        raise ActionError(f"cannot open {target[:200]}: {error}") from error
    # The last query may be in the page's language where the question is not.
    calls = [call for turn, _ in job.transcript.steps() for call in turn.get("calls", [])]
    queries = [str(call["args"]["query"]) for call in calls if call["name"] == SEARCH.name]
    background = " ".join([job.transcript.question["text"], *queries[-1:]])
    ranked = await asyncio.to_thread(rank_passages, [Candidate(page)], job.intent, background)
    passages = select(ranked, job.room, job.seen)
    outcome = await job.outcome([page], passages, job.intent)
    return outcome if passages else {**outcome, "note": "The page has no text."}


async def _open(job: Job, target: str) -> Page:
    outcomes, refs = job.transcript.outcomes[::-1], job.transcript.passages
    shown = [ref["page"] for outcome in outcomes for ref in outcome.get("passages", [])]
    pages = await job.agent.store.get([*shown, *(page for outcome in outcomes for page in outcome.get("pages", []))])
    links = [(link["text"], link["url"]) for outcome in outcomes for link in outcome.get("links", [])]
    url = await asyncio.to_thread(resolve, target, [pages[ref["page"]] for ref in refs], links, list(pages.values()))
    read = next((page for page in pages.values() if page.url == url and not page.snippet_only), None)
    return read or await job.agent.library.open(url)
