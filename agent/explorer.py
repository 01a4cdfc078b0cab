"""Hand a search to the explorer, and take back only its findings and the passages behind them."""

import uuid

from ..core.entries import FORMAT, Entry, Final, Limits, Outcome, Question, Turn
from ..core.settings import Settings
from ..core.transcript import Transcript, total_usage
from ..tools.citations import closest
from ..tools.store import load_passages
from .actions import SEEN
from .concurrency import invoke
from .context import Context
from .findings import Findings
from .late_pages import still_loading
from .privacy import approved_texts, has_seen_corpus, needs_approval

UNCITED_PASSAGES = 3


def explores_searches(settings: Settings) -> bool:
    if settings.explorer is not None:
        return settings.explorer
    return not settings.embedded or bool(settings.explorer_model)


async def explore(context: Context, limits: Limits) -> Outcome:
    query = context.argument("query")
    task = f"Searched for: {query}"
    if context.intent != query:
        task = f"{context.intent}\n{task}"
    question = _question(context, task, limits)
    if needs_approval(context.agent, context.transcript):
        question |= {"private": True, "approved": approved_texts(context.transcript)}
    return await _run_explorer(context, [question, Turn(kind="turn", seeded=True, calls=[context.call])], query)


async def explore_the_web(context: Context) -> Outcome:
    """The explorer gets only what was written before the corpus was opened, and writes its own queries."""
    limits = context.budget.web_first_share(context.parallel_calls)
    if not limits:
        return {"note": "The limits leave no room to research the web first."}
    question = _question(context, context.argument("question"), limits) | {"web_only": True}
    return await _run_explorer(context, [question], question["text"])


def _question(context: Context, text: str, limits: Limits) -> Question:
    today = context.transcript.question["today"]
    return Question(kind="question", format=FORMAT, id=uuid.uuid4().hex, text=text, today=today, limits=limits)


async def _run_explorer(context: Context, opening: list[Entry], query: str) -> Outcome:
    assert context.explorer
    entries = (await invoke(context.explorer, {"transcript": opening}))["transcript"]
    explored = Transcript(entries)
    context.late.update(still_loading(explored))
    final = explored.last_turn[1].get("final")
    if final and explored.passages:
        outcome = await _findings(context, explored, final, query)
    elif explored.outcomes:
        outcome = explored.outcomes[0].copy()
        outcome.pop("late", None)
    else:
        outcome = {"note": "The web was not searched."}

    outcome["pages"] = list(dict.fromkeys(page for each in explored.outcomes for page in each.get("pages", [])))
    outcome["usage"] = total_usage(entries)
    outcome["exploration"] = entries
    if has_seen_corpus(explored):
        outcome["private"] = True
    if any(each.get("withheld") for each in explored.outcomes):
        outcome["withheld"] = True
    if any(each.get("unsent") for each in explored.outcomes):
        outcome["unsent"] = True
    return outcome


async def _findings(context: Context, explored: Transcript, final: Final, query: str) -> Outcome:
    passages = await load_passages(context.agent.store, explored.passages)
    findings = Findings()
    findings.add("\n".join(filter(None, (final["answer"], final["explanation"]))), passages)
    # Some models never cite. Their findings still need passages behind them.
    behind = findings.cited or closest(f"{findings.text} {query}", passages)[:UNCITED_PASSAGES]
    outcome: Outcome = {"findings": findings.text, "passages": [passage.ref for passage in behind]}

    # What was not read matters to whoever judges how complete the findings are.
    notes = [
        line
        for each in explored.outcomes
        if not (each.get("repeated") or "read" in each)
        for line in each.get("note", "").split("\n")
        if not line.startswith(SEEN)  # It names no page, and the thinker has not seen that one.
    ]
    if note := "\n".join(dict.fromkeys(filter(None, notes))):
        outcome["note"] = note
    return outcome
