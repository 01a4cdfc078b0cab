"""The paper's protocol: actions and their results stand inside one unbroken thought, which the model continues."""

import re
from collections.abc import Sequence
from dataclasses import replace

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage

from ...core.actions import CHECK, FILL_ARGUMENT, NAVIGATE, SEARCH, Action
from ...core.entries import Call, Turn
from ..backend import Backend
from ..endings import was_cut
from .base import (
    CUT_SHORT,
    INVENTED,
    Conversation,
    Exchange,
    Offer,
    Request,
    add_user_text,
    call_as_json,
    call_from_json,
    checked,
    is_cut_off,
    reasoning_of,
    split_thinking,
)
from .final import LABEL, parse_final

ACTION = re.compile(r"<\|begin_(\w+)\|>((?:(?!<\|).)*)", re.DOTALL)
# A check has no closing tag to stop at, and servers strip a stop string without saying so. Stopping in the middle of
# the tag leaves its beginning, which tells.
CHECK_BEGUN = "<|begin_"
CHECK_STOP = f"{CHECK.tag}|>"
TAGS = "(?:search|click|tool)[_ ](?:result|query|link|call)|write[_ ]section|(?:edit|check)[_ ]article"
# A tag that has lost a bar or a bracket, or is written as XML.
ANY_TAG = re.compile(
    rf"[<|｜]{{1,2}} ?(?:(begin|end)[_ ]({TAGS})(?: ?[|｜]?>|[|｜])?|(/?)({TAGS})[|｜]?>)", re.IGNORECASE
)
RESULT_TAG = re.compile(r"<\|(begin|end)_\w+_result\|>")
CONCLUSION = re.compile(r"\*\*Final Information|\\boxed\{")
BARE_ANSWER = re.compile(rf"\\boxed\{{.*\}}(?: ?\[\d+\])*|{LABEL.pattern}.*", LABEL.flags)
EVIDENCE = re.compile(r"\[\d+\]|\A(?:[-*|]|\d+\.) ")
FINISHED = "I have finished my work"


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
        if not thought and backend.opens_thought:
            thought = "<think>\n"
        in_thought = thought.rfind("<think>") > thought.rfind("</think>")
        if offer.closing and in_thought:
            thought += "</think>\n\n"
            in_thought = False
        if not backend.ours:
            thought = thought.rstrip()  # Some providers refuse to continue after white space.
        if thought:
            messages.append(AIMessage(thought))
        stop = list(dict.fromkeys(_stop_for(action) for action in offer.actions))
        options = dict(backend.profile.sampling)
        return Request(messages, stop=stop, options=options, enough=_invents_a_result, in_thought=in_thought)

    def parse(self, reply: AIMessage, offer: Offer, backend: Backend) -> Turn:
        apart = reasoning_of(reply)
        text = "\n</think>\n\n".join(filter(None, (apart, reply.text)))
        text = _with_whole_tags(text)
        if (result := RESULT_TAG.search(text)) and "<|begin_" not in text[: result.start()]:
            if result[1] == "begin":
                return {"text": text[: result.start()], "fault": INVENTED}
            # With no opening tag, there is no telling where the invention began.
            return {"text": "", "fault": INVENTED}
        if text.endswith(CHECK_BEGUN) and CHECK in offer.actions and not was_cut(reply):
            text += CHECK_STOP
        turn: Turn = {}
        if apart:
            turn["native"] = {"reasoned_apart": True}
        calls: list[Call] = []
        for tag in ACTION.finditer(text):
            action = next((action for action in offer.actions if action.tag == tag[1]), None)
            # Servers strip the stop string, so an open tag is whole unless the reply was cut.
            if not action or (was_cut(reply) and tag.end() == len(text)):
                break  # what follows may be a result that the model made up
            calls.append(_call(action, tag[2]))
            if action is CHECK:
                break
        before = text.partition("<|begin_")[0]
        turn["text"] = before
        if calls:
            return checked(turn, calls, offer)
        if before != text:
            return {
                **turn,
                "fault": "That was not a whole action. Write one between its two tags, and never its result.",
            }
        # A server may take all of a last reply for reasoning, since it was our request that closed the thought.
        only_reasoned = bool(apart) and not reply.text and (was_cut(reply) or not offer.closing)
        if offer.in_thought or only_reasoned:
            visible = split_thinking("<think>" + text)[1]
        else:
            visible = split_thinking(text)[1]
        if not visible and offer.outline and FINISHED in text:
            visible = FINISHED
        if not visible and (marks := [*CONCLUSION.finditer(text)] or [*LABEL.finditer(text)]):
            visible = _concluded(text[marks[-1].start() :].partition("</think>")[0], offer.exploring)
        if not visible or is_cut_off(reply, offer):
            return {**turn, "fault": CUT_SHORT}
        return {**turn, "final": parse_final(visible, offer.exploring)}


