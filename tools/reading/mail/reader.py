"""A mail or a mailbox as one page: each message's headers and text, and then its attachments."""

import logging
import re
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TypeVar
from urllib.parse import quote

from ....core.blocking import check_cancelled
from ....core.errors import ActionError
from ....core.evidence import Page
from ....core.text import well_formed
from ...terms import terms
from .. import formats, limits
from ..binaries import compound_kind
from ..code import is_code, is_settings, with_fence_closed
from ..html.reader import read_html
from ..isolation import isolated
from ..limits import OverLimit, over_limit
from ..parts import Parts
from ..secrets.masking import masked
from ..text import markdown_page
from .message import Attachment, Body, Message
from .mime import TOO_DEEP, parse_mime
from .paging import by_page

log = logging.getLogger(__name__)

T = TypeVar("T")

MAILBOX = re.compile(rb"(?:\xef\xbb\xbf)?\s*From ")
# A line of a message may begin with "From" too. A separator has a time and a year, or else the sender alone.
SEPARATOR = re.compile(
    rb"^From (?:(?=\S.{0,300}?\d:\d\d)(?=.{0,300}?\b\d{4}\b).*+|(?:-|MAILER-DAEMON|\S{1,300}?@\S{1,300}+)[ \r]*+)"
    rb"\n(?=[\w-]+:)",
    re.MULTILINE,
)
ADDRESS = re.compile(r"\b(?:https?://|mailto:|cid:)\S+")
ESCAPED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
MAX_NAME_CHARS = 200
SECONDS_BETWEEN_NOTICES = 5

Read = Callable[[bytes, str, str, str | None], Page]
"""Reads a document from its bytes, its address, its content type and its charset."""


def is_outlook_message(data: bytes) -> bool:
    return data.startswith(formats.COMPOUND) and isolated(compound_kind, data) == "outlook"


def read_mail(data: bytes, url: str, name: str, read: Read) -> Page:
    writer = _Writer(url, read)
    sources = _sources(data)
    if len(sources) > 1:
        return writer.mailbox(sources, name)
    message = _parsed(sources[0])
    if message.saved_from is not None:
        return _saved_page(message, url, name)
    writer.add_message(message, url)
    return writer.parts.page(message.subject or name, message.day)


def _sources(data: bytes) -> list[bytes]:
    """Cut a mailbox into its messages."""
    if not data.startswith(formats.COMPOUND) and b"\n" not in data[: formats.HEAD_BYTES]:
        data = data.replace(b"\r", b"\n")  # Old Macs ended their lines so.
    if length := formats.APPLE_LENGTH.match(data):
        return [data[length.end() :][: int(length[1])]]
    opening = MAILBOX.match(data)
    if not opening:
        return [data]
    sources = SEPARATOR.split(data[opening.end() :].partition(b"\n")[2], limits.MAX_MESSAGES)
    if len(sources) > limits.MAX_MESSAGES:
        raise over_limit(f"it has more than {limits.MAX_MESSAGES:,} messages")
    return [ESCAPED_FROM.sub(rb"\1", source) for source in sources]


def _parsed(data: bytes) -> Message:
    if data.startswith(formats.COMPOUND):
        from .outlook import parse_outlook

        return isolated(parse_outlook, data)
    return isolated(parse_mime, data)


def _saved_page(message: Message, url: str, name: str) -> Page:
    """Its links lead from where the page was, and not from where the file is."""
    base = message.saved_from or ""
    if not base.startswith(("http://", "https://")):
        base = url
    main, *frames = message.bodies
    page = read_html(main.text, base, message.subject or name)
    parts = Parts(url)
    parts.unread += filter(None, [*message.unread, page.unread])
    parts.add(page)
    for number, frame in enumerate(frames, 1):
        check_cancelled()
        try:
            parts.add(read_html(frame.text, base, ""))
        except ActionError as error:
            parts.unread.append(f"frame {number} is not read: {error}")
    return replace(parts.page(page.title, page.date), figures=page.figures)


