"""Turn a transcript into what the model reads. The result only ever grows at its end, so prefix caches hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from ..core.actions import NAVIGATE, SEARCH
from ..core.evidence import Passage, passage_key
from ..core.language import asks_for_list, chinese_script
from ..core.settings import ProtocolName
from ..core.transcript import Outcome, Question, Transcript
from ..models.protocols.base import Conversation, Exchange, Offer
from ..models.protocols.guided import example_turn
from ..tools.citations import rewrite_marks
from .agent import Agent

# Read once at import: LangGraph's dev server refuses file access inside a node.
TEMPLATES = jinja2.Environment(
    loader=jinja2.DictLoader(
        {file.stem: file.read_text("utf-8") for file in Path(__file__).with_name("prompts").glob("*.j2")}
    ),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
CONTROL_TOKEN = re.compile(r"<(?=[|｜]|/?(?:think|tool_call|tool_response)>)")
TITLE_CHARS = 80
WORTH_OPENING = 1500
"""Unread characters. A small model opens whatever it is offered, and a search finds the rest of a short page."""


def _body(text: str, title: str) -> str:
    """Tokens are the cost: no blank lines, and no second copy of the title."""
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    return "\n".join(lines[1:] if len(lines) > 1 and lines[0].lstrip("# ") == title else lines)


TEMPLATES.filters["body"] = _body


def _render(template: str, **values: Any) -> str:
    """Whatever pages and users wrote stays text: it cannot open a tag of ours or of a chat template."""
    return CONTROL_TOKEN.sub("< ", TEMPLATES.get_template(template).render(**values).strip())


@dataclass(frozen=True)
class Prompter:
    agent: Agent
    transcript: Transcript
    passages: Sequence[Passage]
    protocol: ProtocolName

    def offer(self, closing: bool) -> Offer:
        calls = [call for turn, _ in self.transcript.steps() for call in turn.get("calls", [])]
        opened = {call["args"].get("target") for call in calls if call["name"] == NAVIGATE.name}
        shown: dict[str, int] = {}
        for passage in self.passages:
            shown[passage.page.hash] = shown.get(passage.page.hash, 0) + len(passage.text)
        unread = [
            p.page.title[:TITLE_CHARS] for p in self.passages if len(p.page.text) - shown[p.page.hash] > WORTH_OPENING
        ]
        links = [link["text"] for outcome in self.transcript.outcomes for link in outcome.get("links", [])]
        question = self.transcript.question["text"]
        steps = list(self.transcript.steps())
        latest = [ref for _, outcomes in steps[-1:] for outcome in outcomes for ref in outcome.get("passages", [])]
        return Offer(
            self.agent.actions,
            closing=closing,
            searched=bool(self.transcript.outcomes),
            exploring=self.agent.exploring,
            bilingual=sum(char.isalpha() and ord(char) > 0x24F for char in question) > len(question.split()),
            chinese=chinese_script(question) is not None,
            wants_table=asks_for_list(question),
            targets=[target for target in dict.fromkeys(links + unread) if target not in opened],
            citable=range(1, len(self.passages) + 1),
            fresh=[number for number, passage in enumerate(self.passages, 1) if passage.ref in latest],
        )

    def conversation(self, offer: Offer, forgotten: int = 0) -> Conversation:
        """The first `forgotten` outcomes lose their text, for a last turn that would not fit otherwise."""
        numbers = {passage_key(passage.ref): number for number, passage in enumerate(self.passages, 1)}
        items: list[str | Exchange] = []
        question = self.transcript.question
        for index, entry in enumerate(self.transcript.entries):
            if entry["kind"] == "question":
                question = entry
                items.append(_render("question", question=entry, script=chinese_script(entry["text"])))
            elif entry["kind"] == "turn":
                results = []
                outcomes = self.transcript.outcomes_of(index)
                for place, outcome in enumerate(outcomes):
                    forgotten -= 1
                    reminder = question if self.protocol == "guided" and outcome is outcomes[-1] else None
                    results.append(
                        self._result(_without_doubles(outcome, outcomes[:place]), numbers, reminder)
                        if forgotten < 0
                        else "(No longer shown.)"
                    )
                if entry.get("seeded"):
                    items += results
                elif "fault" in entry:
                    items.append(Exchange(entry, [entry["fault"]]))
                elif results or "final" in entry:
                    items.append(Exchange(entry, results))
        if offer.closing:
            _append(items, _render("closing", exploring=offer.exploring))
        extra = [action for action in offer.actions if action not in (SEARCH, NAVIGATE)]
        system = TEMPLATES.get_template(self.protocol).render(exploring=offer.exploring, extra=extra).strip()
        return Conversation(system, items, _examples(offer) if self.protocol == "guided" else [])

    def _result(self, outcome: Outcome, numbers: dict[tuple[str, int], int], reminder: Question | None) -> str:
        own = [numbers[passage_key(ref)] for ref in outcome.get("passages", [])]
        return _render(
            "result",
            findings=rewrite_marks(outcome.get("findings", ""), len(own), lambda cited: [own[n - 1] for n in cited]),
            passages=[(number, self.passages[number - 1]) for number in own],
            links=outcome.get("links", []),
            note=outcome.get("note", ""),
            addresses=self.protocol != "guided",
            title_chars=TITLE_CHARS,
            reminder=reminder and reminder["text"],
        )


def _without_doubles(outcome: Outcome, before: Sequence[Outcome]) -> Outcome:
    """Searches of one turn cannot know what the others find."""
    shown = [ref for other in before for ref in other.get("passages", [])]
    own = [ref for ref in outcome.get("passages", []) if ref not in shown]
    if "findings" in outcome or own == outcome.get("passages", []):
        return outcome
    return {**outcome, "passages": own} if own else {"note": "It found the same passages."}


def _append(items: list[str | Exchange], note: str) -> None:
    last = items[-1]
    if isinstance(last, Exchange):
        last.results[-1] += f"\n\n{note}"
    else:
        items[-1] = f"{last}\n\n{note}"


def _examples(offer: Offer) -> list[str | Exchange]:
    """Worked examples in the question's language, as a small model drifts into theirs.

    The user and the model alternate, with a line of dashes between. The subjects are invented.
    """
    parts = _render("examples_zh" if offer.chinese else "examples_en").split("\n---\n")
    return [Exchange(example_turn(part, offer), []) if index % 2 else part for index, part in enumerate(parts)]
