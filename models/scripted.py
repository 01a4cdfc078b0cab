"""A chat model that follows a script, for testing graphs with no model, key or network."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.outputs import ChatGeneration, ChatResult

from ..core.errors import UsageError
from .call import JOB

Calls = Mapping[str, Mapping[str, Any]]
Reply = str | Calls | Sequence[Calls]
Step = Reply | Callable[[list[BaseMessage]], Reply]

STEP = "scripted_step"
PASSAGE = re.compile(r"^\[(\d+)\] .*\n(?:#.*\n)*(.+?(?:[.!?](?= )|[。！？]|$))", re.MULTILINE)
FINDING = re.compile(r"^## .+\n(.+?) \[(\d+)\]([.。]?)", re.MULTILINE)


class ScriptedModel(BaseChatModel):
    """Takes the steps of `script` in order: `{"search": {"query": …}}` calls a tool, a list of those calls several,
    a text ends the turn, and a function of the messages returns any of these.

    Its place in the script follows from the conversation, so one model serves runs that overlap or are resumed.
    Side jobs take no step: it gives `plan` as the plan, copies sentences when it is to write, and passes copies.
    """

    script: Sequence[Any]
    plan: str = ""

    def __init__(self, script: Sequence[Step], *, plan: str = "") -> None:
        super().__init__(**{"script": script, "plan": plan})  # type: ignore[arg-type]

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **_: Any) -> Self:
        return self

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        job = "think"
        if run_manager:
            job = run_manager.metadata.get(JOB, job)
        if job == "think":
            reply = self._next_step(messages)
        else:
            reply = AIMessage(self._side_job(job, messages[-1].text))
        read = count_tokens_approximately(messages)
        written = count_tokens_approximately([reply])
        reply.usage_metadata = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
        reply.response_metadata = {"model_name": "scripted"}
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def _next_step(self, messages: list[BaseMessage]) -> AIMessage:
        number = 1 + max((message.additional_kwargs.get(STEP, 0) for message in messages), default=0)
        if number > len(self.script):
            raise UsageError(f"The script has no step {number}. End it with a text, and add steps for any follow-up.")
        step = self.script[number - 1]
        if callable(step):
            step = step(messages)
        if isinstance(step, str):
            return AIMessage(step, additional_kwargs={STEP: number})
        if isinstance(step, Mapping):
            step = [step]
        named = [call for calls in step for call in calls.items()]
        if not all(isinstance(args, Mapping) for _, args in named):
            raise UsageError(f'Step {number} must name its arguments, as in {{"search": {{"query": "tides"}}}}.')
        calls = [{"name": name, "args": args, "id": f"call_{number}_{n}"} for n, (name, args) in enumerate(named)]
        return AIMessage("", tool_calls=calls, additional_kwargs={STEP: number})

    def _side_job(self, job: str, task: str) -> str:
        if job == "plan":
            return self.plan
        if job == "form":
            return "reads"
        if job == "judge":
            return "\n".join(f"{number} {_verdict(*case)}" for number, case in enumerate(cases_in(task), 1))
        copied = []
        if job in ("section", "revision", "explore"):
            copied = PASSAGE.findall(task)[:3]
        elif job == "summary":
            copied = [(number, text + stop) for text, number, stop in FINDING.findall(task)[:1]]
        if job == "explore" and not copied:
            return "Nothing."
        return " ".join(f"{sentence} [{number}]" for number, sentence in copied)


def cases_in(task: str) -> list[tuple[str, list[str]]]:
    """The sentences of a judge's prompt, in order, each with the text of the passages that it cites."""
    evidence, _, sentences = task.rpartition("\nSentences:\n")
    passages = dict(re.findall(r"^\[(\d+)\] .*\n((?:.+\n)*)", evidence, re.MULTILINE))
    return [
        (text, [passages.get(number, "") for number in re.findall(r"\d+", marks)])
        for text, marks in re.findall(r"^\d+\. (.*?)(?: ((?:\[\d+\])+))?(?: <[^<>]*>)?$", sentences, re.MULTILINE)
    ]


def _verdict(sentence: str, passages: Sequence[str]) -> str:
    """It cannot judge, so it passes only what stands in a passage word for word."""
    if not passages:
        return "reasoning"
    # A short answer comes after its question.
    for words in (sentence, sentence.rpartition(": ")[2]):
        if any(words.rstrip(".。").casefold() in " ".join(passage.casefold().split()) for passage in passages):
            return f"«{words}» yes"
    return "unsure: a scripted model passes only a passage's own words."
