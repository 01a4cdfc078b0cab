"""A stand-in for a teacher, which knows a question's answer and evidence, and still has to find them by searching."""

import re
from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from ..core.actions import SEARCH
from ..evals.datasets.items import Item
from ..models.protocols.base import NOT_FOUND
from ..models.scripted import Reply, ScriptedModel
from ..tools.terms import terms

MAX_SEARCHES = 4
PASSAGE = re.compile(r"^\[(\d+)\] .*\n((?:.+\n?)+)", re.MULTILINE)
SENTENCE_END = re.compile(r"(?<=[a-z\d)\"”]{2}[.!?])\s+(?=[A-Z\"“])|(?<=[。！？])|\n")
FROM_THE_EVIDENCE = 0.8
"""The share of a sentence's terms that the evidence must have."""


class GoldReader(ScriptedModel):
    item: Item
    quote: bool

    @classmethod
    def of(cls, item: Item, quote: bool) -> "GoldReader":
        reader = cls.model_construct(item=item, quote=quote, plan="")
        reader.script = [reader._step] * (MAX_SEARCHES + 1)
        return reader

    def _next_step(self, messages: list[BaseMessage]) -> AIMessage:
        """Before a further search, it says what the last one gave."""
        reply = super()._next_step(messages)
        if reply.tool_calls and isinstance(messages[-1], ToolMessage):
            reply.content = _cited(self._facts_in(messages[-1].text))
        return reply

    def _step(self, messages: list[BaseMessage]) -> Reply:
        item = self.item
        results = [message.text for message in messages if isinstance(message, ToolMessage)]
        asked = [call["args"]["query"] for message in messages for call in getattr(message, "tool_calls", [])]
        shown = "\n\n".join(results)
        support = [self._support(shown, text) for _, text in item.evidence]
        # Only a title that it has come across, or the student would learn to make names up.
        leads = [
            title
            for (title, _), found in zip(item.evidence, support, strict=True)
            if title and not found and title.partition(" (")[0].casefold() in f"{item.question} {shown}".casefold()
        ]
        queries = [query for query in (" ".join(item.question.split()), *leads) if query not in asked]
        if queries and len(asked) < MAX_SEARCHES:
            return {SEARCH.name: {"query": queries[0]}}
        facts = [fact for fact in support if fact]
        stated = [(answer, fact) for answer in item.answers for fact in facts if _has(fact[0], answer)]
        if stated:
            answer, fact = stated[0]
            facts.sort(key=lambda each: each is fact)
        elif len(facts) == len(support) and (item.choice or item.answers[0].casefold() in ("yes", "no")):
            answer = item.choice or item.answers[0]
        else:
            return f"\\boxed{{{NOT_FOUND}}}"
        explanation = f"{answer} [{facts[-1][1]}]"
        if self.quote:
            explanation = _cited(facts)
        return f"{explanation}\n\n\\boxed{{{answer}}}"

    def _side_job(self, job: str, task: str) -> str:
        if job != "explore":
            return ""
        return _cited(self._facts_in(task)) or "Nothing on this was found."

    def _facts_in(self, shown: str) -> list[tuple[str, str]]:
        return [fact for _, text in self.item.evidence if (fact := self._support(shown, text))]

    def _support(self, shown: str, evidence: str) -> tuple[str, str] | None:
        """The sentence of this evidence that has the answer, or else most of the question, and its passage's number."""
        known = set(terms(evidence))
        asked = set(terms(self.item.question))
        ranked = [
            (any(_has(sentence, answer) for answer in self.item.answers), len(own & asked), sentence.strip(), number)
            for number, text in PASSAGE.findall(shown)
            for sentence in SENTENCE_END.split(text)
            if (own := set(terms(sentence))) and len(own & known) >= FROM_THE_EVIDENCE * len(own)
        ]
        return max(ranked)[2:] if ranked else None


def _has(sentence: str, answer: str) -> bool:
    return bool(re.search(rf"(?<![a-z\d]){re.escape(answer)}(?![a-z\d])", sentence, re.IGNORECASE))


def _cited(facts: Sequence[tuple[str, str]]) -> str:
    return " ".join(f"{sentence} [{number}]" for sentence, number in facts)
