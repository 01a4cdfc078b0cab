"""A small model sums up one section at a time, in one sentence that answers the section's question."""

import asyncio
from collections.abc import Sequence

from ..agent.context import Context
from ..agent.plans import details_of, heading_of, planned_items
from ..core.evidence import Page
from ..core.report import Piece
from ..models.protocols import forms
from ..report.approach import passages_behind
from ..report.key_sentences import MAX_SUMMARY_POINTS, best_verdict
from ..report.material import cleaned
from ..tools.ranking.ranker import Candidate
from ..tools.ranking.sections import LEANS_BACK
from .writing import sentence_claim

POINT = forms.Line("Answer", "sentence", 450)
MAX_NOTES = 3


async def summary_points(context: Context) -> list[Piece]:
    body = [section for section in context.sections if not section.get("summary")]
    verdict = best_verdict(body)
    points: list[Piece] = []
    for section in body[:MAX_SUMMARY_POINTS]:
        question = question_of(context, section["heading"])
        checked = [each for each in section["pieces"] if each["kind"] == "sentence" and each.get("verdict") == verdict]
        if context.script:
            # Its own Chinese sentences are often false, and pass its check.
            points += map(_with_subject, await asyncio.to_thread(_most_telling, context, checked, question, 1))
        elif notes := await asyncio.to_thread(_most_telling, context, checked, question, MAX_NOTES):
            points += await _point(context, question, notes)
    return points


def question_of(context: Context, heading: str) -> str:
    planned = {heading_of(item): details_of(item) for item in planned_items(context.transcript.plan)}
    return planned.get(heading) or heading


def _most_telling(context: Context, sentences: Sequence[Piece], question: str, max_count: int) -> list[Piece]:
    """Those that best answer the question, or the best on each of the things compared. This blocks."""
    pages = [Page(str(place), "", sentence["text"]) for place, sentence in enumerate(sentences)]
    ranked = context.agent.ranker.passages(list(map(Candidate, pages)), question, context.topic)
    best = [sentences[int(place)] for place in dict.fromkeys(passage.page.url for _, passage in ranked)]
    # Away from its paragraph, "this mechanism" refers to nothing.
    standing_alone = [sentence for sentence in best if not LEANS_BACK.match(sentence["text"])]
    by_subject: dict[str, Piece] = {}
    for sentence in (*standing_alone, *best):
        by_subject.setdefault(sentence.get("subject", ""), sentence)
    if len(by_subject) > 1:
        return [sentence for sentence in sentences if sentence in by_subject.values()]
    return (standing_alone or best)[:max_count]


async def _point(context: Context, question: str, notes: Sequence[Piece]) -> list[Piece]:
    """If its sentence does not pass the check, the notes stand in its place."""
    reply = await context.aux.ask("point", [POINT], live=True, question=question, notes=notes)
    lines = forms.read(reply["text"], [POINT.label]) if reply and not reply["cut"] else []
    # The form may end a long sentence at its limit, in the middle.
    if lines and len(lines[0][1]) < POINT.max_chars:
        passages = list(dict.fromkeys([each for note in notes for each in await passages_behind(context, note)]))
        claim = sentence_claim(context, cleaned(context, lines[0][1], passages), passages)
        await context.checker.check([claim])
        if claim.verdict == "supported":
            return [claim.stored()]
    return [_with_subject(note) for note in notes]


def _with_subject(piece: Piece) -> Piece:
    subject = piece.get("subject", "")
    if subject in piece["text"]:
        return piece
    return piece | {"text": f"**{subject}:** {piece['text']}"}
