"""The short answer in the question's script, and each citation with its source, quote and verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..core.actions import CLARIFY
from ..core.entries import Final
from ..core.evidence import Passage
from ..core.language import Script, chinese_script, in_script
from ..core.markdown import in_prose, masked, without_backticks
from ..core.phrases import say
from ..core.report import Piece
from ..core.state import Citation, Result, Source, add_source
from ..core.transcript import Transcript
from ..models.protocols.base import NOT_FOUND
from ..models.protocols.final import TABLE_RULE
from ..tools.citations import Statement, citation_from, statements, unmarked, without_unread_addresses
from ..tools.claims.claim import Claim, Finding, why_unjudged
from ..tools.claims.reading import bare
from ..tools.store import load_passages
from .auxiliary import Aux
from .context import Context
from .correction import check_and_correct

MAX_CLOSEST_PASSAGES = 3


class _Sources:
    """Numbers the addresses that are cited, after those of a report."""

    def __init__(self, earlier: Sequence[Source]) -> None:
        self.by_number = {source["id"]: source for source in earlier}
        self._numbers = {source["url"]: source["id"] for source in earlier}

    def number_of(self, passage: Passage) -> int:
        number = self._numbers.setdefault(passage.page.url, max(self.by_number, default=0) + 1)
        add_source(self.by_number, number, passage.page)
        return number


@dataclass
class _Answer:
    short: Claim
    """Without marks of its own, it is checked against all that the explanation cites."""
    short_has_marks: bool
    explanation: list[tuple[Statement, Claim]]

    @property
    def claims(self) -> list[Claim]:
        """Those that have citations or flags of their own."""
        claims = [claim for _, claim in self.explanation]
        if self.short_has_marks:
            claims.insert(0, self.short)
        return claims


async def add_answer(context: Context, result: Result) -> str:
    """Adds the answer to `result`, which may hold a report already. Returns it as one message."""
    transcript = context.transcript
    script = chinese_script(transcript.question["text"])
    passages = await load_passages(context.agent.store, transcript.passages)
    clean = partial(_cleaned, passages=passages, script=script)

    # Take the model's answer and check it, or else say why there is none.
    final = _written_by_model(transcript)
    if final and _can_stand(final, transcript, passages):
        final = await context.thinker.settle(context, _thinkers_aux(context), final, passages)
        answer = _taken_apart(context, clean(final["answer"]), clean(final["explanation"]), passages)
        await _check(context, answer, passages, clean)
        warning = _warning(answer, script)
        caveats = _caveats(answer, final, script)
    else:
        final = _stand_in(final, transcript, passages, script)
        answer = _taken_apart(context, clean(final["answer"]), clean(final["explanation"]), passages)
        warning = ""
        caveats = []

    # Turn the numbers of passages into sources.
    sources = _Sources(result["sources"])
    citations = [citation for claim in answer.claims for citation in _citations(claim, sources)]
    explanation = "".join(_written(statement, claim, sources, script) for statement, claim in answer.explanation)
    explanation = in_prose(explanation, lambda prose: prose.replace(say("unchecked", None), say("unchecked", script)))
    explanation = _paragraphs(warning, explanation, *caveats, *_notices(context, script))
    uncited = [claim.text for claim in answer.claims if claim.verdict and not claim.passages]

    result["answer"] = without_backticks(answer.short.text)
    result["explanation"] = explanation
    result["sources"] = list(sources.by_number.values())
    result["citations"] = result["citations"] + citations
    result["uncited"] = result["uncited"] + list(dict.fromkeys(uncited))
    return _paragraphs(answer.short.text, explanation, _source_list(result["sources"], citations, script))


def _written_by_model(transcript: Transcript) -> Final | None:
    if not transcript.only_asks and not transcript.had_report:
        return None
    return transcript.last_turn[1].get("final")


def _gave_up(final: Final) -> bool:
    return final["answer"].rstrip(".").casefold() == NOT_FOUND.casefold()


def _can_stand(final: Final, transcript: Transcript, passages: Sequence[Passage]) -> bool:
    """An answer stands unless the model gave up, or its searches gave it nothing to rest on."""
    return not _gave_up(final) and not _searched_in_vain(transcript, passages)


def _searched_in_vain(transcript: Transcript, passages: Sequence[Passage]) -> bool:
    turns = [entry for entry in transcript.entries if entry["kind"] == "turn"]
    called = {call["name"] for turn in turns for call in turn.get("calls", [])}
    return bool(transcript.outcomes) and called != {CLARIFY.name} and not passages


def _stand_in(final: Final | None, transcript: Transcript, passages: Sequence[Passage], script: Script | None) -> Final:
    """Our own words, in place of an answer that is missing or cannot stand."""
    if final or _searched_in_vain(transcript, passages):
        return {"answer": say("nothing", script), "explanation": _what_was_tried(final, transcript, script)}
    phrase = "no answer" if transcript.only_asks else "no section"
    return {"answer": say(phrase, script), "explanation": _closest_passages(transcript, passages, script)}


def _what_was_tried(final: Final | None, transcript: Transcript, script: Script | None) -> str:
    queries = []
    failures = []
    for turn, outcomes in transcript.steps():
        queries += [str(call["args"]["query"]) for call in turn.get("calls", []) if "query" in call["args"]]
        failures += [outcome["note"] for outcome in outcomes if outcome.get("failed")]
    lines = []
    if queries:
        lines.append(say("searched", script) + "; ".join(dict.fromkeys(queries)))
    lines += dict.fromkeys(failures)
    if final and not _gave_up(final):
        lines.append(say("guess", script) + final["answer"])
    elif final and final["explanation"].strip("[]0123456789 "):
        lines.append(final["explanation"])
    return "\n\n".join(lines)


def _closest_passages(transcript: Transcript, passages: Sequence[Passage], script: Script | None) -> str:
    """Lists the first passages of the latest action that found any."""
    found = [outcome["passages"] for outcome in transcript.outcomes if outcome.get("passages")]
    if not found:
        return ""
    lines = [f"- {each.page.title} [{number}]" for number, each in enumerate(passages, 1) if each.ref in found[-1]]
    if not lines:
        return ""
    return "\n".join([say("closest", script), *lines[:MAX_CLOSEST_PASSAGES]])


def _cleaned(text: str, passages: Sequence[Passage], script: Script | None) -> str:
    """The text in the question's script, and without any address that the run did not meet."""
    met = set()
    for page in {passage.page for passage in passages}:
        met.add(page.url)
        met.update(link.url for link in page.links)
    return in_script(without_unread_addresses(text, passages, met), script)


