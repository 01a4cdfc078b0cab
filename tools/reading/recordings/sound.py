"""Decode a recording's sound into pieces that Whisper takes at once. Only one piece is in memory at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ....core.errors import ActionError
from .container import first_second, is_default, opened, packets_of

RATE = 16_000
MAX_PIECE_SECONDS = 30
MIN_PIECE_SECONDS = 20
STEP = RATE // 50
PAUSE_STEPS = 15
"""A piece ends in the quietest 0.3 s, which is longer than any silence inside a word."""
MAX_DRIFT_SECONDS = 1

Samples = NDArray[np.float32]


class Piece(NamedTuple):
    start: float
    samples: Samples

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / RATE


def pieces_of(path: Path, damaged: list[float]) -> Iterator[Piece]:
    """It never seeks, since many files have no index or a rough one. Undecodable times are added to `damaged`."""
    held: list[Samples] = []
    count = 0
    start = 0.0
    for second, samples in _decoded(path, damaged):
        if second - (start + count / RATE) > MAX_DRIFT_SECONDS:  # The sound begins late, or has a gap.
            if count:
                yield Piece(start, np.concatenate(held))
            held, count, start = [], 0, second
        held.append(samples)
        count += len(samples)
        while count > MAX_PIECE_SECONDS * RATE:
            joined = np.concatenate(held)
            cut = _pause_in(joined)
            yield Piece(start, joined[:cut])
            held, count, start = [joined[cut:]], count - cut, start + cut / RATE
    if count:
        yield Piece(start, np.concatenate(held))


def _pause_in(samples: Samples) -> int:
    first = MIN_PIECE_SECONDS * RATE
    energy = np.square(samples[first : MAX_PIECE_SECONDS * RATE]).reshape(-1, STEP).sum(axis=1)
    backwards = sliding_window_view(energy, PAUSE_STEPS).sum(axis=1)[::-1]
    latest_quietest = len(backwards) - 1 - int(backwards.argmin())
    return first + (latest_quietest + PAUSE_STEPS // 2) * STEP


def _decoded(path: Path, damaged: list[float]) -> Iterator[tuple[float, Samples]]:
    """Yield mono samples, each run with its time by the file's clock."""
    with opened(path) as container:
        track = max(container.streams.audio, key=is_default)
        if not track.codec_context:
            raise ActionError("its sound is in a format that is not read")
        zero = first_second(container)
        resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}
        second = 0.0
        try:
            for packet in packets_of(container, track):
                try:
                    frames = track.decode(packet)
                except av.FFmpegError:
                    damaged.append(second)
                    continue
                for frame in frames:
                    if frame.time is not None:
                        second = frame.time - zero
                    # Files that were joined change their format on the way.
                    shape = frame.format.name, frame.layout.name, frame.sample_rate
                    if shape not in resamplers:
                        resamplers[shape] = av.AudioResampler("s16", "mono", RATE)
                    for mono in resamplers[shape].resample(frame):
                        yield second, mono.to_ndarray()[0].astype(np.float32) / 32768
        except av.FFmpegError:
            damaged.append(second)
