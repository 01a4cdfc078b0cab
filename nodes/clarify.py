"""Pause until the user answers the model's question about the request, or skips it."""

import uuid

from langgraph.types import interrupt

from ..agent.agent import Agent
from ..agent.question import MAX_QUESTION_CHARS
from ..agent.run_config import ASK_TO_CLARIFY, configured
from ..core.entries import Remark
from ..core.state import Research
from ..core.text import well_formed
from ..core.transcript import Transcript


async def clarify(agent: Agent, state: Research) -> Research:
    asking = Transcript(state["transcript"]).asking
    assert asking
    reply: object = ""
    # The run may have been resumed where there is nobody to ask.
    if configured(ASK_TO_CLARIFY):
        reply = interrupt({"clarify": asking["text"], "choices": asking["choices"]})
    if isinstance(reply, dict):
        reply = reply.get("answer")
    if not isinstance(reply, str) or len(reply) > MAX_QUESTION_CHARS:
        return {"transcript": []}  # The user is asked again.
    answer = Remark(kind="remark", id=uuid.uuid4().hex, text=well_formed(reply.strip()), answers=asking["text"])
    return {"transcript": [answer]}
