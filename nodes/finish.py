"""Build the result. A report gets its missing sections and its summary here, and an answer its check."""

import time
from typing import Any

from langchain_core.messages import AIMessage

from ..agent.agent import Agent
from ..agent.answer import add_answer, kept_back
from ..agent.auxiliary import no_preface
from ..agent.budget import LIMITS
from ..agent.context import Context
from ..agent.run_config import run_id
from ..core.entries import Ending, Turn
from ..core.state import Citation, Result, State, Status
from ..core.transcript import Transcript
from ..core.usage import run_usage
from ..models.protocols.final import LABEL
from ..report.assembly import assemble
from ..report.completion import complete_report
from ..report.history import what_changed
from ..tools.marks import BRACKET


async def finish(agent: Agent, state: State) -> dict[str, Any]:
    began = time.monotonic()
    context = await Context.open(agent, state["transcript"], finishing=True)
    transcript = context.transcript
    aux = context.aux
    _, last_turn = transcript.last_turn
    ending = Ending(kind="ending", changes=[], usage=aux.usage, seconds=0)
    status: Status = "done"
    if last_turn.get("closing") in LIMITS or last_turn.get("cut_off"):
        status = "budget"

    if not transcript.only_asks:
        ending["changes"], unwritten = await complete_report(await context.with_memory())
        ending["numbered"] = context.newly_numbered
        if not transcript.had_report:
            ending["unwritten"] = unwritten
        if aux.failed_for("limit") and (unwritten or not (transcript.sections or ending["changes"])):
            status = "budget"
    ended = Transcript([*transcript.entries, ending])
    result = await assemble(ended, agent.store, run_id(), status)

    answer = ""
    if transcript.only_asks or not result["report"] or (transcript.had_report and _has_answer(last_turn)):
        citations_of_report = len(result["citations"])
        aux.preface = no_preface
        answer = await add_answer(context, result)
        ending["answered"] = _answer_alone(result, result["citations"][citations_of_report:])
    elif notices := kept_back(transcript, context.script):
        result["explanation"] = _paragraphs(result["explanation"], *notices)
    if transcript.is_report and transcript.had_report:
        ending["changed"] = what_changed(ended, context.script)
        result["explanation"] = _paragraphs(result["explanation"], ending["changed"])
    message = _paragraphs(answer, ending.get("changed", ""), "" if transcript.only_asks else result["report"])

    ending["usage"] = aux.usage
    ending["seconds"] = time.monotonic() - began
    result["usage"] = run_usage(ended.entries)
    result["seconds"] = round(ended.seconds, 1)

    update: dict[str, Any] = {**result, "transcript": [ending], "messages": []}
    if not result["plan"]:
        del update["plan"]  # Many a parent graph has a plan of its own.
    if state.get("messages"):
        update["messages"] = [AIMessage(message)]
    return update


def _has_answer(turn: Turn) -> bool:
    """After a change, the model's last words say "done", unless it marked them as an answer or they cite a passage."""
    if not turn.get("final", {}).get("answer"):
        return False
    text = turn.get("text", "")
    is_marked = LABEL.search(text) or "\\boxed{" in text + turn.get("reasoning", "") or "form" in turn.get("native", {})
    return bool(is_marked or BRACKET.search(text))


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _answer_alone(result: Result, citations: list[Citation]) -> dict[str, Any]:
    cited = {citation["source"] for citation in citations}
    return {
        "answer": result["answer"],
        "explanation": result["explanation"],
        "sources": [source for source in result["sources"] if source["id"] in cited],
        "citations": citations,
    }
