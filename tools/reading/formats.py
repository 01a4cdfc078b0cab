"""Tell a file's format by its first bytes."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from typing import Literal

import filetype

from ...core.decoding import has_wide_characters
from ...core.errors import ActionError

HEAD_BYTES = 8192
HTML_SUFFIXES = (".html", ".htm", ".xhtml")
PROSE_SUFFIXES = (*HTML_SUFFIXES, ".md", ".markdown", ".txt", ".text", ".rst")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
DATA_SUFFIXES = (*TABLE_SUFFIXES, ".json", ".jsonl", ".ndjson")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xltx", ".xls", ".xlsb", ".ods", ".fods")
CONVERTED_SUFFIXES = (".doc", ".dot", ".ppt", ".pps")
"""LibreOffice converts these for us."""
OFFICE_SUFFIXES = (
    *(".docx", ".docm", ".dotx", ".odt", ".fodt", ".rtf", ".pptx", ".pptm", ".ppsx", ".odp", ".fodp"),
    *CONVERTED_SUFFIXES,
    *WORKBOOK_SUFFIXES,
)
MAIL_SUFFIXES = (".eml", ".emlx", ".mbox", ".msg", ".mht", ".mhtml")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".tif", ".tiff", ".bmp", ".avif")
WRITTEN_SUFFIXES = (*PROSE_SUFFIXES, ".pdf", ".epub", *OFFICE_SUFFIXES, *MAIL_SUFFIXES)
"""These are the files that people write, as opposed to those that programs write."""
DOCUMENT_SUFFIXES = (*WRITTEN_SUFFIXES, *DATA_SUFFIXES, ".ipynb")
"""Source code is not among them, since .rs, .pl and .sh also end the names of hosts."""

Kind = Literal["pdf", "zip", "compound", "rtf", "flat opendocument", "mail", "picture", "text"]
# Some servers and mail programs put a line or two before a PDF's header. A text that mentions one has no objects.
PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-|.{0,1024}%PDF-\d\.\d[ \t]*[\r\n]+(?:%[\x80-\xff]|\d+ \d+ obj)", re.DOTALL)
CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
PICTURES = ("png", "apng", "jpg", "jpx", "gif", "webp", "tif", "bmp", "avif")
ARCHIVES = ("gz", "bz2", "xz", "zst", "7z", "rar", "tar")
ZIP = b"PK\x03\x04"
COMPOUND = b"\xd0\xcf\x11\xe0"
"""Old Office files, Outlook's messages and Office files with a password are all Compound Files."""
RTF = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{\\rtf")
FLAT_OPENDOCUMENT = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:(?:<\?[^>]*>|<!--[^>]*>)\s*)*+<office:document\s")
APPLE_LENGTH = re.compile(rb"(\d{1,10}) *\n")
"""Apple Mail puts a message's length before it, and its own notes after it."""
MAIL_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:\d+ *\n)?(From \S.*\n)?((?:[\w-]+:.*\n(?:[ \t].*\n)*+)++)")
MAIL_PROGRAM = re.compile(
    rb"^(?:mime-version:|return-path:|delivered-to:|dkim-signature:|received: (?:from|by) \S+\.)",
    re.IGNORECASE | re.MULTILINE,
)
MAIL_CONTENT = re.compile(rb"^(?:message-id|content-type|content-transfer-encoding):", re.IGNORECASE | re.MULTILINE)


def kind_of(data: bytes) -> Kind:
    """Tell the format from the first HEAD_BYTES. Raise ActionError if it is plainly none that we read."""
    head = data[:HEAD_BYTES]
    if not head:
        raise ActionError("it is empty")
    if head.startswith(ZIP):
        return "zip"
    if head.startswith(COMPOUND):
        return "compound"
    if RTF.match(head):
        return "rtf"
    if FLAT_OPENDOCUMENT.match(head):
        return "flat opendocument"
    if is_mail(head):
        return "mail"
    # Signatures are as short as "BM" and "MZ", with which a text may begin too.
    binary = len(CONTROL.findall(head)) > 2 + len(head) // 100 and not head.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    known = filetype.guess(head) if binary else None
    if known and known.extension in PICTURES:
        return "picture"
    if known and known.extension in ARCHIVES:
        raise ActionError(f"it is a .{known.extension} archive; unpack it")
    if PDF.match(head):
        return "pdf"
    if known and known.mime.startswith("image/"):
        raise ActionError(f"it is a picture in .{known.extension} format; save it as PNG or JPEG")
    if known:
        raise ActionError(f"it is no document but a file of type {known.mime}")
    if binary and not has_wide_characters(head):
        raise ActionError("it is binary data in no format that is read")
    return "text"


def is_mail(data: bytes, file_name: str = "", content_type: str = "") -> bool:
    """A typed memo also begins with From and To, so a mail is known by the headers that only a program writes."""
    found = MAIL_HEADERS.match(data[:HEAD_BYTES].replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
    if not found:
        return False
    if file_name.lower().endswith(MAIL_SUFFIXES) or content_type.startswith(("message/", "application/mbox")):
        return True
    separator, headers = found.groups()
    has_sender = b"\nFrom:" in b"\n" + headers
    return bool(MAIL_PROGRAM.search(headers) or (has_sender and (separator or MAIL_CONTENT.search(headers))))
