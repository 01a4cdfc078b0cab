"""Small recordings, encoded by PyAV."""

import io
import subprocess
import wave
from fractions import Fraction

import av
import numpy as np
from PIL import Image

RATE = 22_050
SRT = """1
00:00:01,000 --> 00:00:03,000
Welcome to the harbour.

2
00:01:23,500 --> 00:01:26,000
The ferry carries 212 passengers.

3
00:02:30,000 --> 00:02:32,000
The lighthouse was lit in 1874.
"""


def silence(seconds):
    return np.zeros(int(seconds * RATE), np.int16)


def tone(seconds):
    return (8000 * np.sin(2 * np.pi * 440 * np.arange(int(seconds * RATE)) / RATE)).astype(np.int16)


def speech(text):
    data = subprocess.check_output(["espeak-ng", "-v", "en-us", "-s", "140", "--stdout", text])
    with wave.open(io.BytesIO(data)) as file:
        return np.frombuffer(file.readframes(len(data)), np.int16)


def recording(path, sound=None, colours=(), subtitles=(), codec="aac", seconds_each=10):
    """Each colour is shown for `seconds_each`. `subtitles` are pairs of a language and a SubRip text."""
    with av.open(path, "w") as out:
        if colours:
            video = out.add_stream("mpeg4", rate=1, width=64, height=48)
        if sound is not None:
            audio = out.add_stream(codec, rate=16_000, layout="mono")
            audio.metadata["language"] = "eng"
        texts = []
        for language, text in subtitles:
            source = av.open(io.BytesIO(text.encode()), format="srt")
            texts.append((source, out.add_stream_from_template(source.streams[0])))
            texts[-1][1].metadata["language"] = language
        for second in range(len(colours) * seconds_each):
            frame = av.VideoFrame.from_image(Image.new("RGB", (64, 48), colours[second // seconds_each]))
            frame.pts, frame.time_base = second, Fraction(1)
            out.mux(video.encode(frame))
        if colours:
            out.mux(video.encode())
        if sound is not None:
            frame = av.AudioFrame.from_ndarray(sound[None], format="s16", layout="mono")
            frame.sample_rate, frame.pts = RATE, 0
            out.mux([*audio.encode(frame), *audio.encode()])
        for source, track in texts:
            for packet in source.demux():
                if packet.size:
                    packet.stream = track
                    out.mux(packet)
    return path
