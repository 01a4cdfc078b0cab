"""What is wrong with a report, for the model that may repair it."""

from collections.abc import Iterator, Sequence

from ..agent.plans import unwritten
from ..core.brief import length_of
from ..core.entries import Plan
from ..core.report import Piece, Section, claim_of, claims
from ..tools.terms import terms

MAX_OF_A_KIND = 8
MAX_SHOWN_CHARS = 120
SAME_WORDS = 0.75
THIN = 0.4
"""A section is thin below this part of its share of the report's length."""


def words_in(section: Section) -> int:
    return sum(length_of(piece["text"]) for piece in section["pieces"])


def repeats(first: frozenset[str], second: frozenset[str]) -> bool:
    return len(first) > 3 and len(first & second) >= SAME_WORDS * max(len(first), len(second))


def tally(section: Section) -> str:
    verdicts = [piece["verdict"] for piece in claims([section])]
    return f"{words_in(section)} words, {verdicts.count('supported')} of {len(verdicts)} claims supported"


def failed_claims(section: Section, known: Sequence[Piece] = ()) -> list[str]:
    """A line for each unsupported claim that is not among the known ones."""
    failed = [piece for piece in claims([section]) if piece["verdict"] == "unsupported" and piece not in known]
    return [f"Unsupported: {_with_reason(piece)}" for piece in failed]


def list_problems(sections: Sequence[Section], plan: Plan | None, words: int, share: int) -> str:
    """`words` is the report's length and `share` a section's. Both are 0 if they are not known."""
    body = [section for section in sections if not section.get("summary")]
    total = sum(map(words_in, sections))
    length = f"a length of {total}"
    if words:
        length += f", where {words} was asked for"
    outline = [f"Outline ({length}):"]
    outline += [f"- {section['heading']}: {tally(section)}" for section in sections]
    pieces = [(section["heading"], piece) for section in sections for piece in claims([section])]
    everything = set(terms(" ".join(piece["text"] for section in body for piece in section["pieces"])))

    def failing(verdict: str, cited: bool) -> list[str]:
        found = [
            (name, piece) for name, piece in pieces if (piece["verdict"], bool(piece["support"])) == (verdict, cited)
        ]
        return [f"in {name}: {_with_reason(piece)}" for name, piece in found]

    problems = {
        "Unsupported claim": failing("unsupported", True),
        "Claim with no source": failing("unsupported", False),
        "Uncertain claim": failing("uncertain", True),
        "Repetition": list(_repetitions(body)),
        "Thin section": [f"to fill out: {each['heading']}" for each in body if words_in(each) < THIN * share],
        "Part of the plan": [
            f"not yet covered: {item}"
            for item in unwritten(plan, sections)
            if ":" not in item or not everything.issuperset(terms(item))
        ],
    }
    lines = []
    for kind, found in problems.items():
        lines += [f"- {kind} {problem}" for problem in found[:MAX_OF_A_KIND]]
        if len(found) > MAX_OF_A_KIND:
            lines.append(f"- … and {len(found) - MAX_OF_A_KIND} more")
    if not lines:
        return "\n".join([*outline, "No claim is in doubt, and no planned section is missing."])
    return "\n".join([*outline, "Problems:", *lines])


def _repetitions(sections: Sequence[Section]) -> Iterator[str]:
    earlier: dict[frozenset[str], str] = {}
    for section in sections:
        for piece in (piece for piece in section["pieces"] if piece["kind"] == "sentence"):
            words = frozenset(terms(piece["text"]))
            if first := next((name for other, name in earlier.items() if repeats(words, other)), None):
                yield f"in {section['heading']}, repeating {first}: {_shown(piece)}"
            earlier.setdefault(words, section["heading"])


def _with_reason(piece: Piece) -> str:
    if reason := piece.get("reason"):
        return f"{_shown(piece)} ({reason})"
    return _shown(piece)


def _shown(piece: Piece) -> str:
    text = claim_of(piece)
    if len(text) > MAX_SHOWN_CHARS:
        text = text[:MAX_SHOWN_CHARS] + "…"
    return f"“{text}”"
