"""What recognition finds on a page."""

from typing import NamedTuple

from ....core.errors import ActionError

UNKNOWN = "[?]"
"""Stands for a sign that was not made out."""


class Strip(NamedTuple):
    """Words that stand together: a line of a column, or a cell of a table."""

    text: str
    """Empty if it could not be made out."""
    box: tuple[float, float, float, float]
    """Left, top, right and bottom on the page turned upright, in points, as if it were A4."""
    corners: list[tuple[float, float]]
    """On the page as it is shown, in shares of its width and height. They go clockwise from above the first letter."""


Scans = dict[int, list[Strip] | ActionError | None]
"""By the page's number: its strips, or why it has none, or None if it is left for later."""
