"""What the browser hands back."""

from dataclasses import dataclass

from ...core.errors import ActionError
from ...core.forms import Outgoing


@dataclass(frozen=True)
class Sight:
    url: str
    """Where the tab ended up, which its links are relative to."""
    title: str
    html: str
    buttons: tuple[str, ...]
    pressed: tuple[str, ...]
    unread: str
    failure: ActionError | None
    """A request that failed, which is the likely reason if the page is empty."""
    scrolls: bool = False
    """It may load more as it is scrolled."""
    has_moved: bool = False
    """The last step filled in a form, which led by a GET to another address."""
    held: tuple[Outgoing, ...] = ()
    """What the last form tried to send."""
    is_halted: bool = False
    """The form is not through without that, so the tab shows no result."""
