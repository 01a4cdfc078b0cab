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
from .transcript import Cue

# Whisper invents words for silence and music, so it hears only what Silero's detector takes for speech.
SPEECH = {"min_speech_duration_ms": 150, "min_silence_duration_ms": 1000, "speech_pad_ms": 300}
CLAUSE_END = re.compile(r"[.!?,;。！？，；]\W*\Z")
MAX_COMPRESSION_RATIO = 2.4
"""Text that compresses better is Whisper caught in a loop."""
TOKENS_PER_SECOND = 13
"""More than anyone says. It ends a loop early."""
MIN_MISSED_SECONDS = 1.5
CLAUSE_PAUSE_SECONDS = 0.4

Span = tuple[float, float]


class Survey(NamedTuple):
    pieces: list[Span]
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


def transcribe(path: Path, reading: str, model: Path, span: Span) -> dict[str, Any]:
    """Return the piece's cues, and the spans in which Whisper could not make out the speech."""
    piece = next(each for each in _remaining_pieces(path, reading) if round(each.start, 2) >= span[0])
    words = _words(model, piece)
    unclear = []
    # Whisper sometimes passes over a sentence, so any speech that got no words is given to it again, alone.
    for start, end in _wordless_speech(piece, words):
        samples = piece.samples[int((start - piece.start) * RATE) : int((end - piece.start) * RATE)]
        if more := _words(model, Piece(start, samples)):
            words += more
        else:
            unclear.append((start, end))
    cues = list(_clauses(sorted(words, key=lambda word: word.start)))
    # Whisper writes Mandarin in either script, and changes between them.
    if chinese_script("".join(cue.text for cue in cues)):
        cues = [cue._replace(text=simplified(cue.text)) for cue in cues]
    return {"cues": cues, "unclear": unclear}


def _words(model: Path, piece: Piece) -> list[Cue]:
    if not _has_speech(piece):
        return []
    segments, _ = _model(model).transcribe(
        piece.samples,
        # With these two, it finds the language of each piece without encoding the sound a second time.
        language="en",
        multilingual=True,
        vad_filter=True,
        vad_parameters=SPEECH,
        without_timestamps=True,
        word_timestamps=True,
        temperature=(0, 0.4),
        max_new_tokens=int(TOKENS_PER_SECOND * (piece.end - piece.start + 2)),
    )
    # The piece is one segment. Asked for another, Whisper would invent words for the pause after the last one.
    segment = next(segments, None)
    if not segment or segment.compression_ratio > MAX_COMPRESSION_RATIO:
        return []
    return [Cue(piece.start + float(word.start), piece.start + float(word.end), word.word) for word in segment.words]


def _wordless_speech(piece: Piece, words: list[Cue]) -> list[Span]:
    spans = []
    for speech in get_speech_timestamps(piece.samples, min_silence_duration_ms=500, speech_pad_ms=100):
        start = piece.start + speech["start"] / RATE
        end = piece.start + speech["end"] / RATE
        for word in words:
            if word.end > start and word.start < end:
                spans.append((start, word.start))
                start = word.end
        spans.append((start, end))
    return [(start, end) for start, end in spans if end - start > MIN_MISSED_SECONDS]


def _clauses(words: list[Cue]) -> Iterator[Cue]:
    """Each gets a time of its own. Whisper often leaves punctuation out, so a pause ends one too."""
    first = 0
    for after, word in enumerate(words, 1):
        is_last = after == len(words) or CLAUSE_END.search(word.text)
        if is_last or words[after].start - word.end > CLAUSE_PAUSE_SECONDS:
            text = "".join(each.text for each in words[first:after]).strip()
            yield Cue(round(words[first].start, 2), round(word.end, 2), text)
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
