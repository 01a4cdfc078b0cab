"""Open an audio or video file with FFmpeg's libraries. All of this runs in an isolated process."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle
from av.video.stream import VideoStream
from PIL import Image
from pysubs2 import SSAEvent

from ....core.errors import ActionError
from ....core.evidence import clock
from ..limits import MAX_PIXELS
from .errors import NoFrames
from .subtitles import in_order
from .transcript import Cue

# Playlists and scripts make FFmpeg open other files and addresses. None is among these formats, and no protocol is
# allowed, so the file that we hand it is all that it can read.
OPTIONS = {
    "format_whitelist": "mov,matroska,ogg,mp3,wav,w64,flac,aac,aiff,asf,avi,flv,mpeg,mpegts,amr,caf,ac3,eac3",
    "protocol_whitelist": "none",
    "max_pixels": str(MAX_PIXELS),
}
TEXT_CODECS = ("ass", "ssa", "srt", "subrip", "mov_text", "webvtt", "text")


class Contents(NamedTuple):
    title: str
    seconds: float
    """As the file declares it, or 0."""
    has_frames: bool
    sound_tracks: int
    text_tracks: int


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    try:
        with path.open("rb") as file, av.open(file, "r", options=OPTIONS, metadata_errors="replace") as container:
            yield container
    except av.FFmpegError as error:
        raise ActionError("the recording is damaged, or in a format that is not read") from error
    except OSError as error:
        raise ActionError(error.strerror or str(error)) from error


def first_second(container: InputContainer) -> float:
    """Players count from here. A broadcast's own clock begins anywhere."""
    return (container.start_time or 0) / av.time_base


def packets_of(container: InputContainer, track: Stream) -> Iterator["av.Packet[Any]"]:
    with suppress(IndexError):  # PyAV raises it after the last packet, if another track began in mid-file.
        yield from container.demux(track)


def contents_of(path: Path) -> Contents:
    with opened(path) as container:
        return Contents(
            container.metadata.get("title", "").strip(),
            (container.duration or 0) / av.time_base,
            bool(_video_tracks(container)),
            len(container.streams.audio),
            len(_text_tracks(container)),
        )


def track_cues(path: Path) -> list[Cue]:
    """The cues of the text track in the spoken language, or else of the one that a player would show."""
    with opened(path) as container:
        spoken = [track.language for track in container.streams.audio[:1] if track.language not in (None, "und")]
        track = max(_text_tracks(container), key=lambda each: (each.language in spoken, is_default(each)))
        cues = []
        for packet in packets_of(container, track):
            if packet.pts is None or not packet.size:
                continue
            start = max(float(packet.pts * packet.time_base) - first_second(container), 0)
            end = start + float((packet.duration or 0) * packet.time_base)
            for subtitle in track.decode(packet):
                if isinstance(subtitle, AssSubtitle):
                    # FFmpeg gives every kind of text as the fields of a SubStation line, of which it is the ninth.
                    event = SSAEvent(text=subtitle.ass.decode(errors="replace").split(",", 8)[-1])
                    if event.is_text:
                        cues.append(Cue(start, end, event.plaintext))
        return in_order(cues)


def frame_png(path: Path, second: float) -> bytes:
    """The frame that a player shows at that time."""
    with opened(path) as container:
        if not (tracks := _video_tracks(container)):
            raise NoFrames("it is sound alone, with no picture")
        length = (container.duration or 0) / av.time_base
        if length and second > length:
            raise ActionError(f"it ends at {clock(length)}")
        wanted = first_second(container) + second
        # Some formats seek to a frame after the time, or to one that cannot be decoded alone.
        for lead in (0, 15, second):
            with suppress(av.FFmpegError):  # Without an index, it is decoded from where it stands.
                container.seek(int(max(wanted - lead, 0) * av.time_base))
            shown = None
            for frame in chain.from_iterable(map(tracks[0].decode, packets_of(container, tracks[0]))):
                is_late = frame.time is not None and frame.time > wanted + 0.001
                if not is_late or (shown is None and lead >= second):
                    shown = frame
                if is_late:
                    break
            if shown is not None:
                return _png(shown)
        raise ActionError(f"it has no frame at {clock(second)}")


def _png(frame: av.VideoFrame) -> bytes:
    picture: Image.Image = frame.to_image()  # type: ignore[no-untyped-call]
    png = BytesIO()
    upright = picture.rotate(frame.rotation, expand=True)  # Phones store upright films on their side.
    upright.save(png, "PNG", compress_level=1)
    return png.getvalue()


def is_default(track: Stream) -> bool:
    return Disposition.default in track.disposition


def _video_tracks(container: InputContainer) -> list[VideoStream]:
    """An album's cover is stored as a track too."""
    return [track for track in container.streams.video if Disposition.attached_pic not in track.disposition]


def _text_tracks(container: InputContainer) -> list[SubtitleStream]:
    """A disc's subtitles are pictures, and forced ones hold only the lines in a foreign language."""
    return [
        track
        for track in container.streams.subtitles
        if track.codec_context and track.codec_context.name in TEXT_CODECS
        if Disposition.forced not in track.disposition
    ]
