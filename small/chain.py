"""A small model answers a question as a chain of narrow ones. This is where the chain stands."""

import re
from dataclasses import dataclass, field

from ..core.actions import NAVIGATE
from ..core.entries import Turn
from ..core.transcript import Transcript, queries_of
from ..models.protocols.forms import Filled, Line
from ..models.protocols.guided import values_of
from ..tools.targets import WEB_ADDRESS
from ..tools.terms import terms
from .lines import FIRST, FOUND, NOTHING, QUERY

MARK = re.compile(r"\[(\d+)\]")
QUESTION_WORD = re.compile(r"\b(?:when|where|who|why|how)\b")


@dataclass
class Chain:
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
        return _words_of(query) not in map(_words_of, self.queries)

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
    def sought(self) -> str:
        """What is asked, as the ranker should read it. An address, or "Start at" one, would match the wrong things."""
        lines = self.asked.splitlines()
        if any(map(_asks, lines)):
            lines = [line for line in lines if _asks(line) or not WEB_ADDRESS.search(line)]
        return WEB_ADDRESS.sub("", " ".join(lines)).strip()

    @property
    def used(self) -> set[int]:
        """The numbers of the passages that have given a fact."""
        return {int(number) for fact in self.facts for number in MARK.findall(fact)}


def chain_of(transcript: Transcript) -> Chain:
    chain = Chain(transcript.request)
    has_results = False
    for turn, outcomes in transcript.steps():
        if "calls" not in turn:
            continue  # It was sent back.
        form = form_of(turn)
        queries = queries_of(turn)
        if fact := written(FOUND, form):
            chain.facts.append(fact)
            chain.misses = 0
        elif found_nothing(turn) and has_results:
            chain.misses += 1
        if fact or queries:
            chain.asked = chain.reworded(written(QUERY, form))
            chain.unnamed = ""
            if written(FIRST, form) in queries and written(FIRST, form) != written(QUERY, form):
                chain.unnamed = written(FIRST, form)
        if not any(outcome.get("failed") for outcome in outcomes):
            chain.queries += queries  # A search that failed may be made again.
        has_results = True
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


def _asks(line: str) -> bool:
    return line.rstrip().endswith(("?", "？"))


def _words_of(query: str) -> set[str]:
    """`terms` drops the words that tell "When was she born?" from "Where was she born?"."""
    return {*terms(query), *QUESTION_WORD.findall(query.casefold())}
