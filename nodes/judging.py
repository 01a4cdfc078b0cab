"""The model's stage of the claim check, for what the wording leaves in doubt."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..core.report import Verdict, claim_of
from ..models.protocols.forms import Line
from ..tools.claims.claim import Claim
from ..tools.claims.excerpts import as_read
from .aux_calls import Aux

AT_ONCE = 16
SUPPORTED = Line("Supported", choices=["fully", "partly", "not"])
VERDICT = re.compile(
    r"(?:^\W{0,4}(?:claim )?(?P<number>\d{1,2})\b)?[^\n]{0,40}?\b(?:"
    r"(?P<unsupported>unsupported|part(?:ial)?ly|not?|false|contradicted)|(?P<uncertain>uncertain|unclear|unsure)|"
    r"(?P<supported>fully|yes|true|supported(?!\W*:)))\b",
    re.IGNORECASE | re.MULTILINE,
)
VERDICTS: tuple[Verdict, ...] = ("supported", "unsupported", "uncertain")


async def judge(aux: Aux | None, claims: Sequence[Claim]) -> None:
    """A claim that gets no usable reply keeps the verdict of its wording."""
    doubtful = [claim for claim in claims if claim.in_doubt]
    if not aux:
        return
    size = 1 if aux.small else AT_ONCE  # a small model takes one claim's source for another's
    for first in range(0, len(doubtful), size):
        batch = doubtful[first : first + size]
        cases = [(claim_of(each.piece), as_read(each.passages, each.finding.excerpt)) for each in batch if each.finding]
        reply = await aux.ask("judge", [SUPPORTED], cases=cases)
        verdicts = _verdicts(reply["text"] if reply else "", len(batch))
        for number, claim in enumerate(batch, 1):
            if claim.finding and number in verdicts:
                claim.finding = replace(claim.finding, verdict=verdicts[number], settled=True)


def _verdicts(text: str, count: int) -> dict[int, Verdict]:
    verdicts: dict[int, Verdict] = {}
    for line in text.splitlines():
        found = VERDICT.match(line)
        # A bare word counts only if it is all that was asked for, and about all that was said.
        if found and (found["number"] or (count == 1 and found.start(found.lastgroup or 0) < 16)):
            verdicts.setdefault(int(found["number"] or 1), next(name for name in VERDICTS if found[name]))
    return verdicts
