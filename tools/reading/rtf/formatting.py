"""The formatting that changes what a text means, and the control words that set it."""

from dataclasses import dataclass

from ..notation import Shift
from .syntax import Word

SHIFTS: dict[str, Shift] = {"super": "raised", "sub": "lowered", "up": "raised", "dn": "lowered", "nosupersub": ""}
MIN_SCRIPT_HALF_POINTS = 4
BODY_OUTLINE_LEVEL = 9


@dataclass(slots=True)
class Format:
    """What a group inherits. A change to it ends with the group."""

    font: int
    script: str = ""
    """Which of a run's fonts is meant: that for East Asian text (dbch), for leftward text (rtlch), or the main one."""
    east_asian_font: int | None = None
    leftward_font: int | None = None
    shift: Shift = ""
    is_struck: bool = False
    is_hidden: bool = False
    is_deleted: bool = False
    style: int | None = None
    outline: int = BODY_OUTLINE_LEVEL
    depth: int = 0
    in_table: bool = False

    @property
    def script_font(self) -> int | None:
        return {"dbch": self.east_asian_font, "rtlch": self.leftward_font}.get(self.script)

    def _set_font(self, word: Word) -> None:
        if word.name == "f":
            self.font = word.value or 0
        if self.script == "dbch":
            self.east_asian_font = word.value
        elif self.script == "rtlch":
            self.leftward_font = word.value

    def change(self, word: Word, default_font: int) -> None:
        is_on = word.value != 0
        match word.name:
            case "loch" | "hich" | "dbch" | "ltrch" | "rtlch":
                self.script = word.name
            case "f" | "af":
                self._set_font(word)
            case "super" | "sub" | "nosupersub" if not is_on:
                self.shift = ""
            case "up" | "dn" if word.value is not None and word.value < MIN_SCRIPT_HALF_POINTS:
                self.shift = ""
            case name if name in SHIFTS:
                self.shift = SHIFTS[name]
            case "strike" | "striked":
                self.is_struck = is_on
            case "v":
                self.is_hidden = is_on
            case "deleted" | "mvf":
                self.is_deleted = is_on
            case "plain":
                self.font = default_font
                self.script = ""
                self.east_asian_font = self.leftward_font = None
                self.shift = ""
                self.is_struck = self.is_hidden = self.is_deleted = False
            case "pard":
                self.style = None
                self.outline = BODY_OUTLINE_LEVEL
                self.depth = 0
                self.in_table = False
            case "s":
                self.style = word.value
            case "outlinelevel":
                self.outline = max(word.value or 0, 0)
            case "ilvl":
                self.depth = word.value or 0
            case "intbl":
                self.in_table = True
