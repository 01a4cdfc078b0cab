"""Decode a message that Outlook saved. It is a Compound File with a stream for each property, as [MS-OXMSG] says."""

import struct
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

from compressed_rtf import decompress
from olefile import OleFileIO

from ....core.decoding import UnknownEncoding, decoded, decoded_html
from ..compound import open_compound
from ..draft import one_line
from ..limits import MAX_MAIL_DEPTH, over_limit
from ..rtf.syntax import encoding_of
from .message import Attachment, Body, Message
from .mime import TOO_DEEP, parse_mime

# The numbers of properties, from [MS-OXPROPS].
SUBJECT = 0x0037
SENT_TIME = 0x0039
TRANSPORT_HEADERS = 0x007D
RECIPIENT_TYPE = 0x0C15
SENDER_NAME = 0x0C1A
SENDER_ADDRESSES = (0x5D01, 0x0C1F)
DELIVERY_TIME = 0x0E06
PLAIN_BODY = 0x1000
RTF_BODY = 0x1009
HTML_BODY = 0x1013
DISPLAY_NAME = 0x3001
RECIPIENT_ADDRESSES = (0x39FE, 0x3003)
ATTACHED_DATA = 0x3701
ATTACHMENT_NAMES = (0x3707, 0x3704, DISPLAY_NAME)
ATTACHMENT_TYPE = 0x370E
INTERNET_CODE_PAGE = 0x3FDE
MESSAGE_CODE_PAGE = 0x3FFD

RECIPIENT_HEADERS = {1: "To", 2: "Cc", 3: "Bcc"}
EPOCH = datetime(1601, 1, 1, tzinfo=UTC)
# The table of properties has a header whose length depends on what it describes.
MESSAGE_HEADER_BYTES = 32
ENCLOSED_HEADER_BYTES = 24
PART_HEADER_BYTES = 8


def parse_outlook(data: bytes) -> Message:
    with open_compound(data) as file:
        folders = file.listdir(streams=False, storages=True)
        return _message(_Storage(file, [], MESSAGE_HEADER_BYTES), folders)


class _Storage:
    """The properties of a message, a recipient or an attachment."""

    def __init__(self, file: "OleFileIO[str]", path: list[str], header_bytes: int, charset: str | None = None) -> None:
        self.file = file
        self.path = path
        table = self._stream("__properties_version1.0")[header_bytes:]
        entries = struct.iter_unpack("<HH4xQ", table[: len(table) - len(table) % 16])
        # Only a time fills all eight bytes of its value.
        self.numbers = {number: value if kind == 0x40 else value & 0xFFFFFFFF for kind, number, value in entries}
        self.charset = self.code_page(MESSAGE_CODE_PAGE) or charset

    def _stream(self, name: str) -> bytes:
        path = [*self.path, name]
        if not self.file.exists(path):
            return b""
        return self.file.openstream(path).read()

    def code_page(self, number: int) -> str | None:
        return encoding_of(self.numbers.get(number, 0))

    def binary(self, number: int) -> bytes:
        return self._stream(f"__substg1.0_{number:04X}0102")

    def text(self, *numbers: int) -> str:
        """Return the first of the properties that is filled."""
        for number in numbers:
            if wide := self._stream(f"__substg1.0_{number:04X}001F"):
                return wide.decode("utf-16-le", "replace").rstrip("\0")
            if narrow := self._stream(f"__substg1.0_{number:04X}001E").rstrip(b"\0"):
                with suppress(UnknownEncoding):
                    return decoded(narrow, charset=self.charset)
                return narrow.decode(errors="replace")
        return ""

    def parts(self, prefix: str, folders: list[list[str]]) -> "list[_Storage]":
        inside = (path for path in folders if path[:-1] == self.path and path[-1].startswith(prefix))
        return [_Storage(self.file, path, PART_HEADER_BYTES, self.charset) for path in sorted(inside)]


def _message(storage: _Storage, folders: list[list[str]]) -> Message:
    if len(storage.path) > 2 * MAX_MAIL_DEPTH:
        raise over_limit(TOO_DEEP)
    message = Message(one_line(storage.text(SUBJECT)), bodies=_bodies(storage))
    message.headers["From"] = _person(storage.text(SENDER_NAME), storage.text(*SENDER_ADDRESSES))
    recipients = storage.parts("__recip_", folders)
    for kind, header in RECIPIENT_HEADERS.items():
        addressed = (each for each in recipients if each.numbers.get(RECIPIENT_TYPE, 1) & 3 == kind)
        people = (_person(each.text(DISPLAY_NAME), each.text(*RECIPIENT_ADDRESSES)) for each in addressed)
        message.headers[header] = ", ".join(people)
    _set_date(message, storage)
    for part in storage.parts("__attach_", folders):
        name = one_line(part.text(*ATTACHMENT_NAMES)) or "unnamed"
        enclosed = [*part.path, f"__substg1.0_{ATTACHED_DATA:04X}000D"]
        if data := part.binary(ATTACHED_DATA):
            message.attachments.append(Attachment(name, data, part.text(ATTACHMENT_TYPE)))
        elif storage.file.exists([*enclosed, "__properties_version1.0"]):
            inner = _Storage(storage.file, enclosed, ENCLOSED_HEADER_BYTES, storage.charset)
            message.attachments.append(_message(inner, folders))
        else:
            message.unread.append(f"the attachment {name} is a link or an embedded object")
    return message


def _person(name: str, address: str) -> str:
    """Within one company, Exchange has a path in its directory in place of an address."""
    if "@" in address and name and name != address:
        return one_line(f"{name} <{address}>")
    return one_line(name or address)


def _set_date(message: Message, storage: _Storage) -> None:
    """Only the headers of a message that came over the Internet have the sender's time zone."""
    lines = storage.text(TRANSPORT_HEADERS).splitlines()
    dated = parse_mime("\n".join(line for line in lines if line.lower().startswith("date:")).encode())
    if dated.day:
        message.headers["Date"] = dated.headers["Date"]
        message.day = dated.day
    elif ticks := storage.numbers.get(SENT_TIME) or storage.numbers.get(DELIVERY_TIME):
        sent = EPOCH + timedelta(microseconds=ticks // 10)
        message.headers["Date"] = format_datetime(sent)
        message.day = sent.date().isoformat()


def _bodies(storage: _Storage) -> list[Body]:
    plain = storage.text(PLAIN_BODY)
    if markup := storage.binary(HTML_BODY):
        with suppress(UnknownEncoding):
            return [Body("html", decoded_html(markup, storage.code_page(INTERNET_CODE_PAGE)), plain)]
    if text := storage.text(HTML_BODY):
        return [Body("html", text, plain)]
    if packed := storage.binary(RTF_BODY):
        with suppress(Exception):  # The library raises no narrower kind for a damaged stream.
            return [Body("rtf", decompress(packed).decode("latin-1"), plain)]
    return [Body("plain", plain)]
