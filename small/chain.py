"""A small model answers a question as a chain of narrow ones. This is where the chain stands."""

import re
from dataclasses import dataclass, field

from ..core.actions import NAVIGATE, SEARCH
from ..core.entries import Turn
from ..core.transcript import Transcript
from ..models.protocols.forms import Filled, Line
from ..models.protocols.guided import values_of
from ..tools.terms import terms
from .lines import FIRST, FOUND, NOTHING, QUERY

MARK = re.compile(r"\[(\d+)\]")


@dataclass
class Chain:
    question: str
    asked: str
    """The question, with the names that were found in place of their descriptions."""
    unnamed: str = ""
    """The description in it that is being looked up."""
    facts: list[str] = field(default_factory=list)
    """What the earlier steps found, each after its passage's number."""
    queries: list[str] = field(default_factory=list)
    misses: int = 0
    """Results in a row in which it found nothing."""

    def is_new(self, query: str) -> bool:
        return all(set(terms(query)) != set(terms(earlier)) for earlier in self.queries)

    def only_restates(self, fact: str) -> bool:
        """Where the passages have nothing, a small model may "find" the question's own words in them."""
        return set(terms(MARK.sub("", fact))) <= set(terms(self.question))

    def describes(self, words: str, asked: str) -> bool:
        """Whether the words are worth a step: they are neither a name just found nor all of the question."""
        own = set(terms(words))
        return bool(own & set(terms(self.asked))) and not own.issuperset(terms(asked))

    def reworded(self, query: str) -> str:
        """The query takes the question's place if it is that question with a name put in."""
        rest = set(terms(self.asked)) - set(terms(self.unnamed))
        if self.unnamed and query and len(rest & set(terms(query))) >= len(rest) / 2:
            return query
        return self.asked

    @property
    def used(self) -> set[int]:
        """The numbers of the passages that have given a fact."""
        return {int(number) for fact in self.facts for number in MARK.findall(fact)}


def chain_of(transcript: Transcript) -> Chain:
    chain = Chain(transcript.request, transcript.request)
    for turn, _ in transcript.steps():
        if "calls" not in turn:
            continue  # It was sent back.
        form = form_of(turn)
        queries = [str(call["args"]["query"]) for call in turn["calls"] if call["name"] == SEARCH.name]
        if fact := written(FOUND, form):
            chain.facts.append(fact)
            chain.misses = 0
        elif found_nothing(turn):
            chain.misses += 1
        if fact or queries:
            chain.asked = chain.reworded(written(QUERY, form))
            chain.unnamed = ""
            if written(FIRST, form) in queries and written(FIRST, form) != written(QUERY, form):
                chain.unnamed = written(FIRST, form)
        chain.queries += queries
    return chain


def form_of(turn: Turn) -> Filled:
    form: Filled = turn.get("native", {}).get("form", [])
    return form


def found_nothing(turn: Turn) -> bool:
    return bool(values_of(FOUND, form_of(turn))) and not written(FOUND, form_of(turn))


def opened_by(turn: Turn) -> list[str]:
    return [call["args"]["target"] for call in turn.get("calls", []) if call["name"] == NAVIGATE.name]


def written(line: Line, form: Filled) -> str:
    """The text of that line, unless it says "nothing"."""
    return next((text for text in values_of(line, form) if text.rstrip(".").casefold() != NOTHING), "")
