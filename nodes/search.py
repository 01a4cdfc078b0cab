"""Search, read the results, and show the best passages; or hand all that to the explorer."""

import asyncio
from functools import partial
from typing import Any

from langchain_core.runnables import Runnable

from ..core.actions import SEARCH
from ..core.entries import Outcome
from ..core.state import Research
from ..tools.ranking import rank_passages, select
from .acting import Job, act
from .agent import Agent
from .explore import explore


async def search(agent: Agent, state: Research, explorer: Runnable[Any, Any] | None = None) -> Research:
    return await act(agent, state, SEARCH.node, partial(_search, explorer=explorer))


async def _search(job: Job, explorer: Runnable[Any, Any] | None) -> Outcome:
    if explorer and (limits := job.budget.explorer_share(job.peers)):
        return await explore(job, explorer, limits)
    query, library = str(job.call["args"]["query"]), job.agent.library
    intent = f"{job.intent} {job.transcript.question['text']}"
    candidates = await library.read_results(await library.search(query, job.budget.effort.results, intent))
    if not candidates:
        return {"note": "The search found nothing."}
    ranked = await asyncio.to_thread(rank_passages, candidates, query, intent)
    passages = select(ranked, job.room, job.seen, job.budget.effort.weakest)
    outcome = await job.outcome([candidate.page for candidate in candidates], passages, query)
    return outcome if passages else {**outcome, "note": "The results have no text."}
