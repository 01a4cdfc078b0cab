"""Indexing in the background, where a file is slow or the server is not the only one."""

import asyncio
import logging
import time

from support.collections import add, collection_of
from support.page import files_holding
from webthinker.app.web.indexing import Indexer
from webthinker.core import Settings
from webthinker.core.blocking import check_cancelled
from webthinker.core.database import connect
from webthinker.core.errors import NotNow
from webthinker.tools.collections.contents import erase_files, file_statuses
from webthinker.tools.engines import corpus
from webthinker.tools.reading import recognition


async def summary_once(indexer, **wanted):
    async with asyncio.timeout(90):  # It only keeps a failure from hanging.
        while True:
            [summary] = await indexer.summaries()
            if summary.items() >= wanted.items():
                return summary
            await asyncio.sleep(0.02)


async def test_a_slow_file_shows_its_progress_and_is_erased_halfway_with_what_was_heard(home, monkeypatch, caplog):
    read_admitted = corpus.read_admitted

    def read_without_end(path, kept):
        if path.name != "interview.txt":
            return read_admitted(path, kept)
        with connect(kept.file, recognition.FORMAT, recognition.SCHEMA) as db:
            db.execute("insert into pieces values (?, '', '0', 'A quokka spoke.')", (path.as_uri(),))
        recognition.log.info("Transcribing interview.txt: 40%")
        while True:
            check_cancelled()
            time.sleep(0.01)

    monkeypatch.setattr(corpus, "read_admitted", read_without_end)
    caplog.set_level(logging.INFO, "webthinker")
    collection = collection_of(home, "Talks", {"interview.txt": "sound", "notes.md": "These notes come after it."})
    indexer = Indexer(Settings.load())
    async with indexer.running():
        await summary_once(indexer, progress="Transcribing interview.txt: 40%", waiting=2)
        assert files_holding(home, "quokka")
        async with indexer.paused(collection):
            await asyncio.to_thread(erase_files, indexer.collections, collection, [collection.files / "interview.txt"])
        assert not files_holding(home, "quokka")
        await summary_once(indexer, files=1, read=1, progress="")


async def test_another_servers_upload_is_taken_over_and_a_passing_fault_can_be_tried_again(home, monkeypatch):
    def not_now(*_):
        raise NotNow("the speech model could not be fetched")

    collection = collection_of(home, "Talks", {"first.md": "This one was there at the start."})
    indexer = Indexer(Settings.load())
    async with indexer.running():
        await summary_once(indexer, read=1)
        with monkeypatch.context() as patch:
            patch.setattr(corpus, "read_admitted", not_now)
            add(collection, "later.md", "Another server received this, and was killed.")
            await summary_once(indexer, unread=1)
        assert [each.postponed for each in file_statuses(collection, home)] == [False, True]
        indexer.wake(collection)
        await summary_once(indexer, read=2)
