"""Ask the user before a query, an address or a tool's arguments leave a context that has read private text."""

from langgraph.types import interrupt

from ..agent.actions import TOOL_NODE
from ..agent.agent import Agent
from ..agent.context import Context
from ..agent.opening import outgoing_address
from ..agent.privacy import approved_texts, can_ask_user
from ..core.actions import MAX_CALLS, NAVIGATE, READ, SEARCH
from ..core.entries import Approval
from ..core.state import Research
from .search import outgoing_query
from .tool import outgoing_arguments


async def approve(agent: Agent, state: Research) -> Research:
    context = await Context.open(agent, state["transcript"])
    transcript = context.transcript
    _, turn = transcript.last_turn
    calls = [turn["calls"][place] for place in transcript.next_calls if place < MAX_CALLS]
    texts = [await _outgoing(context.for_call(call, len(calls))) for call in calls]
    asked = [text for text in dict.fromkeys(texts) if text and text not in approved_texts(transcript)]

    # The run may have been resumed where there is nobody to ask.
    return {"transcript": [ask_user(asked, can_ask_user(agent, transcript))]}


def ask_user(asked: list[str], can_ask: bool) -> Approval:
    """Pauses the run until the user has answered."""
    approval = Approval(kind="approval", asked=asked, approved=[], ask_again=True)
    if asked and can_ask:
        reply = interrupt({"approve": asked})
        if isinstance(reply, dict) and isinstance(reply.get("approve"), list):
            approval["approved"] = [text for text in asked if text in reply["approve"]]
            approval["ask_again"] = reply.get("ask_again") is not False
    return approval


async def _outgoing(context: Context) -> str:
    """What the call would send, as the user is shown it. Empty if it sends nothing."""
    node = context.agent.node_of(context.call["name"])
    if node == SEARCH.node:
        return await outgoing_query(context)
    if node in (NAVIGATE.node, READ.node):
        return await outgoing_address(context)
    if node == TOOL_NODE:
        return outgoing_arguments(context)
    return ""
