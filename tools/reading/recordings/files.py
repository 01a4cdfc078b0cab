"""Tell a recording from other files, and find the subtitle file that lies beside it."""

import os
import re
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path, PurePath

import filetype

from ....core.errors import ActionError
from .subtitles import SUBTITLE_SUFFIXES

AUDIO_SUFFIXES = (".mp3", ".m4a", ".m4b", ".aac", ".wav", ".flac", ".ogg", ".oga", ".opus", ".wma", ".aiff", ".aif")
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".mpg", ".mpeg", ".ogv", ".3gp")
RARE_SUFFIXES = (".ac3", ".amr", ".caf", ".mka", ".mp2", ".m2ts", ".mts", ".ts")
RECORDING_SUFFIXES = (*AUDIO_SUFFIXES, *VIDEO_SUFFIXES, *RARE_SUFFIXES)
HEAD_BYTES = 8192
# Such as ".en", ".zh-Hans" or ".eng.sdh". A file with forced subtitles has only the lines in a foreign language.
LANGUAGE_TAGS = re.compile(r"(?:\.(?!forced)(?:[a-z]{2,3}(?:[-_]\w{2,8})*|default|english|chinese)){1,2}\Z")
EXTRA_IS_MISSING = 'it is a recording, which needs the media extra; in your clone, run: pip install ".[media]"'


def has_media_extra() -> bool:
    return all(map(find_spec, ("av", "faster_whisper", "safetensors")))


def need_media_extra() -> None:
    if not has_media_extra():
        raise ActionError(EXTRA_IS_MISSING)


def is_recording(data: bytes, name: PurePath) -> bool:
    """Its first bytes decide. Its suffix counts only for binary data of no known kind."""
    head = data[:HEAD_BYTES]
    if b"\0" not in head or head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return False
    if known := filetype.guess(head):
        return bool(known.mime.startswith(("audio/", "video/")) and known.extension != "midi")
    return head[4:8] == b"ftyp" or name.suffix.lower() in RECORDING_SUFFIXES


def is_recording_file(path: Path) -> bool:
    try:
        if not path.is_file():
            return False  # A pipe can be read only once.
        with path.open("rb") as file:
            return is_recording(file.read(HEAD_BYTES), path)
    except OSError:
        return False  # Whoever reads it as a document reports the error.


def subtitles_beside(recording: Path) -> list[Path]:
    """For talk.mp4, these are talk.srt and then the likes of talk.en.vtt. A link is never followed."""
    try:
        by_stem = _subtitle_files(recording.parent, recording.parent.stat().st_mtime_ns)
    except OSError:
        return []
    names = [*by_stem.get(recording.stem.lower(), []), *by_stem.get(recording.name.lower(), [])]
    paths = [recording.with_name(name) for name in dict.fromkeys(names)]
    return [path for path in paths if path.is_file() and not path.is_symlink()]


def recording_stamp(path: Path) -> str:
    """What the reading of a recording depends on, besides the file itself. It is empty for other files."""
    if path.suffix.lower() not in RECORDING_SUFFIXES:
        return ""
    beside = [(each.name, each.stat().st_ctime_ns, each.stat().st_size) for each in subtitles_beside(path)]
    return f" {has_media_extra()} {beside!a}"


@lru_cache(maxsize=16)
def _subtitle_files(folder: Path, changed: int) -> dict[str, list[str]]:
    """By the name of the recording that they would belong to. A folder is listed once, however many it holds."""
    by_stem: dict[str, list[str]] = {}
    for name in sorted(os.listdir(folder), key=lambda name: (len(name), name)):  # noqa: PTH208
        stem, dot, suffix = name.lower().rpartition(".")
        if dot + suffix in SUBTITLE_SUFFIXES:
            by_stem.setdefault(stem, []).append(name)
            if tags := LANGUAGE_TAGS.search(stem):
                by_stem.setdefault(stem[: tags.start()], []).append(name)
                by_stem.setdefault(stem.rpartition(".")[0], []).append(name)
    return by_stem
