"""The short answer in the question's script, and each citation with its source, quote and verdict."""

import asyncio
import re
from collections.abc import Sequence

from ..core.entries import Final
from ..core.evidence import Passage, PassageRef
from ..core.language import Script, chinese_script, in_script
from ..core.phrases import say
from ..core.state import Citation, Result, Source
from ..core.transcript import Transcript
from ..models.protocols.final import TABLE_RULE
from ..models.protocols.guided import NOT_FOUND
from ..tools.citations import Cited, cite, literals_as_code, without_marks, without_unread_addresses
from ..tools.claims.claim import Claim
from ..tools.store import load_passages
from ..tools.terms import terms
from .agent import Agent
from .aux_calls import Aux
from .judging import judge

CLOSEST_PASSAGES = 3
BARE_ANSWER = 3
"""With fewer terms, a claim means nothing without its question."""


async def answer(agent: Agent, transcript: Transcript, aux: Aux, result: Result) -> str:
    """Adds the answer to `result`, which may hold a report already. Returns it as one message."""
    written = transcript.last_turn[1].get("final") if transcript.only_asks else None
    script = chinese_script(transcript.question["text"])
    passages = await load_passages(agent.store, transcript.passages)
    final = _settled(written, transcript, passages, script)
    met = {passage.page.url for passage in passages} | {link.url for p in passages for link in p.page.links}
    said, explanation = (
        in_script(literals_as_code(without_unread_addresses(text, passages, met), passages), script)
        for text in (final["answer"], final["explanation"])
    )
    sources = {source["url"]: source for source in result["sources"]}

    def source_of(passage: Passage) -> int:
        page, free = passage.page, max((source["id"] for source in sources.values()), default=0) + 1
        return sources.setdefault(page.url, Source(id=free, url=page.url, title=page.title, date=page.date))["id"]

    short = without_marks(said, len(passages)) or said
    own_words = final is written
    cited = cite(said, passages, source_of)[1] if short != said else []
    explanation, more = cite(explanation, passages, source_of, attribute=own_words and not cited)
    cited += more
    if own_words and not cited:
        cited = cite(said, passages, source_of)[1]
    claims = await asyncio.to_thread(_claims, cited, transcript.question["text"])
    if own_words and cited and short not in (claim.text for claim in claims):
        # The explanation may be right and the answer not follow from it.
        alone = Claim.of(short, list(dict.fromkeys(each.passage for each in cited)), transcript.question["text"])
        claims += [alone] if alone.verdict == "unsupported" and not alone.in_doubt else []
    await judge(aux if own_words and agent.settings.checker != "lexical" else None, claims)
    if own_words:
        explanation = _with_caveats(explanation, claims, script)
    citations = [
        Citation(
            claim=claim.text,
            source=source_of(passage),
            quote=passage.page.text[slice(*claim.span_in(passage))],
            page=passage.page.page_at(claim.span_in(passage)[0]),
            verdict=claim.verdict if own_words and claim.verdict else "uncertain",
        )
        for claim in claims
        for passage in claim.passages
    ]
    result["answer"], result["explanation"] = re.sub(r"\A`([^`]+)`\Z", r"\1", short), explanation
    result["sources"], result["citations"] = list(sources.values()), result["citations"] + citations
    used = [source for source in sources.values() if any(each["source"] == source["id"] for each in citations)]
    listed = "\n".join(f"[{source['id']}] {source['title']}: {source['url']}" for source in used)
    return "\n\n".join(filter(None, (short, explanation, listed)))


def _claims(cited: Sequence[Cited], question: str) -> list[Claim]:
    behind: dict[str, list[Passage]] = {}
    for each in dict.fromkeys(cited):
        behind.setdefault(each.claim, []).append(each.passage)
    return [Claim.of(text, own, question if len(terms(text)) < BARE_ANSWER else "") for text, own in behind.items()]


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
        lines = [say("searched", script) + "; ".join(dict.fromkeys(queries))] if queries else []
        lines += dict.fromkeys(each["note"] for _, outcomes in steps for each in outcomes if each.get("failed"))
        if final and not gave_up:
            lines.append(say("guess", script) + final["answer"])
        elif final and final["explanation"].strip("[]0123456789 "):
            lines.append(final["explanation"])
        return {"answer": say("nothing", script), "explanation": "\n\n".join(lines)}
    latest: list[PassageRef] = next(
        (each["passages"] for each in reversed(transcript.outcomes) if each.get("passages")), []
    )
    numbers = [number for number, passage in enumerate(passages, 1) if passage.ref in latest][:CLOSEST_PASSAGES]
    lines = [f"- {passages[number - 1].page.title} [{number}]" for number in numbers]
    return {
        "answer": say("no answer" if transcript.only_asks else "no section", script),
        "explanation": "\n".join([say("closest", script), *lines] if lines else []),
    }


def _with_caveats(explanation: str, claims: Sequence[Claim], script: Script | None) -> str:
    unchecked = say("unchecked", script)
    explanation = explanation.replace(say("unchecked", None), unchecked)
    if TABLE_RULE.search(explanation) and unchecked.strip(":： ") not in explanation:
        explanation += f"\n\n{unchecked}{say('beyond', script)}"
    notes = [say("failed check", script) + claim.text for claim in claims if claim.verdict == "unsupported"]
    return "\n\n".join([explanation, *(notes if claims else [say("uncited", script)])]).strip()
