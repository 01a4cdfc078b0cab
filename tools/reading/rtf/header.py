"""What an RTF file declares before its text: its encoding, its fonts, its headings' styles and its title."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ..symbols import as_drawn
from ..titles import real_title
from .syntax import Group, Word, encoding_of, plain_text, subgroups, words

CHARSETS = {0: 1252, 2: 28591, 77: 10000, 128: 932, 129: 949, 130: 1361, 134: 936, 136: 950, 161: 1253, 162: 1254}
CHARSETS |= {163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250, 254: 437, 255: 850}
"""The code page for each number that a font gives as its character set."""
OLD_CODE_PAGES = {"mac": 10000, "pc": 437, "pca": 850}
HEADING = re.compile(r"heading ([1-9])|title", re.IGNORECASE)


class Header:
    def __init__(self, document: Group) -> None:
        declared = words(document)
        code_page = next((page for word, page in OLD_CODE_PAGES.items() if word in declared), 1252)
        self.encoding = encoding_of(declared.get("ansicpg") or code_page) or "cp1252"
        self.default_font = declared.get("deff") or 0
        self.is_from_html = "fromhtml" in declared
        self._fonts = {
            number: font for table in subgroups(document, "fonttbl") for number, font in self._listed_fonts(table)
        }
        self.heading_levels: dict[int | None, int] = {}
        self.title_styles: set[int | None] = set()
        for sheet in subgroups(document, "stylesheet"):
            self._add_styles(sheet)
        titles = (title for info in subgroups(document, "info") for title in subgroups(info, "title"))
        self.title = real_title(plain_text(next(titles, []), self.encoding))

    def _listed_fonts(self, table: Group) -> Iterator[tuple[int, tuple[str, str]]]:
        """Yield each font's number, name and encoding. A font need not have a group of its own."""
        number = 0
        encoding = self.encoding
        name = ""
        for item in (inner for entry in table for inner in (entry if isinstance(entry, list) else [entry])):
            match item:
                case Word("f", int(value)):
                    number, name, encoding = value, "", self.encoding
                case Word("fcharset", int(value)):
                    encoding = encoding_of(CHARSETS.get(value, 0)) or self.encoding
                case Word("cpg", int(value)):
                    encoding = encoding_of(value) or encoding
                case bytearray():
                    name += item.decode("latin-1")
            yield number, (name.strip("; "), encoding)

    def _add_styles(self, sheet: Group) -> None:
        for style in (each for each in sheet if isinstance(each, list)):
            name = b"".join(each for each in style if isinstance(each, bytearray)).decode("latin-1")
            number = words(style).get("s")
            if number and (heading := HEADING.fullmatch(re.split("[,;]", name)[0].strip())):
                self.heading_levels[number] = min(int(heading[1] or 1), 6)
                if not heading[1]:
                    self.title_styles.add(number)

    def decoded(self, text: bytearray | str, font: int, script_font: int | None = None) -> str:
        if isinstance(text, bytearray) and not text.isascii() and script_font in self._fonts:
            _, encoding = self._fonts[script_font]
            if encoding != "cp1252":
                with suppress(UnicodeDecodeError):
                    return text.decode(encoding)
        name, encoding = self._fonts.get(font, ("", self.encoding))
        if isinstance(text, bytearray):
            if self.encoding == "utf-8":
                encoding = self.encoding
            text = text.decode(encoding, "replace")
        return as_drawn(text, name)
