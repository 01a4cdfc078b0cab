"""A message, decoded. The isolated process makes one from MIME or from Outlook's format."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

SHOWN_HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Newsgroups")


class Body(NamedTuple):
    kind: Literal["plain", "html", "rtf"]
    text: str
    fallback: str = ""
    """The plain alternative, for when the richer one has no text."""


class Attachment(NamedTuple):
    name: str
    data: bytes
    content_type: str = ""
    charset: str | None = None


@dataclass
class Message:
    subject: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    day: str = ""
    """In ISO form, and in the sender's time zone if that is known."""
    bodies: list[Body] = field(default_factory=list)
    attachments: "list[Attachment | Message]" = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    saved_from: str | None = None
    """If it is a saved web page and no mail, this is the page's address, which may be empty."""
