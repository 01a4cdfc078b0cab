"""The time, tokens and money that a run has used so far."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from ...core.entries import Entry
from ...core.transcript import Transcript
from ...runs.running import Stored


def seconds_used(stored: Stored, is_at_work: bool) -> float:
    """Of all its questions. A step is counted only when it ends, so a run at work is also timed from its start."""
    entries: Sequence[Entry] = stored.transcript
    asked = [index for index, entry in enumerate(entries) if entry["kind"] == "question"]
    each = [Transcript(entries[start:end]).seconds for start, end in pairwise([*asked, len(entries)])]
    if not is_at_work:
        return sum(each)
    since_start = (datetime.now().astimezone() - stored.record.last_active).total_seconds()
    if stored.finished or not each:  # Its new question is not stored yet.
        return sum(each) + since_start
    return sum(each[:-1]) + max(each[-1], since_start)
