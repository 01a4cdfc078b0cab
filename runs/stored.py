"""A run as it is read back, and the input that carries it on from there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.types import Command

from ..agent.budget import LIMITS
from ..agent.question import question_entry
from ..agent.remarks import not_taken_up
from ..core.brief import brief_for
from ..core.effort import EFFORTS
from ..core.entries import Clarification, Entry, Remark, Turn
from ..core.settings import Settings
from ..core.state import Result
from ..core.transcript import Transcript
from ..graphs.edges import after_planning
from .errors import NotNow
from .record import Record

Reply = str | dict[str, Any] | None
"""What the user typed, or else the value that answers an interrupt."""


@dataclass(frozen=True)
class Stored:
    record: Record
    result: Result
    report: Result
    """The same, less the answer to a follow-up question."""
    transcript: list[Entry]
    messages: Sequence[BaseMessage]
    finished: bool
    reviewing: bool = False
    """It waits for a word on its plan."""
    to_approve: Sequence[str] = ()
    """It waits for a word on sending these."""
    adrift: bool = False
    """It was stopped between a node and its edge. LangGraph then keeps the node's result, and has no next step."""
    asking: Clarification | None = None
    """It waits for an answer to this."""

    @property
    def remarks(self) -> list[Remark]:
        """Those that it has yet to take up."""
        return not_taken_up(self.record.remarks, self.transcript)


def has_more_room(stored: Stored, settings: Settings) -> bool:
    """Than the limit that ended it gave."""
    if stored.result["status"] != "budget":
        return False
    closing = Transcript(stored.transcript).last_turn[1].get("closing", "")
    if closing not in LIMITS:
        return True  # Its last reply was cut off, or a limit was met while the report was being completed.
    name = LIMITS[closing].removeprefix("--").replace("-", "_")
    old = stored.record.settings
    new = vars(settings)
    efforts = [*EFFORTS]
    harder = efforts.index(settings.effort or "low") > efforts.index(old.get("effort", "low"))
    return bool((new[name] or 0) > old.get(name, 0) or (name == "max_steps" and not new[name] and harder))


def opening(stored: Stored, settings: Settings, reply: Reply) -> Any:
    """The graph's input. None carries on from the last checkpoint."""
    record = stored.record
    if isinstance(reply, dict):
        awaited: object = stored.reviewing
        if "approve" in reply:
            awaited = stored.to_approve
        elif "answer" in reply:
            awaited = stored.asking
        if not awaited:
            raise NotNow(f"Run {record.run_id} no longer waits for that. Look again to see where it stands.")
        return Command(resume=reply)
    said = question_entry(reply)["text"] if reply and reply.strip() else ""
    if stored.reviewing:
        return Command(resume=said or "accept")
    if stored.asking and said:
        return Command(resume={"answer": said})
    # A follow-up that was stopped or has failed gives way to the next. The first question must be finished.
    if said and not any(entry["kind"] == "ending" for entry in stored.transcript):
        raise NotNow(f"Run {record.run_id} is unfinished. Resume it first, without a follow-up.")
    if said:
        if record.mode == "report":
            brief_for(said, settings, 0)  # the graph could not get past a refusal
        return {"messages": [("user", said)]} if record.messages else {"question": said}
    if stored.finished:
        return Command(update={"transcript": [Turn(kind="turn", seeded=True, extends=True)]}, goto="think")
    if stored.adrift:
        last = stored.transcript[-1]
        if "final" in last or "closing" in last:
            return Command(goto="finish")
        return Command(goto=after_planning({"transcript": stored.transcript}))
    if stored.transcript:
        return None
    if record.messages:
        return {"mode": record.mode, "messages": record.messages}
    return {"mode": record.mode, "question": record.question}
