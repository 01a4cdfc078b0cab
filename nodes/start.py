"""Open a piece of research from the graph's input."""

from datetime import date

from ..core.errors import UsageError
from ..core.state import Research, State
from ..core.transcript import FORMAT, Question
from .agent import Agent

LONGEST_QUESTION = 20_000
EARLIER_CHARS = 4000


def question_entry(text: str) -> Question:
    if not text.strip():
        raise UsageError("The question is empty. Say what you want to know.")
    if len(text) > LONGEST_QUESTION:
        raise UsageError(f"The question has over {LONGEST_QUESTION:,} characters. Put long texts in a --corpus folder.")
    clean = text.strip().encode(errors="replace").decode()
    return {"kind": "question", "format": FORMAT, "text": clean, "today": date.today().isoformat()}


async def start(agent: Agent, state: State) -> Research:
    question = _question(state)
    await agent.library.prepare()
    return {"transcript": [question]}


def _question(state: State) -> Question:
    if state.get("mode", "ask") != "ask":
        raise UsageError(f"This version has no mode {state['mode']!r}. Use 'ask'.")
    if "question" in state:
        return question_entry(state["question"])
    spoken = [message for message in state.get("messages", []) if message.type in ("human", "ai") and message.text]
    asked = max((index for index, message in enumerate(spoken) if message.type == "human"), default=None)
    if asked is None:
        raise UsageError("The input has no question. Give {'question': …}, or {'messages': …} with a user's message.")
    question = question_entry(spoken[asked].text)
    if asked and not state["transcript"]:
        question["earlier"] = "\n".join(f"{message.type}: {message.text}" for message in spoken[:asked])[
            -EARLIER_CHARS:
        ]
    return question
