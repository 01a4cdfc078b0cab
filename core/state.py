"""The graph's input, state and output."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NotRequired, cast

from langchain_core.messages import AnyMessage
from langgraph.channels import DeltaChannel, EphemeralValue
from langgraph.graph.message import add_messages
from typing_extensions import TypedDict

from .entries import Entry, RunUsage
from .errors import UsageError
from .evidence import Page
from .report import Verdict
from .transcript import Transcript
from .usage import run_usage

Status = Literal["done", "budget", "paused", "failed"]
# A # that has a quotation mark after it may be inside a string, unless it begins the line.
COMMENT = re.compile(r"""^\s*#.*|\s#[^'"]*$""")


class SourceInput(TypedDict):
    """A passage or a table that a computation drew on."""

    url: str
    title: str
    path: str
    page: int | None
    text: str


class Source(TypedDict):
    id: int
    url: str
    title: str
    date: str
    partial: str
    """Why only a snippet or a part of it was read, or empty."""
    path: NotRequired[str]
    """Of a corpus's document, from the corpus's folder."""
    code: NotRequired[str]
    """The source is a computation."""
    inputs: NotRequired[list[SourceInput]]
    output: NotRequired[str]


def source_from(number: int, page: Page) -> Source:
    partial = page.unread
    if page.snippet_only:
        partial = "only the search engine's snippet was read"
        if page.unread:
            partial += f" ({page.unread})"
    source = Source(id=number, url=page.url, title=page.title, date=page.date, partial=partial)
    if page.path:
        source["path"] = page.path
    if page.code:
        source["code"] = without_passage_numbers(page.code)
        source["output"] = page.text
        source["inputs"] = [cast(SourceInput, each._asdict()) for each in page.inputs]
    return source


def without_passage_numbers(code: str) -> str:
    """A comment names the passages that the figures come from, by numbers that a reader would take for sources."""
    lines = []
    for line in code.splitlines():
        if comment := COMMENT.search(line):
            remark = re.sub(r"(?<![\w)\]])(\[\d+\])+", "", comment[0]).rstrip(" ,;").removesuffix("#")
            line = (line[: comment.start()] + remark).rstrip()
            if not line:
                continue
        lines.append(line)
    return "\n".join(lines)


def add_source(sources: dict[int, Source], number: int, page: Page) -> None:
    """An address may have been read more than once. Its source is partial if any reading that is cited was."""
    new = source_from(number, page)
    known = sources.setdefault(number, new)
    known["partial"] = known["partial"] or new["partial"]


class Citation(TypedDict):
    claim: str
    source: int
    quote: str
    page: int | None
    """Of a PDF, counted from 1."""
    verdict: Verdict
    kind: NotRequired[Literal["sourced", "computed"]]
    reason: NotRequired[str]
    """Why the claim is not supported."""
    formula: NotRequired[str]
    """The arithmetic that leads from the quoted figures to the claim's, with its value."""
    header: NotRequired[str]
    """The caption and header rows of the table that the quote is in."""
    time: NotRequired[float]
    """The second of a recording at which the quote begins."""
    recognised: NotRequired[bool]
    """The quote was recognised in a scan or in speech, and may differ from what stands or is said there."""


class Result(TypedDict):
    run_id: str
    status: Status
    answer: str
    explanation: str
    report: str
    sources: list[Source]
    citations: list[Citation]
    """In a report, one for each mark, in the marks' order."""
    uncited: list[str]
    """Claims with no source: those that state a fact and cite no passage that exists."""
    plan: str
    usage: RunUsage
    seconds: float


def empty_result(run_id: str, status: Status, entries: Sequence[Entry]) -> Result:
    seconds = round(Transcript(entries).seconds, 1) if entries else 0
    return Result(
        run_id=run_id,
        status=status,
        answer="",
        explanation="",
        report="",
        sources=[],
        citations=[],
        uncited=[],
        plan="",
        usage=run_usage(entries),
        seconds=seconds,
    )


def completed(result: Result) -> Result:
    """A stored result with the fields that its sources lack because they were stored before the field existed."""
    sources = [source | {"partial": source.get("partial", "")} for source in result["sources"]]
    return result | {"sources": sources}


def _add_messages(earlier: Any, new: Any) -> Any:
    """A parent graph's state may hold None."""
    return add_messages(earlier, new or [])


class Input(TypedDict, total=False):
    # Ephemeral, so that a thread's next input is never mistaken for its last.
    question: Annotated[str, EphemeralValue]
    mode: Annotated[Literal["ask", "report"], EphemeralValue]
    review_plan: Annotated[bool, EphemeralValue]
    messages: Annotated[list[AnyMessage], _add_messages]


class Output(Result):
    messages: Annotated[list[AnyMessage], _add_messages]


def _extend(entries: list[Entry], writes: Sequence[list[Entry]]) -> list[Entry]:
    """Appends. A write that begins with a question already there, as an edited state does, replaces all from it on."""
    extended = [*entries]
    for write in writes:
        if not (isinstance(write, list) and all(isinstance(entry, dict) and "kind" in entry for entry in write)):
            raise UsageError("A transcript is a list of entries, each with its `kind`. Edit those that are there.")
        if write and (again := write[0].get("id")) and again in (ids := [entry.get("id") for entry in extended]):
            del extended[ids.index(again) :]
        extended += write
    return extended


class Research(TypedDict):
    """All that the loop needs, and all of an explorer's state."""

    # Checkpoints hold only what each step added. A snapshot would copy it all, and storage would grow quadratically.
    transcript: Annotated[list[Entry], DeltaChannel(_extend, snapshot_frequency=10_000)]


class Thinking(Research, total=False):
    question: Annotated[str, EphemeralValue]


class State(Input, Result, Research):
    pass
