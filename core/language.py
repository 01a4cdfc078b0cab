"""Tell Traditional from Simplified Chinese, and keep an answer in its question's script."""

import re
from functools import cache
from typing import Literal

from opencc import OpenCC

Script = Literal["Simplified Chinese", "Traditional Chinese", "Chinese"]

HAN = "\u3400-\u9fff\uf900-\ufaff"
KANA_AND_HANGUL = "\u3040-\u30ff\uac00-\ud7af"
HAN_RUN = re.compile(f"[{HAN}]+")
ENGLISH_OPENING = re.compile(r"\W*(wh(at|o|ere|en|ich|y)|how|is|are|does|explain|translate) [a-z]*", re.IGNORECASE)
ENGLISH_GRAMMAR = re.compile(r"\b(the|of|is|are|was|in|about|for|to|and)\b")
CHINESE_GRAMMAR = re.compile("[，。？的是什哪吗嗎呢]")


@cache
def _converter(name: str) -> OpenCC:
    return OpenCC(name)


def simplified(text: str) -> str:
    return HAN_RUN.sub(lambda run: _converter("t2s").convert(run[0]), text)


def _only_in(charset: str, other: str, text: str) -> int:
    """Many characters, such as 台 and 后, belong to both scripts and so show neither."""
    return sum(bool(char.encode(charset, "ignore")) and not char.encode(other, "ignore") for char in text)


def chinese_script(text: str) -> Script | None:
    """None for another language, even if it quotes a Chinese name."""
    han = "".join(HAN_RUN.findall(text))
    english = ENGLISH_OPENING.match(text) or (ENGLISH_GRAMMAR.search(text) and not CHINESE_GRAMMAR.search(text))
    if not han or english or re.search(f"[{KANA_AND_HANGUL}]", text):
        return None
    traditional, simple = _only_in("big5", "gb2312", han), _only_in("gb2312", "big5", han)
    if traditional == simple:
        return "Chinese"
    return "Traditional Chinese" if traditional > simple else "Simplified Chinese"


def in_script(text: str, script: Script | None) -> str:
    """Only phrases in the other script are converted: converting a right one would spoil names such as 岳飛."""
    if script not in ("Traditional Chinese", "Simplified Chinese"):
        return text
    way, wrong, right = ("s2tw", "gb2312", "big5") if script == "Traditional Chinese" else ("t2s", "big5", "gb2312")
    return HAN_RUN.sub(lambda run: _converter(way).convert(run[0]) if _only_in(wrong, right, run[0]) else run[0], text)
