"""Keep the corpus's text off the web. Whatever a context writes after it has seen that text may carry it.

So the web is researched first, by explorers that are kept from the corpus. Later, a query or an address leaves only
if the user has approved its exact text.
"""

import re

from ..core.actions import Action
from ..core.entries import Call, Turn
from ..core.transcript import Transcript
from .agent import Agent
from .plans import planned_items
from .run_config import ASK_USER, configured

WEB_FIRST = Action("web_first", "Research the public web.", {"type": "object", "properties": {}}, "search", "Web")
"""No model is offered this action. It opens a private run."""
NOT_APPROVED = "it was written after private documents were read, and the user has not approved it"
BLANK = re.compile("[\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0\u034f\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
"""Characters that count as printable and yet show nothing: fillers and variation selectors."""


def has_web_and_private_corpus(agent: Agent) -> bool:
    library = agent.library
    return bool(library.private and library.corpus and library.web)


def can_send_out(agent: Agent) -> bool:
    return bool(agent.library.web or agent.tools or agent.settings.allow_host)


def has_seen_corpus(transcript: Transcript, has_corpus: bool = False) -> bool:
    """In the whole thread. With a corpus, an earlier conversation counts too, since it may have quoted that."""
    return any(entry.get("private") or (has_corpus and entry.get("earlier")) for entry in transcript.entries)


def needs_approval(agent: Agent, transcript: Transcript) -> bool:
    return agent.library.private and has_seen_corpus(transcript, bool(agent.library.corpus))


def can_ask_user(agent: Agent, transcript: Transcript) -> bool:
    """Somebody is there, and has not asked to be left alone. An explorer never asks."""
    if agent.exploring or not configured(ASK_USER):
        return False
    return all(entry["ask_again"] for entry in transcript.current if entry["kind"] == "approval")


def approved_texts(transcript: Transcript) -> list[str]:
    texts: list[str] = []
    for entry in transcript.entries:
        if entry["kind"] == "approval" or entry["kind"] == "question":
            texts += entry.get("approved", [])
    return texts


def as_shown(action: str, text: str) -> str:
    """What the user is asked to approve."""
    return f"{action}: {visible(text)}"


def visible(text: str) -> str:
    """Characters that would not show are spelled out, or they could hide text."""

    def spelled(char: str) -> str:
        if char.isprintable() and not BLANK.match(char):
            return char
        return char.encode("unicode_escape").decode()

    return "".join(map(spelled, text))


def is_web_first_due(agent: Agent, transcript: Transcript) -> bool:
    if agent.exploring or any(entry["kind"] == "turn" for entry in transcript.current):
        return False
    return has_web_and_private_corpus(agent) and not needs_approval(agent, transcript)


def web_first_turn(agent: Agent, transcript: Transcript, max_explorers: int) -> Turn | None:
    """The turn that researches the web for a question or for each planned section, if that is due."""
    if not is_web_first_due(agent, transcript):
        return None
    question = transcript.request
    items = planned_items(transcript.plan) if transcript.is_report else []
    shares = [items[first::max_explorers] for first in range(min(len(items), max_explorers))]
    tasks = [f"{question}\nFor the section: {'; '.join(share)}" for share in shares] or [question]
    calls = [Call(id="", name=WEB_FIRST.name, args={"question": task}) for task in tasks]
    return Turn(kind="turn", seeded=True, calls=calls)


def is_web_first(turn: Turn) -> bool:
    return bool(turn.get("seeded")) and any(call["name"] == WEB_FIRST.name for call in turn.get("calls", []))
