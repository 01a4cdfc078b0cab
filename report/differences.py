"""What changed between two versions of a report, word by word and section by section."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from rapidfuzz.distance import Indel
from typing_extensions import TypedDict

from ..core.blocking import in_thread
from ..core.entries import Entry
from ..core.language import HAN
from ..core.transcript import Transcript
from ..tools.store import PageStore
from .assembly import renderer_for
from .hand_edit import editable_text
from .history import entries_of_version, version_of

# Chinese, Japanese and Thai have no spaces between words, so each of their characters is compared by itself.
UNSPACED = f"{HAN}\u3040-\u30ff\u0e00-\u0eff"
WORD = re.compile(rf" ?(?:\[\d+\]|\d+(?:[.,]\d+)*|(?:(?![{UNSPACED}])[^\W\d])+|.)", re.DOTALL)
"""With the space before it, since spaces that matched by themselves would cut one change into many."""
SENTENCE_END = re.compile(r"(?<=[。！？\n])|(?<=[.!?] )")
MAX_WORDS = 20_000
"""A longer stretch with no sentence in common is shown as replaced whole, since comparing takes quadratic memory."""
MIN_LIKENESS = 0.4
"""Below this share of common text, the words that two stretches have in common are chance."""

Kind = Literal["same", "removed", "added"]
Stretch = tuple[Kind, str]


class Difference(TypedDict):
    kind: Literal["title", "added", "removed", "edited", "moved"]
    heading: list[Stretch]
    text: list[Stretch]


async def differences_of(entries: Sequence[Entry], number: int, store: PageStore) -> list[Difference]:
    """Of this version from the one before it. Sections that did not change are left out."""
    if number == 1:
        return []
    old_title, old = await _texts(entries_of_version(entries, number - 1), store)
    new_title, new = await _texts(entries_of_version(entries, number), store)
    found = await in_thread(lambda: list(_by_section(old, new)))
    if old_title != new_title:
        found.insert(0, Difference(kind="title", heading=compared(old_title, new_title), text=[]))
    return found


async def _texts(entries: Sequence[Entry], store: PageStore) -> tuple[str, dict[str, str]]:
    """The title, and each section's text under its heading."""
    version = version_of(entries)
    renderer = await renderer_for(Transcript(entries), store)
    return version.title, {section["heading"]: editable_text(section, renderer) for section in version.sections}


def _by_section(old: dict[str, str], new: dict[str, str]) -> Iterator[Difference]:
    earlier = _earlier_headings(old, new)
    order = Indel.editops(list(old), [earlier.get(heading, heading) for heading in new])
    out_of_order = [step.dest_pos for step in order if step.tag == "insert"]
    for place, (heading, text) in enumerate(new.items()):
        if heading not in earlier:
            yield Difference(kind="added", heading=[("added", heading)], text=[("added", text)])
            continue
        before = earlier[heading]
        if before != heading or old[before] != text:
            yield Difference(kind="edited", heading=compared(before, heading), text=compared(old[before], text))
        if place in out_of_order:
            yield Difference(kind="moved", heading=[("same", heading)], text=[])
    for heading, text in old.items():
        if heading not in earlier.values():
            yield Difference(kind="removed", heading=[("removed", heading)], text=[("removed", text)])


def _earlier_headings(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    """The heading that each section had. One that was renamed is known by its text."""
    earlier = {heading: heading for heading in new if heading in old}
    gone = [heading for heading in old if heading not in new]
    for heading in new:
        if heading not in old:
            shares = {each: _likeness(compared(old[each], new[heading])) for each in gone}
            if shares and max(shares.values()) >= MIN_LIKENESS:
                earlier[heading] = max(shares, key=shares.__getitem__)
                gone.remove(earlier[heading])
    return earlier


def compared(old: str, new: str) -> list[Stretch]:
    """Stretches that give the old text without those added, and the new one without those removed."""
    stretches: list[Stretch] = []
    for before, after in _aligned(SENTENCE_END.split(old), SENTENCE_END.split(new)):
        if before == after:
            stretches.append(("same", before))
        else:
            stretches += _by_word(before, after)
    return _joined(stretches)


def _by_word(old: str, new: str) -> list[Stretch]:
    whole: list[Stretch] = [("removed", old), ("added", new)]
    old_words = WORD.findall(old)
    new_words = WORD.findall(new)
    if max(len(old_words), len(new_words)) > MAX_WORDS:
        return whole
    stretches: list[Stretch] = []
    for before, after in _aligned(old_words, new_words):
        if before == after:
            stretches.append(("same", before))
        elif before.startswith(" ") and after.startswith(" "):
            stretches += [("same", " "), ("removed", before[1:]), ("added", after[1:])]
        else:
            stretches += [("removed", before), ("added", after)]
    if _likeness(stretches) < MIN_LIKENESS:
        return whole
    return stretches


def _aligned(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Pairs of stretches: in turn those that are the same in both, and those that are not."""
    for _, group in groupby(Indel.opcodes(old, new), key=lambda step: step.tag == "equal"):
        steps = list(group)
        first = steps[0]
        last = steps[-1]
        yield "".join(old[first.src_start : last.src_end]), "".join(new[first.dest_start : last.dest_end])


def _likeness(stretches: Sequence[Stretch]) -> float:
    """The share of the shorter text that is also in the other."""
    sizes = {kind: sum(len(text) for own, text in stretches if own == kind) for kind in ("same", "removed", "added")}
    return sizes["same"] / max(sizes["same"] + min(sizes["removed"], sizes["added"]), 1)


def _joined(stretches: Sequence[Stretch]) -> list[Stretch]:
    """Between two stretches that stayed, all that was removed stands before all that was added."""
    joined: list[Stretch] = []
    for stayed, group in groupby((each for each in stretches if each[1]), key=lambda each: each[0] == "same"):
        own = list(group)
        kinds: list[Kind] = ["same"] if stayed else ["removed", "added"]
        joined += [(kind, "".join(text for each, text in own if each == kind)) for kind in kinds]
    return [(kind, text) for kind, text in joined if text]
