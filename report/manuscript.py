"""The report as models read it: Markdown whose marks are the run's own passage numbers."""

from collections.abc import Sequence
from functools import partial

from ..agent.context import Context
from ..agent.templates import render
from ..core.entries import Outcome
from ..core.report import Piece, Section
from ..core.transcript import Transcript, said_in
from .rendering import with_marks

FAILED = "⟦unsupported⟧"
"""Follows a claim that failed its check. No page or writer has these brackets, so a copy of it can be taken out."""
MORE_UNREAD = "(More sections are not shown. A check shows the next.)"
MAX_REPORT_BYTES = 48_000
"""Of the report so far, for the writer of one section. Otherwise a long report's cost would grow quadratically."""


def manuscript(context: Context, pieces: Sequence[Piece]) -> str:
    def marks(piece: Piece) -> str:
        numbers = dict.fromkeys(context.number_of(each["passage"]) for each in piece.get("support", []))
        text = "".join(f"[{number}]" for number in numbers)
        if piece.get("verdict") == "unsupported":
            text += FAILED
        return f" {text}".rstrip()

    return with_marks(pieces, marks)


def paragraphs(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """A list, a table, a subheading and a block of code each count as one."""
    found: list[list[Piece]] = []
    for piece in pieces:
        if piece["lead"].startswith("\n\n"):
            found.append([piece])
        elif found:
            found[-1].append(piece)
        else:
            found.append([piece | {"lead": "\n\n" + piece["lead"].strip()}])
    return found


def unread_sections(context: Context) -> Outcome:
    """Shows the thinker the sections that it never saw or no longer sees, as many as fit one result."""
    if not context.thinker.reads_drafts:
        return {}
    seen = "\n\n".join(outcome.get("written", "") for outcome in context.transcript.unfolded)
    room = context.budget.part_bytes(1)
    texts: list[str] = []
    for section in context.sections:
        own = [manuscript(context, each) for each in paragraphs(section["pieces"])]
        if all(text in seen for text in own):
            continue
        text = "\n\n".join([f"## {section['heading']}", *own])
        room -= len(text.encode())
        if room < 0 and texts:
            return {"written": "\n\n".join([*texts, MORE_UNREAD]), "continues": True}
        texts.append(text)
    return {"written": "\n\n".join(texts)}


def show_report(context: Context, whole: bool = False) -> None:
    """From now on, the writer's and the judge's prompts in this step open with the topic and the report so far."""
    body = [section for section in context.sections if not section.get("summary")]
    context.aux.preface = partial(_preface, context, _as_texts(context, body), whole)


def _as_texts(context: Context, sections: Sequence[Section]) -> list[tuple[str, str]]:
    return [(section["heading"], manuscript(context, section["pieces"])) for section in sections]


def _preface(context: Context, sections: Sequence[tuple[str, str]], whole: bool, room: float) -> str:
    if not whole:
        room = min(room / 2, MAX_REPORT_BYTES)
    text = render(
        "report",
        topic=context.topic,
        today=context.transcript.question["today"],
        comments=_readers_wishes(context.transcript),
        sections=_shortened(sections, room),
    )
    return text + "\n\n"


def _readers_wishes(transcript: Transcript) -> list[str]:
    """What the user said of the plan, while the report was first written, and during the latest follow-up."""
    wishes = []
    if transcript.plan:
        wishes += transcript.plan["comments"]
    applies = False
    for entry in transcript.entries:
        if entry["kind"] == "question":
            applies = entry in (transcript.topic, transcript.question)
        elif entry["kind"] == "remark" and applies:
            wishes += said_in([entry])
    return wishes


def _shortened(sections: Sequence[tuple[str, str]], room: float) -> list[tuple[str, str]]:
    """In a report that does not fit, each section keeps the same share of itself. Its findings come first."""
    size = sum(len(text.encode()) for _, text in sections)
    if size <= room:
        return list(sections)
    return [
        (heading, text[: int(len(text) * max(room, 0) / size)] + "… (the rest is not shown)")
        for heading, text in sections
    ]
