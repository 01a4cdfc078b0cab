"""A page's lines as a person reads them, whichever way its text is turned and whichever way its script runs."""

import ctypes
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, groupby, pairwise
from typing import Any, NamedTuple

from pypdfium2 import raw

from ....core.text import well_formed
from ..direction import RIGHT_TO_LEFT, in_logical_order, runs_leftward
from ..notation import STRIKE, in_plain_letters, with_fractions
from ..symbols import LARGE_TEX_FONT, as_drawn_in_pdf, draws_signs_in_pdf, with_signs_joined
from .formulas import space_between, take_formulas
from .layout import GUTTER, HYPHEN, Box, Font, Line, Rule, Span, Word, turned
from .leftward import as_seen
from .pieces import Piece, Pieces, TextPage
from .strokes import rules_among, strokes_of, with_strikes

MAX_LABEL_CHARS = 300
"""If so little of a page's text is turned another way, it labels columns or axes, and keeps its place."""
MAX_HOSTS = 8
MAX_FITTED_PAIRS = 3000
PLAIN_WORD = re.compile(r"[A-Z]?[a-z]{2}")
LETTER = re.compile(r"[^\W\d_]")
WIDE = re.compile(r"[\u2e80-\u9fff\ufe10-\ufe4f\uff00-\uffef]")


class Frame(NamedTuple):
    """The text that is turned one way. Places are given as if it were upright and ran from left to right."""

    lines: list[Line]
    rules: list[Rule]


