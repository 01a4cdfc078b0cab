"""Keep what the user says to a run that is at work. It waits in the run's record, so it outlives a stop or a crash."""

import asyncio
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from ..core.brief import brief_for
from ..core.entries import Remark
from ..core.errors import UsageError
from ..core.settings import Settings
from ..core.text import well_formed
from .catalog import Catalog
from .errors import NotNow
from .record import Record

MAX_REMARK_CHARS = 4000
MAX_REMARKS = 50
"""Between two pauses of a run."""


class Steering(Catalog):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._at_work: dict[str, Record] = {}
        self._saving: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def is_at_work(self, run_id: str) -> bool:
        """Whether this process is carrying the run on, and will look for remarks before it leaves it."""
        return run_id in self._at_work

    async def remark(self, run_id: str, text: str) -> None:
        """Store a remark for the run's next turn. A run that is at rest takes it up when it is carried on."""
        remark = Remark(kind="remark", id=uuid.uuid4().hex, text=well_formed(text.strip()))
        if not 0 < len(remark["text"]) <= MAX_REMARK_CHARS:
            raise UsageError(f"A remark needs some text, and at most {MAX_REMARK_CHARS:,} characters.")
        if run_id in self._at_work:
            record = self._at_work[run_id]
            self._add(record, remark)
            async with self._saving_lock(record):
                await asyncio.to_thread(self.archive.save, record)  # Its time stays that at which the work began.
            return
        await self.open(run_id)  # Locking would leave a folder behind for a run that does not exist.
        async with self.locked(run_id):
            record = await self.open(run_id)
            self._add(record, remark)
            await self.save(record)

    async def save(self, record: Record) -> None:
        """A remark is saved beside the run's own work, and the earlier of two writes must not land last."""
        async with self._saving_lock(record):
            await super().save(record)

    def _saving_lock(self, record: Record) -> asyncio.Lock:
        return self._saving.setdefault(record.run_id, asyncio.Lock())

    def _add(self, record: Record, remark: Remark) -> None:
        if len(record.remarks) >= MAX_REMARKS:
            raise NotNow(f"Run {record.run_id} has been sent {MAX_REMARKS} remarks. Wait for it, and follow it up.")
        if record.mode == "report":
            brief_for(remark["text"], self.settings, 0)  # It may become a follow-up, which must not be refused.
        record.remarks.append(remark)

    @contextmanager
    def _taking_remarks(self, record: Record) -> Iterator[None]:
        self._at_work[record.run_id] = record
        try:
            yield
        finally:
            del self._at_work[record.run_id]
