"""Find a quote of the text that was read among the words that are drawn on a page.

The reader has put columns in order, joined hyphens, built tables and added notation, so only letters and digits are
compared. The whole page's text is laid over the drawn words, the longest runs first, and each drawn word is used once.
That is what tells the cited occurrence of a sentence from its repeats.
"""

import heapq
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ....tools.terms import UNSPACED

TOKEN = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
USED = "\0"
MIN_SHARE = 0.6
"""With fewer of the quote's letters found, a highlight would mislead."""
MIN_LOOSE_LETTERS = 12
"""A shorter run must begin and end where drawn words do, or "12" would be found in "2012"."""
MIN_REPEAT_LETTERS = 4
MIN_ROW_LETTERS = 30
"""A shorter run over several cells may match by chance, where a table is drawn column by column."""
OTHER_LINE_COST = 100
MAX_PLACES = 200


class Box(NamedTuple):
    """A character on a page as it is shown, measured from the top left corner. A space has no size."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    is_sideways: bool = False

    @property
    def corners(self) -> list[tuple[float, float]]:
        return [(self.left, self.top), (self.right, self.top), (self.right, self.bottom), (self.left, self.bottom)]

    def upright(self) -> "Box":
        """A line that runs up or down the page is mirrored, so that it runs across. Doing it again undoes it."""
        if self.is_sideways:
            return Box(self.text, self.top, self.left, self.bottom, self.right, True)
        return self


class _Token(NamedTuple):
    letters: str
    start: int
    end: int
    line: int
    cell: int
    """Where its table's cell begins in the text, or -1 outside a table."""


def highlight(text: str, start: int, end: int, drawn: Sequence[Box]) -> tuple[list[Box], bool]:
    """Return a box for each line of `text[start:end]`, and whether all its words were found.

    `text` is all that was read on the page.
    """
    tokens = list(_tokens(text))
    quoted = [index for index, token in enumerate(tokens) if start < token.end and token.start < end]
    if not quoted:
        return [], False
    page = _Overlay(tokens, drawn)
    page.lay_repeats(range(quoted[0], quoted[-1] + 1))
    found = [index for index in quoted if index in page.places]
    if _length(tokens, found) < MIN_SHARE * _length(tokens, quoted):
        return [], False
    words = [word for index in found for word in page.boxes_of(index)]
    indexes = dict.fromkeys(box for word in words for box in _with_punctuation(word, drawn))
    return _lines([drawn[index] for index in indexes if not drawn[index].text.isspace()]), found == quoted


