"""Decode a message in the Internet's format."""

import email
import mimetypes
import quopri
import re
from collections.abc import Iterator
from contextlib import suppress
from email.errors import CloseBoundaryNotFoundDefect, InvalidBase64LengthDefect
from email.headerregistry import HeaderRegistry
from email.message import Message as Part
from email.policy import default
from email.utils import parsedate_to_datetime
from typing import cast

from ....core.decoding import UnknownEncoding, decoded, decoded_html
from ....core.errors import ActionError
from ..dates import stated_date
from ..draft import one_line
from ..limits import MAX_MAIL_DEPTH, MAX_PARTS, over_limit
from ..style_sheets import with_style_sheets
from .message import SHOWN_HEADERS, Attachment, Body, Message

MAX_HEADER_CHARS = 100_000
SIGNATURES = ("application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature")
ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
PADDED_SOFT_BREAK = re.compile(rb"=[ \t]++(?=\r?\n)")
TOO_DEEP = f"its messages are nested more than {MAX_MAIL_DEPTH} deep"
# Every header is read as plain words. The parser of addresses drops what it does not understand.
AS_WORDS = HeaderRegistry(use_default_map=False)


def parse_mime(data: bytes) -> Message:
    if data.count(b"\n--") > 20 * MAX_PARTS:
        raise over_limit(f"it has more than {MAX_PARTS:,} parts")
    try:
        root = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip())
        if sum(1 for _ in root.walk()) > MAX_PARTS:
            raise over_limit(f"it has more than {MAX_PARTS:,} parts")
        if _is_saved_page(root):
            return _saved_page(root)
        message = _message(root)
        if _depth(message) > MAX_MAIL_DEPTH:
            raise over_limit(TOO_DEEP)
        return message
    except RecursionError as error:
        raise over_limit(TOO_DEEP) from error


def _depth(message: Message) -> int:
    return 1 + max((_depth(each) for each in message.attachments if isinstance(each, Message)), default=0)


def _message(root: Part) -> Message:
    message = Message(_header(root, "Subject"), {name: _header(root, name) for name in SHOWN_HEADERS})
    written = message.headers["Date"] = _header(root, "Date")
    try:
        message.day = parsedate_to_datetime(written).date().isoformat()
    except (ValueError, OverflowError):
        message.day = stated_date(written)
    _add_part(message, root)
    return message


def _header(part: Part, name: str) -> str:
    values = (value for key, value in part.raw_items() if key.lower() == name.lower())
    return ", ".join(_words(value, part) for value in values)


def _words(value: str, root: Part) -> str:
    """Decode a header. Some programs write it in the body's encoding, and some in words such as =?utf-8?q?…?=."""
    raw = one_line(value[:MAX_HEADER_CHARS]).encode("utf-8", "surrogateescape")
    try:
        text = raw.decode()
    except UnicodeDecodeError:
        text = raw.decode(errors="replace")
        with suppress(UnknownEncoding):
            text = decoded(raw, charset=next(filter(None, root.get_charsets()), None))
    # Python knows these names only for the smallest sets of characters, and mail programs mean the larger ones.
    text = re.sub(r"(?i)=\?gb_?2312(?:-80)?\?", "=?gb18030?", text)
    text = re.sub(r"(?i)=\?ks_c_5601-1987\?", "=?cp949?", text)
    text = re.sub(r"(?i)=\?iso-8859-1\?", "=?cp1252?", text)
    return one_line(str(AS_WORDS("Subject", text)))


def _subparts(part: Part) -> list[Part]:
    return cast(list[Part], part.get_payload())


def _bytes(part: Part) -> bytes:
    """Python does not allow for the spaces that a mail server may add at the ends of lines."""
    encoding = _transfer_encoding(part)
    del part["Content-Transfer-Encoding"]
    if encoding == "quoted-printable":
        return quopri.decodestring(PADDED_SOFT_BREAK.sub(b"=", _bytes(part)))
    part["Content-Transfer-Encoding"] = encoding
    return cast(bytes | None, part.get_payload(decode=True)) or b""


def _transfer_encoding(part: Part) -> str:
    return _header(part, "Content-Transfer-Encoding").lower()


def _add_part(message: Message, part: Part) -> None:
    kind = part.get_content_type()
    if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in part.defects):
        message.unread.append("the message is cut short")
    if kind in ENCRYPTED:
        message.unread.append("the message is encrypted or wrapped by S/MIME; save its text from a mail program")
    elif kind == "message/partial":
        message.unread.append("it is one piece of a message that was split; save the whole from a mail program")
    elif kind.startswith("message/") and part.is_multipart():
        _add_enclosed(message, part)
    elif kind == "multipart/alternative" and part.is_multipart():
        _add_alternatives(message, _subparts(part))
    elif part.is_multipart():
        for each in _subparts(part):
            _add_part(message, each)
    elif kind.startswith("multipart/"):
        message.unread.append("a part is damaged, since its boundary is missing")
    elif kind not in SIGNATURES:
        _add_content(message, part)


