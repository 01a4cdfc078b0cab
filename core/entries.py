"""The entries of a run's record, neutral about protocol. Plain dicts, so that any checkpointer can store them."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from .evidence import PassageRef
from .forms import Held
from .report import Change

FORMAT = 2
"""Format 2 adds approvals, clarifications, remarks and a few optional fields, so format 1 is read as it is."""


class Usage(TypedDict):
    model_calls: int
    prompt_tokens: int
    cached_tokens: int
    completion_tokens: int
    cost: NotRequired[float]
    """In US dollars, of the calls whose price is known."""
    unpriced_calls: NotRequired[int]
    """Calls to a hosted model whose price is not known."""


class RunUsage(Usage):
    searches: int
    pages: int
    """Read in search results or opened, each counted once."""
    by_role: dict[str, Usage]
    """main, explorer, aux and vision."""


class Limits(TypedDict):
    steps: int
    tokens: int | None
    seconds: float | None
    cost: NotRequired[float]
    directing: NotRequired[bool]
    """It explores for a report."""


class Brief(TypedDict):
    language: str
    """Empty for the topic's own, where we cannot name it."""
    words: int


class Question(TypedDict):
    """Opens a piece of research. A follow-up adds another."""

    kind: Literal["question"]
    format: int
    id: NotRequired[str]
    text: str
    today: str
    earlier: NotRequired[str]
    """The conversation that led to it."""
    corpus: NotRequired[str]
    """What the corpus holds, in a few lines."""
    limits: NotRequired[Limits]
    """An explorer's share of the run's limits."""
    brief: NotRequired[Brief]
    """It asks for a report, or follows one up."""
    interrupted: NotRequired[str]
    """The follow-up before it, which the user stopped before it was answered."""
    private: NotRequired[bool]
    """It names the corpus's files, or is an explorer's, written by a context that had read private text."""
    approved: NotRequired[list[str]]
    """What that explorer may send out all the same."""
    web_only: NotRequired[bool]
    """The explorer is kept from the corpus, so that it may use the web freely."""
    may_ask: NotRequired[bool]
    """Somebody was there to say what it means."""
    review_plan: NotRequired[bool]
    """Its plan, which waits for a clarification, is to be reviewed."""
    by_hand: NotRequired[bool]
    """It stands for the user's own edit of a section, which is only checked."""


class Clarification(TypedDict):
    """The model's question about the request. The remark after it is the answer."""

    kind: Literal["clarification"]
    text: str
    """Empty if a call was made for this alone, and found the request clear."""
    choices: list[str]
    usage: NotRequired[Usage]
    seconds: NotRequired[float]


class Remark(TypedDict):
    """What the user said while the run was at work, or in answer to a clarification."""

    kind: Literal["remark"]
    id: str
    text: str
    """Empty if the user skipped the question."""
    answers: NotRequired[str]
    """The question that the user was asked."""


class Plan(TypedDict):
    """Each revision is a new entry."""

    kind: Literal["plan"]
    title: str
    sections: list[str]
    """Each a heading, and perhaps a colon and what it should cover."""
    subjects: list[str]
    """The things that the topic compares."""
    comments: list[str]
    """All that the user has said of the plan so far."""
    accepted: bool
    revising: NotRequired[bool]
    """The last comment is not worked in yet."""
    assumed: NotRequired[str]
    """How the planner read an ambiguous topic."""
    usage: NotRequired[Usage]
    seconds: NotRequired[float]


class Call(TypedDict):
    id: str
    name: str
    args: dict[str, Any]


class Final(TypedDict):
    answer: str
    explanation: str


class Fold(TypedDict):
    """How much of the transcript the model is no longer shown."""

    results: int
    """The turns before this entry have their results folded."""
    thoughts: int
    """The turns before this one are left out."""
    context: NotRequired[int]
    """In tokens, as learned from a prompt that did not fit."""


class Turn(TypedDict, total=False):
    """One reply of the model: it has `calls`, a `final` or a `fault`, or else a limit cut it off."""

    kind: Literal["turn"]
    reasoning: str
    text: str
    calls: list[Call]
    final: Final
    fault: str
    native: dict[str, Any]
    """What the provider wants sent back, such as reasoning and its signature."""
    calls_in_text: bool
    seeded: bool
    """No model wrote it: the search that an explorer is handed, or a follow-up's look into the memory."""
    extends: bool
    """The limits were raised, so the last turn and the ending before this one are withdrawn."""
    fold: Fold
    """It was the first to see the transcript folded so."""
    closing: str
    """Why this turn had to be the last."""
    cut_off: bool
    """It was the last and was cut off, so only its whole sentences were used."""
    usage: Usage
    seconds: float
    prompt_bytes: int


class Named(TypedDict):
    text: str
    url: str


class Stretch(TypedDict):
    """What one call of `read` covered of a page's text, and what the call asked for."""

    page: str
    start: int
    end: int
    part: str
    collect: str


class Outcome(TypedDict, total=False):
    """What one call brought back."""

    kind: Literal["outcome"]
    turn: int
    call: int
    passages: list[PassageRef]
    pages: list[str]
    links: list[Named]
    figures: list[Named]
    buttons: list[str]
    forms: list[str]
    """A line for each form that the model is told of."""
    held: Held
    """Only on its way to the user's approval. It never enters the transcript."""
    unsent: bool
    """Its form could change something, and nobody approved it."""
    session: dict[str, str]
    """By host, the cookies that a site had set when it answered a form."""
    opened: list[str]
    """Where a navigate led, and its intent."""
    read: Stretch
    outline: str
    unshown: bool
    """The model is given only the numbers of its passages, in `findings`."""
    continues: bool
    """The same call again would show more, and so is no repeat."""
    private: bool
    """It has text of the corpus."""
    withheld: bool
    """Its query or address was kept off the web, since nobody approved it."""
    late: list[str]
    """The addresses that were too slow for this call, and went on loading."""
    settled: list[str]
    """Earlier late addresses that this call opened, or told the model of."""
    findings: str
    """An explorer's text, in which [1] is the first of `passages`."""
    note: str
    failed: bool
    repeated: bool
    exploration: list[Any]
    """The explorer's own transcript, for traces. No model reads it."""
    change: Change
    restores: bool
    """Its change brings back an earlier version. Unlike an undo, that can itself be undone."""
    written: str
    """The text that the change brought, as the model that thinks reads it."""
    numbered: list[PassageRef]
    """The passages that got their numbers when the writer was given them. They are not shown."""
    title: str
    writer_context: int
    """In tokens, as learned from a prompt that did not fit the writer."""
    wave: int
    """Calls of one turn that ran together share it."""
    usage: Usage
    seconds: float


class Approval(TypedDict):
    """The user's word on what the last turn's calls would send out."""

    kind: Literal["approval"]
    asked: list[str]
    approved: list[str]
    ask_again: bool


class Ending(TypedDict):
    """What `finish` did after the model's last turn."""

    kind: Literal["ending"]
    changes: list[Change]
    numbered: NotRequired[list[PassageRef]]
    """The passages that got their numbers when the writer was given them."""
    changed: NotRequired[str]
    """What a follow-up changed in the report, in words for the user."""
    unwritten: NotRequired[list[str]]
    """The plan's items that the finished report lacks."""
    answered: NotRequired[dict[str, Any]]
    """A question's answer, explanation, sources and citations, which the next one replaces in the state."""
    usage: Usage
    seconds: float


Entry = Question | Clarification | Remark | Plan | Turn | Approval | Outcome | Ending