def folded(text: str) -> str:
    """Return the letters and digits, without case, accents, ligatures or raised forms."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _tokens(text: str) -> Iterator[_Token]:
    for number, line in enumerate(re.finditer(".+", text)):
        for word in TOKEN.finditer(text, *line.span()):
            if letters := folded(word[0]):
                yield _Token(letters, *word.span(), number, text.rfind("|", line.start(), word.start()))


def _length(tokens: Sequence[_Token], indexes: Sequence[int]) -> int:
    return sum(len(tokens[index].letters) for index in indexes)


class _Overlay:
    def __init__(self, tokens: Sequence[_Token], drawn: Sequence[Box]) -> None:
        self.places: dict[int, list[range]] = {}
        """Where each token that was found lies in the drawn letters. A hyphen may have cut it in two."""
        self._tokens = tokens
        self._drawn = drawn
        letters = [folded(box.text) for box in drawn]
        self._letters = self._free = "".join(letters)
        self._owners = [index for index, own in enumerate(letters) for _ in own]
        self._edges = {0, len(self._free)}
        done = 0
        for token in _tokens("".join(own or " " for own in letters)):
            done += len(token.letters)
            self._edges.add(done)
        self._lay(only_certain=True)
        self._lay_hyphenated()
        self._lay(only_certain=False)
        self._lay_hyphenated()

    def boxes_of(self, token: int) -> list[range]:
        return [range(self._owners[part[0]], self._owners[part[-1]] + 1) for part in self.places[token]]

    def lay_repeats(self, among: range) -> None:
        """A cell that spans several columns or rows is drawn once, and the reader repeats it in each."""
        self._free = self._letters
        for run in sorted(self._runs(among), key=lambda run: -_length(self._tokens, run)):
            is_in_table = self._tokens[run.start].cell >= 0
            if is_in_table and _length(self._tokens, run) >= MIN_REPEAT_LETTERS and self.places.keys().isdisjoint(run):
                self._put(run, self._nearest(run, self._places_for(run)))
                self._free = self._letters

    def _lay(self, only_certain: bool) -> None:
        """Runs that fit in only one place are laid first, so that the others can be put beside their neighbours."""
        waiting: list[tuple[int, int, int]] = []
        met: set[range] = set()

        def add(runs: Iterable[range]) -> None:
            for run in set(runs) - met:
                met.add(run)
                heapq.heappush(waiting, (-_length(self._tokens, run), run.start, run.stop))

        add(self._runs(range(len(self._tokens))))
        while waiting:
            run = range(*heapq.heappop(waiting)[1:])
            places = self._places_for(run)
            cells = [list(own) for _, own in groupby(run, key=lambda index: self._tokens[index].cell)]
            if len(cells) > 1 and _length(self._tokens, run) < MIN_ROW_LETTERS:
                add(range(own[0], own[-1] + 1) for own in cells)
            elif not places or not self.places.keys().isdisjoint(run):
                add(self._runs(run))
            elif len(places) == 1 or not only_certain:
                self._put(run, self._nearest(run, places))

    def _lay_hyphenated(self) -> None:
        """Lines may be drawn in any order. The halves of a cut word then lie apart, each beside its neighbour."""
        for index, token in enumerate(self._tokens):
            if index in self.places or not {index - 1, index + 1} <= self.places.keys():
                continue
            start = self.places[index - 1][-1].stop
            end = self.places[index + 1][0].start
            for cut in range(1, len(token.letters)):
                head = token.letters[:cut]
                tail = token.letters[cut:]
                if self._free.startswith(head, start) and self._free.endswith(tail, 0, end):
                    self.places[index] = [range(start, start + len(head)), range(end - len(tail), end)]
                    for part in self.places[index]:
                        self._use(part)
                    break

    def _runs(self, among: range) -> Iterator[range]:
        """Yield the longest runs of tokens that are still to be laid and that the free letters hold."""
        stop = among.start
        for start in among:
            stop = max(stop, start)
            before = stop
            step = 1
            # The step doubles and then halves, since a run is often the whole page.
            while step:
                if stop + step <= among.stop and self._fits(range(start, stop + step), stop):
                    stop += step
                    step *= 2
                else:
                    step //= 2
            if stop > before:
                yield range(start, stop)

    def _fits(self, run: range, new: int) -> bool:
        return self.places.keys().isdisjoint(range(new, run.stop)) and bool(self._places_for(run, 1))

    def _places_for(self, run: range, limit: int = MAX_PLACES) -> list[int]:
        letters = "".join(token.letters for token in self._tokens[run.start : run.stop])
        places: list[int] = []
        place = self._free.find(letters)
        while place >= 0 and len(places) < limit:
            if len(letters) >= MIN_LOOSE_LETTERS or {place, place + len(letters)} <= self._edges:
                places.append(place)
            place = self._free.find(letters, place + 1)
        return places

    def _nearest(self, run: range, places: list[int]) -> int:
        if len(places) == 1 or not self.places:
            return places[0]
        line = self._tokens[run.start].line
        neighbour = min(self.places, key=lambda index: (self._tokens[index].line != line, abs(index - run.start)))
        beside = self._drawn[self.boxes_of(neighbour)[-1][-1]].upright()

        def distance(place: int) -> float:
            box = self._drawn[self._owners[place]].upright()
            return OTHER_LINE_COST * abs(box.bottom - beside.bottom) + abs(box.left - beside.right)

        return min(places, key=distance)

    def _put(self, run: range, start: int) -> None:
        end = start
        for index in run:
            self.places[index] = [range(end, end + len(self._tokens[index].letters))]
            end += len(self._tokens[index].letters)
        self._use(range(start, end))

    def _use(self, part: range) -> None:
        self._free = self._free[: part.start] + USED * len(part) + self._free[part.stop :]


def _with_punctuation(word: range, drawn: Sequence[Box]) -> range:
    def is_punctuation(index: int) -> bool:
        return 0 <= index < len(drawn) and not drawn[index].text.isspace() and not folded(drawn[index].text)

    start = word.start
    stop = word.stop
    while is_punctuation(start - 1):
        start -= 1
    while is_punctuation(stop):
        stop += 1
    return range(start, stop)


def _lines(boxes: Sequence[Box]) -> list[Box]:
    lines: list[Box] = []
    for box in map(Box.upright, boxes):
        if lines and _is_beside(lines[-1], box):
            line = lines.pop()
            box = Box(
                line.text + box.text,
                min(line.left, box.left),
                min(line.top, box.top),
                max(line.right, box.right),
                max(line.bottom, box.bottom),
                box.is_sideways,
            )
        lines.append(box)
    return [line.upright() for line in lines]


def _is_beside(line: Box, box: Box) -> bool:
    heights = (line.bottom - line.top, box.bottom - box.top)
    shared = min(line.bottom, box.bottom) - max(line.top, box.top)
    gap = max(line.left, box.left) - min(line.right, box.right)
    return line.is_sideways == box.is_sideways and shared >= min(heights) / 2 and gap <= 1.5 * max(heights)
