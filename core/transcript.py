"""What follows from a run's entries: passage numbers, sections, usage and time."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, takewhile
from typing import cast

from .actions import SEARCH, WRITING
from .entries import Clarification, Entry, Fold, Outcome, Plan, Question, Remark, Turn, Usage
from .evidence import PassageKey, PassageRef, passage_key
from .report import Change, Section, applied


def total_usage(entries: Iterable[Entry]) -> Usage:
    return sum_usage([usage for entry in entries if (usage := cast(Usage | None, entry.get("usage")))])


def sum_usage(used: Sequence[Usage]) -> Usage:
    total: Usage = {
        "model_calls": sum(usage["model_calls"] for usage in used),
        "prompt_tokens": sum(usage["prompt_tokens"] for usage in used),
        "cached_tokens": sum(usage["cached_tokens"] for usage in used),
        "completion_tokens": sum(usage["completion_tokens"] for usage in used),
    }
    if costs := [usage["cost"] for usage in used if "cost" in usage]:
        total["cost"] = round(sum(costs), 9)
    if unpriced := sum(usage.get("unpriced_calls", 0) for usage in used):
        total["unpriced_calls"] = unpriced
    return total


def changes_in(entries: Iterable[Entry]) -> Iterator[Change]:
    for entry in entries:
        if entry["kind"] == "ending":
            yield from entry["changes"]
        elif entry["kind"] == "outcome" and "change" in entry:
            yield entry["change"]


def queries_of(turn: Turn) -> list[str]:
    return [str(call["args"]["query"]) for call in turn.get("calls", []) if call["name"] == SEARCH.name]


def said_in(remarks: Iterable[Remark]) -> list[str]:
    """An answer means nothing without its question."""
    return [f"{remark.get('answers', '')} {remark['text']}".strip() for remark in remarks if remark["text"]]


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
            written = written or "change" in entry or bool(entry.get("changes"))
            if entry["kind"] == "question":
                self.question = entry
                if "brief" in entry and not written:
                    self.topic = entry
                    self.plan = None
            elif entry["kind"] == "plan":
                self.plan = entry
            elif entry["kind"] == "outcome":
                self._outcomes.setdefault(entry["turn"], []).append(entry)
        self._opened = max(index for index, entry in enumerate(entries) if entry["kind"] == "question")

    def outcomes_of(self, turn: int) -> list[Outcome]:
        """In the order of the calls, whichever finished first."""
        return sorted(self._outcomes.get(turn, []), key=lambda outcome: outcome["call"])

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [outcome for turn in sorted(self._outcomes) for outcome in self.outcomes_of(turn)]

    @property
    def current(self) -> Sequence[Entry]:
        """The entries since the latest question."""
        return self.entries[self._opened :]

    @property
    def asking(self) -> Clarification | None:
        """The model's question, if the user has yet to answer it."""
        last = self.entries[-1]
        if last["kind"] == "clarification" and last["text"]:
            return last
        return None

    @property
    def remarks(self) -> list[Remark]:
        """Those since the latest question."""
        return [entry for entry in self.current if entry["kind"] == "remark"]

    @property
    def request(self) -> str:
        """The latest question, with all that the user has added to it."""
        return "\n".join([self.question["text"], *said_in(self.remarks)])

    def steps(self) -> Iterator[tuple[Turn, list[Outcome]]]:
        """The turns since the latest question, each with its outcomes."""
        for index, entry in enumerate(self.current, self._opened):
            if entry["kind"] == "turn":
                yield entry, self.outcomes_of(index)

    @cached_property
    def last_turn(self) -> tuple[int, Turn]:
        return next((i, entry) for i, entry in reversed(list(enumerate(self.entries))) if entry["kind"] == "turn")

    @cached_property
    def passages(self) -> list[PassageRef]:
        """Passage n is at index n - 1. Numbers follow from the record alone, so they are the same on every replay."""
        refs: list[PassageRef] = []
        for index, entry in enumerate(self.entries):
            for outcome in self.outcomes_of(index):
                refs += outcome.get("passages", []) + outcome.get("numbered", [])
            if entry["kind"] == "ending":
                refs += entry.get("numbered", [])
        return list({passage_key(ref): ref for ref in refs}.values())

    @cached_property
    def numbers(self) -> dict[PassageKey, int]:
        return {passage_key(ref): number for number, ref in enumerate(self.passages, 1)}

    @cached_property
    def fold(self) -> Fold:
        folds = (entry["fold"] for entry in reversed(self.entries) if entry["kind"] == "turn" and "fold" in entry)
        return next(folds, Fold(results=0, thoughts=0))

    @cached_property
    def folded_at(self) -> int:
        """The index of the first turn that saw the transcript as it is folded now."""
        return max((index for index, entry in enumerate(self.entries) if "fold" in entry), default=0)

    @cached_property
    def seen(self) -> set[PassageKey]:
        """The passages that the model can still read."""
        shown = [outcome for outcome in self.unfolded if not outcome.get("unshown")]
        return {passage_key(ref) for outcome in shown for ref in outcome.get("passages", [])}

    @property
    def unfolded(self) -> list[Outcome]:
        """Those that the model can still read."""
        shown = [outcome for outcome in self.outcomes if outcome["turn"] not in self.abandoned]
        return [outcome for outcome in shown if outcome["turn"] >= self.fold["results"]]

    @cached_property
    def abandoned(self) -> set[int]:
        """The entries of earlier questions that were never finished. The model no longer sees them."""
        asked = [index for index, entry in enumerate(self.entries) if entry["kind"] == "question"]
        indexes: set[int] = set()
        for start, end in pairwise(asked):
            if not any(entry["kind"] == "ending" for entry in self.entries[start:end]):
                indexes.update(range(start, end))
        return indexes

    @cached_property
    def withdrawn(self) -> set[int]:
        """The last turns of a run that went on after all."""
        return {index - 2 for index, entry in enumerate(self.entries) if entry.get("extends")}

    @property
    def next_calls(self) -> list[int]:
        """The places of the last turn's calls that are to run now. Writing waits for all that was called before it."""
        if not any(entry["kind"] == "turn" for entry in self.current):
            return []
        index, turn = self.last_turn
        done = {outcome["call"] for outcome in self.outcomes_of(index)}
        calls = turn.get("calls", [])
        waiting = [place for place in range(len(calls)) if place not in done]
        writing = {action.name for action in WRITING}
        return list(takewhile(lambda place: calls[place]["name"] not in writing, waiting)) or waiting[:1]

    @property
    def is_report(self) -> bool:
        return "brief" in self.question

    @cached_property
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
        return not self.is_report or (self.had_report and not changed)

    @property
    def seconds(self) -> float:
        longest: dict[object, float] = {}
        for index, entry in enumerate(self.current):
            if entry["kind"] != "question" and entry["kind"] != "approval" and entry["kind"] != "remark":
                together = (entry["turn"], entry.get("wave")) if entry["kind"] == "outcome" else index
                longest[together] = max(longest.get(together, 0), entry.get("seconds", 0))
        return sum(longest.values())
