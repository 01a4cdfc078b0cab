"""Results and traces as plain text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from ..agent.shown import Shown, ranges, shown_documents
from ..core.entries import Call, Entry
from ..core.evidence import Page, clock
from ..core.phrases import in_every_script, say
from ..core.transcript import Transcript, said_in
from .quotes import quote_lines

# These import LangGraph, which takes a second. Every command and every error line imports this module.
if TYPE_CHECKING:
    from ..core.entries import Usage
    from ..core.state import Citation, Result, Source
    from ..runs.running import Stored

# A page or a model must not be able to move the cursor or retitle the window.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Words for the actions whose own names would mean nothing to a user.
ACTION_NAMES = {"web_first": "research the public web"}
ARGUMENT_WORDS = {"within": "within ", "collect": "collecting ", "fill": "filling in "}
SIGNS = {"supported": "-", "uncertain": "?", "unsupported": "!"}


def printable(text: str) -> str:
    return CONTROL_CHARACTERS.sub("", text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def paragraphs(*texts: str) -> str:
    """Join the texts that are not empty, with a blank line between them."""
    return "\n\n".join(text for text in texts if text)


def code_of(call: Call) -> str:
    """A call's code is shown apart from its other arguments, since it keeps its lines."""
    return str(call["args"].get("code") or "").strip("\n")


def call_text(call: Call) -> str:
    """Return the call in one line, without its code."""
    arguments = [
        ARGUMENT_WORDS.get(name, "") + str(value) for name, value in call["args"].items() if value and name != "code"
    ]
    name = ACTION_NAMES.get(call["name"], call["name"])
    if not arguments:
        return name
    return f"{name}: {one_line(' · '.join(arguments))}"


def shown_lines(shown: Shown) -> list[str]:
    if "output" in shown:
        return [f"= {line}" for line in shown["output"].splitlines()]
    line = f"{one_line(shown['title'])} <{shown.get('path') or shown['url']}>"
    if "pages" in shown:
        line += f", p. {shown['pages']}"
    if "times" in shown:
        line += f", at {shown['times']}"
    return [line]


def timed_text(page: Page) -> str:
    """The page's text. In a recording's, each paragraph begins with its time."""
    if not page.times:
        return page.text
    return re.sub(".+", lambda line: f"[{clock(page.time_at(line.start()) or 0)}] {line[0]}", page.text)


def exportable(stored: "Stored") -> tuple["Result", str]:
    """Return the run's report, or else its latest answer with the question."""
    if stored.report["report"] or stored.record.mode == "report" or not stored.finished:
        return stored.report, ""
    return stored.result, Transcript(stored.transcript).question["text"]


def stored_text(stored: "Stored", with_report: bool) -> str:
    from .export.markdown import without_repeated_marks
    from .export.unfinished import with_notice

    result = stored.result
    report = stored.report
    if stored.reviewing:
        return result["plan"]
    if not report["report"] or (stored.finished and Transcript(stored.transcript).only_asks):
        return _answer_text(result, report)
    if stored.finished and "answered" in stored.transcript[-1]:
        # The follow-up both changed the report and asked a question.
        remarks = [_answer_text(result, report)]
    elif with_report:
        # The report names its missing sections under its title, so the explanation need not name them again.
        missing_sections = in_every_script("unwritten")
        remarks = [each for each in result["explanation"].split("\n\n") if not each.startswith(missing_sections)]
    else:
        remarks = [result["answer"], result["explanation"]]
    if with_report:
        remarks.insert(0, without_repeated_marks(with_notice(report)["report"]).rstrip())
    return paragraphs(*remarks)


def _answer_text(result: "Result", report: "Result") -> str:
    """The result's citations begin with those of the run's report, which are left out."""
    from ..core.state import completed

    citations = result["citations"][len(report["citations"]) :]
    claims = claims_text(citations, result["uncited"][len(report["uncited"]) :])
    cited = {citation["source"] for citation in citations}
    sources = [_source_text(source) for source in completed(result)["sources"] if source["id"] in cited]
    return paragraphs(result["answer"], result["explanation"], claims, "\n".join(sources))


def claims_text(citations: Sequence["Citation"], uncited: Sequence[str]) -> str:
    """Each claim with its verdict, and under it the quotes that it rests on."""
    by_claim: dict[str, list[Citation]] = {}
    for citation in citations:
        by_claim.setdefault(citation["claim"], []).append(citation)
    lines = []
    for claim, own in by_claim.items():
        first = own[0]
        lines.append(f"{SIGNS[first['verdict']]} {one_line(claim)} ({first['verdict']})")
        details = [first.get("reason", ""), *dict.fromkeys(map(quote_text, own))]
        if formula := first.get("formula"):
            details.append(f"Computed: {formula}")
        lines += [f"    {one_line(detail)}" for detail in details if detail]
    lines += [f"{SIGNS['unsupported']} {one_line(claim)} ({say('no source', None)})" for claim in uncited]
    return "\n".join(lines)


