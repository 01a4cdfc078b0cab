"""Results and traces as plain text."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ..core.evidence import Page
from ..core.state import Result
from ..core.transcript import Call, Entry, Transcript

# A page or a model must not be able to move the cursor or retitle the window.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return CONTROL_CHARACTERS.sub("", text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def call_text(call: Call) -> str:
    return f"{call['name']}: {one_line(' · '.join(str(value) for value in call['args'].values() if value))}"


def result_text(result: Result) -> str:
    parts = [result["answer"], result["explanation"]]
    for source in result["sources"]:
        quotes = dict.fromkeys(
            one_line(each["quote"]) for each in result["citations"] if each["source"] == source["id"]
        )
        lines = [
            f"[{source['id']}] {source['title']}" + (f" ({source['date']})" if source["date"] else ""),
            source["url"],
        ]
        parts.append("\n    ".join([*lines, *(f"“{quote}”" for quote in quotes)]))
    return "\n\n".join(filter(None, parts))


def cost_text(result: Result) -> str:
    usage = result["usage"]
    return (
        f"{result['status']} · {usage['model_calls']} model calls · {usage['prompt_tokens']:,} tokens read "
        f"({usage['cached_tokens']:,} cached), {usage['completion_tokens']:,} written · {result['seconds']:g} s · "
        f"run {result['run_id']}"
    )


def trace_lines(entries: Sequence[Entry], pages: Mapping[str, Page]) -> Iterator[str]:
    transcript = Transcript(entries)
    numbered = transcript.passages
    for index, entry in enumerate(entries):
        if entry["kind"] == "question":
            yield f"Question: {one_line(entry['text'])}"
        elif entry["kind"] == "turn":
            thoughts = (entry.get("reasoning", ""), entry.get("text", ""), entry.get("fault", ""))
            yield from (f"  {one_line(thought)}" for thought in thoughts if thought.strip())
            outcomes = {outcome["call"]: outcome for outcome in transcript.outcomes_of(index)}
            for place, call in enumerate(entry.get("calls", [])):
                yield f"→ {call_text(call)}"
                outcome = outcomes.get(place, {"note": "(not finished)"})
                if explored := outcome.get("exploration"):
                    yield from (f"    │ {line}" for line in trace_lines(explored, pages))
                for ref in outcome.get("passages", []):
                    page = pages[ref["page"]]
                    yield f"    passage {numbered.index(ref) + 1}: {page.title} <{page.url}>"
                if note := outcome.get("note"):
                    yield f"    {note}"
