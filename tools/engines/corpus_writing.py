"""Put one file into a corpus's index, or take it out."""

import sqlite3
import zlib

from ...core.evidence import Page
from ..passages import split, table_header
from ..stems import is_english, stems
from ..terms import name_terms, terms
from .corpus_index import PER_FILE, note_removal
from .corpus_names import frequent_terms, name_of, year_of


def remove_file(db: sqlite3.Connection, path: bytes) -> None:
    for (file,) in db.execute("select id from files where path = ?", (path,)).fetchall():
        db.execute("delete from passages where rowid >= ? and rowid < ?", (file * PER_FILE, (file + 1) * PER_FILE))
        db.execute("delete from names where rowid = ?", (file,))
        db.execute("delete from documents where id = ?", (file,))
        db.execute("delete from files where id = ?", (file,))
        note_removal(db)


def add_problem(db: sqlite3.Connection, path: bytes, stamp: str, problem: str) -> None:
    db.execute("insert into files values (null, ?, ?, null, ?)", (path, stamp, problem))


def add_document(db: sqlite3.Connection, path: bytes, stamp: str, page: Page) -> None:
    row = path, stamp, zlib.compress(page.to_json().encode(), 1), page.unread or None
    file = db.execute("insert into files values (null, ?, ?, ?, ?)", row).lastrowid or 0
    passages = split(page)
    name = name_terms(page)
    bodies = [terms(passage.text) for passage in passages]
    english = is_english(page.text)
    for rowid, (passage, body) in enumerate(zip(passages, bodies, strict=True), file * PER_FILE):
        heading = name
        if passage.heading != page.title:
            heading = name + terms(passage.heading)
        stemmed = stems(f"{page.title}\n{passage.heading}\n{passage.text}", english)
        words = " ".join(heading), " ".join(terms(table_header(passage)) + body + stemmed)
        db.execute(
            "insert into passages (rowid, heading, body, start, stop) values (?, ?, ?, ?, ?)",
            (rowid, *words, passage.start, passage.end),
        )
    frequent = frequent_terms(bodies)
    db.execute("insert into names (rowid, name, frequent) values (?, ?, ?)", (file, name_of(page), " ".join(frequent)))
    sizes = len(page.text), len(page.page_starts), len(passages)
    facts = file, page.url, page.title, page.date, *sizes, year_of(page, frequent)
    db.execute("insert into documents values (?, ?, ?, ?, ?, ?, ?, ?)", facts)
