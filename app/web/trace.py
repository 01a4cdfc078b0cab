"""A run's thoughts, actions and pages as rows. A row looks the same while it happens as when it is stored."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...agent.shown import shown_documents
from ...core.entries import Call, Entry, Outcome, Turn
from ...core.evidence import Page
from ...core.state import without_passage_numbers
from ...core.transcript import Transcript
from ...models.protocols.base import split_thinking
from ...runs.running import Event
from ..text import code_of, one_line
from .numbering import Numbering

Row = dict[str, Any]
MARKUP = re.compile(r"</?think>|(?:<\|begin_|<tool_call>).*", re.DOTALL)
UNNUMBERED = Numbering()


def page_hashes(entries: Sequence[Entry]) -> Iterator[str]:
    for entry in entries:
        if entry["kind"] == "outcome":
            yield from (ref["page"] for ref in entry.get("passages", []))
            yield from page_hashes(entry.get("exploration", []))


def stored_rows(
    entries: Sequence[Entry], pages: Mapping[str, Page], sources: Sequence[Mapping[str, int]], exploring: bool = False
) -> list[Row]:
    """`sources` has, for each question, the numbers under which the reader sees its sources."""
    rows: list[Row] = []
    if not entries:
        return rows
    transcript = Transcript(entries)
    passages = [pages.get(ref["page"]) for ref in transcript.passages]
    numberings = (Numbering(passages, own) for own in sources)
    numbering = UNNUMBERED
    for index, entry in enumerate(entries):
        if entry["kind"] == "question":
            numbering = next(numberings)
        if entry["kind"] == "question" and index:
            rows.append({"kind": "question", "text": entry["text"]})
        elif entry["kind"] == "remark" and entry["text"]:
            rows.append({"kind": "remark", "text": entry["text"]})
        elif entry["kind"] == "plan" and entry["accepted"]:
            rows.append({"kind": "plan", "sections": entry["sections"]})
        elif entry["kind"] == "turn":
            outcomes = {outcome["call"]: outcome for outcome in transcript.outcomes_of(index)}
            rows += _thought(entry, exploring, numbering)
            for place, call in enumerate(entry.get("calls", [])):
                row = _action(call, numbering)
                if place in outcomes:
                    row |= _result(outcomes[place], pages, numbering)
                rows.append(row)
    return rows


def _thought(turn: Turn, exploring: bool, numbering: Numbering = UNNUMBERED) -> list[Row]:
    thinking, said = split_thinking(turn.get("text", ""))
    # The answer is shown once it is checked, and with its sources' numbers in place of its passages'.
    is_answer = "final" in turn and not exploring and "form" not in turn.get("native", {})
    parts = [turn.get("reasoning", "").strip(), thinking]
    if not is_answer:
        parts.append(said)
    if exploring:
        numbering = UNNUMBERED  # Its findings are for the model, and the pages beside them carry the numbers.
    text = numbering.in_text("\n\n".join(part for part in parts if part))
    rows = [{"kind": "thought", "text": text}, {"kind": "fault", "text": turn.get("fault", "")}]
    return [row for row in rows if row["text"]]


def _action(call: Call, numbering: Numbering = UNNUMBERED) -> Row:
    # A row's text may change once its passages are known, so the call tells which row an event is about.
    row = {"kind": "action", "name": call["name"], "done": False, "call": hash(json.dumps(call, sort_keys=True))}
    arguments = {
        name: str(value) for name, value in call["args"].items() if value and name not in ("intent", "choices")
    }
    if code := code_of(call):
        row["code"] = without_passage_numbers(code)
        del arguments["code"]
    if "target" in arguments:
        arguments["target"] = numbering.in_target(arguments["target"])
    # The page has words of its own for these.
    row["details"] = {name: one_line(arguments.pop(name)) for name in ("within", "collect") if name in arguments}
    return row | {"text": one_line(" · ".join(filter(None, arguments.values())))}


def _result(outcome: Outcome, pages: Mapping[str, Page], numbering: Numbering) -> Row:
    shown = shown_documents(outcome.get("passages", []), pages)
    read = [{**each, "source": numbering.sources.get(each["url"])} for each in shown]
    explored = stored_rows(outcome.get("exploration", []), pages, [numbering.sources], exploring=True)
    note = numbering.in_text(outcome.get("note", ""))
    if any(row.get("note") == note for row in explored):
        note = ""  # An explorer hands its notes on, and once is enough for the reader.
    return {"done": True, "pages": read, "note": note, "explored": explored}


class LiveRows:
    """Stored rows, and what has happened since."""

    def __init__(self, rows: list[Row]) -> None:
        self._rows = rows
        self._thinking = ""
        self._explorers: dict[str, LiveRows] = {}
        self._explored_at: dict[str, int] = {}

    @property
    def rows(self) -> list[Row]:
        rows = [*self._rows]
        for context, place in self._explored_at.items():
            rows[place] = rows[place] | {"explored": self._explorers[context].rows}
        if thought := UNNUMBERED.in_text(MARKUP.sub("", self._thinking)).strip():
            rows.append({"kind": "thought", "text": thought})
        return rows

    def add_explorer(self, entries: Sequence[Entry], pages: Mapping[str, Page]) -> None:
        """Show what an explorer did before the run was stopped. Its live events go on from there."""
        context = Transcript(entries).question.get("id", "")
        rows = stored_rows(entries, pages, [{}], exploring=True)
        self._explorer_of(context, next(iter(rows), None))._rows = rows

    def add(self, event: Event) -> None:
        if event["explorer"]:
            first_row = None
            if "call" in event:
                first_row = _action(event["call"])
            self._explorer_of(event["context"], first_row)._add_own(event)
        else:
            self._add_own(event)

    def _add_own(self, event: Event) -> None:
        if event["event"] == "thinking":
            self._thinking += event["text"]
        elif event["event"] == "turn":
            self._thinking = ""
            turn = event["turn"]
            self._rows += [*_thought(turn, event["explorer"]), *map(_action, turn.get("calls", []))]
        elif event["event"] in ("action", "outcome"):
            row = _action(event["call"])
            waiting = [each for each in self._rows if each.get("done") is False and each["call"] == row["call"]]
            if not waiting:
                self._rows.append(row)  # No turn announces an explorer's first search.
            if event["event"] == "outcome":
                row = next(iter(waiting), row)
                result = {"done": True, "pages": event["pages"], "note": UNNUMBERED.in_text(event["note"])}
                self._rows[self._rows.index(row)] = row | result

    def _explorer_of(self, context: str, first_row: Row | None) -> "LiveRows":
        """Return the rows of an explorer, and attach a new explorer to an open action."""
        if context not in self._explorers:
            self._explorers[context] = LiveRows([])
            if (place := self._action_explored(first_row or {})) is not None:
                self._explored_at[context] = place
        return self._explorers[context]

    def _action_explored(self, first_row: Row) -> int | None:
        taken = self._explored_at.values()
        free = [place for place, row in enumerate(self._rows) if row.get("done") is False and place not in taken]
        # An explorer begins with the search that it was handed, unless it researches the web first.
        for place in free:
            if self._rows[place]["call"] == first_row.get("call"):
                return place
        return next(iter(free), None)
