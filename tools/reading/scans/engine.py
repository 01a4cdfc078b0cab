"""Find and recognise the text of one page with RapidOCR. Only for use in an isolated process."""

import math
import re
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from rapidocr import RapidOCR

from ....models.embedded.cores import idle_cores
from ..pictures import Size, image_of
from .ink import Letter, as_written, overlooked
from .strips import Strip

Points = NDArray[np.float64]
READING_SIZE = Size(short_side=1700, pixels=24_000_000)
FINDING_SIZE = Size(short_side=1000, pixels=5_000_000)
"""Lines are found as well on a smaller copy, in a third of the time."""
MIN_SIDE_PIXELS = 12
BORDER_PIXELS = 32
A4_POINTS = 595 * 842
MAX_THREADS = 4
SAMPLED_STRIPS = 3
SURE = 0.95
MIN_CONFIDENCE = 0.8
"""Letters of a script that the model does not know come out as nonsense, with less confidence than this."""
TALL = 2.5
MAX_OVERLOOKED = 100
"""More stray ink than this is a photograph."""


@cache
def _engine() -> Any:
    return RapidOCR(
        params={
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Global.return_word_box": True,
            "Det.limit_side_len": BORDER_PIXELS,  # Otherwise every icon is enlarged to the size of a page.
            "Rec.rec_batch_num": 1,  # A batch is padded to its longest line.
            "EngineConfig.onnxruntime.intra_op_num_threads": min(idle_cores(), MAX_THREADS),
        }
    )


def recognise(data: bytes, number: int) -> list[Strip]:
    """`data` is a PDF or a picture, and `number` counts its pages from 1."""
    image = image_of(data, number, READING_SIZE)
    if min(image.size) < MIN_SIDE_PIXELS or not len(quads := _find(image)):
        return []
    page = _Turned(image, quads, _slope(quads))
    if page.is_upside_down():
        page = _Turned(image, quads, page.angle + math.pi)
    strips = [page.strip(box) for box in page.boxes]
    if len(boxes := overlooked(page.image, page.boxes)) <= MAX_OVERLOOKED:
        strips += [strip for box in boxes if (strip := page.strip(box, SURE)).text]
    return strips


def _find(image: Image.Image) -> Points:
    """Return the four corners of each strip, in the image's pixels."""
    scale = min(FINDING_SIZE.scale_for(*image.size), 1)
    small = image.resize((math.ceil(image.width * scale), math.ceil(image.height * scale)))
    # Text that touches the edge, as in a cropped screenshot, is otherwise missed.
    bordered = np.pad(np.asarray(small), [(BORDER_PIXELS,) * 2, (BORDER_PIXELS,) * 2, (0, 0)], "median")
    quads = _engine()(bordered, use_det=True, use_cls=False, use_rec=False).boxes
    if quads is None:
        return np.empty((0, 4, 2))
    return np.asarray((quads - BORDER_PIXELS) / scale, float)


def _slope(quads: Points) -> float:
    """Return the angle at which most of the text runs, or its opposite."""
    sides = quads[:, [1, 3]] - quads[:, :1]
    lengths = np.linalg.norm(sides, axis=2)
    longer = sides[np.arange(len(quads)), lengths.argmax(axis=1)]
    # The angles run from -45° to 135°, so that neither level nor vertical text is split between the two ends.
    angles = (np.arctan2(longer[:, 1], longer[:, 0]) + np.pi / 4) % np.pi - np.pi / 4
    return float(np.quantile(angles, 0.5, weights=np.ptp(lengths, axis=1) + 1, method="inverted_cdf"))


class _Turned:
    """The page, turned so that text at `angle` runs from left to right."""

    def __init__(self, image: Image.Image, quads: Points, angle: float) -> None:
        self.angle = angle
        self._size = np.array(image.size)
        self.image = image.rotate(math.degrees(angle), Image.Resampling.BICUBIC, expand=True, fillcolor="white")
        self._rotation = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        self._centre = np.array(self.image.size) / 2
        turned = (quads - self._size / 2) @ self._rotation + self._centre
        self.boxes = np.hstack([turned.min(axis=1), turned.max(axis=1)])

    def is_upside_down(self) -> bool:
        """The library's own test, line by line, turns some upright lines over."""
        longest = sorted(self.boxes, key=lambda box: box[0] - box[2])[:SAMPLED_STRIPS]
        crops = [self._crop(box) for box in longest]
        confidence = sum(_read(crop).confidence for crop in crops)
        return confidence < SURE * len(crops) and sum(_read(crop.rotate(180)).confidence for crop in crops) > confidence

    def strip(self, box: Points, min_confidence: float = MIN_CONFIDENCE) -> Strip:
        crop = self._crop(box)
        readings = [_read(crop)]
        if crop.height > TALL * crop.width:  # It may label an axis or a column.
            readings += [_read(crop.rotate(angle, expand=True)) for angle in (90, 270)]
        reading = max(readings, key=lambda reading: reading.confidence)
        text = ""
        if reading.letters and reading.confidence >= min_confidence:
            text = as_written(reading.crop, reading.letters)
        corners = (box[[[0, 1], [2, 1], [2, 3], [0, 3]]] - self._centre) @ self._rotation.T / self._size + 0.5
        left, top, right, bottom = (box * math.sqrt(A4_POINTS / self._size.prod())).round(1).tolist()
        return Strip(text, (left, top, right, bottom), corners.round(4).tolist())

    def _crop(self, box: Points) -> Image.Image:
        left, top, right, bottom = box.round().astype(int).tolist()
        width, height = self.image.size
        left, top = min(max(left, 0), width - 1), min(max(top, 0), height - 1)
        return self.image.crop((left, top, max(min(right, width), left + 1), max(min(bottom, height), top + 1)))


class _Reading(NamedTuple):
    crop: Image.Image
    letters: list[Letter]
    confidence: float


def _read(crop: Image.Image) -> _Reading:
    reading = _engine().recognize_txt([np.asarray(crop)[:, :, ::-1]])  # It takes blue first.
    words = reading.word_results[0]
    columns = [column for word in words.word_cols for column in word]
    letters = [
        Letter(text, column * crop.width / words.line_txt_len)
        for text, column in zip(re.findall(r"\s*\S", reading.txts[0]), columns, strict=True)
    ]
    return _Reading(crop, letters, float(reading.scores[0]))
