"""Find speech and transcribe it, with faster-whisper. All of this runs in an isolated process."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from faster_whisper import WhisperModel
from faster_whisper.vad import get_speech_timestamps

from ....core.language import HAN, chinese_script, simplified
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
MIN_WORD_SECONDS = 0.1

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
    utterances = _utterances(piece)
    unclear = []
    # Whisper sometimes passes over a sentence, so any speech that got no words is given to it again, alone.
    for start, end in _wordless(utterances, words):
        samples = piece.samples[int((start - piece.start) * RATE) : int((end - piece.start) * RATE)]
        if more := _words(model, Piece(start, samples)):
            words += more
        else:
            unclear.append((start, end))
    cues = list(_clauses(sorted(words, key=lambda word: word.start), utterances))
    if chinese_script("".join(cue.text for cue in cues)):
        cues = [cue._replace(text=_in_simplified_chinese(cue.text)) for cue in cues]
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


def _utterances(piece: Piece) -> list[Span]:
    """The stretches of speech between pauses."""
    found = get_speech_timestamps(piece.samples, min_silence_duration_ms=300, speech_pad_ms=100)
    return [(piece.start + each["start"] / RATE, piece.start + each["end"] / RATE) for each in found]


def _wordless(utterances: list[Span], words: list[Cue]) -> list[Span]:
    spans = []
    for start, end in utterances:
        for word in words:
            if word.end > start and word.start < end:
                spans.append((start, word.start))
                start = word.end
        spans.append((start, end))
    return [(start, end) for start, end in spans if end - start > MIN_MISSED_SECONDS]


def _clauses(words: list[Cue], utterances: list[Span]) -> Iterator[Cue]:
    """Each gets a time of its own. Whisper often leaves punctuation out, so a pause ends one too."""
    onsets = [start for start, _ in utterances]
    # Whisper stretches the word after a pause back over that pause, so a word's end tells where it belongs.
    for number, utterance in groupby(words, lambda word: bisect_right(onsets, word.end - MIN_WORD_SECONDS)):
        onset = max(onsets[:number], default=0)
        clauses: list[list[Cue]] = [[]]
        for word in utterance:
            clauses[-1].append(word)
            if CLAUSE_END.search(word.text):
                clauses.append([])
        for clause in filter(None, clauses):
            text = "".join(word.text for word in clause).strip()
            yield Cue(round(max(clause[0].start, onset), 2), round(clause[-1].end, 2), text)


def _in_simplified_chinese(text: str) -> str:
    """Whisper writes Mandarin in either script, changes between them, and uses Western commas."""
    return re.sub(f"(?<=[{HAN}]),", "，", simplified(text))


def _has_speech(piece: Piece) -> bool:
    return bool(get_speech_timestamps(piece.samples, **SPEECH))


@lru_cache(maxsize=1)
def _remaining_pieces(path: Path, reading: str) -> Iterator[Piece]:
    """One reading asks for its pieces in order, so each call goes on decoding where the last one stopped."""
    return pieces_of(path, [])


@lru_cache(maxsize=1)
def _model(folder: Path) -> WhisperModel:
    return WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=idle_cores())
