"""Calls to the model that plans, writes and checks. A call that fails gives no reply, and leaves its cause."""

import asyncio
import base64
import hashlib
import logging
import math
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NotRequired, TypeVar

from jinja2 import Environment
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from typing_extensions import TypedDict

from ..core.entries import Usage
from ..core.transcript import sum_usage
from ..models.backend import Backend
from ..models.call import BYTES_PER_TOKEN, ModelCall, size_of
from ..models.endings import Refused, was_cut
from ..models.failures import ContextOverflow
from ..models.loops import before_loop
from ..models.protocols import forms
from ..models.protocols.base import Request, split_thinking
from ..models.server import FIRST_TOKENS
from .templates import TEMPLATES, as_text

log = logging.getLogger(__name__)
MIN_REPLY = 16
"""Tokens."""
MAX_PROMPT_SHARE = 2 / 3
"""Of the context, for a prompt that can be made shorter. The rest is for the reply."""
AFTER_OVERFLOW = 0.85
"""Of a prompt that did not fit, the share that is taken to be the context."""
Form = Sequence[forms.Line]
Item = TypeVar("Item")
Cause = Literal["limit", "overflow", "refusal", "cut", "empty"]


class Failure(TypedDict):
    job: str
    cause: Cause
    message: str


class Reply(TypedDict):
    asked: str
    """A hash of the prompt."""
    text: str
    cut: bool
    usage: Usage
    seconds: float
    failure: NotRequired[Failure]
    first_tokens: NotRequired[dict[str, float]]
    context: NotRequired[int]
    """In tokens, as learned from a prompt that did not fit."""


Work = Callable[[], Coroutine[Any, Any, Reply]]


def no_preface(room: float) -> str:
    return ""


@dataclass
class Allowance:
    calls: float = math.inf
    tokens: float = math.inf
    seconds: float = math.inf
    dollars: float = math.inf


