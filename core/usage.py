"""What a run has used, in all and by role."""

from collections.abc import Iterator, Sequence
from typing import cast

from .actions import FILL_ARGUMENT, NAVIGATE, SEARCH
from .entries import Entry, Outcome, RunUsage, Usage
from .transcript import sum_usage

ROLES = ("main", "explorer", "aux", "vision")


def run_usage(entries: Sequence[Entry]) -> RunUsage:
    used = list(_uses(entries, "main"))
    searches = [each for each in _outcomes(entries) if each[0] == SEARCH.name and not each[1].get("repeated")]
    return {
        **sum_usage([usage for _, usage in used]),
        "searches": len(searches),
        "pages": len({page for _, outcome in _outcomes(entries) for page in outcome.get("pages", [])}),
        "by_role": {role: sum_usage([usage for own, usage in used if own == role]) for role in ROLES},
    }


def _action(entries: Sequence[Entry], outcome: Outcome) -> str:
    turn = entries[outcome["turn"]]
    return turn["calls"][outcome["call"]]["name"] if turn["kind"] == "turn" else ""


def _fills(entries: Sequence[Entry], outcome: Outcome) -> bool:
    """Then the auxiliary model has judged a form."""
    turn = entries[outcome["turn"]]
    return turn["kind"] == "turn" and bool(turn["calls"][outcome["call"]]["args"].get(FILL_ARGUMENT))


def _uses(entries: Sequence[Entry], thinker: str) -> Iterator[tuple[str, Usage]]:
    for entry in entries:
        if entry["kind"] == "outcome" and "exploration" in entry:
            yield from _uses(entry["exploration"], "explorer")
        elif usage := cast(Usage | None, entry.get("usage")):
            if entry["kind"] == "turn":
                yield thinker, usage
            elif entry["kind"] == "outcome" and _action(entries, entry) == NAVIGATE.name and not _fills(entries, entry):
                yield "vision", usage
            else:
                yield "aux", usage


def _outcomes(entries: Sequence[Entry]) -> Iterator[tuple[str, Outcome]]:
    """A search that an explorer was handed is among the explorer's own."""
    for entry in entries:
        if entry["kind"] == "outcome" and "exploration" in entry:
            yield from _outcomes(entry["exploration"])
        elif entry["kind"] == "outcome":
            yield _action(entries, entry), entry