class _Writer:
    """The limits hold for the whole file, however its messages are nested."""

    def __init__(self, url: str, read: Read) -> None:
        self.parts = Parts(url)
        self._url = url
        self._read = read
        self._addresses: Counter[str] = Counter()
        self._known: dict[Attachment, Page | ActionError] = {}
        self._attachments = 0
        self._bytes = 0
        self._over_limit = 0
        self._place = ""
        """In a mailbox, this names the message that is being written."""

    def mailbox(self, sources: list[bytes], name: str) -> Page:
        days = set()
        next_notice = time.monotonic() + SECONDS_BETWEEN_NOTICES
        for number, source in enumerate(sources, 1):
            check_cancelled()
            if time.monotonic() > next_notice:
                log.info("Reading the mailbox %s: %d%%", name, 100 * number // len(sources))
                next_notice = time.monotonic() + SECONDS_BETWEEN_NOTICES
            self._place = f"in message {number}, "
            try:
                message = self._guarded(lambda: _parsed(source))  # noqa: B023
            except ActionError as error:
                self.parts.unread.append(f"message {number} is not read: {error}")
                continue
            days.add(message.day)
            self.add_message(message, f"{self._url}/{number}")
        if not days:
            raise ActionError(self.parts.unread[0])
        if len(days) == 1:
            return self.parts.page(name, days.pop())
        return self.parts.page(name)

    def add_message(self, message: Message, address: str, level: int = 1, label: str = "") -> None:
        self.parts.add_text(_heading(level, f"{label}{message.subject or '(no subject)'}"))
        headers = "\n".join(f"{key}: {value}" for key, value in message.headers.items() if value)
        self.parts.add_text(well_formed(headers))
        for body in message.bodies:
            self._add_body(body, level)
        for reason in message.unread:
            self._note(reason)
        for each in message.attachments:
            check_cancelled()
            if isinstance(each, Attachment):
                self._add_attachment(each, address, level + 1)
            elif level > limits.MAX_MAIL_DEPTH:
                self._note(str(over_limit(TOO_DEEP)))
            else:
                self.add_message(each, address, level + 1, "Attached message: ")

    def _note(self, reason: str) -> None:
        self.parts.unread.append(well_formed(self._place + reason))

    def _add_body(self, body: Body, level: int) -> None:
        if body.kind == "plain":
            self._add(self._plain(body.text), level)
            return
        rich = Page(self._url, "", "")
        try:
            rich = self._rich(body)
        except ActionError as error:
            if not body.fallback.strip():
                self._note(f"its text is not read: {error}")
        if rich.unread:
            self._note(rich.unread)
        self._add(rich, level)
        if not rich.text or _says_more(body.fallback, rich.text):
            self._add(self._plain(body.fallback), level)

    def _plain(self, text: str) -> Page:
        return markdown_page(well_formed(text), self._url)

    def _rich(self, body: Body) -> Page:
        if body.kind == "html":
            return read_html(well_formed(body.text), self._url, "", is_all_content=True)
        return self._read(body.text.encode("latin-1"), self._url, "", None)

    def _add(self, page: Page, level: int) -> None:
        """A stranger's link to a file would lead to one of the user's own."""
        links = tuple(link for link in page.links if not link.url.startswith("file:"))
        self.parts.add(replace(page, text=with_fence_closed(page.text), links=links), below_level=level)

    def _add_attachment(self, attachment: Attachment, address: str, level: int) -> None:
        name = well_formed(attachment.name).replace("\\", "/").rpartition("/")[2][-MAX_NAME_CHARS:]
        self.parts.add_text(_heading(level, f"Attachment: {name}"))
        try:
            self._count(attachment, level)
            self._guarded(lambda: self._add_file(attachment._replace(name=name), self._address(address, name), level))
        except ActionError as error:
            self.parts.add_text("(not read)")
            self._note(f"the attachment {name} is not read: {error}")

    def _count(self, attachment: Attachment, level: int) -> None:
        self._attachments += 1
        self._bytes += len(attachment.data)
        if level > limits.MAX_MAIL_DEPTH:
            raise over_limit(TOO_DEEP)
        if self._attachments > limits.MAX_ATTACHMENTS:
            raise over_limit(f"the file has more than {limits.MAX_ATTACHMENTS:,} attachments")
        if self._bytes > limits.MAX_UNPACKED_BYTES:
            raise over_limit(f"the attachments come to more than {limits.MAX_UNPACKED_BYTES // 10**6} MB")

    def _guarded(self, work: Callable[[], T]) -> T:
        if self._over_limit >= limits.MAX_PARTS_OVER_LIMIT:
            raise ActionError(f"{self._over_limit} parts before it were past a limit, so no more are tried")
        try:
            return work()
        except OverLimit:
            self._over_limit += 1
            raise

    def _address(self, parent: str, name: str) -> str:
        """What is recognised in a scan is stored under its address, so two files of one name must not share it."""
        address = f"{parent.partition('?')[0]}/{quote(name)}"
        self._addresses[address] += 1
        if (count := self._addresses[address]) > 1:
            return f"{parent.partition('?')[0]}/{count}/{quote(name)}"
        return address

    def _add_file(self, attachment: Attachment, address: str, level: int) -> None:
        name, data, content_type, _ = attachment
        if formats.is_mail(data, name, content_type) or is_outlook_message(data):
            for source in _sources(data):
                self._count(attachment._replace(data=b""), level)
                self.add_message(_parsed(source), address, level + 1)
            return
        if content_type == "application/octet-stream":
            content_type = ""
        page = self._read_once(attachment._replace(content_type=content_type), address)
        if self._url.startswith("file:"):
            page = _without_secrets(page, PurePosixPath(name))
        if page.unread:
            self._note(f"in the attachment {name}, {page.unread}")
        for pages, part in by_page(page):
            if pages:
                self.parts.add_text(_heading(level, f"Attachment: {name}, {pages}"))
            self._add(part, level)

    def _read_once(self, attachment: Attachment, address: str) -> Page:
        """A signature's logo comes with every message of a mailbox, and takes seconds to recognise."""
        if attachment not in self._known:
            try:
                self._known[attachment] = self._read(
                    attachment.data, address, attachment.content_type, attachment.charset
                )
            except ActionError as error:
                self._known[attachment] = error
        known = self._known[attachment]
        if isinstance(known, ActionError):
            raise known.with_traceback(None)
        return known


def _says_more(plain: str, rich: str) -> bool:
    """Some messages have their words in pictures, and spell them out only in their plain alternative."""
    words = set(terms(ADDRESS.sub("", plain)))
    return len(words - set(terms(rich))) > len(words) / 2


def _without_secrets(page: Page, name: PurePosixPath) -> Page:
    """A file's name tells where its secrets are, and the name of the mail that holds it does not."""
    safe = masked(page, name)
    if name.name.startswith(".") or is_settings(name):
        raise ActionError("it may hold settings or keys")
    if safe != page and not (name.suffix.lower() in formats.DOCUMENT_SUFFIXES or is_code(name.name)):
        raise ActionError("it holds passwords or keys")
    return safe


def _heading(level: int, text: str) -> str:
    return well_formed(f"{'#' * min(level, 6)} {text}")
