"""Find speech and transcribe it, with faster-whisper. All of this runs in an isolated process."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from faster_whisper import WhisperModel
from faster_whisper.vad import get_speech_timestamps

from ....core.language import chinese_script, simplified
from ....models.embedded.cores import idle_cores
from ..limits import over_limit
from .sound import RATE, Piece, pieces_of
from .transcript import PAUSE_SECONDS, Cue

# Whisper invents words for silence and music, so it hears only what Silero's detector takes for speech.
SPEECH = {"min_speech_duration_ms": 150, "min_silence_duration_ms": 1000, "speech_pad_ms": 300}
CLAUSE_END = re.compile(r"[.!?,;。！？，；]\W*\Z")
MAX_COMPRESSION_RATIO = 2.4
"""Text that compresses better is Whisper caught in a loop."""


class Survey(NamedTuple):
    pieces: list[tuple[float, float]]
    """The seconds at which each begins and ends."""
    has_speech: bool
    damaged: list[float]


def survey(path: Path, max_seconds: int) -> Survey:
    """Decode all of it, since the length that a file declares may be a guess."""
    pieces = []
    damaged: list[float] = []
    has_speech = False
    samples = 0
    for piece in pieces_of(path, damaged):
        pieces.append((round(piece.start, 2), round(piece.end, 2)))
        has_speech = has_speech or _has_speech(piece)
        samples += len(piece.samples)
        if samples > max_seconds * RATE:
            raise over_limit(f"its sound is longer than {max_seconds // 3600} hours")
    return Survey(pieces, has_speech, damaged)


def transcribe(path: Path, reading: str, model: Path, span: tuple[float, float]) -> dict[str, Any]:
    """Return the piece's cues, and the spans in which Whisper could not make out the speech."""
    piece = next(each for each in _remaining_pieces(path, reading) if round(each.start, 2) >= span[0])
    cues: list[Cue] = []
    unclear = []
    if _has_speech(piece):
        segments, _ = _model(model).transcribe(
            piece.samples,
            # With these two, it finds the language of each piece without encoding the sound a second time.
            language="en",
            multilingual=True,
            vad_filter=True,
            vad_parameters=SPEECH,
            word_timestamps=True,
            condition_on_previous_text=False,
            temperature=(0, 0.2, 0.4),
        )
        for segment in segments:
            if segment.compression_ratio > MAX_COMPRESSION_RATIO:
                unclear = [span]
            else:
                cues += _clauses(segment.words, piece.start)
    # Whisper writes Mandarin in either script, and changes between them.
    if chinese_script("".join(cue.text for cue in cues)):
        cues = [cue._replace(text=simplified(cue.text)) for cue in cues]
    return {"cues": cues, "unclear": unclear}


def _clauses(words: list[Any], zero: float) -> Iterator[Cue]:
    first = 0
    for after, word in enumerate(words, 1):
        if after == len(words) or CLAUSE_END.search(word.word) or words[after].start - word.end > PAUSE_SECONDS:
            text = "".join(each.word for each in words[first:after]).strip()
            yield Cue(round(zero + float(words[first].start), 2), round(zero + float(word.end), 2), text)
            first = after


def _has_speech(piece: Piece) -> bool:
    return bool(get_speech_timestamps(piece.samples, **SPEECH))


@lru_cache(maxsize=1)
def _remaining_pieces(path: Path, reading: str) -> Iterator[Piece]:
    """One reading asks for its pieces in order, so each call goes on decoding where the last one stopped."""
    return pieces_of(path, [])


@lru_cache(maxsize=1)
def _model(folder: Path) -> WhisperModel:
    return WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=idle_cores())