def quote_text(citation: "Citation") -> str:
    place = f"[{citation['source']}]"
    if citation["page"]:
        place += f" p. {citation['page']}"
    if "time" in citation:
        place += f" at {clock(citation['time'])}"
    if citation.get("recognised"):
        place += f" ({say('recognised', None)})"
    lines = quote_lines(citation, keeps_lines=citation.get("kind") == "computed" and "formula" not in citation)
    return f"{place} “{' / '.join(lines)}”"


def problems_text(report: "Result") -> str:
    """A report's Markdown has its flags, but not their reasons."""
    flagged = [citation for citation in report["citations"] if citation["verdict"] != "supported"]
    if not (flagged or report["uncited"]):
        return ""
    return "Claims to look into:\n" + claims_text(flagged, report["uncited"])


def _source_text(source: "Source") -> str:
    lines = [f"[{source['id']}] {one_line(source['title'])}"]
    if source["date"]:
        lines[0] += f" ({source['date']})"
    if "code" in source:
        lines += source["code"].strip("\n").splitlines()
        lines += [f"= {line}" for line in source.get("output", "").splitlines()]
        for given in source.get("inputs", []):
            page = f", p. {given['page']}" if given["page"] else ""
            lines.append(f"from {one_line(given['title'])} <{given['path'] or given['url']}>{page}")
    else:
        lines.append(source.get("path") or source["url"])
    if source["partial"]:
        lines.append(say("partial", None) + one_line(source["partial"]))
    return "\n    ".join(lines)


def verdict_text(row: Mapping[str, str]) -> str:
    text = f"{row['verdict']:13}{one_line(row['claim'])}"
    if row["quote"]:
        text += f"\n{'':13}“{one_line(row['quote'])}”"
    for detail in (row.get("formula"), row.get("reason")):
        if detail:
            text += f"\n{'':13}{one_line(detail)}"
    return text


def cost_text(result: "Result") -> str:
    usage = result["usage"]
    roles = [f"{role} {own['model_calls']}" for role, own in usage["by_role"].items() if own["model_calls"]]
    searches = f"{usage['searches']} search"
    if usage["searches"] != 1:
        searches += "es"
    calls = f"{usage['model_calls']} model calls"
    if len(roles) > 1:
        calls += f" ({', '.join(roles)})"
    return (
        f"{result['status']} · {searches} · {calls} · {usage['prompt_tokens']:,} tokens read "
        f"({usage['cached_tokens']:,} cached), {usage['completion_tokens']:,} written · {_dollars(usage)}"
        f"{result['seconds']:g} s · run {result['run_id']}"
    )


def _dollars(usage: "Usage") -> str:
    """Return the cost as a part of the last line, or nothing if no call's price is known."""
    if "cost" not in usage:
        return ""
    text = f"${usage['cost']:,.2f}"
    if usage["cost"] < 1:
        text = f"${usage['cost']:.4f}"
    if unpriced := usage.get("unpriced_calls"):
        text += f" (calls of unknown price: {unpriced})"
    return f"{text} · "


def trace_lines(entries: Sequence[Entry], pages: Mapping[str, Page]) -> Iterator[str]:
    transcript = Transcript(entries)
    numbered = transcript.passages
    for index, entry in enumerate(entries):
        if entry["kind"] == "question":
            yield f"Question: {one_line(entry['text'])}"
        elif entry["kind"] == "remark":
            yield from (f"  The user: {one_line(line)}" for line in said_in([entry]))
        elif entry["kind"] == "plan" and entry["accepted"]:
            yield from (f"  Plan: {one_line(item)}" for item in entry["sections"])
            yield from (f"  Comment: {one_line(comment)}" for comment in entry["comments"])
        elif entry["kind"] == "turn":
            thoughts = (entry.get("reasoning", ""), entry.get("text", ""), entry.get("fault", ""))
            yield from (f"  {one_line(thought)}" for thought in thoughts if thought.strip())
            outcomes = {outcome["call"]: outcome for outcome in transcript.outcomes_of(index)}
            for place, call in enumerate(entry.get("calls", [])):
                yield f"→ {call_text(call)}"
                yield from (f"    {line}" for line in code_of(call).splitlines())
                outcome = outcomes.get(place, {"note": "(not finished)"})
                if explored := outcome.get("exploration"):
                    yield from (f"    │ {line}" for line in trace_lines(explored, pages))
                # A read shows dozens of passages in a row, so those of one document share a line.
                for _, group in groupby(outcome.get("passages", []), key=lambda ref: ref["page"]):
                    refs = list(group)
                    [shown] = shown_documents(refs, pages)
                    numbers = ranges({numbered.index(ref) + 1 for ref in refs})
                    label = f"    passage{'s' if len(refs) > 1 else ''} {numbers}: "
                    yield label + f"\n{'':{len(label)}}".join(shown_lines(shown))
                yield from (f"    {line}" for line in outcome.get("note", "").splitlines())
