"""The character error on scans of known text: `python benchmarks/scans.py xquad.en.json xquad.zh.json`.

Each file is in SQuAD's format. Its paragraphs are set on pages, in one and in two columns by turns, and each page is
scanned in four ways. The error is the edit distance over the length of the true text, so words in the wrong order
count. White space and the difference between wide and narrow punctuation do not.
"""

import argparse
import json
import random
import re
import time
import unicodedata
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typst
from PIL import Image, ImageFilter
from rapidfuzz.distance import Levenshtein

from webthinker.evals.bench.base import cpu_seconds
from webthinker.tools.reading.documents import read_document

PAGE_BYTES = 3000
PAGE = """#set page(paper: "a4", columns: int(sys.inputs.columns))
#set text(size: 10.5pt, font: ("Libertinus Serif", "Noto Serif CJK SC"))
#set par(justify: true)
#for paragraph in json(bytes(sys.inputs.paragraphs)) { par(paragraph) }"""


class Scanner(NamedTuple):
    name: str
    dots_per_inch: int
    degrees: float = 0
    noise: float = 0
    is_black_and_white: bool = False


SCANNERS = (
    Scanner("clean", 300),
    Scanner("askew and noisy", 150, 2, 12),
    Scanner("sideways", 200, 89, 6),
    Scanner("fax", 110, -0.7, 12, is_black_and_white=True),
)


def pages_of(file: Path, seed: int) -> Iterator[list[str]]:
    articles = json.loads(file.read_bytes())["data"]
    paragraphs = [paragraph["context"] for article in articles for paragraph in article["paragraphs"]]
    random.Random(seed).shuffle(paragraphs)
    page: list[str] = []
    for paragraph in paragraphs:
        if page and len("".join([*page, paragraph]).encode()) > PAGE_BYTES:
            yield page
            page = []
        page.append(paragraph)


def scanned(paragraphs: list[str], columns: int, scanner: Scanner) -> bytes:
    inputs = {"paragraphs": json.dumps(paragraphs), "columns": str(columns)}
    png = typst.compile(PAGE.encode(), format="png", ppi=scanner.dots_per_inch, sys_inputs=inputs)
    assert isinstance(png, bytes), "the text does not fit on one page"
    image = Image.open(BytesIO(png)).convert("L")
    image = image.rotate(scanner.degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    if scanner.noise:
        levels = np.asarray(image.filter(ImageFilter.GaussianBlur(0.5)), float)
        levels += np.random.default_rng(0).normal(0, scanner.noise, levels.shape)
        image = Image.fromarray(levels.clip(0, 255).astype(np.uint8))
    if scanner.is_black_and_white:
        image = image.point(lambda level: 255 * (level > 185)).convert("1")
    image.save(pdf := BytesIO(), "PDF", resolution=scanner.dots_per_inch)
    return pdf.getvalue()


def letters(text: str) -> str:
    return re.sub(r"^#+ |\s", "", unicodedata.normalize("NFKC", text), flags=re.MULTILINE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--pages", type=int, default=6, help="of each file, for each way of scanning (default: 6)")
    parser.add_argument("--seed", type=int, default=2)
    arguments = parser.parse_args()
    for file in arguments.files:
        pages = list(pages_of(file, arguments.seed))[: arguments.pages]
        for scanner in SCANNERS:
            scans = [scanned(page, 1 + place % 2, scanner) for place, page in enumerate(pages)]
            began, cpu_began = time.monotonic(), cpu_seconds()
            texts = [read_document(scan, "file:///scan.pdf").text for scan in scans]
            truths = [letters("".join(page)) for page in pages]
            errors = sum(map(Levenshtein.distance, truths, map(letters, texts)))
            row = {
                "file": file.name,
                "scan": scanner.name,
                "pages": len(pages),
                "characters": len("".join(truths)),
                "error": round(errors / len("".join(truths)), 4),
                "seconds_a_page": round((time.monotonic() - began) / len(pages), 1),
                "cpu_seconds_a_page": round((cpu_seconds() - cpu_began) / len(pages), 1),
            }
            print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
