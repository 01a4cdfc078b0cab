"""Read a recording by the subtitles beside it, or by those in it, or else by its speech."""

import hashlib
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ....core.decoding import UnknownEncoding, decoded
from ....core.errors import ActionError
from ....core.evidence import Link, Page, clock
from ....core.text import well_formed
from ..isolation import Allowance, isolated
from ..limits import MAX_FILE_BYTES, MAX_MEMORY_BYTES, over_limit
from ..recognition import NOT_YET, Job, Recognition
from .errors import NoFrames
from .files import has_media_extra, is_recording, need_media_extra, subtitles_beside
from .subtitles import read_subtitles
from .transcript import Cue, timed_page

DEFAULT_MODEL = "openai/whisper-small"
METHOD = 1
"""Raise it when stored pieces would no longer be what the code makes."""
MAX_RECORDING_BYTES = 100_000_000_000
MAX_SECONDS = 24 * 3600
DECODING = Allowance(MAX_MEMORY_BYTES, 1800)
TRANSCRIBING = Allowance(6_000_000_000, 1800, "transcribing it")
MAX_MISSING_SECONDS = 5
NAMED_SPANS = 6
TITLE_CHARS = 200

Span = tuple[float, float]


def read_recording_file(path: Path, recognition: Recognition) -> Page:
    """The file is read by its path, and never whole into memory."""
    url = path.absolute().as_uri()
    name = well_formed(path.stem)
    for beside in subtitles_beside(path):
        with suppress(ActionError, OSError, UnknownEncoding):  # It is a document too, and is reported as one.
            return _by_subtitle_file(path, beside, url, name)
    need_media_extra()
    if path.stat().st_size > MAX_RECORDING_BYTES:
        raise over_limit(f"the recording is larger than {MAX_RECORDING_BYTES // 10**9} GB")
    return _read(path, url, name, recognition)


def read_recording(data: bytes, url: str, name: str, recognition: Recognition) -> Page:
    need_media_extra()
    with _as_file(data) as path:
        return _read(path, url, name, recognition)


def frame_of(source: Path | bytes, second: float) -> bytes:
    """Return the video's frame at that time, as a PNG."""
    if isinstance(source, bytes):
        if not is_recording(source, Path()):
            raise NoFrames("it is no video")
        with _as_file(source) as path:
            return frame_of(path, second)
    need_media_extra()
    from .container import frame_png

    return isolated(frame_png, source, second)


