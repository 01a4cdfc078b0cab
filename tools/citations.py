"""Turn the passage numbers in a model's text into sources and exact quotes."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from ..core.evidence import Passage
from .passages import sentences
from .terms import terms

MARK = r"[\[【]\^?\d{1,4}(?:\s?[,，、–-]\s?\d{1,4}){0,20}[\]】]"
MARKS = re.compile(rf"`[^`\n]*`|(?P<space>[ ]?)(?P<marks>(?:{MARK}(?:,?[ ]?(?={MARK}))?)+)")
OTHER_MARK = re.compile(
    r"[(（\[]\s?(?:see |sources? |passages? |[来來]源|[见見]){1,2}\[?(\d{1,3}(?:\s?[,，]\s?\d{1,3}){0,9})\]?[)）\]]"
    r"|【(\d{1,3})†[^】]{0,40}】|［([\d，, ]{1,30})］|(?:[(（]|<sup>)\[([\d,\[\] ]{1,30})\](?:[)）]|</sup>)",
    re.IGNORECASE,
)
MARKS_AFTER_STOP = re.compile(rf"([.!?。！？][\"”’」)*]{{0,3}})((?:[ ]?{MARK})+)[.。]?")
LITERAL = re.compile(r"`[^`\n]*`|(?P<literal>\b[A-Za-z_][\w.]{0,80}(?<!\.)(?:\[\d+\])+|\[\d+(?:, ?\d+)+\])", re.ASCII)
MARKDOWN_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\(([^()\s]+:[^()\s]*)\)")
ADDRESS = re.compile(
    r"(?i:(?:https?|file|ftp)://|(?<![a-z/])www\.|(?<![\w./-])[a-z\d.-]{1,60}\.(?:com|org|net|edu|gov|io|cn)/)[^\s<>\"'`)\]|，。；）]*[^\s<>\"'`)\]|，。；）.,;:]"
)
# Shares of a claim's terms that a passage holds.
CLEAR_MATCH, CLEARLY_BETTER = 0.6, 0.3


@dataclass(frozen=True)
class Cited:
    claim: str
    passage: Passage


def tidy_marks(text: str) -> str:
    """Every mark in one spelling, and inside its sentence."""
    return MARKS_AFTER_STOP.sub(r"\2\1", OTHER_MARK.sub(lambda mark: f"[{''.join(filter(None, mark.groups()))}]", text))


def rewrite_marks(text: str, count: int, write: Callable[[list[int]], Sequence[int]]) -> str:
    """Replace each group of marks by `write(its valid numbers)`. Code, `argv[0]` and `[2019]` are not marks."""

    def replace(found: re.Match[str]) -> str:
        if not found["marks"]:
            return found[0]
        numbers = [
            number
            for low, high in re.findall(r"(\d+)(?:\s?[–-]\s?(\d+))?", found["marks"])
            for number in range(int(low), min(int(high or low), int(low) + 20) + 1)
        ]
        valid = [number for number in dict.fromkeys(numbers) if 1 <= number <= count]
        subscript = not found["space"] and re.match(r"[A-Za-z_]", text[found.start() - 1 : found.start()])
        if not valid and (subscript or not numbers or not 0 < min(numbers) < 1000):
            return found[0]
        marks = "".join(f"[{number}]" for number in dict.fromkeys(write(valid)))
        return found["space"] + marks if marks else ""

    return MARKS.sub(replace, text)


def literals_as_code(text: str, passages: Sequence[Passage]) -> str:
    """`argv[1]` and `[64, 128]` look like marks. They are not, if a passage has them."""

    def replace(found: re.Match[str]) -> str:
        literal = found["literal"] and any(found[0] in passage.text for passage in passages)
        return f"`{found[0]}`" if literal else found[0]

    return LITERAL.sub(replace, text)


def closest(text: str, passages: Sequence[Passage]) -> list[Passage]:
    wanted = set(terms(text))
    return sorted(passages, key=lambda passage: -len(wanted.intersection(terms(passage.text))))


def without_marks(text: str, count: int) -> str:
    return rewrite_marks(text, count, lambda _: []).strip()


def cite(
    text: str, passages: Sequence[Passage], number_of: Callable[[Passage], int], attribute: bool = True
) -> tuple[str, list[Cited]]:
    """Renumber the marks by `number_of`, and pair each marked sentence with its passages.

    A mark moves to another passage if that one plainly holds the sentence and the cited one does not. With `attribute`,
    a text without any mark gets them wherever a passage plainly holds a sentence.
    """
    text = tidy_marks(text)
    held = [set(terms(f"{passage.page.title} {passage.heading} {passage.text}")) for passage in passages]
    unmarked = attribute and without_marks(text, len(passages)) == text.strip()
    cited: list[Cited] = []

    def marked(sentence: str) -> str:
        claim = without_marks(sentence, len(passages))
        wanted = set(terms(claim))
        shares = [_share(wanted, words) for words in held]
        best = max(shares, default=0)

        def write(numbers: list[int]) -> list[int]:
            if numbers and best >= CLEAR_MATCH and all(shares[n - 1] <= best - CLEARLY_BETTER for n in numbers):
                numbers = [shares.index(best) + 1]
            # Small models cite all that they have read. A far weaker passage stays only if it adds a word.
            if numbers and shares[(main := max(numbers, key=lambda n: shares[n - 1])) - 1] >= CLEAR_MATCH:
                rest, floor = wanted - held[main - 1], shares[main - 1] - CLEARLY_BETTER / 2
                numbers = [n for n in numbers if shares[n - 1] > floor or rest & held[n - 1]]
            cited.extend(Cited(claim.strip("|-* "), passages[number - 1]) for number in numbers)
            return [number_of(passages[number - 1]) for number in numbers]

        if unmarked and best >= CLEAR_MATCH:
            sentence = re.sub(r"(?=[.。 |]*\Z)", f" [{shares.index(best) + 1}]", sentence, count=1)
        return rewrite_marks(sentence, len(passages), write)

    parts, done = [], 0
    for start, end in _claims(text, len(passages)):
        parts += [text[done:start], marked(text[start:end])]
        done = end
    return "".join(parts) + text[done:], list(dict.fromkeys(cited))


def _share(claim: set[str], passage: set[str]) -> float:
    """Against an English passage, a Chinese claim is judged by its names and figures, if it has a few."""
    latin = set(filter(str.isascii, claim))
    judged = latin if len(latin) >= 3 and all(map(str.isascii, passage)) else claim
    return len(judged & passage) / (len(judged) or 1)


def _claims(text: str, count: int) -> Iterator[tuple[int, int]]:
    """A mark covers what stands since the last mark of its line. A table's row is one claim."""
    for line in re.finditer(".+", text):
        opened, spans = None, [(0, len(line[0]))] if line[0].startswith("|") else list(sentences(line[0]))
        marked = [without_marks(line[0][start:end], count) != line[0][start:end].strip() for start, end in spans]
        for index, (start, end) in enumerate(spans):
            opened = start if opened is None else opened
            if marked[index] or not any(marked[index:]):
                yield line.start() + opened, line.start() + end
                opened = None


def without_unread_addresses(text: str, passages: Sequence[Passage], known: Collection[str]) -> str:
    """An address may stand only if the run met it."""

    def met(address: str) -> bool:
        return any(scheme + address.partition("#")[0] in known for scheme in ("", "http://", "https://")) or any(
            address in passage.text for passage in passages
        )

    text = MARKDOWN_LINK.sub(lambda link: f"[{link[1]}]" if link[1].isdigit() else link[1], text)
    return ADDRESS.sub(lambda address: address[0] if met(address[0]) else "…", text)
