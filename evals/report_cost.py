"""Count the tokens of a fixed report run: `python -m webthinker.evals.report_cost SCRIPT.json`.

A scripted model makes the script's moves, so this measures cost and says nothing of quality. "Read" is what a perfect
prefix cache leaves. The script has a `question`, `section_words`, and `steps` of `search`, `draft`, `check` or `edit`.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, takewhile, zip_longest
from operator import eq
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from ..core.settings import Settings
from ..graphs import research_graph
from ..models.profiles import DEFAULT_MODEL, ChatFormat
from ..tools.passages import sentences

# By how their instructions begin.
ROLES = {
    "You direct": "think",
    "You explore": "explore",
    "You plan": "plan",
    "You write one": "write",
    "You write the": "sum_up",
    "You verify": "judge",
    "You correct": "correct",
}
FINDINGS_WORDS, SUMMARY_WORDS, PARAGRAPHS = 50, 150, 4
FAILING = 10
"""One claim in so many is judged unsupported."""


class Script:
    def __init__(self, script: dict[str, Any], reword: bool) -> None:
        self._script, self._steps, self._reword = script, iter(script["steps"]), reword

    def think(self, _: str) -> AIMessage:
        if not (step := next(self._steps, None)):
            return AIMessage("I have finished my work.")
        (name, value), *rest = step.items()
        args = {} if name == "check" else {"query" if name == "search" else "section": value, **dict(rest)}
        return AIMessage("", tool_calls=[{"id": "call", "name": name, "args": args}])

    def plan(self, _: str) -> AIMessage:
        lines = [
            f"Section: {step['draft']}: {step['instructions']}" for step in self._script["steps"] if "draft" in step
        ]
        return AIMessage("\n".join([f"Title: {self._script['question']}", *lines]))

    def explore(self, task: str) -> AIMessage:
        return AIMessage("**Final Information**\n" + _text(_cited(task, False), FINDINGS_WORDS))

    def write(self, task: str) -> AIMessage:
        """An edit writes half of its section anew."""
        lines = _cited(task, self._reword)
        kept = PARAGRAPHS // 2 if "as it stands:" in task else 0
        new = [_text(lines, self._script["section_words"] / PARAGRAPHS) for _ in range(PARAGRAPHS - kept)]
        return AIMessage("\n\n".join([*new, *(f"¶{number + 1}" for number in range(PARAGRAPHS - kept, PARAGRAPHS))]))

    def sum_up(self, task: str) -> AIMessage:
        notes = re.findall(r"^(\[\d+\]) (.+?)\.?$", task, re.MULTILINE)
        return AIMessage(_text((f"{text} {mark}." for mark, text in notes[::3]), SUMMARY_WORDS))

    def judge(self, task: str) -> AIMessage:
        numbers = re.findall(r"^(\d+)\. ", task.partition("You verify")[2], re.MULTILINE)
        return AIMessage("\n".join(f"{n} {'supported' if int(n) % FAILING else 'unsupported'}" for n in numbers))

    def correct(self, task: str) -> AIMessage:
        failed = re.findall(r"^Sentence (\d+): (.+)", task, re.MULTILINE)
        return AIMessage("\n".join(f"{number}: In short, {text}" for number, text in failed))


def _cited(task: str, reword: bool) -> Iterator[str]:
    """The passages' sentences, from each in turn."""
    blocks = re.findall(r"^(\[\d+\]) .*\n((?:.+\n)+)", task + "\n", re.MULTILINE)
    columns = [[(mark, text[start:end].split()) for start, end in sentences(text)] for mark, text in blocks]
    usable = [each for row in zip_longest(*columns) for each in row if each and len(each[1]) > 6]
    for mark, words in cycle(usable):
        half = len(words) // 2 if reword else 0  # out of order, so that word matching cannot settle it
        text = " ".join(words[half:] + words[:half]).replace(". ", ", ").replace("|", "").strip("#-. ")
        yield f"{text[0].upper()}{text[1:]} {mark}."


def _text(lines: Iterator[str], words: float) -> str:
    """As near to that many words as whole sentences come."""
    taken: list[str] = []
    for line in lines:
        size = len(line.split()) - 1
        if taken and size > 2 * words:
            break
        taken.append(line)
        words -= size
    return " ".join(taken)


class Metered(BaseChatModel):
    script: Script
    tokens: Callable[[str], list[int]]
    earlier: list[list[int]]
    counts: dict[str, Any]
    tools: str = ""

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **_: Any) -> "Metered":
        return self.model_copy(update={"tools": "\n".join(map(json.dumps, tools))})

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        instructions = f"{messages[0].text}\n{messages[-1].text}"
        role = next(role for opening, role in ROLES.items() if re.search(f"(?m)^{opening}", instructions))
        reply = getattr(self.script, role)(messages[-1].text)
        wire = [{"role": {"ai": "assistant"}.get(each.type, each.type), "content": _wired(each)} for each in messages]
        wire[0]["content"] += self.tools
        prompt, written = self.tokens(ChatFormat().render(wire, True)), self.tokens(_wired(reply))
        cached = max((sum(takewhile(bool, map(eq, prompt, each))) for each in self.earlier), default=0)
        self.earlier.append(prompt + written)
        self.counts[role].update(calls=1, read=len(prompt) - cached, written=len(written))
        return ChatResult(generations=[ChatGeneration(message=reply)])


def _wired(message: BaseMessage) -> str:
    calls = [{"name": call["name"], "arguments": call["args"]} for call in getattr(message, "tool_calls", [])]
    return message.text + "".join(f"<tool_call>\n{json.dumps(call)}\n</tool_call>" for call in calls)


def measure(script: dict[str, Any], reword: bool, tokens: Callable[[str], list[int]]) -> dict[str, Any]:
    model = Metered(script=Script(script, reword), tokens=tokens, earlier=[], counts={})
    model.counts = defaultdict(Counter)
    graph = research_graph(Settings.load(explorer=True), model=model)
    result = graph.invoke({"question": script["question"], "mode": "report"})
    return {**sum(model.counts.values(), Counter()), "report_tokens": len(tokens(result["report"])), **model.counts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Settings come from WEBTHINKER_* variables.")
    parser.add_argument("script", type=Path)
    parser.add_argument("--copy", action="store_true", help="the writer copies sentences, so few go to the judge")
    parser.add_argument("--section-words", type=int, help="in place of the script's")
    arguments = parser.parse_args()
    try:
        from tokenizers import Tokenizer
    except ImportError:
        parser.error('counting tokens needs the evals extra: pip install ".[evals]"')
    tokenizer = Tokenizer.from_file(hf_hub_download(DEFAULT_MODEL, "tokenizer.json")).compile()
    script = json.loads(arguments.script.read_bytes())
    script["section_words"] = arguments.section_words or script["section_words"]
    print(json.dumps(measure(script, not arguments.copy, lambda text: tokenizer.encode(text).ids)))


if __name__ == "__main__":
    main()