@contextmanager
def _as_file(data: bytes) -> Iterator[Path]:
    with TemporaryDirectory(prefix="webthinker-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "recording")
        try:
            path.write_bytes(data)
        except OSError as error:
            raise ActionError(f"it cannot be written to the temporary folder ({error.strerror})") from error
        yield path


def _by_subtitle_file(path: Path, beside: Path, url: str, name: str) -> Page:
    page = None
    if beside.stat().st_size <= MAX_FILE_BYTES:
        page = read_subtitles(decoded(beside.read_bytes()), url, name, beside.suffix.lower())
    if not (page and page.text):
        raise ActionError("it holds no subtitles")
    if has_media_extra():
        from .container import contents_of

        with suppress(ActionError):
            contents = isolated(contents_of, path)
            page = replace(page, times=(*page.times[:-1], max(page.times[-1], (len(page.text), contents.seconds))))
            if contents.has_frames:
                page = _with_frames(page)
    return page


def _read(path: Path, url: str, name: str, recognition: Recognition) -> Page:
    from .container import contents_of, track_cues

    contents = isolated(contents_of, path)
    title = well_formed(contents.title or name)[:TITLE_CHARS]
    page = Page(url, title, "")
    gaps = []
    if contents.text_tracks:
        page = timed_page(url, title, isolated(track_cues, path, allowance=DECODING), contents.seconds)
    if page.text and contents.text_tracks > 1:
        gaps.append(f"only one of its {contents.text_tracks} subtitle tracks was read")
    if not page.text and contents.sound_tracks:
        page = _transcribed(path, page, contents.seconds, recognition)
        gaps.append(page.unread)
        if contents.sound_tracks > 1:
            gaps.append(f"only one of its {contents.sound_tracks} sound tracks was transcribed")
    unread = "; ".join(filter(None, gaps))
    if not page.text:
        problem = "it has no speech and no subtitles"
        if unread:
            problem = f"no words could be read from it; {unread}"
        if contents.has_frames:
            problem += f"; a vision model can look at any frame up to {clock(contents.seconds)}, as ADDRESS#t=0:05"
        raise ActionError(problem)
    page = replace(page, unread=unread)
    if contents.has_frames:
        return _with_frames(page)
    return page


def _transcribed(path: Path, page: Page, seconds: float, recognition: Recognition) -> Page:
    from . import weights, whisper

    survey = isolated(whisper.survey, path, MAX_SECONDS, allowance=DECODING)
    gaps = []
    if survey.damaged:
        gaps.append(f"its sound is damaged at {_listed([(each, each) for each in survey.damaged])}")
    heard = max((end for _, end in survey.pieces), default=0)
    if seconds - heard > MAX_MISSING_SECONDS:
        gaps.append(f"its sound ends at {clock(heard)}, though the file gives its length as {clock(seconds)}")
    if not survey.has_speech:
        return replace(page, unread="; ".join(gaps))

    model = recognition.speech_model or DEFAULT_MODEL
    if recognition.max_new_pieces == 0 and not weights.is_fetched(model):
        raise ActionError(f"its speech is {NOT_YET}")
    folder = weights.model_folder(model)
    with path.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()
    job = Job(
        page.url,
        f"{METHOD} {content} {folder}",
        survey.pieces,
        whisper.transcribe,
        (path, uuid.uuid4().hex, folder),
        lambda value: " ".join(Cue(*each).text for each in value["cues"]),
        TRANSCRIBING,
        "Transcribing",
    )
    cues: list[Cue] = []
    missed: dict[str, list[Span]] = {}
    for span, value in zip(survey.pieces, recognition.results(job), strict=True):
        if value is None:
            missed.setdefault(f"is {NOT_YET}", []).append(span)
        elif isinstance(value, ActionError):
            missed.setdefault(f"is not transcribed ({value})", []).append(span)
        else:
            cues += [Cue(*each) for each in value["cues"]]
            if value["unclear"]:
                missed.setdefault("has speech that could not be made out", []).extend(value["unclear"])
    gaps += [f"{_listed(spans)} {reason}" for reason, spans in missed.items()]
    page = timed_page(page.url, page.title, cues, max(heard, seconds))
    return replace(page, recognised=((0, len(page.text)),), unread="; ".join(gaps))


def _listed(spans: Sequence[Span]) -> str:
    """Such as "0:30-2:00, 5:10". Spans that touch are named as one."""
    joined: list[Span] = []
    for start, end in spans:
        if joined and start - joined[-1][1] < 1:
            start = joined.pop()[0]
        joined.append((start, end))
    names = ["-".join(dict.fromkeys(map(clock, span))) for span in joined[:NAMED_SPANS]]
    if len(joined) > NAMED_SPANS:
        names.append(f"and {len(joined) - NAMED_SPANS} more")
    return ", ".join(names)


def _with_frames(page: Page) -> Page:
    """Each paragraph gets its frame as a figure, which shows the model how to ask for any other."""
    figures = {}
    for paragraph in re.finditer(".+", page.text):
        # A second on, since a slide often changes just as its first words are said.
        second = int(min((page.time_at(paragraph.start()) or 0) + 1, page.times[-1][1]))
        figures[second] = Link(f"The frame at {clock(second)}", f"{page.url}#t={second}", paragraph.start())
    return replace(page, figures=tuple(figures.values()))
