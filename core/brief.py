"""The language and length that a topic or the settings ask of a report."""

import re

from .entries import Brief
from .errors import UsageError
from .language import HAN, Script, chinese_script
from .settings import Settings

LONGEST_REPORT = 50_000
CHARACTERS_PER_WORD = 1.6
SPELLINGS = {
    "Traditional Chinese": "traditional chinese|zh[-_](?:tw|hk|hant)|[繁正][体體](?:中文|字)?",
    "Simplified Chinese": "simplified chinese|zh[-_](?:cn|hans)|[简簡][体體](?:中文|字)?",
    "Chinese": "chinese|mandarin|zh|中文|[汉漢][语語]",
    "English": "english|en(?:[-_][a-z]{2})?|英[文语語]",
    "Japanese": "japanese|ja|日[文语語]",
    "French": "french|fr|法[文语語]",
    "German": "german|de|德[文语語]",
    "Spanish": "spanish|es|西班牙[文语語]",
}
# "Trends in Chinese cinema" asks for no language.
ASKED_LANGUAGE = re.compile(
    r"(?:(?:\b(?:write|written|answer|reply|respond|report|words|please)\b[^.\n]{0,40}?|^|[,.;(] ?)\bin "
    r"((?:traditional |simplified )?[a-z]{4,9})(?= ?(?:[,.;:)]|$|please|and\b|of about|with\b)))"
    rf"|[用以]([{HAN}]{{2,4}}?)(?:[来來]?(?:[写寫]|撰|回答|[输輸]出|作答|呈|介[绍紹]|[比总總]))|的([{HAN}]{{2,4}})[报報]告",
    re.IGNORECASE | re.MULTILINE,
)
NUMBER = r"\d{1,2},\d{3}|\d{2,6}"
ASKED_LENGTH = re.compile(
    rf"(?<![\d,])(?:({NUMBER}) ?(?:[-–~到至]|to) ?)?({NUMBER}|[一二两兩三四五六七八九\d][百千万萬](?:[一-九五][百千])?)"
    r"[ -]?(?:words?\b|(?:Chinese )?characters\b|[个個]?字(?![节節符段元]))",
    re.IGNORECASE,
)


def brief_for(topic: str, settings: Settings, usual_words: int) -> Brief:
    asked = ("".join(groups) for groups in ASKED_LANGUAGE.findall(topic))
    language = next(filter(None, map(_named, asked)), "")
    if not language and settings.language:
        language = _named(settings.language) or settings.language
    if language in ("", "Chinese"):
        own = chinese_script(topic)
        language = own if own and own != "Chinese" else "Simplified Chinese" if own or language else ""
    usual = round(usual_words * (CHARACTERS_PER_WORD if script_of(language) else 1))
    words = asked_length(topic) or settings.words or usual
    if words > LONGEST_REPORT:
        raise UsageError(f"A report may have {LONGEST_REPORT:,} words, and {words:,} were asked for. Ask for fewer.")
    return {"language": language, "words": words}


def asked_length(text: str) -> int | None:
    from cn2an import cn2an

    if not (found := ASKED_LENGTH.search(text)):
        return None
    ends = [int(cn2an(end.replace(",", ""), "smart")) for end in found.groups() if end]
    return sum(ends) // len(ends)


def _named(spelling: str) -> str:
    return next((name for name, known in SPELLINGS.items() if re.fullmatch(known, spelling, re.IGNORECASE)), "")


def script_of(language: str) -> Script | None:
    scripts: tuple[Script, ...] = ("Simplified Chinese", "Traditional Chinese")
    return next((script for script in scripts if script == language), None)


def length_of(text: str) -> int:
    """Words, with each Chinese character as one."""
    return len(re.findall(rf"[{HAN}]|[^\W{HAN}][^\s{HAN}]*", text))
