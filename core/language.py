"""Tell Traditional from Simplified Chinese, and keep an answer in its question's script."""

import re
from functools import cache
from typing import Literal

from opencc import OpenCC

Script = Literal["Simplified Chinese", "Traditional Chinese", "Chinese"]

HAN = "\u3400-\u9fff\uf900-\ufaff"
KANA_AND_HANGUL = "\u3040-\u30ff\uac00-\ud7af"


@cache
def _converter(name: str) -> OpenCC:
    return OpenCC(name)


def _convert(name: str, text: str) -> str:
    return re.sub(f"[{HAN}]+", lambda run: _converter(name).convert(run[0]), text)


def simplified(text: str) -> str:
    return _convert("t2s", text)


def chinese_script(text: str) -> Script | None:
    """None for another language, even if it quotes a Chinese name."""
    han = len(re.findall(f"[{HAN}]", text))
    if han <= len(re.findall(r"\b[a-z]+\b", text)) or re.search(f"[{KANA_AND_HANGUL}]", text):
        return None
    if not re.search("[，。？]", text) and re.match(r"\W*(wh(at|o|ere|en|ich|y)|how|is|are|does)\b", text, re.I):
        return None
    traditional, simple = (
        sum(a != b for a, b in zip(text, _convert(way, text), strict=False)) for way in ("t2s", "s2tw")
    )
    if not traditional and not simple:
        return "Chinese"
    return "Traditional Chinese" if traditional >= simple else "Simplified Chinese"


def in_script(text: str, script: Script | None) -> str:
    if script == "Traditional Chinese":
        return _convert("s2tw", text)
    return simplified(text) if script == "Simplified Chinese" else text
