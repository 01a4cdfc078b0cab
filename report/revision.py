"""A writer's edit names the paragraphs that it changes. The others stay as they are, so none is lost by omission."""

import re
from collections.abc import Callable, Sequence

from ..core.errors import ActionError
from ..core.evidence import passage_key
from ..core.markdown import masked, unwrapped
from ..core.report import Piece
from ..tools.claims.claim import Claim

COMMAND = re.compile(
    r"^[*# ]*(?:(?P<verb>REPLACE|AFTER|DELETE) ¶?|¶)(?P<first>\d+)(?P<more>(?: ?[,–-] ?¶?\d+)*)[*:. ]*", re.MULTILINE
)


def revised(old: Sequence[Sequence[Piece]], reply: str, parse: Callable[[str], list[Claim]]) -> list[Piece | Claim]:
    """The section after the edit: kept pieces, and claims for the new text. A reply with no command replaces all."""
    reply = unwrapped(reply)
    commands = list(COMMAND.finditer(masked(reply)))
    if not commands:
        return with_known(parse(reply), old)

    # Place 0 stands before the first paragraph.
    own: list[list[Piece | Claim]] = [[*paragraph] for paragraph in [[], *old]]
    added: list[list[Piece | Claim]] = [[] for _ in own]
    ends = [command.start() for command in commands[1:]] + [len(reply)]
    for command, end in zip(commands, ends, strict=True):
        places = _places(command, len(old))
        written = with_known(parse(reply[command.end() : end]), old)
        # A paragraph's sign alone, with new text, is taken for REPLACE.
        if command["verb"] == "DELETE" or (command["verb"] != "AFTER" and written):
            for place in places:
                own[place] = []
        if command["verb"] == "AFTER":
            added[places[-1]] += written
        elif command["verb"] != "DELETE":
            added[places[0]][:0] = written
    return [each for kept, new in zip(own, added, strict=True) for each in (*kept, *new)]


def _places(command: re.Match[str], count: int) -> list[int]:
    places = [int(command["first"])]
    for separator, number in re.findall(r"([,–-]) ?¶?(\d+)", command["more"]):
        if separator != ",":
            places += range(places[-1] + 1, min(int(number), count))
        places.append(int(number))
    if max(places) > count:
        raise ActionError(f"the writer changed paragraph {max(places)} of {count}, so the section stays as it was")
    return places


def with_known(written: Sequence[Claim], old: Sequence[Sequence[Piece]]) -> list[Piece | Claim]:
    """A supported claim that was written again, with the same citations, is not checked a second time.

    Nor is one that the user wrote, since a failed check would have it reworded.
    """
    pieces = [piece for paragraph in old for piece in paragraph]
    settled = [piece for piece in pieces if piece.get("verdict") == "supported" or piece.get("by_hand")]
    known = {(piece["text"], piece.get("labels")): piece for piece in settled}
    merged: list[Piece | Claim] = []
    for claim in written:
        piece = known.get((claim.text, claim.piece.get("labels")))
        cited = {passage_key(passage.ref) for passage in claim.passages}
        if piece and cited == {passage_key(each["passage"]) for each in piece.get("support", [])}:
            merged.append(piece | {"lead": claim.piece["lead"]})
        else:
            merged.append(claim)
    return merged