def _taken_apart(context: Context, short: str, explanation: str, passages: Sequence[Passage]) -> _Answer:
    parts = []
    # A form has one line for all the citations of what it found.
    for statement in statements(explanation, passages, cites_by_line=context.backend.protocol == "guided"):
        claim = Claim.of(statement.claim, statement.passages, statement.header)
        if statement.marks and not statement.passages:
            claim.cites_nothing_real()
        elif not statement.marks and not statement.is_prose:
            claim.piece["kind"] = "label"
        parts.append((statement, claim))

    # Like a cell, a short answer means nothing without its label, which is the question.
    question = context.transcript.request
    piece = Piece(lead="", text=unmarked(short, passages).text.strip() or short, kind="cell", labels=question)
    own = [statement for statement in statements(short, passages) if statement.marks]
    behind = own or [statement for statement, _ in parts]
    claim = Claim(piece, list(dict.fromkeys(passage for statement in behind for passage in statement.passages)))
    if own and not claim.passages:
        claim.cites_nothing_real()
    elif not claim.passages:
        piece["kind"] = "label"
    return _Answer(claim, bool(own), parts)


async def _check(context: Context, answer: _Answer, passages: Sequence[Passage], clean: Callable[[str], str]) -> None:
    # With nothing read there is nothing to check against, and the answer says that it cites no source.
    if not passages:
        return
    text = [*(claim for _, claim in answer.explanation), answer.short]
    question = context.transcript.request
    if context.agent.settings.checker == "lexical":
        await context.checker.check(text, question=question)
        return
    writer = _thinkers_aux(context)
    shown = list(enumerate(passages, 1))
    correct = partial(context.thinker.corrections, writer, shown=shown, question=question, clean=clean)
    await check_and_correct(context.checker, correct, text, (), question)


