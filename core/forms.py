"""A page's forms, and the requests that wait for the user's approval."""

from typing import Any, Literal, NamedTuple, Self

from typing_extensions import TypedDict

BUTTON = "button"
"""Among the values that fill a form, this name chooses the button that sends it."""
SEND_FORM = "send form"
"""What the user is asked to approve begins so, if it is a request that could change something."""
NEVER_FILLED = ("password", "file")


class Choice(NamedTuple):
    label: str
    value: str
    mark: str = ""
    """Finds its element while a browser has the page open."""


class Field(NamedTuple):
    name: str
    """What a model calls it, which is unique on its page. A hidden field has none."""
    label: str
    kind: str
    """An input's type, or `select`, `multiple` or `textarea`. Boxes and radio buttons of one name are one field."""
    sent_as: str
    values: tuple[str, ...] = ()
    choices: tuple[Choice, ...] = ()
    mark: str = ""


class Button(NamedTuple):
    """It sends a form, and may send it elsewhere than the others do."""

    label: str
    action: str
    method: str
    sent_as: str = ""
    value: str = ""
    mark: str = ""
    is_picture: bool = False
    """It sends the place at which it was pressed."""


class Form(NamedTuple):
    action: str
    """Empty if only the page's scripts know what to do with its fields."""
    method: str
    fields: tuple[Field, ...]
    buttons: tuple[Button, ...] = ()
    scripted: bool = False
    """Scripts may have a part in sending it, so a browser does it best."""
    multipart: bool = False
    charset: str = ""
    """The encoding in which it is sent: its own, or else its page's."""

    @classmethod
    def from_json(cls, values: list[Any]) -> Self:
        action, method, fields, buttons, *rest = values
        return cls(action, method, tuple(map(_field, fields)), tuple(Button(*each) for each in buttons), *rest)


NO_FORM = Form("", "GET", (), scripted=True)
"""It stands for the page as a whole, when a button is pressed that only scripts give a meaning."""


def _field(stored: list[Any]) -> Field:
    name, label, kind, sent_as, values, choices, mark = stored
    return Field(name, label, kind, sent_as, tuple(values), tuple(Choice(*each) for each in choices), mark)


class Outgoing(TypedDict):
    """A request that could change something. What the user approves is sent from this record, byte for byte."""

    method: str
    url: str
    headers: dict[str, str]
    body: str
    """In Base64."""
    trusted: bool
    """It may reach a private address that the user has named."""
    answer: Literal["page", "data"]
    """What comes back: a page, or data for a script."""
    place: int
    """How many requests a script had made to the same place before it."""
    charset: str
    """The encoding of its text, in which the user is shown it."""


class Held(TypedDict):
    """What a call of `navigate` would send, and has not."""

    id: str
    url: str
    steps: list[str]
    requests: list[Outgoing]
    visit: list[str]
    """What the call's outcome has as `opened`, once it is sent."""
