"""A report's versions: what each follow-up changed, and the way back to an earlier one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..agent.question import question_entry
from ..core.actions import DRAFT, EDIT
from ..core.brief import script_of
from ..core.entries import Call, Ending, Entry, Outcome, Turn
from ..core.errors import ActionError, UsageError
from ..core.language import Script
from ..core.phrases import say, sentence_gap
from ..core.report import Change, Section, applied, claim_of
from ..core.transcript import Transcript, changes_in, sum_usage


class Version(NamedTuple):
    title: str
    sections: list[Section]


def version_of(entries: Sequence[Entry]) -> Version:
    plan = Transcript(entries).plan
    titles = [entry["title"] for entry in entries if entry["kind"] == "outcome" and "title" in entry]
    return Version([plan["title"] if plan else "", *titles][-1], applied(changes_in(entries)))


def version_ends(entries: Sequence[Entry]) -> list[int]:
    """Version n is the report that the first `ends[n - 1]` entries hold. Each question that changed it made one."""
    asked = [index for index, entry in enumerate(entries) if entry["kind"] == "question"]
    ends = []
    last: Version | None = None
    for end in [*asked, len(entries)][1:]:
        version = version_of(entries[:end])
        if version != last and (last or version.sections):
            ends.append(end)
            last = version
    return ends


def entries_of_version(entries: Sequence[Entry], number: int) -> Sequence[Entry]:
    ends = version_ends(entries)
    if not 1 <= number <= len(ends):
        raise UsageError(f"There is no version {number}. The report has {len(ends)}, counted from 1.")
    return entries[: ends[number - 1]]


def _is_undo(entry: Entry) -> bool:
    return entry["kind"] == "outcome" and "report" in entry.get("change", {}) and not entry.get("restores")


def _undo_points(entries: Sequence[Entry]) -> list[int]:
    """The index of the first change of each follow-up that has not been undone, the latest last."""
    points: list[int] = []
    is_saved = True
    for index, entry in enumerate(entries):
        if entry["kind"] == "question":
            is_saved = not any(changes_in(entries[:index]))  # The first report has no version before it.
        elif _is_undo(entry):
            points.pop()
            is_saved = False
        elif entry["kind"] == "outcome" and ("change" in entry or "title" in entry) and not is_saved:
            points.append(index)
            is_saved = True
    return points


def changes_in_force(entries: Sequence[Entry]) -> list[Change]:
    """All but those that were undone."""
    kept: list[int] = []
    for index, entry in enumerate(entries):
        if _is_undo(entry):
            point = _undo_points(entries[:index])[-1]
            kept = [earlier for earlier in kept if earlier < point]
        else:
            kept.append(index)
    return list(changes_in(entries[index] for index in kept))


def can_undo(entries: Sequence[Entry]) -> bool:
    return bool(_undo_points(entries))


def undo_outcome(entries: Sequence[Entry]) -> Outcome:
    """Takes back the latest follow-up that changed the report."""
    points = _undo_points(entries)
    if not points:
        raise ActionError("no follow-up has changed the report, so there is nothing to undo")
    earlier = version_of(entries[: points[-1]])
    changes = " ".join(_differences(version_of(entries), earlier, None))
    return {"change": {"report": earlier.sections}, "title": earlier.title, "note": f"Undid a follow-up. {changes}"}


def undo_entries(entries: Sequence[Entry]) -> list[Entry]:
    added = own_follow_up(entries, say("undo", _script(entries)), {"operation": "undo"}, undo_outcome(entries))
    return _ended(entries, added)


def restore_entries(entries: Sequence[Entry], number: int) -> list[Entry]:
    """Makes an earlier version the newest, so that none is lost."""
    earlier = version_of(entries_of_version(entries, number))
    changes = " ".join(_differences(version_of(entries), earlier, None))
    outcome = Outcome(change={"report": earlier.sections}, title=earlier.title, restores=True)
    outcome["note"] = f"The user went back to an earlier version. {changes}"
    return _ended(entries, own_follow_up(entries, say("restore", _script(entries)).format(number), {}, outcome))


def own_follow_up(
    entries: Sequence[Entry], text: str, arguments: dict[str, str], outcome: Outcome, by_hand: bool = False
) -> list[Entry]:
    """A change in which no model takes part, as a follow-up of its own. The next one's model reads of it."""
    topic = Transcript(entries).topic
    assert topic
    question = question_entry(text) | {"brief": topic["brief"]}
    if by_hand:
        question["by_hand"] = True
    turn = Turn(kind="turn", seeded=True, calls=[Call(id="", name=EDIT.name, args=arguments)])
    return [question, turn, outcome | {"kind": "outcome", "turn": len(entries) + 1, "call": 0}]


def _script(entries: Sequence[Entry]) -> Script | None:
    topic = Transcript(entries).topic
    assert topic
    return script_of(topic["brief"]["language"])


def _ended(entries: Sequence[Entry], added: list[Entry]) -> list[Entry]:
    changed = what_changed(Transcript([*entries, *added]), _script(entries))
    return [*added, Ending(kind="ending", changes=[], changed=changed, usage=sum_usage([]), seconds=0)]


def what_changed(transcript: Transcript, script: Script | None) -> str:
    """Compares the versions around the latest follow-up, since a model may say that it did what it only tried."""
    before = version_of(transcript.entries[: -len(transcript.current)])
    lines = list(_differences(before, version_of(transcript.entries), script)) or [say("unchanged", script).strip()]
    return sentence_gap(script).join([*lines, *_last_failures(transcript)])


def _differences(before: Version, after: Version, script: Script | None) -> Iterator[str]:
    if before.title != after.title:
        yield say("retitled", script).format(after.title)
    old = {section["heading"]: section for section in before.sections}
    headings = [section["heading"] for section in after.sections]
    gone = [section for section in before.sections if section["heading"] not in headings]
    order = []
    for section in after.sections:
        heading = section["heading"]
        if heading in old:
            order.append(before.sections.index(old[heading]))
            if old[heading]["pieces"] != section["pieces"]:
                yield _edited(old[heading], section, script)
        elif same := next((each for each in gone if each["pieces"] == section["pieces"]), None):
            order.append(before.sections.index(same))
            gone.remove(same)
            yield say("renamed", script).format(same["heading"], heading)
        else:
            yield say("added", script).format(heading)
    for section in gone:
        yield say("removed", script).format(section["heading"])
    if order != sorted(order):
        yield say("reordered", script).format("; ".join(headings))


def _edited(old: Section, new: Section, script: Script | None) -> str:
    added, removed = sentence_changes(old, new)
    if not added and not removed:
        return say("rearranged", script).format(new["heading"])
    return say("edited", script).format(new["heading"], len(added), len(removed))


def sentence_changes(old: Section, new: Section) -> tuple[list[str], list[str]]:
    """The sentences, cells and blocks that were added, and those that were removed."""
    before = Counter(claim_of(piece) for piece in old["pieces"] if piece["kind"] != "label")
    after = Counter(claim_of(piece) for piece in new["pieces"] if piece["kind"] != "label")
    return list((after - before).elements()), list((before - after).elements())


def _last_failures(transcript: Transcript) -> list[str]:
    """The edits that failed, unless a later turn made a change, which is taken for their second try."""
    notes: list[str] = []
    for turn, outcomes in transcript.steps():
        if any("change" in outcome or "title" in outcome for outcome in outcomes):
            notes = []
        for outcome in outcomes:
            if outcome.get("failed") and turn["calls"][outcome["call"]]["name"] in (DRAFT.name, EDIT.name):
                notes.append(outcome["note"])
    return list(dict.fromkeys(notes))
