"""Tell the model what is wrong with the report as a whole. Its claims were checked as they were written."""

import asyncio

from ..agent.context import Context
from ..core.entries import Outcome
from ..report.manuscript import unread_sections
from ..report.material import section_words
from ..report.problems import list_problems


async def check(context: Context) -> Outcome:
    plan = context.transcript.plan
    words = context.brief["words"]
    share = section_words(context.transcript)
    if context.transcript.remarks:  # They may ask for another length, and the model has read them.
        words = share = 0
    note = await asyncio.to_thread(list_problems, context.sections, plan, words, share)
    if context.sections and (review := await context.writer.review(context)):
        note += f"\n\nA reader's review:\n{review}"
    outcome = unread_sections(context)
    return outcome | {"note": note, "numbered": context.newly_numbered}
