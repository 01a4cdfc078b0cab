"""Check the claims of a section that the user has edited by hand. Only verdicts and quotes change, and never a word."""

import asyncio

from ..agent.agent import Agent
from ..agent.context import Context
from ..core.actions import CHECK
from ..core.entries import Call, Outcome, Turn
from ..core.evidence import Passage
from ..core.report import Piece
from ..core.state import Research
from ..report.approach import passages_behind
from ..report.gaps import notice_piece, without_notices
from ..report.problems import tally
from ..tools.claims.claim import Claim, why_unjudged
from ..tools.ranking.ranker import Candidate


async def recheck(agent: Agent, state: Research) -> Research:
    context = await Context.open(agent, state["transcript"], finishing=True)
    context = await context.with_memory()
    transcript = context.transcript
    _, [edited] = next(transcript.steps())
    index = edited["change"]["new"]
    section = without_notices(context.sections[index], context.script)
    call = Call(id="", name=CHECK.name, args={"section": section["heading"]})
    context.emit("action", call=call, node="recheck")

    claims = [await _reopened(context, piece) for piece in section["pieces"]]
    heading = Claim(Piece(lead="## ", text=section["heading"], kind="label"))
    await context.checker.check([heading, *claims], (), context.topic)
    for claim in claims:
        if claim.piece.get("by_hand"):
            claim.passages = _deciding(claim)
    section["pieces"] = [claim.stored() for claim in claims]
    if why := why_unjudged(claims):
        section["pieces"].append(notice_piece("no judge", context.script, why))

    outcome = Outcome(kind="outcome", turn=len(transcript.entries), call=0)
    outcome["change"] = {"old": index, "new": index, "section": section}
    outcome["note"] = f"Checked {section['heading']}: {tally(section)}."
    outcome |= {"usage": context.aux.usage, "seconds": context.aux.seconds}
    context.emit("outcome", call=call, pages=[], note=outcome["note"])
    return {"transcript": [Turn(kind="turn", seeded=True, calls=[call]), outcome]}


async def _reopened(context: Context, piece: Piece) -> Claim:
    if "verdict" not in piece:
        return Claim(piece)
    claim = Claim(piece.copy(), await passages_behind(context, piece))
    claim.piece.pop("verdict")
    claim.piece.pop("support")
    claim.piece.pop("reason", None)
    claim.piece.pop("formula", None)
    if piece.get("by_hand"):
        best = await asyncio.to_thread(_best_passages, context, claim)
        claim.passages = list(dict.fromkeys([*claim.passages, *best]))
    return claim


def _best_passages(context: Context, claim: Claim) -> list[Passage]:
    """The user cites a source and not a passage, so the judge also reads the passage of each that fits best."""
    best = []
    for url in dict.fromkeys(passage.page.url for passage in claim.passages if not passage.page.code):
        candidates = [Candidate(page) for page in context.memory.pages if page.url == url]
        best += [passage for _, passage in context.agent.ranker.passages(candidates, claim.labelled, "")[:1]]
    return best


def _deciding(claim: Claim) -> list[Passage]:
    """Each source that the user cited stays, with the passages that the verdict rests on, or else with one."""
    quoted = claim.finding.quotes if claim.finding else {}
    by_source: dict[str, list[Passage]] = {}
    for passage in claim.passages:
        by_source.setdefault(passage.page.url, []).append(passage)
    kept = []
    for passages in by_source.values():
        kept += [passage for passage in passages if passage in quoted] or passages[:1]
    return kept
