"""Have the scanned pages of a document recognised, if the `ocr` extra is installed."""

import hashlib
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from ..isolation import Allowance
from ..limits import MAX_CPU_SECONDS
from ..recognition import Job, Recognition
from .strips import Scans, Strip

ALLOWANCE = Allowance(2_000_000_000, MAX_CPU_SECONDS, "recognising a page")


def can_recognise() -> bool:
    return find_spec("rapidocr") is not None


def recognise_pages(data: bytes, url: str, numbers: Sequence[int], recognition: Recognition) -> Scans:
    job = Job(url, hashlib.sha256(data).hexdigest(), numbers, _strips, (data,), _text_of, ALLOWANCE, "Recognising")
    scans: Scans = {}
    for number, result in zip(numbers, recognition.results(job), strict=True):
        if isinstance(result, list):
            result = [Strip(*strip) for strip in result]
        scans[number] = result
    return scans


def _strips(data: bytes, number: int) -> list[Strip]:
    from .engine import recognise  # Only the isolated process loads the models.

    return recognise(data, number)


def _text_of(strips: Any) -> str:
    return "\n".join(strip.text for strip in strips)
