"""How a small model edits. It cannot be trusted to rewrite, so sentences are only dropped and added."""

import re

from ..core.brief import asked_length
from ..core.evidence import Passage
from ..core.report import Section
from ..tools.claims.claim import Claim
from ..tools.report.review import words_in
from ..tools.terms import terms
from .desk import Desk
from .stepwise import Paragraphs

ADDED_WORDS = 60
SHORTER = re.compile(
    r"\b(?:shorte[nr]|condense|briefer|more concise|trim)\b|[缩縮]短|精[简簡]|[简簡][短洁潔化]", re.IGNORECASE
)
DROP = re.compile(r"(?:\A|please |and )(?:remove|delete|drop|omit)\b|[删刪]|去掉", re.IGNORECASE)


async def revise_stepwise(desk: Desk, section: Section, instructions: str) -> tuple[list[Claim], list[Passage]]:
    """A sentence goes if it failed its check, or the instructions want it gone or the section shorter."""
    pieces = [each for each in section["pieces"] if each["kind"] != "sentence" or each.get("verdict") != "unsupported"]
    unwanted = set(terms(DROP.split(instructions)[-1])) - set(terms(f"{section['heading']} sentence claim"))
    length = asked_length(instructions) or (words_in(section) // 2 if SHORTER.search(instructions) else None)
    prose = [piece for piece in pieces if piece["kind"] == "sentence"]
    added: list[Claim] = []
    writer = Paragraphs(desk, section["heading"], instructions)
    if length and length < words_in(section):
        # The first sentences on each subject came from its best passages.
        places = [
            sum(other.get("subject") == each.get("subject") for other in prose[:i]) for i, each in enumerate(prose)
        ]
        kept = round(len(prose) * length / words_in(section)) or 1
        going = [piece for _, piece in sorted(zip(places, prose, strict=True), key=lambda pair: pair[0])[kept:]]
    elif DROP.search(instructions):
        shared = [len(unwanted.intersection(terms(piece["text"]))) for piece in prose]
        going = [
            piece for piece, count in zip(prose, shared, strict=True) if count == max(shared) >= len(unwanted) / 2 > 0
        ]
    else:
        going, added = [], await writer.write(length - words_in(section) if length else ADDED_WORDS, False)
    claims: list[Claim] = []
    owed = ""
    for piece in section["pieces"]:
        if piece in pieces and piece not in going:
            claims.append(Claim(piece | {"lead": piece["lead"] if "\n" in piece["lead"] else owed or piece["lead"]}))
            owed = ""
        elif "\n" in piece["lead"]:
            owed = piece["lead"]
    return claims + added, writer.shown
