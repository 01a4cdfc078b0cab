"""The paper's protocol: actions and their results stand inside one unbroken thought, which the model continues."""

import re

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage

from ...core.transcript import Call, Turn
from ..backend import Backend
from .base import (
    CUT_SHORT,
    Conversation,
    Exchange,
    Offer,
    Request,
    add_user_text,
    call_as_json,
    call_from_json,
    checked,
    reasoning_of,
    split_thinking,
    was_cut,
)
from .final import parse_final

ACTION = re.compile(r"<\|begin_(\w+)\|>((?:(?!<\|).)*)", re.DOTALL)


class Inline:
    def render(self, conversation: Conversation, offer: Offer, backend: Backend) -> Request:
        messages: list[BaseMessage] = [SystemMessage(conversation.system)]
        thought = ""
        for item in conversation.items:
            if isinstance(item, Exchange):
                apart = item.turn.get("native", {}).get("reasoned_apart")
                if not thought and (backend.opens_thought or apart):
                    thought = "<think>\n"
                thought += _written(item, offer)
                continue
            if thought:
                messages.append(AIMessage(split_thinking(thought)[1] or "…"))
            add_user_text(messages, item)
            thought = ""
        thought = thought or ("<think>\n" if backend.opens_thought else "")
        if offer.closing and thought.rfind("<think>") > thought.rfind("</think>"):
            thought += "</think>\n\n"
        if thought:
            messages.append(AIMessage(thought if backend.ours else thought.rstrip()))
        stop = list(dict.fromkeys(f"<|end_{action.tag}|>" for action in offer.actions))
        return Request(messages, stop=stop, options=dict(backend.profile.sampling))

    def parse(self, reply: AIMessage, offer: Offer, backend: Backend) -> Turn:
        apart = reasoning_of(reply)
        text = "\n</think>\n\n".join(filter(None, (apart, reply.text)))
        turn: Turn = {"native": {"reasoned_apart": True}} if apart else {}
        calls: list[Call] = []
        for tag in ACTION.finditer(text):
            action = next((action for action in offer.actions if action.tag == tag[1]), None)
            # Servers strip the stop string, so an open tag is whole unless the reply was cut.
            if not action or (was_cut(reply) and tag.end() == len(text)):
                break  # what follows may be a result that the model made up
            args = {action.argument: tag[2].strip().partition("\n")[0]} if action.argument else None
            calls.append({"id": "", "name": action.name, "args": args} if args else call_from_json(tag[2]))
        before = text.partition("<|begin_")[0]
        turn["text"] = before
        if calls:
            return checked(turn, calls, offer)
        if before != text:
            return {
                **turn,
                "fault": "That was not a whole action. Write one between its two tags, and never its result.",
            }
        visible = split_thinking(text)[1]
        if not visible and "\\boxed{" in text:
            visible = text[text.rfind("\\boxed{") :].partition("</think>")[0]
        if not visible or (was_cut(reply) and not offer.closing):
            return {**turn, "fault": CUT_SHORT}
        return {**turn, "final": parse_final(visible, offer.exploring)}


def _written(exchange: Exchange, offer: Offer) -> str:
    text = exchange.turn.get("text", "")
    calls = exchange.turn.get("calls")
    if not calls:
        return text + "".join(f"\n\n({result})\n\n" for result in exchange.results)
    for call, result in zip(calls, exchange.results, strict=True):
        if action := offer.action(call["name"]):
            inside = call["args"][action.argument] if action.argument else call_as_json(call)
            text += f"<|begin_{action.tag}|>{inside}<|end_{action.tag}|>\n\n"
            text += f"<|begin_{action.result_tag}|>\n{result}\n<|end_{action.result_tag}|>\n\n"
    return text