def _thinkers_aux(context: Context) -> Aux:
    """The thinker wrote the answer, so it is the one to correct it. The limits are shared."""
    aux = replace(context.aux, backend=context.backend)
    context.thinker.equip(aux)
    return aux


def _citations(claim: Claim, sources: _Sources) -> list[Citation]:
    # What is listed in place of an answer was never checked.
    piece = replace(claim, finding=claim.finding or Finding("uncertain")).stored() | {"labels": ""}
    return [
        citation_from(piece, support, passage.page, sources.number_of(passage))
        for passage, support in zip(claim.passages, piece.get("support", []), strict=True)
    ]


def _written(statement: Statement, claim: Claim, sources: _Sources, script: Script | None) -> str:
    if (claim.text, list(claim.passages)) != (statement.claim, statement.passages):
        statement = statement.reworded(claim.text, claim.passages)
    flag = ""
    if claim.verdict and not claim.passages:
        flag = say("no source", script)
    elif claim.verdict and claim.verdict != "supported":
        flag = say(claim.verdict, script)
    return statement.written(sources.number_of, flag)


def _warning(answer: _Answer, script: Script | None) -> str:
    """What opens the explanation if the short answer is in doubt."""
    short = answer.short
    if short.verdict == "unsupported" and not short.passages:
        return f"**{say('answer without source', script)}**"
    # Where it could not be judged alone, it fails with the sentences that give it.
    giving = [claim for _, claim in answer.explanation if claim.passages and bare(short.text) in bare(claim.text)]
    if short.verdict == "uncertain" and giving and all(claim.verdict == "unsupported" for claim in giving):
        short = giving[0]
    if short.verdict == "unsupported":
        return f"**{say('answer unsupported', script)}**"
    # Otherwise a wrong answer would stand unmarked above sentences that are all supported.
    is_marked = answer.short_has_marks or giving or why_unjudged([short])
    if short.verdict == "uncertain" and not is_marked:
        return f"**{say('answer uncertain', script)}**"
    return ""


def _caveats(answer: _Answer, final: Final, script: Script | None) -> list[str]:
    caveats = []
    text = final["explanation"]
    has_said_so = any(say("unchecked", each).strip(":： ") in text for each in (None, script))
    if TABLE_RULE.search(masked(text)) and not has_said_so:
        caveats.append(say("unchecked", script) + say("beyond", script))
    if not any(claim.passages for claim in answer.claims):
        caveats.append(say("uncited", script))
    if why := why_unjudged(answer.claims):
        caveats.append(say("no judge", script) + why)
    return caveats


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)


def _notices(context: Context, script: Script | None) -> list[str]:
    """What went wrong on the way to the answer."""
    transcript = context.transcript
    notices = []
    if transcript.last_turn[1].get("cut_off"):
        notices.append(say("cut answer", script))
    return notices + kept_back(transcript, script)


def kept_back(transcript: Transcript, script: Script | None) -> list[str]:
    """What did not leave for want of the user's approval."""
    return [say(kind, script) for kind in ("withheld", "unsent") if any(each.get(kind) for each in transcript.current)]


def _source_list(sources: Sequence[Source], citations: Sequence[Citation], script: Script | None) -> str:
    used = {citation["source"] for citation in citations}
    return "\n".join(_source_line(source, script) for source in sources if source["id"] in used)


def _source_line(source: Source, script: Script | None) -> str:
    line = f"[{source['id']}] {source['title']}: {source['url']}"
    if source["partial"]:
        line += f" ({say('partial', script)}{source['partial']})"
    return line
