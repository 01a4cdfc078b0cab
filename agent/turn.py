"""The one model call of a turn, within what is left of the limits."""

import asyncio
import logging
import time
from dataclasses import replace

from langchain_core.messages import AIMessage

from ..core.entries import Turn
from ..core.transcript import Transcript
from ..models.call import MAX_BYTES_PER_TOKEN, MIN_CONTEXT, PROSE_BYTES_PER_TOKEN, ModelCall
from ..models.endings import was_cut
from ..models.failures import ContextOverflow
from ..models.loops import before_loop
from ..models.protocols.base import LOOPED, whole_sentences
from .context import Context
from .folding import Prompt

log = logging.getLogger(__name__)
MIN_REPLY = 24
DRIFT = 1.03
"""How much the bytes per token may grow from one prompt to the next."""
MIN_GROWTH = 1000
"""Bytes. A smaller growth of the prompt may not show in its count of tokens."""


async def call_for_turn(context: Context, prompt: Prompt) -> Turn:
    agent = context.agent
    budget = context.budget
    closing = prompt.offer.closing
    if closing and (budget.steps < 1 or budget.tokens < budget.prompt_tokens(prompt.size) + MIN_REPLY):
        return {"kind": "turn"}
    if closing and budget.affordable_reply(prompt.size, closing) < MIN_REPLY:
        return {"kind": "turn"}
    call = ModelCall(context.backend, prompt.request, max(budget.reply_tokens(prompt.size, closing), MIN_REPLY))
    job, role = ("explore", "explorer") if agent.exploring else ("think", "main")
    seconds = budget.working_seconds
    if closing and seconds is not None:
        seconds = budget.seconds  # The reserve was kept for this turn.

    began = time.monotonic()
    turn: Turn = {}
    try:
        async with asyncio.timeout(seconds) as deadline:
            reply = await call.run(job, lambda text: context.emit("thinking", text=text))
        turn = _parsed(context, reply, prompt)
        if call.looped or ("calls" not in turn and before_loop(reply.text.rstrip()) is not None):
            turn = {"fault": LOOPED}
        if reply.usage_metadata and context.backend.ours:
            _raise_if_truncated(context.transcript, prompt.size, call)
    except TimeoutError:
        if not deadline.expired():
            raise
    if agent.settings.record:
        await call.record(agent.settings.record, role)
    return turn | {
        "kind": "turn",
        "usage": call.usage,
        "seconds": time.monotonic() - began,
        "prompt_bytes": prompt.size,
    }


def _parsed(context: Context, reply: AIMessage, prompt: Prompt) -> Turn:
    protocol = context.thinker.protocol(context.backend)
    offer = replace(prompt.offer, in_thought=prompt.request.in_thought)
    if not (offer.closing and was_cut(reply)):
        return protocol.parse(reply, offer, context.backend)
    # There is no turn left in which to ask again, so the reply's whole sentences are used and the reader is told.
    whole = reply.model_copy(update={"content": whole_sentences(reply.text)})
    return protocol.parse(whole, offer, context.backend) | {"cut_off": True}


def _raise_if_truncated(transcript: Transcript, size: int, call: ModelCall) -> None:
    """A reply to a prompt that the server cut is not used. The prompt is folded, as after any overflow."""
    counted = call.usage["prompt_tokens"]
    context = _truncated_to(transcript, size, call)
    if not context:
        return
    message = (
        f"The server counted only {counted} tokens in a prompt of {size} bytes, so it seems to have truncated it. "
        "Raise its context (for Ollama, OLLAMA_CONTEXT_LENGTH), or give its size with --context."
    )
    log.warning("%s", message)
    # A count below any real context says only that this server does not count properly.
    if context >= MIN_CONTEXT:
        raise ContextOverflow(message, context=context)


def _truncated_to(transcript: Transcript, size: int, call: ModelCall) -> int | None:
    """The most tokens that the server has read, if its count did not grow with the prompt."""
    counted = call.usage["prompt_tokens"]
    turns = [turn for turn, _ in transcript.steps()]
    earlier = [turn for turn in turns if "prompt_bytes" in turn and ("calls" in turn or "fault" in turn)]
    if not earlier:
        if counted < size / MAX_BYTES_PER_TOKEN:
            return counted
        return call.context_if_truncated()
    last = earlier[-1]
    last_counted = last["usage"]["prompt_tokens"]
    if context := call.context_if_truncated(DRIFT * last["prompt_bytes"] / max(last_counted, 1)):
        return context
    if counted > size / PROSE_BYTES_PER_TOKEN:
        return None  # The count fits the prompt, though it may be another model's than the last one.
    # Templates may leave out the last turn's reasoning, and all reasoning once they meet a user's message.
    reasoned = earlier if "fault" in last or transcript.remarks else [last]
    grown = size - last["prompt_bytes"] - sum(len(turn.get("reasoning", "").encode()) for turn in reasoned)
    if grown > MIN_GROWTH and counted - last_counted < grown / MAX_BYTES_PER_TOKEN:
        return max(counted, last_counted)
    return None
