"""The list of past runs, from their records alone."""

from ...runs.hosting import Host
from ...runs.record import Record
from ..text import one_line

SHOWN_CHARS = 300


async def runs_elsewhere(host: Host, record: Record) -> bool:
    return await host.runs.status_of(record) == "running" and not host.live(record.run_id)


def shown_question(record: Record) -> str:
    return one_line(record.question)[:SHOWN_CHARS]


async def listed_runs(host: Host) -> list[dict[str, str]]:
    """The one that was last worked on comes first."""
    records = sorted(await host.runs.records(), key=lambda record: record.last_active, reverse=True)
    return [
        {
            "id": record.run_id,
            "question": shown_question(record),
            "mode": record.mode,
            "state": await _state(host, record),
            "created": record.created,
            "updated": record.updated,
        }
        for record in records
    ]


async def _state(host: Host, record: Record) -> str:
    if host.live(record.run_id) or await runs_elsewhere(host, record):
        return "running"
    if record.approving:
        return "approval"
    if record.reviewing:
        return "review"
    return record.status
