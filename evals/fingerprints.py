"""Tell whether the documents or weights at a path have changed, and keep the answers out of the documents."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..core.errors import UsageError
from ..core.settings import Settings
from ..tools.collections.store import Collections
from ..tools.engines.corpus_folder import Folder
from .folder import digest


def corpus_fingerprint(settings: Settings) -> str | None:
    """A hash of the files' names and contents, so that a copy of the documents is the same corpus."""
    if settings.collection:
        collections = Collections(settings.folder)
        files_of_first = collections.get(collections.id_of(settings.collection[0])).files
        raise UsageError(
            f"Evaluation and training take no --collection. Give its folder instead, as --corpus {files_of_first}"
        )
    if not settings.corpus:
        return None
    folder = Folder(settings.corpus, settings.folder)
    files = []
    for name, entry in folder.entries():
        if not entry.problem:
            # A file that cannot be read is reported when the corpus is indexed.
            with suppress(OSError), (folder.root / os.fsdecode(name)).open("rb") as file:
                files.append((name, hashlib.file_digest(file, "sha256").hexdigest()))
    return digest(sorted(files))


def weights_fingerprint(settings: Settings) -> str | None:
    """A hash of the sizes and times of a local model's weights, which are too large to read for this."""
    if not settings.model or settings.base_url:
        return None
    path = os.path.expanduser(settings.model)  # noqa: PTH111 - Path's methods raise for a name that is no path
    if os.path.isfile(path):  # noqa: PTH113
        files = [Path(path)]
    elif os.path.isdir(path):  # noqa: PTH112
        files = sorted(file for file in Path(path).iterdir() if file.suffix in (".safetensors", ".gguf"))
    else:
        return None
    return digest([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files])


def refuse_answers_in_corpus(settings: Settings, output: Path, data: Iterable[str]) -> None:
    """`data` names the data sets that hold answers. The folder of results holds them too."""
    if not settings.corpus:
        return
    folder = Folder(settings.corpus, settings.folder)
    danger = "lies in the corpus, where searches would find the answers"
    if folder.is_inside(output):
        raise UsageError(f"{output} {danger}. Give another -o.")
    for source in data:
        if folder.holds(Path(source).expanduser()):
            raise UsageError(f"{source} {danger}. Move it out of {settings.corpus}.")
