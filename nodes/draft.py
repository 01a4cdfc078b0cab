"""Write one section from the pages that the run has read."""

from ..agent.context import Context
from ..agent.plans import as_heading, details_of, heading_of, planned_items, planned_place
from ..core.entries import Outcome
from ..report.section import add_section


async def draft(context: Context) -> Outcome:
    name = context.argument("section")
    instructions = context.argument("instructions")
    if not instructions:
        planned = [item for item in planned_items(context.transcript.plan) if heading_of(item) == name]
        instructions = details_of("".join(planned[:1]))
    place = planned_place(context.transcript.plan, context.sections, as_heading(name))
    return await add_section(await context.with_memory(), name, instructions, place)
