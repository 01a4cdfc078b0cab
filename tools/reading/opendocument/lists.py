"""The numbers of list items and headings, which a file does not store."""

from ..office.word_styles import numeral
from .styles import Properties

NUMERALS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}


class Counter:
    def __init__(self, levels: dict[int, Properties]) -> None:
        self._levels = levels
        self._counts: dict[int, int] = {}

    def next_label(self, level: int, start: str = "") -> str:
        """Count an item, and return its number as it is shown ("2.1", "(a)"). That is empty for a bullet."""
        style = self._levels.get(level, {})
        self._counts = {outer: count for outer, count in self._counts.items() if outer <= level}
        self._counts[level] = self._counts.get(level, self._first(level) - 1) + 1
        if start:
            self._counts[level] = int(start)
        if not style.get("num-format"):
            return ""
        shown = range(max(level + 1 - int(style.get("display-levels", 1)), 1), level + 1)
        return style.get("num-prefix", "") + ".".join(map(self._number, shown)) + style.get("num-suffix", "")

    def _first(self, level: int) -> int:
        return int(self._levels.get(level, {}).get("start-value", 1))

    def _number(self, level: int) -> str:
        kind = NUMERALS.get(self._levels.get(level, {}).get("num-format", ""), "decimal")
        return numeral(self._counts.get(level, self._first(level)), kind)