def frames_of(page: Any, text_page: Any) -> list[Frame]:
    """Return the page's main text first."""
    strokes = strokes_of(page)
    text = TextPage(text_page)
    lines = text.lines()
    counts: Counter[int] = Counter()
    for line in lines:
        for piece in line:
            counts[piece.turn] += len(piece.text)
    turns = [turn for turn, _ in counts.most_common()]
    if turns == [page.get_rotation() // 90]:
        return [_frame(lines, text, rules_among(strokes, turns[0]), _is_bound_on_right(page))]
    frames: list[Frame] = []
    labels: dict[bytes, Piece] = {}
    for turn in reversed(turns):
        page.set_rotation(90 * turn)  # PDFium finds words and their order only in upright text.
        with closing(page.get_textpage()) as upright:
            text = TextPage(upright)
            lines = list(_turned_by(turn, text, labels if turn == turns[0] else {}))
            if turn != turns[0] and counts[turn] <= MAX_LABEL_CHARS:
                labels |= _labels(as_seen(lines, text, _is_bound_on_right(page)), text, turns[0])
            else:
                frames.insert(0, _frame(lines, text, rules_among(strokes, turn), _is_bound_on_right(page)))
    return frames


def _is_bound_on_right(page: Any) -> bool:
    name = ctypes.create_string_buffer(8)
    raw.FPDF_VIEWERREF_GetName(page.pdf, b"Direction", name, len(name))
    return name.value == b"R2L"


def _turned_by(turn: int, text: TextPage, labels: dict[bytes, Piece]) -> Iterator[Pieces]:
    """Yield the lines with that turn. A label stands where the order that draws its first word does."""
    for line in text.lines():
        kept = []
        for piece in line:
            if piece.turn == turn:
                kept.append(piece)
            elif label := labels.pop(text.object_at(piece.index), None):
                kept.append(label)
        if kept:
            yield kept
    yield from ([label] for label in labels.values())


def _labels(lines: list[Pieces], text: TextPage, turn: int) -> dict[bytes, Piece]:
    """Make one piece of each line, placed among the text with that turn."""
    labels: dict[bytes, Piece] = {}
    for line in chain.from_iterable(map(_parted, lines)):
        first = line[0]
        words = " ".join(span.text for span in _spans(line))
        key = text.object_at(first.index)
        if key in labels:
            labels[key].text += f" {words}"
            continue
        box = turned(Box(first.left, first.bottom, line[-1].right, first.top), turn - first.turn)
        labels[key] = Piece(words, *box, first.font, box.bottom, turn, first.index, True, is_glyph=True)
    return labels


def _frame(lines: list[Pieces], text: TextPage, rules: list[Rule], is_bound_on_right: bool) -> Frame:
    lines = with_strikes(as_seen(lines, text, is_bound_on_right), rules, text)
    for line in lines:
        for piece in line:
            if not piece.text.isascii():  # PDFium gives some characters in two halves.
                piece.text = in_plain_letters(well_formed(piece.text.replace("\0", "\ufffd")))
            if draws_signs_in_pdf(piece.font.name):
                _give_signs(piece)
    take_formulas(lines, rules)
    lines = [part for line in _rejoined(lines) for part in _parted(line)]
    lines = _with_gaps_filled(lines)
    _keep_true_hyphens(lines)
    frame = Frame([_spans(line) for line in lines], rules)
    return _in_logical_order(frame)


def _give_signs(piece: Piece) -> None:
    piece.text = as_drawn_in_pdf(piece.text, piece.font.name)
    if LARGE_TEX_FONT.match(piece.font.name) and piece.text != "√":
        # Such a sign hangs from its baseline, and is centred on the line.
        piece.baseline = (piece.bottom + piece.top) / 2 - piece.size / 4
        piece.is_built = True


def _rejoined(lines: list[Pieces]) -> list[Pieces]:
    """Drop the pieces that formulas took, and mend the lines that PDFium broke at a script or in upright columns."""
    whole: list[Pieces] = []
    for line in lines:
        if not (line := [piece for piece in line if piece.text]):
            continue
        if whole and _goes_on(whole[-1][-1], line[0]):
            whole[-1] += line
        elif whole and _is_next_on_line(before := whole[-1][-1], line[0]):
            line[0].is_spaced = line[0].left - before.right > before.height / 8
            whole[-1] += line
        elif whole and len(line) == 1 and _stands_below(whole[-1][-1], line[0]):
            above = whole[-1][-1]
            above.text += line[0].text
            above.bottom, above.baseline = line[0].bottom, line[0].baseline
        else:
            whole.append(line)
    return whole


def _goes_on(before: Piece, piece: Piece) -> bool:
    is_level = abs(before.baseline - piece.baseline) < 0.3 * before.size
    return (before.is_built or piece.is_built) and is_level and piece.left > before.right - 0.3 * before.size


def _is_next_on_line(before: Piece, piece: Piece) -> bool:
    """In some files PDFium breaks the line after every word, or every letter."""
    return before.is_level_with(piece) and -before.height / 10 < piece.left - before.right < before.height / 2


def _stands_below(above: Piece, piece: Piece) -> bool:
    """Chinese and Japanese may be written downward."""
    if len(piece.text) > 1 or not WIDE.match(piece.text) or not WIDE.match(above.text[-1]):
        return False
    is_narrow = above.right - above.left < 1.3 * above.size
    is_in_line = abs(above.middle - piece.middle) < 0.7 * above.size
    return is_narrow and is_in_line and 0 < above.baseline - piece.baseline < 1.7 * above.size


def _parted(line: Pieces) -> Iterator[Pieces]:
    """PDFium misses some line breaks, such as one before a bullet in another font."""
    start = 0
    for place, (before, piece) in enumerate(pairwise(line), 1):
        drop = before.bottom - piece.top
        if (piece.left < before.left + 1 and drop > (before.bottom - before.top) / 4) or drop > 2 * before.size:
            yield line[start:place]
            start = place
    yield line[start:]


def _with_gaps_filled(lines: list[Pieces]) -> list[Pieces]:
    """A browser draws some words, such as those of a formula, after the whole page. They go back to their lines."""
    by_baseline: dict[float, list[Pieces]] = defaultdict(list)
    kept = []
    for line in lines:
        hosts = by_baseline[line[0].baseline // 1]
        if hosts and (host := next((each for each in hosts[-MAX_HOSTS:] if _fits_into(line, each)), None)):
            host[:] = sorted(host + line, key=lambda piece: piece.left)
            for before, piece in pairwise(host):
                if (before in line) != (piece in line):
                    piece.is_spaced = bool(space_between(before, piece, before.text))
        else:
            hosts.append(line)
            kept.append(line)
    return kept


def _fits_into(line: Pieces, host: Pieces) -> bool:
    """Tell whether the line begins or ends next to a word of the host, and covers none."""
    if len(line) * len(host) > MAX_FITTED_PAIRS:
        return False
    gaps = [max(piece.left - other.right, other.left - piece.right) for piece in line for other in host]
    return -0.15 * line[0].size < min(gaps) < 0.4 * line[0].size


def _keep_true_hyphens(lines: list[Pieces]) -> None:
    """A hyphen at a line's end belongs to the word in debt-to-equity, non-GAAP and COVID-19."""
    for above, below in pairwise(lines):
        head, tail = above[-1].text, below[0].text
        if head.endswith(HYPHEN) and (
            "-" in head + tail or not (tail[0].islower() or head.isupper() == tail.isalpha())
        ):
            above[-1].text = head.replace(HYPHEN, f"-{HYPHEN}")


def _spans(line: Pieces) -> Line:
    groups = [[line[0]]]
    for before, piece in pairwise(line):
        height = max(before.top - before.bottom, piece.top - piece.bottom, 0.9 * before.size)
        if -height < piece.left - before.right < GUTTER * height:
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return [_span(group) for group in groups]


def _span(pieces: Pieces) -> Span:
    first = pieces[0]
    _mark_strikes(pieces)
    words = [Word(first.text, first.left, first.right)]
    for before, piece in pairwise(pieces):
        if _is_apart(before, piece, words[-1].text):
            words.append(Word(piece.text, piece.left, piece.right))
        else:
            words[-1] = Word(words[-1].text + piece.text, words[-1].left, piece.right)
    text = " ".join(word.text for word in words)
    if not text.isascii():
        words = [word._replace(text=with_fractions(with_signs_joined(word.text))) for word in words]
        text = " ".join(word.text for word in words)
    level = max(pieces[:3], key=lambda piece: piece.top - piece.bottom) if first.is_glyph else first
    return Span(text, first.left, level.bottom, pieces[-1].right, level.top, words, _font_of(pieces))


def _is_apart(before: Piece, piece: Piece, word: str) -> bool:
    if before.is_built:
        return bool(space_between(before, piece, word) or (piece.is_spaced and PLAIN_WORD.match(piece.text)))
    if piece.is_built:
        return piece.is_spaced or bool(space_between(before, piece, word))
    # A note's mark must not run into the figure that follows it.
    return piece.is_spaced or (
        before.text[-1].isdigit() and piece.text[0].isdigit() and not before.is_level_with(piece)
    )


def _mark_strikes(pieces: Pieces) -> None:
    for is_struck, group in groupby(pieces, key=lambda piece: piece.is_struck):
        if is_struck:
            run = list(group)
            run[0].text = STRIKE + run[0].text
            run[-1].text += STRIKE


def _font_of(pieces: Pieces) -> Font | None:
    """Return the font that the first and the last letter share."""
    first = next((piece for piece in pieces if LETTER.search(piece.text)), None)
    if first and first.font.name == next(each for each in reversed(pieces) if LETTER.search(each.text)).font.name:
        return first.font
    return None


def _in_logical_order(frame: Frame) -> Frame:
    """A page that is read from the right is mirrored, so that its columns and cells come in their order."""
    spans = [span for line in frame.lines for span in line]
    is_leftward = runs_leftward("".join(span.text for span in spans))
    for span in spans:
        if RIGHT_TO_LEFT.search(span.text):
            span.text = in_logical_order(span.text, is_leftward or runs_leftward(span.text))
            span.words = [Word(span.text, span.left, span.right)]
    if not is_leftward:
        return frame
    lines = [[_mirrored(span) for span in reversed(line)] for line in frame.lines]
    return Frame(lines, [rule._replace(left=-rule.right, right=-rule.left) for rule in frame.rules])


def _mirrored(span: Span) -> Span:
    return replace(span, left=-span.right, right=-span.left, words=[Word(span.text, -span.right, -span.left)])
