"""A run's questions, each with what came of it."""

from typing import Any, cast

from ...agent.budget import LIMITS
from ...core.entries import Entry
from ...core.phrases import in_every_script
from ...core.state import Result, completed
from ...core.transcript import Transcript
from ...runs.errors import NotNow
from ...runs.running import Stored
from ..export.answer import answer_as_report
from .headline import with_headline
from .prose import answer_view


def exchanges(stored: Stored) -> list[dict[str, Any]]:
    entries = stored.transcript
    asked = [index for index, entry in enumerate(entries) if entry["kind"] == "question"]
    if not asked:  # A run has no transcript until its plan is written.
        return [{"question": stored.record.question, "outcome": "open"}]
    ends = [*asked[1:], len(entries)]
    return [_exchange(stored, entries[:end]) for end in ends]


def _exchange(stored: Stored, entries: list[Entry]) -> dict[str, Any]:
    transcript = Transcript(entries)
    last = entries[-1]
    exchange: dict[str, Any] = {"question": transcript.question["text"]}
    if last["kind"] != "ending":
        return exchange | {"outcome": "open"}
    exchange["changed"] = last.get("changed", "")
    if not transcript.only_asks and transcript.sections:
        if not transcript.had_report:
            return exchange | {"outcome": "reported"}
        if "answered" not in last:
            return exchange | {"outcome": "revised"}
    result = cast(Result, {**stored.result, **last["answered"]})
    outcome = "answered"
    if result["answer"] in in_every_script("nothing") + in_every_script("no section"):
        outcome = "nothing"
    return exchange | {"outcome": outcome, "answer": answer_view(*with_headline(result, transcript.last_turn[1]))}


def answer_to(stored: Stored, number: int) -> tuple[Result, str]:
    """Return the answer to a question, counted from 0, as a report of its own, with the question."""
    entries = stored.transcript
    asked = [index for index, entry in enumerate(entries) if entry["kind"] == "question"]
    if 0 <= number < len(asked):
        transcript = Transcript(entries[: [*asked, len(entries)][number + 1]])
        last = transcript.entries[-1]
        if last["kind"] == "ending" and "answered" in last:
            turn = transcript.last_turn[1]
            result = completed(cast(Result, {**stored.result, **last["answered"], "status": "done"}))
            if turn.get("closing") in LIMITS or turn.get("cut_off"):
                result["status"] = "budget"
            result, _ = with_headline(result, turn)
            return answer_as_report(result, transcript.question["text"]), transcript.question["text"]
    raise NotNow(f"Run {stored.record.run_id} has no such answer. Reload the page to see where it stands.")
