"""The report that a transcript holds, finished or not."""

from collections.abc import Sequence

from ..agent.plans import plan_text
from ..core.brief import script_of
from ..core.language import Script
from ..core.phrases import say, sentence_gap
from ..core.report import Section, applied
from ..core.state import Result, Status, empty_result
from ..core.transcript import Transcript, changes_in
from ..tools.store import PageStore
from .gaps import missing_sections
from .history import version_of
from .rendering import Renderer, flag_of, literal, source_numbers, supports


async def assemble(transcript: Transcript, store: PageStore, run_id: str, status: Status) -> Result:
    entries = transcript.entries
    sections = transcript.sections
    result = empty_result(run_id, status, entries)
    if transcript.plan:
        result["plan"] = plan_text(transcript.plan)
    if not sections or not transcript.topic or not transcript.plan:
        return result

    renderer = await renderer_for(transcript, store)
    result["report"] = renderer.report(version_of(entries).title, sections)
    if missing := missing_sections(transcript, renderer.script):
        title, _, body = result["report"].partition("\n\n")
        result["report"] = f"{title}\n\n{literal(missing)}\n\n{body}"
        result["explanation"] = missing
    result["answer"] = _short_answer(sections, renderer.script)
    result["sources"] = [source for _, source in sorted(renderer.sources.items())]
    result["citations"] = renderer.citations
    result["uncited"] = renderer.uncited
    return result


async def renderer_for(transcript: Transcript, store: PageStore) -> Renderer:
    """Sources keep the numbers that they had in the report as it stood before each follow-up."""
    assert transcript.topic
    entries = transcript.entries
    asked = [index for index, entry in enumerate(entries) if entry["kind"] == "question"]
    versions = [*(applied(changes_in(entries[:index])) for index in asked), transcript.sections]
    pages = await store.get(support["passage"]["page"] for version in versions for support in supports(version))
    return Renderer(pages, source_numbers(versions, pages), script_of(transcript.topic["brief"]["language"]))


def _short_answer(sections: Sequence[Section], script: Script | None) -> str:
    """The summary's sentences, without their marks. One that failed its check says so."""
    sentences = []
    for piece in (piece for section in sections if section.get("summary") for piece in section["pieces"]):
        if piece["kind"] == "sentence":
            sentences.append(piece["text"])
        if piece["kind"] == "sentence" and (flag := flag_of(piece)):
            sentences.append(f"({say(flag, script)})")
    return sentence_gap(script).join(sentences)
