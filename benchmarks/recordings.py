"""Measure Whisper on speech that is synthesised from known text: word error, time error and CPU time.

    python benchmarks/recordings.py openai/whisper-tiny openai/whisper-base openai/whisper-small

It needs the media extra, rapidfuzz and the program espeak-ng. English is spoken by two Piper voices, which are fetched
from the hub. Chinese is spoken by eSpeak itself, whose voice is far from any person's. Both recordings have stretches
of silence, noise and music, in which every word is an invention.
"""

import argparse
import io
import json
import re
import statistics
import subprocess
import tempfile
import unicodedata
import wave
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from webthinker.core.evidence import Page
from webthinker.core.language import HAN
from webthinker.evals.bench.base import cpu_seconds
from webthinker.tools.reading.documents import read_file
from webthinker.tools.reading.recognition import Recognition
from webthinker.tools.reading.recordings.weights import model_folder

RATE = 22_050
VOICES = ("en/en_US/ljspeech/medium/en_US-ljspeech-medium", "en/en_US/john/medium/en_US-john-medium")
WORD = re.compile(f"[{HAN}]|[^\\W{HAN}]+")
# They have no numbers, which Whisper may rightly write in digits or in words.
ENGLISH = """Good evening, and welcome to the annual meeting of the river trust.
The old stone bridge was closed in the autumn after engineers found cracks in its northern arch.
Repairs will begin when the water is low enough for scaffolding to stand on the gravel.
Until then a small ferry carries walkers and cyclists between the market and the station.
Volunteers counted more salmon this year than in any season since the weir was removed.
Otters have also returned, although nobody has yet managed to photograph them.
The water is cleaner, mostly because the dairy upstream built a new treatment plant.
We remain worried about fertilizer, which washes off the fields after heavy rain.
Several farmers have agreed to plant willow and alder along their banks.
The roots hold the soil, and the shade keeps the shallows cool in summer.
Our treasurer reports that donations rose while the cost of insurance fell.
Most of the surplus will pay for a classroom in the former pump house.
Teachers may book it free of charge from the beginning of the spring term.
A question was raised about the footpath behind the brewery, which floods every winter.
The council has promised a raised wooden walkway but has not given a date.
We shall write to them again and publish the reply in our newsletter.
The museum has lent us a collection of maps that show how the channel has moved.
They suggest that the island was once joined to the eastern shore.
A student from the university is taking samples of mud to test that idea.
She expects to present her findings at the next meeting.
Please remember that dogs must be kept on a lead while the birds are nesting.
Rubbish can be left in the green bins beside the boat house.
Finally, the committee thanks everyone who helped during the storm.
Tea and biscuits are waiting at the back of the hall.""".splitlines()
CHINESE = """大家好，欢迎参加今天的会议。
我们今天要讨论城市的交通问题。
这座大桥已经使用了很多年。
工程师发现桥上有很多问题。
政府决定明年开始修理这座桥。
学生可以免费参观新的图书馆。
今年的天气比去年更冷。
河里的水现在非常干净。
很多人喜欢在周末去公园散步。
如果你有问题，请给我们打电话。
我们希望得到大家的支持。
今天的会议到这里结束，谢谢大家。""".splitlines()

Samples = NDArray[np.float32]


@cache
def _voice(name: str) -> tuple[Any, dict[str, Any]]:
    config = json.loads(Path(hf_hub_download("rhasspy/piper-voices", f"{name}.onnx.json")).read_bytes())
    onnxruntime.set_seed(0)
    return onnxruntime.InferenceSession(hf_hub_download("rhasspy/piper-voices", f"{name}.onnx")), config


def piper(sentence: str, voice: str) -> Samples:
    session, config = _voice(voice)
    numbers = config["phoneme_id_map"]
    command = ["espeak-ng", "-q", "--ipa", "-v", config["espeak"]["voice"]]
    phonemes = ""
    for clause, mark in re.findall(r"([^,.]+)([,.])", sentence):
        phonemes += subprocess.check_output([*command, clause], text=True).strip()
        phonemes += f"{mark} "
    symbols = [each for each in unicodedata.normalize("NFD", f"^{phonemes.strip()}") if each in numbers]
    ids = [number for each in symbols for number in numbers[each] + numbers["_"]] + numbers["$"]
    given = {"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": np.array([0.6, 1, 0.8], "f")}
    samples: Samples = session.run(None, given)[0].ravel()
    return samples * np.float32(0.6 / np.abs(samples).max())


