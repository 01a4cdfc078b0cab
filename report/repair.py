"""Check what was written. A claim that fails goes back to the writer once, and otherwise stays, marked."""

from collections.abc import Sequence
from functools import partial

from ..agent.context import Context
from ..agent.correction import check_and_correct
from ..core.report import Piece
from ..tools.claims.checker import Numbered
from ..tools.claims.claim import Claim, why_unjudged
from .gaps import notice_piece
from .material import cleaned


async def check_and_repair(
    context: Context, claims: Sequence[Claim], shown: Numbered = (), heading: str = ""
) -> list[Piece]:
    """Returns a piece for each claim, and then a notice if the judge failed.

    `shown` is what the writer read and may cite. Claims that already have a verdict are left alone.
    """
    text = list(claims)
    if heading:
        text.insert(0, Claim(Piece(lead="## ", text=heading, kind="label")))
    # The user's own words need no source.
    question = "\n".join(dict.fromkeys([context.topic, context.transcript.request]))
    clean = partial(cleaned, context, passages=[passage for _, passage in shown])
    correct = partial(context.writer.corrections, context.aux, shown=shown, question=question, clean=clean)
    await check_and_correct(context.checker, correct, text, shown, question)
    pieces = [claim.stored() for claim in claims]
    if why := why_unjudged(claims):
        pieces.append(notice_piece("no judge", context.script, why))
    return pieces
