"""Work the user's comment or answer into the plan. It is a step of its own, so that the words are stored first."""

import logging
from typing import Any

from ..agent.agent import Agent
from ..agent.context import Context
from ..agent.plans import copy_of
from ..core.errors import UnusableReplies
from ..core.state import Research
from ..models.failures import BadRequest
from ..report.plan import make_plan, plan_update

log = logging.getLogger(__name__)


async def revise(agent: Agent, state: Research) -> dict[str, Any]:
    context = await Context.open(agent, state["transcript"])
    if not context.transcript.plan:
        # The planner asked a question in place of the first plan.
        plan = await make_plan(context)
        plan["accepted"] = not context.transcript.question.get("review_plan")
        return plan_update(state["transcript"], [plan])
    try:
        plan = await make_plan(context)
    except (UnusableReplies, BadRequest) as error:
        # The same comment would fail again on every resume, so the user is asked anew.
        *comments, comment = context.transcript.plan["comments"]
        log.warning("The comment “%s” could not be worked in, so the plan is as it was. %s", comment, error)
        plan = copy_of(context.transcript.plan) | {"comments": comments, "usage": context.aux.usage}
    return plan_update(state["transcript"], [plan])
