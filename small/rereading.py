"""After several steps, a small model often answers its last narrow question, or lists all that it met.

So it is asked the user's question once more, with nothing in view but its finds and their passages. That is left out
for a Chinese question, whose answer would then be in the language of the source.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from ..agent.auxiliary import Aux
from ..core.actions import COMPUTE
from ..core.entries import Final
from ..core.evidence import Passage, passage_key
from ..core.language import chinese_script
from ..core.transcript import Transcript
from ..models.protocols import forms
from ..tools.citations import without_marks
from ..tools.passages import sentences
from .chain import MARK, chain_of, form_of, written
from .lines import FOUND, ROW, SO

SPAN = forms.Line("Answer", max_chars=80)
MAX_SPAN_CHARS = 60
"""A longer one is no better than the first answer, and the form may have cut it off."""


def gains_from_rereading(transcript: Transcript) -> bool:
    """Not after one plain search, nor where the answer was worked out. At a limit, what is left is for the check."""
    turns = [turn for turn, _ in transcript.steps()]
    if turns[-1].get("closing") or chinese_script(transcript.request):
        return False
    form = form_of(turns[-1])
    if not written(FOUND, form) or written(SO, form) or written(ROW, form):
        return False
    calls = [call["name"] for turn in turns for call in turn.get("calls", [])]
    return COMPUTE.name not in calls and (len(calls) > 1 or bool(chain_of(transcript).unnamed))


async def reread(aux: Aux, transcript: Transcript, final: Final, passages: Sequence[Passage]) -> Final:
    """The first answer stands unless the second is word for word in what was read."""
    numbers = set(map(int, MARK.findall(final["explanation"])))
    if chain_of(transcript).unnamed:
        # It stopped at a look-up, whose other passages may hold the rest.
        refs = [ref for outcome in transcript.outcomes[-1:] for ref in outcome.get("passages", [])]
        numbers |= {transcript.numbers[passage_key(ref)] for ref in refs}
    shown = {number: passage for number, passage in enumerate(passages, 1) if number in numbers}
    finds = without_marks(final["explanation"], len(passages))
    texts = [f"{passage.page.title}\n{passage.text}" for passage in shown.values()]
    await aux.prime("reread", texts=[], question="")
    reply = await aux.ask("reread", [SPAN], texts=[*texts, finds], question=transcript.request)
    span = dict(forms.read(reply["text"], [SPAN.label])).get(SPAN.label, "") if reply else ""
    # A source's "no" is a word of some other sentence, and backs no verdict.
    if not 0 < len(span) <= MAX_SPAN_CHARS or span.casefold() in ("yes", "no"):
        return final
    words = re.compile(rf"(?<!\w){re.escape(span)}(?!\w)", re.IGNORECASE)
    if found := words.search(finds):
        return {"answer": found[0], "explanation": final["explanation"]}
    for number, sentence in _sentences_of(shown):
        if found := words.search(sentence):
            # The explanation has to back the answer.
            return {"answer": found[0], "explanation": f"{final['explanation']} {sentence} [{number}]"}
    return final


def _sentences_of(shown: Mapping[int, Passage]) -> Iterator[tuple[int, str]]:
    for number, passage in shown.items():
        for start, end in sentences(passage.text):
            yield number, " ".join(without_marks(passage.text[start:end]).split())