@dataclass
class Aux:
    backend: Backend
    left: Allowance = field(default_factory=Allowance)
    record: Path | None = None
    show: Callable[[str], None] = lambda _: None
    keep: Callable[[Work], Awaitable[Reply]] = lambda work: work()
    """Stores the reply, so that a resumed run need not pay for it again."""
    replies: list[Reply] = field(default_factory=list)
    templates: Environment = TEMPLATES
    form_for: Callable[[str, Mapping[str, Any]], Form] = lambda job, values: ()
    """The form of a job whose caller gives none."""
    failures: list[Failure] = field(default_factory=list)
    learned_context: int | None = None
    preface: Callable[[float], str] = no_preface
    """What each prompt opens with, given its room in bytes. Calls that open alike share a server's cache."""

    @property
    def usage(self) -> Usage:
        return sum_usage([reply["usage"] for reply in self.replies])

    @property
    def seconds(self) -> float:
        return sum(reply["seconds"] for reply in self.replies)

    @property
    def room(self) -> float:
        """Bytes of passages that leave enough for the instructions and the reply."""
        tokens = min(self.left.tokens, self.backend.context or math.inf)
        if self.backend.price and self.left.dollars < math.inf:
            tokens = min(tokens, self.backend.price.affordable_prompt(self.left.dollars))
        return tokens * BYTES_PER_TOKEN / 3

    def failed_for(self, cause: Cause) -> bool:
        return any(failure["cause"] == cause for failure in self.failures)

    def broke(self, job: str, since: int = 0) -> bool:
        """Whether a call for this job was refused, cut off or too long. `since` is a number of earlier failures."""
        causes = {failure["cause"] for failure in self.failures[since:] if failure["job"] == job}
        return bool(causes & {"refusal", "cut", "overflow"})

    def narrow(self, context: int) -> None:
        """From now on, prompts are made to fit this many tokens."""
        self.learned_context = min(context, self.backend.context or context)
        self.backend = replace(self.backend, context=self.learned_context)

    async def ask(self, template: str, form: Form = (), live: bool = False, **values: Any) -> Reply | None:
        """The template sets `rules` and `task`, and may set `examples`. Only a small model is held to `form`."""
        return self._usable(await self._reply(template, self._request(template, form, values), live, False))

    async def prime(self, template: str, **values: Any) -> None:
        """Spares an embedded engine the job's rules and examples, which it would read again after every start."""
        await self.backend.keep_prefix(self._request(template, (), values).messages[:-1])

    async def ask_yes_or_no(self, template: str, **values: Any) -> Reply | None:
        """Where the server can tell, the reply has the odds of the words that the model could have begun with."""
        options: dict[str, Any] = {}
        if self.backend.grammar_fields:
            options = {"temperature": 0, "thinking": False, "logprobs": True, "top_logprobs": 10}
            options |= self.backend.grammar_fields('root ::= "Yes" | "No"')
        request = replace(self._request(template, (), values), options=options, stop=[",", "."])
        return self._usable(await self._reply(template, request, False, False))

    async def ask_to_fit(
        self,
        template: str,
        items: Sequence[Item],
        values_for: Callable[[Sequence[Item]], dict[str, Any]],
        live: bool = False,
    ) -> tuple[Reply | None, Sequence[Item]]:
        """Ask with as many of the first `items` as fit the context, and return those with the reply."""
        while True:
            request = self._request(template, (), values_for(items))
            longest = (self.backend.context or math.inf) * MAX_PROMPT_SHARE * BYTES_PER_TOKEN
            if len(items) <= 1 or size_of(request) <= longest:
                reply = await self._reply(template, request, live, True)
                if len(items) <= 1 or "context" not in reply:
                    return self._usable(reply), items
            items = items[: len(items) * 4 // 5]

    def _usable(self, reply: Reply) -> Reply | None:
        if failure := reply.get("failure"):
            if failure not in self.failures and failure["cause"] != "limit":
                log.warning("The %s call failed. %s", failure["job"], failure["message"])
            self.failures.append(failure)
        return reply if reply["text"] else None

    async def _reply(self, job: str, request: Request, live: bool, fitting: bool) -> Reply:
        tokens = size_of(request) / BYTES_PER_TOKEN
        context = self.backend.context or math.inf
        spare = self.left.tokens - tokens
        if self.backend.price and self.left.dollars < math.inf:
            spare = min(spare, self.backend.price.affordable_reply(math.ceil(tokens), self.left.dollars))
        if self.left.calls < 1 or self.left.seconds <= 0 or spare < MIN_REPLY:
            return _unsent(job, "limit", "The run's limits left no room for it.")
        if context - tokens < MIN_REPLY:
            return _unsent(job, "overflow", f"Its prompt does not fit a context of {context} tokens.")
        spare = min(spare, context - tokens)
        call = ModelCall(self.backend, request, int(min(self.backend.effort.reply_tokens, spare)))
        asked = hashlib.sha256(ascii([message.content for message in request.messages]).encode()).hexdigest()[:16]
        fresh = False

        async def run() -> Reply:
            nonlocal fresh
            fresh = True
            return await self._run(call, job, asked, live, fitting, tokens)

        reply = await self.keep(run)
        # A resumed run may have other settings, or a cure for what failed, so such a stored reply is not used.
        if not fresh and (reply["asked"] != asked or not reply["text"]):
            reply = await run()
        if fitting and "context" in reply:
            self.narrow(reply["context"])
        self.replies.append(reply)
        self.left.calls -= reply["usage"]["model_calls"]
        self.left.tokens -= reply["usage"]["prompt_tokens"] + reply["usage"]["completion_tokens"]
        self.left.seconds -= reply["seconds"]
        self.left.dollars -= reply["usage"].get("cost", 0)
        return reply

    def _request(self, template: str, form: Form, values: dict[str, Any]) -> Request:
        parts = vars(self.templates.get_template(template).make_module({**values, "small": self.backend.small}))
        messages: list[BaseMessage] = [SystemMessage(as_text(parts["rules"]))]
        # The user and the model alternate, with a line of dashes between.
        for index, text in enumerate(filter(str.strip, parts.get("examples", "").split("\n---\n"))):
            speaker = AIMessage if index % 2 else HumanMessage
            messages.append(speaker(text.strip()))
        task = as_text(self.preface(self.room) + parts["task"])
        messages.append(_with_picture(task, values["picture"]) if "picture" in values else HumanMessage(task))
        form = form or self.form_for(template, values)
        if form and self.backend.small:
            first, *rest = form
            return Request(messages, options=forms.enforced(first, [rest] if rest else [], (), self.backend))
        return Request(messages, options=dict(self.backend.profile.sampling))

    async def _run(self, call: ModelCall, job: str, asked: str, live: bool, fitting: bool, tokens: float) -> Reply:
        began = time.monotonic()
        reply: Reply = {"asked": asked, "text": "", "cut": False, "usage": sum_usage([]), "seconds": 0}
        try:
            timed_out = await self._stream(call, job, live)
            if fitting and (context := call.context_if_truncated()):
                raise ContextOverflow(f"The server read only {context} tokens of the prompt.", context=context)
            reply["cut"] = timed_out or was_cut(call.reply) or call.looped
            reply["text"] = self._text(call, reply["cut"])
            if FIRST_TOKENS in call.reply.response_metadata:
                reply["first_tokens"] = call.reply.response_metadata[FIRST_TOKENS]
            if timed_out:
                reply["failure"] = Failure(job=job, cause="limit", message="The time ran out.")
            elif reply["cut"]:
                reply["failure"] = Failure(job=job, cause="cut", message="The model's reply was cut off.")
            elif not reply["text"]:
                reply["failure"] = Failure(job=job, cause="empty", message="The model's reply was empty.")
        except ContextOverflow as error:
            reply["failure"] = Failure(job=job, cause="overflow", message=str(error))
            reply["context"] = int(min(error.context or math.inf, tokens * AFTER_OVERFLOW))
        except Refused as error:
            reply["failure"] = Failure(job=job, cause="refusal", message=str(error))
        if live:
            self.show("\n")
        if self.record:
            await call.record(self.record, "aux")
        reply["usage"] = call.usage
        if "context" in reply and not call.reply.usage_metadata:
            reply["usage"]["prompt_tokens"] = 0  # The server turned the prompt away unread.
            reply["usage"].pop("cost", None)
        return reply | {"seconds": time.monotonic() - began}

    async def _stream(self, call: ModelCall, job: str, live: bool) -> bool:
        """Returns whether the time ran out."""
        try:
            async with asyncio.timeout(None if self.left.seconds == math.inf else self.left.seconds) as deadline:
                await call.run(job, self.show if live else None)
        except TimeoutError:
            if not deadline.expired():
                raise
        return deadline.expired()

    def _text(self, call: ModelCall, cut: bool) -> str:
        text = str(call.reply.text)
        if cut:
            text = before_loop(text) or text
        # Some chat templates open the thought themselves, so one that was cut off shows no tag at all.
        if cut and self.backend.opens_thought and not self.backend.small and "</think>" not in text:
            return ""
        return split_thinking(text)[1]


def _unsent(job: str, cause: Cause, message: str) -> Reply:
    failure = Failure(job=job, cause=cause, message=message)
    return {"asked": "", "text": "", "cut": False, "usage": sum_usage([]), "seconds": 0, "failure": failure}


def _with_picture(text: str, picture: bytes) -> HumanMessage:
    kind = "png" if picture.startswith(b"\x89PNG") else "jpeg"
    image = {"url": f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"}
    return HumanMessage([{"type": "image_url", "image_url": image}, {"type": "text", "text": text}])