def _add_enclosed(message: Message, part: Part) -> None:
    for inner in _subparts(part):
        if part.get_content_subtype().endswith(("delivery-status", "disposition-notification")):
            message.bodies.append(Body("plain", "\n".join(f"{key}: {_header(inner, key)}" for key in inner)))
        elif _transfer_encoding(part) == "base64" and not inner.keys():  # The standard forbids it, and programs do it.
            inner["Content-Transfer-Encoding"] = "base64"
            message.attachments.append(parse_mime(_bytes(inner)))
        else:
            message.attachments.append(_message(inner))


def _add_alternatives(message: Message, alternatives: list[Part]) -> None:
    """HTML wins, since the plain alternative loses tables, raised digits and struck-out words."""
    versions = []
    for alternative in alternatives:
        version = Message()
        _add_part(version, alternative)
        message.attachments += version.attachments
        message.unread += version.unread
        versions.append(version.bodies)
    plain = [bodies for bodies in versions if bodies and all(body.kind == "plain" for body in bodies)]
    rich = [bodies for bodies in versions if bodies and bodies not in plain]
    if rich:
        first, *rest = rich[-1]
        message.bodies += [first._replace(fallback="\n\n".join(body.text for each in plain for body in each)), *rest]
    elif plain:
        message.bodies += plain[-1]


def _add_content(message: Message, part: Part) -> None:
    kind = part.get_content_type()
    data = _bytes(part)
    name = _file_name(part)
    charset = _charset(part)
    if any(isinstance(defect, InvalidBase64LengthDefect) for defect in part.defects):
        message.unread.append(f"{name or 'a part'} is damaged")
    elif name or part.get_content_disposition() == "attachment" or kind not in ("text/plain", "text/html"):
        name = name or f"unnamed{mimetypes.guess_extension(kind) or ''}"
        message.attachments.append(Attachment(name, data, kind, charset))
    elif data.strip():
        try:
            message.bodies.append(_body(part, data, charset))
            if data.lstrip().startswith(b"-----BEGIN PGP MESSAGE-----"):
                message.unread.append("the message is encrypted by PGP; save its text from a mail program")
        except UnknownEncoding as error:
            message.unread.append(f"its text {error.REASON}")


def _charset(part: Part) -> str | None:
    """Programs say ASCII where they do not know."""
    charset = part.get_content_charset()
    if charset in ("us-ascii", "ascii"):
        return None
    return charset


def _file_name(part: Part) -> str:
    """The modern parser joins and decodes a name that is spread over several parameters."""
    headers = Part(default)
    for key, value in part.raw_items():
        if key.lower() in ("content-type", "content-disposition"):
            headers.set_raw(key, value[:2000])
    with suppress(Exception):  # That parser fails in many ways on a damaged header.
        return _words(headers.get_filename(""), part)
    return "unnamed"


def _body(part: Part, data: bytes, charset: str | None) -> Body:
    if part.get_content_subtype() == "html":
        return Body("html", decoded_html(data, charset))
    text = decoded(data, charset=charset).replace("\r\n", "\n")
    if str(part.get_param("format")).lower() == "flowed":
        text = "\n".join(_unwrapped(text, drops_space=str(part.get_param("delsp")).lower() == "yes"))
    return Body("plain", text)


def _unwrapped(text: str, drops_space: bool) -> Iterator[str]:
    """In flowed text (RFC 3676), a line that ends in a space goes on in the next."""
    pieces: list[str] = []
    open_quotes = ""
    for line in text.split("\n"):
        words = line.lstrip(">")
        quotes = line[: len(line) - len(words)]
        words = words.removeprefix(" ")
        if pieces and quotes != open_quotes:
            yield "".join(pieces)
            pieces = []
        if not pieces and quotes:
            pieces.append(f"{quotes} ")
        open_quotes = quotes
        goes_on = words.endswith(" ") and words != "-- "
        if goes_on and drops_space:
            words = words[:-1]
        pieces.append(words)
        if not goes_on:
            yield "".join(pieces)
            pieces = []
    yield "".join(pieces)


def _is_saved_page(root: Part) -> bool:
    if "To" in root or "Message-ID" in root or root.get_content_type() not in ("multipart/related", "text/html"):
        return False
    return any("Content-Location" in part for part in root.walk())


def _saved_page(root: Part) -> Message:
    """The first HTML part is the page, and the others are its frames. Its pictures and scripts are no attachments."""
    pages = [part for part in root.walk() if part.get_content_type() == "text/html"]
    if not pages:
        raise ActionError("the saved web page has no HTML in it")
    sheets = [part for part in root.walk() if part.get_content_type() == "text/css"]
    message = Message(_header(root, "Subject"), saved_from=_header(pages[0], "Content-Location"))
    styles = {_header(sheet, "Content-Location"): _bytes(sheet).decode(errors="replace") for sheet in sheets}
    for page in pages:
        message.bodies.append(Body("html", with_style_sheets(decoded_html(_bytes(page), _charset(page)), styles.get)))
    if root.defects:
        message.unread.append("the file is cut short")
    return message
