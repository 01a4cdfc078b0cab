"""Build the result: the answer in the question's script, and each citation with its source and quote."""

import re
import uuid
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage
from langgraph.config import get_config

from ..core.evidence import Passage, PassageRef
from ..core.language import Script, chinese_script, in_script
from ..core.state import Citation, Result, Source, State
from ..core.transcript import Final, Transcript, total_usage
from ..models.protocols.final import TABLE_RULE
from ..models.protocols.guided import NOT_FOUND
from ..tools.citations import cite, literals_as_code, quote, without_marks, without_unread_addresses
from ..tools.store import load_passages
from .agent import Agent
from .budget import LIMITS

PHRASES = {
    "nothing": ("Nothing was found.", "没有找到答案。"),
    "no answer": ("No answer was reached within the limits.", "在限额内没有得出答案。"),
    "closest": ("The closest passages read:", "已读到的最相关段落："),
    "searched": ("Searched for: ", "已搜索："),
    "guess": ("The model's own words, with no source: ", "以下是模型自己的说法，没有来源："),
    "uncited": ("No source is cited for this answer.", "这个答案没有引用任何来源。"),
    "unchecked": ("Not checked: ", "未核实："),
    "beyond": (
        "anything beyond the cited passages; the list may be incomplete.",
        "所引段落以外的内容；列表可能不完整。",
    ),
}
CLOSEST_PASSAGES = 3


async def finish(agent: Agent, state: State) -> dict[str, Any]:
    transcript = Transcript(state["transcript"])
    turn = transcript.last_turn[1]
    script = chinese_script(transcript.question["text"])
    passages = await load_passages(agent.store, transcript.passages)
    final = _settled(turn.get("final"), transcript, passages, script)
    met = {passage.page.url for passage in passages} | {link.url for p in passages for link in p.page.links}
    answer, explanation = (
        in_script(literals_as_code(without_unread_addresses(text, passages, met), passages), script)
        for text in (final["answer"], final["explanation"])
    )
    sources: dict[str, Source] = {}

    def source_of(passage: Passage) -> int:
        page = passage.page
        return sources.setdefault(
            page.url, Source(id=len(sources) + 1, url=page.url, title=page.title, date=page.date)
        )["id"]

    short = without_marks(answer, len(passages)) or answer
    own_words = final is turn.get("final")
    cited = cite(answer, passages, source_of)[1] if short != answer else []
    explanation, more = cite(explanation, passages, source_of, attribute=own_words and not cited)
    cited += more
    if own_words and not cited:
        cited = cite(answer, passages, source_of)[1]
    if own_words:
        explanation = _with_caveats(explanation, bool(cited), script)
    result = Result(
        run_id=str(get_config().get("configurable", {}).get("thread_id") or uuid.uuid4()),
        status="budget" if turn.get("closing") in LIMITS else "done",
        answer=re.sub(r"\A`([^`]+)`\Z", r"\1", short),
        explanation=explanation,
        report="",
        sources=list(sources.values()),
        citations=[
            Citation(
                claim=each.claim,
                source=source_of(each.passage),
                quote=quote(each.passage, each.claim),
                verdict="uncertain",
            )
            for each in cited
        ],
        usage=total_usage(transcript.entries),
        seconds=round(transcript.seconds, 1),
    )
    listed = "\n".join(f"[{source['id']}] {source['title']}: {source['url']}" for source in sources.values())
    reply = AIMessage("\n\n".join(filter(None, (short, explanation, listed))))
    return {**result, "messages": [reply] if state.get("messages") else []}


def _say(phrase: str, script: Script | None) -> str:
    return in_script(PHRASES[phrase][script is not None], script)


def _settled(final: Final | None, transcript: Transcript, passages: Sequence[Passage], script: Script | None) -> Final:
    """The model's answer, unless it gave none or its searches gave it nothing to rest on."""
    steps = list(transcript.steps())
    gave_up = final and final["answer"].rstrip(".").casefold() == NOT_FOUND.casefold()
    if final and not gave_up and (passages or not transcript.outcomes):
        return final
    if final or (transcript.outcomes and not passages):
        queries = [
            str(call["args"]["query"]) for turn, _ in steps for call in turn.get("calls", []) if "query" in call["args"]
        ]
        lines = [_say("searched", script) + "; ".join(dict.fromkeys(queries))] if queries else []
        lines += dict.fromkeys(each["note"] for _, outcomes in steps for each in outcomes if each.get("failed"))
        if final and not gave_up:
            lines.append(_say("guess", script) + final["answer"])
        elif final and final["explanation"].strip("[]0123456789 "):
            lines.append(final["explanation"])
        return {"answer": _say("nothing", script), "explanation": "\n\n".join(lines)}
    latest: list[PassageRef] = next(
        (each["passages"] for each in reversed(transcript.outcomes) if each.get("passages")), []
    )
    numbers = [number for number, passage in enumerate(passages, 1) if passage.ref in latest][:CLOSEST_PASSAGES]
    lines = [f"- {passages[number - 1].page.title} [{number}]" for number in numbers]
    return {
        "answer": _say("no answer", script),
        "explanation": "\n".join([_say("closest", script), *lines] if lines else []),
    }


def _with_caveats(explanation: str, cited: bool, script: Script | None) -> str:
    unchecked = _say("unchecked", script)
    explanation = explanation.replace(PHRASES["unchecked"][0], unchecked)
    if TABLE_RULE.search(explanation) and unchecked.strip(":： ") not in explanation:
        explanation += f"\n\n{unchecked}{_say('beyond', script)}"
    return explanation if cited else f"{explanation}\n\n{_say('uncited', script)}".strip()
