"""The record of a run, neutral about protocol. Plain dicts, so that any checkpointer can store it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from .actions import WRITING
from .evidence import PassageRef, passage_key
from .report import Change, Section, applied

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
    directing: NotRequired[bool]
    """It explores for a report."""


class Brief(TypedDict):
    language: str
    """Empty for the topic's own, where we cannot name it."""
    words: int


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
    brief: NotRequired[Brief]
    """It asks for a report, or follows one up."""


class Plan(TypedDict):
    """Each revision is a new entry."""

    kind: Literal["plan"]
    title: str
    sections: list[str]
    """Each a heading, and perhaps a colon and what it should cover."""
    subjects: list[str]
    """The things that the topic compares."""
    comments: list[str]
    """All that the user has said of the plan so far."""
    accepted: bool
    usage: NotRequired[Usage]
    seconds: NotRequired[float]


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
    """No model wrote it: the search that an explorer is handed, or a follow-up's look into the memory."""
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
    change: Change
    title: str
    wave: int
    """Calls of one turn that ran together share it."""
    usage: Usage
    seconds: float


class Ending(TypedDict):
    """What `finish` did after the model's last turn."""

    kind: Literal["ending"]
    changes: list[Change]
    usage: Usage
    seconds: float


Entry = Question | Plan | Turn | Outcome | Ending


def total_usage(entries: Iterable[Entry]) -> Usage:
    return sum_usage([entry["usage"] for entry in entries if entry["kind"] != "question" and "usage" in entry])


def sum_usage(used: Sequence[Usage]) -> Usage:
    return {
        "model_calls": sum(usage["model_calls"] for usage in used),
        "prompt_tokens": sum(usage["prompt_tokens"] for usage in used),
        "cached_tokens": sum(usage["cached_tokens"] for usage in used),
        "completion_tokens": sum(usage["completion_tokens"] for usage in used),
    }


def changes_in(entries: Iterable[Entry]) -> Iterator[Change]:
    for entry in entries:
        if entry["kind"] == "ending":
            yield from entry["changes"]
        elif entry["kind"] == "outcome" and "change" in entry:
            yield entry["change"]


class Transcript:
    """Answers questions about a list of entries."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self._outcomes: dict[int, list[Outcome]] = {}
        self.plan: Plan | None = None
        self.topic: Question | None = None
        """The question that the report was begun for."""
        written = False
        for entry in entries:
            written = written or any(changes_in([entry]))
            if entry["kind"] == "question":
                self.question = entry
                if "brief" in entry and not written:
                    self.topic, self.plan = entry, None
            elif entry["kind"] == "plan":
                self.plan = entry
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
    def usage(self) -> Usage:
        return total_usage(self.entries)

    @property
    def next_calls(self) -> list[int]:
        """The places of the last turn's calls that are to run now. Writing waits for all that was called before it."""
        index, turn = self.last_turn if any(entry["kind"] == "turn" for entry in self.current) else (0, Turn())
        done = {outcome["call"] for outcome in self.outcomes_of(index)}
        calls = turn.get("calls", [])
        waiting = [place for place in range(len(calls)) if place not in done]
        writing = {action.name for action in WRITING}
        return list(takewhile(lambda place: calls[place]["name"] not in writing, waiting)) or waiting[:1]

    @property
    def reporting(self) -> bool:
        return "brief" in self.question

    @property
    def sections(self) -> list[Section]:
        return applied(changes_in(self.entries))

    @property
    def had_report(self) -> bool:
        """Before the latest question."""
        return any(changes_in(self.entries[: self._opened]))

    @property
    def only_asks(self) -> bool:
        """The latest question wants an answer, or follows up a report and has not led to a change of it."""
        changed = any("change" in entry or (entry["kind"] == "outcome" and "title" in entry) for entry in self.current)
        return not self.reporting or (self.had_report and not changed)

    @property
    def seconds(self) -> float:
        longest: dict[object, float] = {}
        for index, entry in enumerate(self.current):
            if entry["kind"] != "question":
                together = (entry["turn"], entry.get("wave")) if entry["kind"] == "outcome" else index
                longest[together] = max(longest.get(together, 0), entry.get("seconds", 0))
        return sum(longest.values())
