"""Turn the names that clients send into names that every file system takes, and that stay inside their folder."""

import ntpath
import re
import unicodedata
from pathlib import PurePosixPath

from ...core.errors import UsageError
from ..engines.corpus_folder import is_ignored

MAX_NAME_CHARS = 80
MAX_PART_BYTES = 200
"""File systems allow 255, and a number may be added."""
MAX_SUFFIX_BYTES = 16
MAX_PATH_BYTES = 700
"""macOS allows 1,024 for the whole path, of which the home takes some."""
# These are the characters that Windows refuses, controls, and the marks that make a name look like another.
UNFIT = re.compile(r'[<>:"|?*\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]')
DEVICE = re.compile(r"(con|prn|aux|nul|(?:com|lpt)[\d¹²³])(?= *(?:\.|$))", re.IGNORECASE)


def folded(name: str) -> str:
    """Names that are equal in this form are one file on some disk."""
    return unicodedata.normalize("NFC", name.casefold())


def collection_name(given: str) -> str:
    """A collection's name begins the paths that the model and the reader see, so it has no slash."""
    name = unicodedata.normalize("NFC", " ".join(given.split()))
    if not name.strip(". ") or len(name) > MAX_NAME_CHARS or re.search(r"[/\\]", name) or not name.isprintable():
        raise UsageError(f"Give the collection a name of up to {MAX_NAME_CHARS} characters, with no slash.")
    return name


def stored_path(given: str) -> PurePosixPath:
    """The path inside a collection at which a file of this name is kept."""
    parts = unicodedata.normalize("NFC", given).replace("\\", "/").split("/")
    is_absolute = ntpath.isabs(given) or not parts[0]
    if is_absolute or any(not part.strip(". ") for part in parts):
        raise UsageError("A file's name must be a path inside the collection, such as 2024/budget.pdf.")
    path = PurePosixPath(*map(_fit, parts))
    if any(map(is_ignored, path.parts)):
        raise UsageError("Hidden and system files are never read. Rename the file if it is a document.")
    if len(str(path).encode()) > MAX_PATH_BYTES:
        raise UsageError(f"A file's path may have {MAX_PATH_BYTES} bytes. Add it without its folders.")
    return path


def numbered(path: PurePosixPath, number: int) -> PurePosixPath:
    return path.with_name(f"{path.stem} ({number}){path.suffix}")


def _fit(part: str) -> str:
    part = UNFIT.sub("_", part).lstrip(" ").rstrip(". ")
    if len(part.encode()) > MAX_PART_BYTES:
        suffix = _shortened(PurePosixPath(part).suffix, MAX_SUFFIX_BYTES)
        part = (_shortened(part, MAX_PART_BYTES - MAX_SUFFIX_BYTES) + suffix).rstrip(". ")
    if device := DEVICE.match(part):
        part = f"{device[1]}_{part[device.end() :]}"
    return part


def _shortened(text: str, max_bytes: int) -> str:
    return text.encode()[:max_bytes].decode(errors="ignore")
