"""RTF as a tree of groups, control words and text.

The libraries for RTF drop what makes 10⁶ differ from 106, and keep hidden and deleted text.
"""

import codecs
import re
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from ..limits import MAX_NESTING, over_limit


class Word(NamedTuple):
    name: str
    value: int | None = None


Group: TypeAlias = "list[Word | bytearray | str | Group]"
"""Bytes are in the encoding of their font, and strings were given in Unicode."""

TOKEN = re.compile(
    rb"(?P<word>\\[a-zA-Z]{1,32}+(?:-?\d{1,10}+)?) ?|\\'(?P<byte>[\da-fA-F]{2})|\\(?P<symbol>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}]+)",
    re.DOTALL,
)
NAME_AND_VALUE = re.compile(r"\\([a-zA-Z]+)(.*)")
SYMBOLS: dict[bytes, Word | str] = {b"~": " ", b"_": "-", b"*": Word("*"), b"\n": Word("par"), b"\r": Word("par")}
CODE_PAGES = {10000: "mac_roman", 20866: "koi8_r", 21866: "koi8_u", 50220: "iso2022_jp", 51932: "euc_jp"}
CODE_PAGES |= {51949: "cp949", 54936: "gb18030", 65001: "utf-8", **{28590 + n: f"iso8859_{n}" for n in range(1, 16)}}


def encoding_of(code_page: int) -> str | None:
    """Return Python's name for one of Windows's code pages, if it has one."""
    name = CODE_PAGES.get(code_page, f"cp{code_page}")
    try:
        codecs.lookup(name)
    except LookupError:
        return None
    return name


@lru_cache(maxsize=4096)
def _word(written: bytes) -> Word:
    found = NAME_AND_VALUE.match(written.decode())
    assert found
    if found[2]:
        return Word(found[1], int(found[2]))
    return Word(found[1])


def parse(data: bytes) -> tuple[Group, bool]:
    """Return the document's group, and whether its end was there."""
    place = data.index(b"{") + 1
    groups: list[Group] = [[]]
    substitutes = [1]  # In each open group, so many characters follow a Unicode one, for programs that lack it.
    to_skip = 0
    # RTF is ASCII, but scripts that fill in a template put their text in as it is.
    has_utf8 = not data.isascii() and data.decode(errors="ignore").encode() == data
    while token := TOKEN.search(data, place):
        place = token.end()
        kind = token.lastgroup
        if kind == "word":
            word = _word(token[kind])
            to_skip = 0
            if word.name == "u" and word.value is not None:
                groups[-1].append(chr(word.value % 0x10000))
                to_skip = substitutes[-1]
            elif word.name == "uc":
                substitutes[-1] = max(word.value or 0, 0)
            elif word.name == "bin":
                place += max(word.value or 0, 0)
            else:
                groups[-1].append(word)
        elif token[0] == b"{":
            to_skip = 0
            if len(groups) > MAX_NESTING:
                raise over_limit(f"its groups are nested more than {MAX_NESTING} levels deep")
            inner: Group = []
            groups[-1].append(inner)
            groups.append(inner)
            substitutes.append(substitutes[-1])
        elif token[0] == b"}":
            to_skip = 0
            if len(groups) > 1:  # Some programs close the document too early, and go on.
                closed = groups.pop()
                substitutes.pop()
                if len(groups) > 1 and _lacks_its_end(closed) and data[place : place + 1] != b"}":
                    groups.pop()
                    substitutes.pop()
            elif not data[place : place + 1000].strip(b"\0\t\r\n }"):
                return groups[0], True
        elif kind == "symbol" and token[kind] in SYMBOLS:
            groups[-1].append(SYMBOLS[token[kind]])
        elif has_utf8 and kind == "text" and not token[0].isascii():
            groups[-1].append(_bytes(token).decode(errors="replace")[to_skip:])
            to_skip = 0
        else:
            text = _bytes(token)
            _add_bytes(groups[-1], text[to_skip:])
            to_skip = max(to_skip - len(text), 0)
    return groups[0], False


def _lacks_its_end(group: Group) -> bool:
    """LibreOffice leaves out a closing brace after a formula of which it writes only a picture."""
    if not group or group[0] != Word("mmath"):
        return False
    return bool(subgroups(group, "nonshppict")) and not subgroups(group, "moMath")


def _bytes(token: re.Match[bytes]) -> bytes:
    if token["byte"]:
        return bytes([int(token["byte"], 16)])
    if token["symbol"]:
        return token["symbol"].strip(b"-|:")  # These mark an optional hyphen and the parts of an index entry.
    return token["text"].translate(None, b"\r\n\0")


def _add_bytes(group: Group, text: bytes) -> None:
    """Neighbours are joined, since a Chinese character's two bytes are written one by one."""
    if group and isinstance(group[-1], bytearray):
        group[-1] += text
    elif text:
        group.append(bytearray(text))


def destination(group: Group) -> str:
    """Return the word that the group opens with, which may say that it is no ordinary text."""
    for item in group[:3]:
        if isinstance(item, Word) and item.name != "*":
            return item.name
        if isinstance(item, list | str) or (isinstance(item, bytearray) and item.strip()):
            break
    return ""


def subgroups(group: Group, name: str) -> list[Group]:
    return [item for item in group if isinstance(item, list) and destination(item) == name]


def words(group: Group) -> dict[str, int | None]:
    return {item.name: item.value for item in group if isinstance(item, Word)}


def plain_text(group: Group, encoding: str) -> str:
    """Return all the text in the group, with no regard to fonts."""
    pieces = []
    for item in group:
        if isinstance(item, list):
            pieces.append(plain_text(item, encoding))
        elif isinstance(item, bytearray):
            pieces.append(item.decode(encoding, "replace"))
        elif isinstance(item, str):
            pieces.append(item)
    return "".join(pieces)
