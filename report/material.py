"""What a section's writer is given: its length, the thinker's notes and its passages."""

import asyncio
import math
from collections.abc import Iterable, Sequence

from ..agent.context import Context
from ..agent.plans import planned_items
from ..core.brief import asked_length
from ..core.evidence import Passage, passage_key
from ..core.language import in_script
from ..core.transcript import Transcript, changes_in, queries_of
from ..tools.citations import without_unread_addresses
from ..tools.marks import BRACKET, numbers_in
from ..tools.ranking.sections import SectionQuery
from ..tools.store import load_passages
from ..tools.terms import terms
from .rendering import supports

USUAL_SECTIONS = 4
SUMMARY_SHARE = 0.1
RECENT_TURNS = 2
# These are multiples of the effort's room for one section's passages.
ROOM_FOR_NOTED = 4
"""For the passages that the thinker cited in its notes. Those in its instructions have no bound but the context."""
MIN_ROOM_FOR_RETRIEVED = 0.4


def section_words(transcript: Transcript) -> int:
    if transcript.had_report and (asked := asked_length(transcript.question["text"])):
        return asked
    sections = len(planned_items(transcript.plan)) or USUAL_SECTIONS
    return round(transcript.question["brief"]["words"] * (1 - SUMMARY_SHARE) / sections)


def section_bytes(context: Context) -> int:
    return int(min(context.budget.effort.section_bytes, context.aux.room))


def cleaned(context: Context, text: str, passages: Sequence[Passage]) -> str:
    """A writer's text in the report's script, and without any address that the run did not read."""
    addresses = {page.url for page in context.memory.pages}
    return in_script(without_unread_addresses(text, passages, addresses), context.script)


def _thoughts(transcript: Transcript) -> list[str]:
    """What the thinker said beside its calls, the latest first. Some models say it only in their reasoning."""
    turns = [
        entry
        for index, entry in enumerate(transcript.entries)
        if entry["kind"] == "turn" and "fault" not in entry and index not in transcript.abandoned
    ]
    said = (turn.get("text", "").strip() or turn.get("reasoning", "").strip() for turn in reversed(turns))
    return [text for text in said if text]


def thinker_notes(context: Context) -> list[str]:
    """The latest that fit, in their order. The end of a long thought holds its conclusion."""
    room = section_bytes(context)
    notes = []
    for thought in _thoughts(context.transcript):
        if room <= 0:
            break
        notes.append(thought.encode()[-room:].decode(errors="ignore"))
        room -= len(thought.encode())
    return notes[::-1]


async def cited_in(context: Context, text: str) -> list[Passage]:
    """Any number in brackets counts, since a passage too many costs less than one that is missing."""
    refs = context.transcript.passages
    numbers = dict.fromkeys(number for found in BRACKET.finditer(text) for number in numbers_in(found[0]))
    return await load_passages(context.agent.store, [refs[number - 1] for number in numbers if 0 < number <= len(refs)])


async def thinker_evidence(context: Context, instructions: str) -> list[Passage]:
    """What the instructions cite, then what the thinker's notes cite, and then its other computations."""
    asked_for = await cited_in(context, instructions)
    noted = await cited_in(context, "\n".join(_thoughts(context.transcript)))
    computations = {page.hash for page in context.memory.pages if page.code}
    refs = [ref for ref in reversed(context.transcript.passages) if ref["page"] in computations]
    room = section_bytes(context)
    computed = _first(await load_passages(context.agent.store, refs), room)
    return list(dict.fromkeys([*asked_for, *_first(noted, ROOM_FOR_NOTED * room), *computed]))


async def with_retrieved(
    context: Context, evidence: Sequence[Passage], heading: str, instructions: str, room: float
) -> list[Passage]:
    """The evidence, and after it what the pages that were read add to it."""
    room = max(room - sum(len(passage.text.encode()) for passage in evidence), room * MIN_ROOM_FOR_RETRIEVED)
    return [*evidence, *await passages_for(context, heading, instructions, room, given=evidence)]


async def passages_for(
    context: Context,
    heading: str,
    instructions: str,
    max_bytes: float = math.inf,
    max_count: float = math.inf,
    given: Sequence[Passage] = (),
) -> list[Passage]:
    """Retrieves the best first, so that those at the end can be left out of a prompt that is too long."""
    cited = {passage_key(support["passage"]) for support in supports(context.sections)}
    searches = _searches_for(context, f"{heading} {instructions}")
    query = SectionQuery(context.topic, heading, instructions, searches or [context.topic])

    def gather() -> list[Passage]:
        found = context.memory.for_section(query, cited)
        new = (each for each in found if not any(each.text in other.text for other in given))
        return _first(new, max_bytes, max_count)

    return await asyncio.to_thread(gather)


def _first(passages: Iterable[Passage], max_bytes: float, max_count: float = math.inf) -> list[Passage]:
    """As many as fit, and at least one."""
    taken: list[Passage] = []
    for passage in passages:
        max_bytes -= len(passage.text.encode())
        if taken and (max_bytes < 0 or len(taken) >= max_count):
            break
        taken.append(passage)
    return taken


def _searches_for(context: Context, section: str) -> list[str]:
    """The run's queries that were made for this section. They have the sources' words, where a heading may not."""
    turns: list[list[str]] = []
    since_last_change: list[list[str]] = []
    for entry in context.transcript.entries:
        if entry["kind"] == "turn":
            if queries := queries_of(entry):
                turns.append(queries)
                since_last_change.append(queries)
        elif any(changes_in([entry])):
            since_last_change = []

    wanted = set(terms(section)) - set(terms(" ".join(context.memory.subjects)))
    shared = [len(wanted.intersection(terms(" ".join(queries)))) for queries in turns]
    chosen = [queries for queries, count in zip(turns, shared, strict=True) if 2 * count > max(shared)]
    # After many searches in a row, the latest need not be for this section.
    if len(since_last_change) <= RECENT_TURNS:
        chosen += since_last_change
    return [query for queries in turns if queries in (chosen or turns) for query in queries]