def espeak(sentence: str) -> Samples:
    data = subprocess.check_output(["espeak-ng", "-v", "cmn-latn-pinyin", "-s", "150", "--stdout", sentence])
    with wave.open(io.BytesIO(data)) as file:
        return (np.frombuffer(file.readframes(len(data)), np.int16) / 32768).astype(np.float32)


def interludes() -> list[Samples]:
    """Twelve seconds each of silence, noise and chords."""
    random = np.random.default_rng(0)
    time = np.arange(RATE // 2) / RATE
    notes = [220 * 2 ** (step / 12) for step in random.choice([0, 2, 4, 7, 9, 12], 24)]
    chords = [
        sum(np.sin(2 * np.pi * note * ratio * time) for ratio in (1, 1.5, 2)) * np.exp(-4 * time) for note in notes
    ]
    sounds = [np.zeros(12 * RATE), random.normal(0, 0.05, 12 * RATE), 0.15 * np.concatenate(chords)]
    return [sound.astype(np.float32) for sound in sounds]


def record(spoken: list[Samples], path: Path) -> tuple[list[float], list[tuple[float, float]]]:
    """Write the recording. Return when each sentence begins, and the spans without speech."""
    parts: list[Samples] = []
    starts = []
    speechless = []
    waiting = interludes()
    for number, samples in enumerate(spoken, 1):
        starts.append((sum(map(len, parts)) + int(np.argmax(np.abs(samples) > 0.02))) / RATE)
        parts += [samples, np.zeros(RATE * 2 // 5, np.float32)]
        if number % (len(spoken) // 3) == 0:
            start = sum(map(len, parts)) / RATE
            parts.append(waiting.pop())
            speechless.append((start, start + len(parts[-1]) / RATE))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.concatenate(parts) * 32767).astype(np.int16).tobytes())
    return starts, speechless


def errors(page: Page, sentences: list[str], starts: list[float]) -> tuple[float, list[float]]:
    """The share of wrong words or Chinese characters, and how far each sentence's cited time is off."""
    said = [(word, number) for number, each in enumerate(sentences) for word in WORD.findall(each.lower())]
    heard = list(WORD.finditer(page.text.lower()))
    edits = Levenshtein.editops([word for word, _ in said], [word[0] for word in heard])
    off: dict[int, float] = {}
    for block in edits.as_matching_blocks():
        for step in range(block.size):
            number = said[block.a + step][1]
            off.setdefault(number, abs((page.time_at(heard[block.b + step].start()) or 0) - starts[number]))
    return len(edits) / len(said), list(off.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+")
    models = parser.parse_args().models
    english = [piper(sentence, VOICES[place // 4 % 2]) for place, sentence in enumerate(ENGLISH)]
    print("| Model | Speech | Minutes | Wrong | Time error, median | Worst | Invented cues | CPU s a minute |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name, sentences, spoken in (("English", ENGLISH, english), ("Chinese", CHINESE, [*map(espeak, CHINESE)])):
            path = Path(folder, f"{name}.wav")
            starts, speechless = record(spoken, path)
            for model in models:
                model_folder(model)  # Fetching and converting are not counted.
                before = cpu_seconds()
                page = read_file(path, Recognition(speech_model=model))
                seconds = cpu_seconds() - before
                minutes = page.times[-1][1] / 60
                wrong, off = errors(page, sentences, starts)
                invented = sum(start < second < end - 1 for _, second in page.times[:-1] for start, end in speechless)
                print(
                    f"| {model} | {name} | {minutes:.1f} | {wrong:.1%} | {statistics.median(off or [np.nan]):.1f} s | "
                    f"{max(off, default=np.nan):.1f} s | {invented} | {seconds / minutes:.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
