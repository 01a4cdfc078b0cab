"""What the user says while a run is at work. It waits outside the graph until `think` adds it to the transcript."""

from collections.abc import Iterable, Sequence

from ..core.entries import Entry, Remark
from ..core.transcript import Transcript
from .budget import budget_for
from .context import Context
from .run_config import REMARKS, configured


def not_taken_up(remarks: Iterable[Remark], entries: Sequence[Entry]) -> list[Remark]:
    """A remark that came too late for a run has its id on the follow-up that it became."""
    taken = {entry.get("id") for entry in entries}
    return [remark for remark in remarks if remark["id"] not in taken]


def waiting_remarks(entries: Sequence[Entry]) -> list[Remark]:
    sent = configured(REMARKS)
    if not sent:
        return []
    return not_taken_up(sent(), entries)


def remarks_to_take_up(context: Context, new: Sequence[Entry] = ()) -> list[Remark]:
    """Those that can still be acted on after the `new` entries. The others become a follow-up, with fresh limits."""
    entries = [*context.transcript.entries, *new]
    if context.agent.exploring or not (remarks := waiting_remarks(entries)):
        return []
    transcript = Transcript(entries)
    if transcript.asking or any("closing" in entry for entry in new):
        return []
    sizes = [turn["prompt_bytes"] for turn, _ in transcript.steps() if "prompt_bytes" in turn]
    budget = budget_for(transcript, context.agent.settings, context.backend)
    if sizes and budget.limit_reached(sizes[-1]):
        return []
    return remarks