def _stop_for(action: Action) -> str:
    if action is CHECK:
        return CHECK_STOP
    return f"<|end_{action.tag}|>"


def _concluded(text: str, exploring: bool) -> str:
    """Of an answer given inside the thought, only what cites or lists is told from the reasoning that goes on."""
    if exploring or not (answer := BARE_ANSWER.match(text)):
        return text
    return "\n".join([answer[0], *filter(EVIDENCE.search, text[answer.end() :].splitlines())])


def _with_whole_tags(text: str) -> str:
    def whole(tag: re.Match[str]) -> str:
        side = tag[1] or "begin"
        if tag[3]:
            side = "end"
        return f"<|{side}_{(tag[2] or tag[4]).replace(' ', '_')}|>".lower()

    return ANY_TAG.sub(whole, text)


def _invents_a_result(text: str) -> bool:
    return bool(RESULT_TAG.search(_with_whole_tags(text)))


def _call(action: Action, inside: str) -> Call:
    if not action.argument and action is not CHECK:
        return call_from_json(inside)
    first, _, rest = inside.strip().partition("\n")
    given = zip((action.argument, action.detail), (first.strip(), rest.strip()), strict=True)
    return {"id": "", "name": action.name, "args": {name: value for name, value in given if name}}


def _as_written(call: Call, action: Action) -> Action:
    """The paper's tags have no place for `within` or `fill`, so such a call takes the generic one."""
    if (action is SEARCH and call["args"].get("within")) or (action is NAVIGATE and call["args"].get(FILL_ARGUMENT)):
        return replace(action, tag=Action.tag, result_tag=Action.result_tag, argument=None)
    return action


def tagged(call: Call, action: Action) -> str:
    action = _as_written(call, action)
    if action is CHECK:
        return CHECK_BEGUN + CHECK_STOP
    if action.argument:
        given = (call["args"].get(name) for name in (action.argument, action.detail) if name)
        inside = "\n".join(str(value) for value in given if value)
    else:
        inside = call_as_json(call)
    return f"<|begin_{action.tag}|>{inside}<|end_{action.tag}|>"


def stripped_stop(text: str, stops: Sequence[str]) -> str:
    """The stop string that a server took off the end of this reply, if it ends in an open action."""
    awaited = [f"<|end_{tag[1]}|>" for tag in ACTION.finditer(text) if tag.end() == len(text)]
    if text.endswith(CHECK_BEGUN):
        awaited.insert(0, CHECK_STOP)
    return next((stop for stop in awaited if stop in stops), "")


def _written(exchange: Exchange, offer: Offer) -> str:
    text = exchange.turn.get("text", "")
    calls = exchange.turn.get("calls")
    if not calls:
        return text + "".join(f"\n\n({result})\n\n" for result in exchange.results)
    for call, result in zip(calls, exchange.results, strict=True):
        if (action := offer.action(call["name"])) is CHECK:
            text += f"{tagged(call, CHECK)}\n{result}\n<|end_{CHECK.tag}|>\n\n"
        elif action:
            action = _as_written(call, action)
            text += f"{tagged(call, action)}\n\n"
            if tag := action.result_tag:
                text += f"<|begin_{tag}|>\n{result}\n<|end_{tag}|>\n\n"
            else:
                text += f"({result})\n\n"
    return text
