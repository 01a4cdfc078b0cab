"""Read a subtitle file: SubRip, WebVTT, SubStation Alpha, TTML, SAMI or MicroDVD."""

import html
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ....core.errors import ActionError
from ....core.evidence import Page
from ..isolation import isolated
from .rolling import without_repeats
from .transcript import Cue, timed_page

if TYPE_CHECKING:
    from pysubs2 import SSAEvent

SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa", ".ttml", ".dfxp", ".smi", ".sami", ".sub")
OPENING_CHARS = 2000
TIME = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,3})?"
TIMING = re.compile(rf"[ \t]*({TIME})[ \t]*--?>[ \t]*({TIME})")
# By the names that pysubs2 has for the formats.
OPENINGS = {
    "vtt": re.compile(r"WEBVTT(?:\s|\Z)"),
    "srt": re.compile(r"(?:\d+\s+)?\d+:\d+:\d+[.,]\d+ *--> *\d+:\d+:\d+"),
    "ass": re.compile(r"\[Script Info\]", re.IGNORECASE),
    "ttml": re.compile(r"(?:<[?!][^>]*>\s*)*<(?:\w+:)?tt\s[^>]*http://www\.w3\.org/ns/ttml"),
    "sami": re.compile(r"<SAMI>", re.IGNORECASE),
    "microdvd": re.compile(r"\{\d+\}\{\d+\}"),
}
NOT_A_CUE = re.compile(r"\n\n(?:NOTE|STYLE|REGION)\b.*(?:\n(?!.*-->).+)*")
VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]+)>")
# Other angle brackets and braces are text, as in "x <y".
MARKUP = re.compile(r"<rt>[^<]*|</?(?:[biuscv]|font|span|lang|ruby|rt)(?:[ .][^<>]*)?>|\{\\[^{}]*\}", re.IGNORECASE)
LINE_BREAK = re.compile(r"\\N|<br ?/?>")


def read_subtitles(text: str, url: str, name: str, suffix: str) -> Page | None:
    """Return None for a text that is no subtitle file."""
    opening = text[:OPENING_CHARS].lstrip()
    kind = next((kind for kind, pattern in OPENINGS.items() if pattern.match(opening)), None)
    if not kind and suffix in (".srt", ".vtt") and any(map(TIMING.match, text.splitlines())):
        kind = "srt"
    if not kind:
        return None
    return isolated(_read, text, kind, url, name)


def in_order(cues: Iterable[Cue]) -> list[Cue]:
    """The cues that have words, by their time, with each line said once."""
    shown = []
    for cue in cues:
        if lines := [" ".join(line.split()) for line in cue.text.splitlines() if line.strip()]:
            shown.append(cue._replace(text="\n".join(lines)))
    return without_repeats(sorted(shown, key=lambda cue: cue.start))


def _read(text: str, kind: str, url: str, name: str) -> Page:
    from pysubs2 import SSAFile
    from pysubs2.exceptions import UnknownFPSError

    text = "\n".join(text.strip().splitlines())
    if kind in ("srt", "vtt"):
        events = SSAFile.from_string(_as_plain_subrip(text, kind), "srt", keep_html_tags=True)
        return timed_page(url, name, in_order(map(_marked_up_cue, events)))
    if kind == "ass" and re.search(r"^\[V4 Styles\]", text, re.IGNORECASE | re.MULTILINE):
        kind = "ssa"
    try:
        events = SSAFile.from_string(text, kind)
    except UnknownFPSError as error:
        raise ActionError("its subtitles count frames and give no frame rate; save them as .srt") from error
    except (ValueError, SyntaxError, LookupError) as error:
        raise ActionError(f"its subtitles are damaged ({str(error)[:100]})") from error
    cues = [Cue(each.start / 1000, each.end / 1000, each.plaintext, each.name) for each in events if each.is_text]
    return timed_page(url, name, in_order(cues))


def _as_plain_subrip(text: str, kind: str) -> str:
    """Bring the cues into the one shape that pysubs2 reads whole.

    It would take a WebVTT cue's name or a note for speech, a line with two times for a new cue, and a last line
    such as "1874" for the next cue's number.
    """
    lines: list[str] = []
    if kind == "vtt":
        text = NOT_A_CUE.sub("", text)
    else:
        lines = ["0:00:00,000 --> 0:00:00,000", ""]  # What stands before the first cue is kept too.
    for line in text.split("\n"):
        if timing := TIMING.match(line):
            has_name = kind == "vtt" and lines[-2:-1] == [""]
            if lines and (has_name or (kind == "srt" and lines[-1].strip().isdecimal())):
                lines.pop()
            lines += ["", "0", " --> ".join(map(_in_full, timing.groups()))]
        else:
            lines.append(re.sub(rf"<{TIME}>", "", line).replace(":", "&#58;"))
    return "\n".join([*lines, "", "0"])


def _in_full(time: str) -> str:
    whole, _, fraction = time.replace(",", ".").partition(".")
    return f"{'0:' * (2 - whole.count(':'))}{whole},{fraction or 0}"


def _marked_up_cue(event: "SSAEvent") -> Cue:
    text = LINE_BREAK.sub("\n", event.text)
    speaker = ""
    if len(voices := VOICE.findall(text)) == 1:
        speaker = html.unescape(voices[0])
    else:
        text = VOICE.sub(r"\1: ", text)
    return Cue(max(event.start, 0) / 1000, event.end / 1000, html.unescape(MARKUP.sub("", text)), speaker)
