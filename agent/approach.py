"""All that depends on the size of a model. The defaults are the plain way, for a large one.

`report/approach.py` adds the plain way of writing, and `small/` overrides what a small model needs done differently.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from jinja2 import Environment

from ..core.actions import Action
from ..core.entries import Final, Turn
from ..core.evidence import Link, Page, Passage
from ..core.language import Script
from ..core.report import Piece, Section
from ..core.transcript import Transcript
from ..models.backend import Backend
from ..models.protocols import ADAPTERS
from ..models.protocols.base import Adapter, Exchange, Offer
from ..tools.claims.checker import Checker, Numbered
from ..tools.claims.claim import Claim
from ..tools.ranking.ranker import Ranked
from ..tools.ranking.selection import select
from .auxiliary import Aux
from .correction import corrections
from .judge import Judge
from .templates import TEMPLATES

if TYPE_CHECKING:
    from .context import Context


class Draft(NamedTuple):
    """A section's text before its check."""

    parts: Sequence[Claim | Piece]
    """The new claims, among any pieces that an edit kept."""
    shown: Numbered = ()
    """As the writer read them. A server still has that text cached when the judge is asked."""
    cut: bool = False


class Aim(NamedTuple):
    """How the passages of a search's results are ranked and chosen."""

    query: str
    intent: str
    weakest: float


class Approach(ABC):
    templates: Environment = TEMPLATES

    # Thinking

    shows_addresses = True
    reads_outlines = True
    clarifies = True
    """Whether it can tell that a request is ambiguous."""

    def protocol(self, backend: Backend) -> Adapter:
        return ADAPTERS[backend.protocol]

    def usable(self, actions: Sequence[Action]) -> Sequence[Action]:
        """Those that this model can take."""
        return actions

    def offer(self, context: "Context", offer: Offer) -> Offer:
        """It may narrow what the next turn can be. This may block."""
        return offer

    def examples(self, context: "Context", offer: Offer) -> list[str | Exchange]:
        return []

    def first_shown(self, transcript: Transcript) -> int:
        """The index of the first entry that the model reads."""
        return 0

    def left_out(self, transcript: Transcript) -> set[int]:
        """The indexes of later turns that the model does not read, with their results."""
        return set()

    def reminder(self, context: "Context", index: int) -> str:
        """What follows the accepted plan, or the results of the turn, at this index of the transcript."""
        return ""

    def aim(self, context: "Context") -> Aim:
        intent = f"{context.intent} {context.transcript.question['text']}"
        return Aim(context.argument("query"), intent, context.budget.effort.weakest)

    def worth_showing(self, context: "Context", ranked: Ranked) -> Ranked:
        return ranked

    def shown_of(self, context: "Context", page: Page, ranked: Ranked) -> list[Passage]:
        """The page was chosen, so its weaker passages are worth more than those of a search."""
        return select(ranked, context.reading_bytes, context.transcript.seen, context.budget.effort.weakest / 2)

    def links(self, context: "Context", pages: Sequence[Page], ranked: Callable[[], list[Link]]) -> list[Link]:
        """Those that it is shown after reading the pages. This may block."""
        return ranked()

    async def before_turn(self, context: "Context", offer: Offer) -> None:
        return

    async def after_turn(self, context: "Context", offer: Offer, turn: Turn) -> Turn:
        return turn

    async def settle(self, context: "Context", aux: Aux, final: Final, passages: Sequence[Passage]) -> Final:
        """The answer that goes to the check. `aux` calls the model that thought of it."""
        return final

    # Calls to the auxiliary model

    def equip(self, aux: Aux) -> None:
        """Gives it the prompts, and any forms, for its side jobs."""
        aux.templates = self.templates

    # Checking

    max_evidence_bytes = math.inf
    """Of a whole document that is given as one claim's evidence, how much it reads."""

    def checker(self, aux: Aux) -> Checker:
        return Judge(aux)

    async def corrections(
        self, aux: Aux, text: Sequence[Claim], shown: Numbered, question: str, clean: Callable[[str], str]
    ) -> dict[Claim, Claim]:
        """This model's second attempts at the unsupported claims of a text that it wrote."""
        return await corrections(aux, text, shown, question, clean)

    # Writing

    reads_drafts = True
    """Whether it is shown the text that it has had written."""

    def caution(self, script: Script | None) -> str:
        """What the user should know before this model writes a report or a list in that script."""
        return ""

    @abstractmethod
    async def draft(self, context: "Context", heading: str, instructions: str, words: int, may_decline: bool) -> Draft:
        """With `may_decline`, it raises `Declined` if another section covers this one."""

    @abstractmethod
    async def redraft(self, context: "Context", section: Section, instructions: str, kind: str) -> Draft:
        """`kind` is add, shorten or drop, if that is known. If it is not, this may raise `Declined`."""

    @abstractmethod
    async def sum_up(self, context: "Context", old: Section | None, instructions: str) -> list[Piece]:
        """The summary's checked sentences. `old` was written before the report's latest edits."""

    @abstractmethod
    async def review(self, context: "Context") -> str:
        """Says whether the report answers its question, contradicts itself or misses a side."""
