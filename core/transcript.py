"""The record of a run, neutral about protocol. Plain dicts, so that any checkpointer can store it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from .evidence import PassageRef, passage_key

FORMAT = 1


class Usage(TypedDict):
    model_calls: int
    prompt_tokens: int
    cached_tokens: int
    completion_tokens: int


class Limits(TypedDict):
    steps: int
    tokens: int | None
    seconds: float | None


class Question(TypedDict):
    """Opens a piece of research. A follow-up adds another."""

    kind: Literal["question"]
    format: int
    text: str
    today: str
    earlier: NotRequired[str]
    """The conversation that led to it."""
    limits: NotRequired[Limits]
    """An explorer's share of the run's limits."""


class Call(TypedDict):
    id: str
    name: str
    args: dict[str, Any]


class Final(TypedDict):
    answer: str
    explanation: str


class Turn(TypedDict, total=False):
    """One reply of the model: it has `calls`, a `final` or a `fault`, or else a limit cut it off."""

    kind: Literal["turn"]
    reasoning: str
    text: str
    calls: list[Call]
    final: Final
    fault: str
    native: dict[str, Any]
    """What the provider wants sent back, such as reasoning and its signature."""
    calls_in_text: bool
    seeded: bool
    """The search that an explorer is handed, which no model wrote."""
    closing: str
    """Why this turn had to be the last."""
    usage: Usage
    seconds: float
    prompt_bytes: int


class Named(TypedDict):
    text: str
    url: str


class Outcome(TypedDict, total=False):
    """What one call brought back."""

    kind: Literal["outcome"]
    turn: int
    call: int
    passages: list[PassageRef]
    pages: list[str]
    links: list[Named]
    findings: str
    """An explorer's text, in which [1] is the first of `passages`."""
    note: str
    failed: bool
    repeated: bool
    exploration: list[Any]
    """The explorer's own transcript, for traces. No model reads it."""
    usage: Usage
    seconds: float


Entry = Question | Turn | Outcome


def total_usage(entries: Iterable[Entry]) -> Usage:
    used = [entry["usage"] for entry in entries if entry["kind"] != "question" and "usage" in entry]
    return {
        "model_calls": sum(usage["model_calls"] for usage in used),
        "prompt_tokens": sum(usage["prompt_tokens"] for usage in used),
        "cached_tokens": sum(usage["cached_tokens"] for usage in used),
        "completion_tokens": sum(usage["completion_tokens"] for usage in used),
    }


class Transcript:
    """Answers questions about a list of entries."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self._outcomes: dict[int, list[Outcome]] = {}
        for entry in entries:
            if entry["kind"] == "question":
                self.question = entry
            elif entry["kind"] == "outcome":
                self._outcomes.setdefault(entry["turn"], []).append(entry)
        self._opened = max(index for index, entry in enumerate(entries) if entry["kind"] == "question")

    def outcomes_of(self, turn: int) -> list[Outcome]:
        """In the order of the calls, whichever finished first."""
        return sorted(self._outcomes.get(turn, []), key=lambda outcome: outcome["call"])

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for turn in sorted(self._outcomes) for outcome in self.outcomes_of(turn)]

    @property
    def current(self) -> Sequence[Entry]:
        """The entries since the latest question."""
        return self.entries[self._opened :]

    def steps(self) -> Iterator[tuple[Turn, list[Outcome]]]:
        """The turns since the latest question, each with its outcomes."""
        for index, entry in enumerate(self.current, self._opened):
            if entry["kind"] == "turn":
                yield entry, self.outcomes_of(index)

    @property
    def last_turn(self) -> tuple[int, Turn]:
        return next((i, entry) for i, entry in reversed(list(enumerate(self.entries))) if entry["kind"] == "turn")

    @property
    def passages(self) -> list[PassageRef]:
        """Passage n is at index n - 1. Numbers follow from the record alone, so they are the same on every replay."""
        refs = (ref for outcome in self.outcomes for ref in outcome.get("passages", []))
        return list({passage_key(ref): ref for ref in refs}.values())

    @property
    def seconds(self) -> float:
        return sum(
            turn.get("seconds", 0) + max((outcome.get("seconds", 0) for outcome in outcomes), default=0)
            for turn, outcomes in self.steps()
        )
