"""Collections on disk: a folder for each, with its record and its files. Several processes may share them."""

import json
import logging
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from ...core.database import check_format
from ...core.errors import StorageError, WebThinkerError
from ...core.ownership import HASH, make_private_file, make_private_folder
from .errors import Missing, NameTaken, TooLarge
from .names import collection_name, folded

log = logging.getLogger(__name__)

FORMAT = 1
RECORD = "collection.json"
ID = re.compile(HASH)
MAX_COLLECTIONS = 1000


@dataclass(frozen=True)
class Collection:
    id: str
    name: str
    created: str
    folder: Path

    @property
    def files(self) -> Path:
        """The folder that is read as a corpus."""
        return self.folder / "files"

    @property
    def incoming(self) -> Path:
        """Where uploads lie until they are whole."""
        return self.folder / "incoming"


class Collections:
    """The methods block."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.folder = home.resolve() / "collections"

    def all(self) -> list[Collection]:
        """Return them by name. One that cannot be opened is left out, with a warning."""
        found = []
        for record in self.folder.glob(f"{HASH}/{RECORD}"):
            try:
                found.append(self.get(record.parent.name))
            except Missing:
                continue
            except WebThinkerError as error:
                log.warning("%s", error)
        return sorted(found, key=lambda each: folded(each.name))

    def get(self, collection_id: str) -> Collection:
        record = self.folder / collection_id / RECORD
        try:
            if not ID.fullmatch(collection_id):
                raise FileNotFoundError
            values = json.loads(record.read_bytes())
            check_format(values["format"], FORMAT, f"Collection {collection_id}")
            return Collection(collection_id, values["name"], values["created"], record.parent)
        except FileNotFoundError:
            raise Missing("There is no such collection. It may have been deleted.") from None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise StorageError(f"The {RECORD} of collection {collection_id} cannot be read. Restore it.") from error

    def id_of(self, written: str) -> str:
        """`written` is a collection's name or id. An id stays valid when its collection is deleted."""
        present = self.all()
        for collection in present:
            if collection.id == written or folded(collection.name) == folded(written):
                return collection.id
        if ID.fullmatch(written):
            return written
        cure = "Make one in the page of `webthinker serve`."
        if present:
            cure = f"There are: {'; '.join(each.name for each in present)}."
        raise Missing(f"There is no collection {written!r}. {cure}")

    def create(self, name: str) -> Collection:
        collection_id = secrets.token_hex(8)
        created = datetime.now().astimezone().isoformat(timespec="seconds")
        collection = Collection(collection_id, collection_name(name), created, self.folder / collection_id)
        with self.changing():
            if len(self.all()) >= MAX_COLLECTIONS:
                raise TooLarge(f"A home holds {MAX_COLLECTIONS:,} collections. Delete one.")
            self._check_free(collection)
            make_private_folder(collection.files)
            _save(collection)
        return collection

    def rename(self, collection_id: str, name: str) -> Collection:
        with self.changing():
            collection = replace(self.get(collection_id), name=collection_name(name))
            self._check_free(collection)
            _save(collection)
        return collection

    def remove(self, collection: Collection) -> None:
        """The record goes last, so that a removal which is cut short can be done again."""
        with self.changing():
            for folder in (collection.files, collection.incoming):
                if folder.exists():
                    shutil.rmtree(folder)
            shutil.rmtree(collection.folder)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Hold this around a check of names and the change that relies on it."""
        try:
            make_private_folder(self.folder)
            with FileLock(self.folder / "lock"):
                yield
        except OSError as error:
            raise storage_error(error) from error

    def _check_free(self, collection: Collection) -> None:
        if any(folded(each.name) == folded(collection.name) and each.id != collection.id for each in self.all()):
            raise NameTaken(f"There is already a collection {collection.name}. Choose another name.")


def storage_error(error: OSError) -> StorageError:
    """It names no path, since a client reads it."""
    return StorageError(f"Cannot write in the server's home: {error.strerror}. Check the disk and its space.")


def _save(collection: Collection) -> None:
    unfinished = collection.folder / f"{RECORD}.partial"
    make_private_file(unfinished)
    unfinished.write_text(json.dumps({"format": FORMAT, "name": collection.name, "created": collection.created}))
    unfinished.replace(collection.folder / RECORD)
