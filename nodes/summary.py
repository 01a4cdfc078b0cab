"""The summary that opens a report. It is made from the supported claims, and checked against their passages."""

from collections.abc import Sequence
from itertools import zip_longest

from ..core.brief import script_of
from ..core.evidence import Passage
from ..core.phrases import say
from ..core.report import Piece, Section, claim_of, claims
from ..models.protocols import forms
from ..tools.claims.claim import Claim
from ..tools.store import load_passages
from .desk import SUMMARY_SHARE, Desk
from .mending import checked
from .stepwise import sentence
from .writing import claims_in

MOST_POINTS = 5
POINT = forms.Line("Sentence", "sentence", 350)


async def write_summary(desk: Desk, instructions: str = "") -> Section | None:
    body = [section for section in desk.sections if not section.get("summary")]
    supported = [[piece for piece in claims([section]) if piece["verdict"] == "supported"] for section in body]
    if not any(supported):
        return None
    if desk.aux.small:
        pairs = list(zip(body, supported, strict=True))[:MOST_POINTS]
        written = [claim for section, pieces in pairs for claim in await _point(desk, section, pieces)]
    else:
        written = await _whole(desk, supported, instructions)
    # Most readers read nothing else, so what fails the check is left out and not merely marked.
    pieces = await checked(desk, written, [passage for claim in written for passage in claim.passages])
    if not any(piece.get("verdict") == "supported" for piece in pieces):
        leading = [next((piece for piece in own if piece["kind"] == "sentence"), None) for own in supported]
        pieces = [piece | {"lead": " "} for piece in leading[:MOST_POINTS] if piece]
    pieces = [piece for piece in pieces if piece["kind"] != "sentence" or piece.get("verdict") != "unsupported"]
    heading = say("summary", script_of(desk.brief["language"]))
    return {"heading": heading, "pieces": pieces, "summary": True} if pieces else None


async def _behind(desk: Desk, pieces: Sequence[Piece]) -> list[list[Passage]]:
    return [await load_passages(desk.agent.store, [each["passage"] for each in piece["support"]]) for piece in pieces]


async def _whole(desk: Desk, supported: Sequence[Sequence[Piece]], instructions: str) -> list[Claim]:
    chosen, room = set(), desk.room
    for piece in (piece for row in zip_longest(*supported) for piece in row if piece):
        if (room := room - len(claim_of(piece).encode())) >= 0:
            chosen.add(id(piece))
    notes = [piece for own in supported for piece in own if id(piece) in chosen]
    reply = await desk.aux.ask(
        "summary",
        live=True,
        topic=desk.topic,
        language=desk.brief["language"],
        instructions=instructions,
        words=min(round(desk.brief["words"] * SUMMARY_SHARE), 250),
        notes=list(map(claim_of, notes)),
    )
    return claims_in(desk, reply, say("summary", script_of(desk.brief["language"])), await _behind(desk, notes))


async def _point(desk: Desk, section: Section, pieces: Sequence[Piece]) -> list[Claim]:
    """One sentence for a section, from its first claim on each subject."""
    first = {piece.get("subject", ""): piece for piece in reversed(pieces) if piece["kind"] == "sentence"}
    notes = [piece for piece in pieces if piece in first.values()] if len(first) > 1 else list(pieces[:2])
    if not notes:
        return []
    language = desk.brief["language"]
    reply = await desk.aux.ask("point", [POINT], live=True, heading=section["heading"], notes=notes, language=language)
    passages = list(dict.fromkeys(passage for own in await _behind(desk, notes) for passage in own))
    lines = forms.read(reply["text"] if reply and not reply["cut"] else "", [POINT.label])
    return [sentence(desk.cleaned(line, passages), passages, language) for _, line in lines[:1]]
