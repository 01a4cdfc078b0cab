"""How often a quote is highlighted rightly on its PDF's page: `python benchmarks/highlights.py FOLDER...`.

Sentences and table rows are drawn at random from each PDF's text. Poppler's `pdftotext`, which shares no code with
PDFium, says which words lie under each highlight. One is right if it covers 95% of the quote's letters and digits, and
95% of what it covers is the quote's. The highlighted figures of a row must also stand on one line.
"""

import argparse
import json
import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from webthinker.app.web.evidence.highlights import folded
from webthinker.app.web.evidence.pages import Outline, marked
from webthinker.app.web.evidence.shown import quoted_parts
from webthinker.core.errors import ActionError
from webthinker.core.evidence import Passage
from webthinker.tools.passages import sentences
from webthinker.tools.reading.documents import read_document
from webthinker.tools.reading.pdf.pdfium import open_pdf
from webthinker.tools.reading.recognition import Recognition

MIN_LETTERS = 12
MIN_SHARE = 0.95
NUMBER = re.compile(r"\d[\d,.]*\d")


class Word(NamedTuple):
    letters: str
    x: float
    y: float


def words_on(file: Path, number: int) -> Iterator[Word]:
    """Yield each word with its centre, in shares of the page as it is shown."""
    with closing(open_pdf(file.read_bytes())) as document:
        width, height = document[number - 1].get_size()
    command = ["pdftotext", "-bbox", "-cropbox", "-f", str(number), "-l", str(number), str(file), "-"]
    listing = subprocess.run(command, capture_output=True, text=True, errors="replace", check=True).stdout
    for word in LexborHTMLParser(listing).css("word"):
        left, top, right, bottom = (float(word.attributes[name] or 0) for name in ("xmin", "ymin", "xmax", "ymax"))
        yield Word(folded(word.text()), (left + right) / 2 / width, (top + bottom) / 2 / height)


def covers(outline: Outline, word: Word) -> bool:
    (left, top), _, (right, bottom), _ = outline
    return left <= word.x <= right and top <= word.y <= bottom


def figures_are_level(quote: Passage, under: list[Word], outlines: list[Outline]) -> bool:
    """The same figure often stands in other rows too, where its letters alone would pass."""
    cells = [folded(cell) for cell in quote.text.split("|") if NUMBER.fullmatch(cell.strip(" $()%"))]
    levels = [word.y for word in under if word.letters in cells]
    line = max(outline[2][1] - outline[0][1] for outline in outlines)
    return not levels or max(levels) - min(levels) < line


def verdict(file: Path, quote: Passage) -> str:
    under = []
    outlines = []
    for part in quoted_parts(quote):
        own = marked(file, part).outlines
        under += [word for word in words_on(file, part.number) if any(covers(outline, word) for outline in own)]
        outlines += own
    if not outlines:
        return "not marked"
    wanted = Counter(folded(quote.text))
    covered = Counter("".join(word.letters for word in under))
    shared = (wanted & covered).total()
    if shared < MIN_SHARE * covered.total():
        return "too much"
    # The reader repeats a header in each column that it spans, so a row needs only each of its words once.
    is_row = quote.text.startswith("|")
    has_each_word = {folded(word) for word in quote.text.split()} <= {"", *(word.letters for word in under)}
    if shared < MIN_SHARE * wanted.total() and not (is_row and has_each_word):
        return "too little"
    if is_row and not figures_are_level(quote, under, outlines):
        return "another row"
    return "right"


def sample(file: Path, count: int, seed: int) -> Iterator[tuple[str, Passage]]:
    try:
        page = read_document(file.read_bytes(), file.absolute().as_uri(), recognition=Recognition(max_new_pieces=0))
    except ActionError:
        return
    quotes = [Passage(page, *span) for span in sentences(page.text)]
    quotes = [quote for quote in quotes if len(folded(quote.text)) >= MIN_LETTERS]
    rows = [quote for quote in quotes if quote.text.startswith("|")]
    prose = [quote for quote in quotes if not quote.text.startswith("|")]
    for kind, own in (("sentence", prose), ("row", rows)):
        for quote in random.Random(f"{seed} {file.name}").sample(own, min(count, len(own))):
            yield kind, quote


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--each", type=int, default=8, help="sentences, and as many rows, of each PDF (default: 8)")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    totals = {"sentence": Counter[str](), "row": Counter[str]()}
    for file in sorted(file for folder in arguments.folders for file in folder.glob("*.[pP][dD][fF]")):
        for kind, quote in sample(file, arguments.each, arguments.seed):
            result = verdict(file, quote)
            totals[kind][result] += 1
            if result != "right":
                page = quote.page.page_at(quote.start)
                print(json.dumps({"file": file.name, "page": page, "result": result, "quote": quote.text}), flush=True)
    print(json.dumps(totals))


if __name__ == "__main__":
    main()
