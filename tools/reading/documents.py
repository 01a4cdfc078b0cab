"""Pick the reader for a document by its content. Its name and declared type settle only what that leaves open."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from ...core.decoding import UnknownEncoding, decoded, decoded_html, html_encoding
from ...core.errors import ActionError
from ...core.evidence import Link, Page
from ...core.text import well_formed
from . import formats, limits
from .binaries import compound_kind, read_binary
from .code import SERVER_SUFFIXES, is_code, is_script, read_code
from .html.reader import read_html
from .isolation import isolated
from .json_text import read_json
from .libreoffice import converted
from .limits import MAX_FILE_BYTES, check_length, over_limit
from .mail.reader import read_mail
from .notebook import may_be_notebook, read_notebook
from .recognition import UNSTORED, Recognition
from .recordings.files import RECORDING_SUFFIXES, is_recording, is_recording_file
from .recordings.reader import read_recording, read_recording_file
from .recordings.subtitles import SUBTITLE_SUFFIXES, read_subtitles
from .scans.reader import read_pdf_with_scans, read_picture
from .secrets.masking import masked
from .tables.delimited import read_delimited, read_head
from .text import read_text

SUFFIXES = (*formats.DOCUMENT_SUFFIXES, *formats.PICTURE_SUFFIXES, *SUBTITLE_SUFFIXES, *RECORDING_SUFFIXES)
TITLE_CHARS = 200
PROLOGUE = rb"\s*(?:(?:<\?xml[^>]*>|<!--(?>.*?-->))\s*)*+"
WHOLE_HTML = re.compile(PROLOGUE + rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE | re.DOTALL)
HTML_TAG = re.compile(r"<(?:/?[a-z][a-z\d]*[\s/>]|!--)", re.IGNORECASE)
ENCODED_PART = re.compile('Content-Transfer-Encoding:|"cell_type"')
"""A mail or a notebook that is read as plain text would be pages of base64."""
SERVED_DATA = re.compile("html|json|csv|separated")
PHP = re.compile(rb"<\?(?:php|=)")
"""A file with this is a program, though it begins as a web page does. A saved page may have its suffix too."""
NOT_ASCII = re.compile(rb"[\0\x80-\xff]+")


def read_document(
    data: bytes,
    url: str,
    content_type: str = "",
    charset: str | None = None,
    recognition: Recognition = UNSTORED,
    exact: bool = False,
) -> Page:
    """With `exact`, a workbook's numbers keep the digits that their cells' formats would round away."""
    address = urlsplit(url)
    path = PurePosixPath(unquote(address.path))
    name = path.stem or address.netloc
    if is_recording(data, path):
        return read_recording(data, url, name, recognition)
    kind: str = formats.kind_of(data)
    if kind == "compound":
        kind = isolated(compound_kind, data)
    elif kind == "text" and formats.is_mail(data, path.name, content_type.lower()):
        kind = "mail"
    match kind:
        case "picture":
            page = read_picture(data, url, name, recognition)
        case "pdf":
            page = read_pdf_with_scans(data, url, name, recognition)
        case "mail" | "outlook":
            # SQL cannot read an attached workbook again, so its numbers are not rounded in the first place.
            page = read_mail(data, url, name, partial(read_document, recognition=recognition, exact=True))
        case "doc" | "ppt":
            page = isolated(read_binary, "zip", converted(data, kind), url, name)
        case "text":
            try:
                page = _read_textual(data, url, name, path, content_type.lower(), charset)
            except UnknownEncoding as error:
                raise ActionError(f"it {error.REASON}; save it as UTF-8") from error
        case _:
            page = isolated(read_binary, kind, data, url, name, exact)
    if not (page.text.strip() or page.links or page.figures or page.forms or page.needs_scripts):
        raise ActionError("it has no text")
    return _well_formed_page(replace(page, title=page.title[:TITLE_CHARS]))


def _well_formed_page(page: Page) -> Page:
    """Clean the text of every format in this one place, so that all later steps can store and send it."""

    def cleaned(links: tuple[Link, ...]) -> tuple[Link, ...]:
        return tuple(Link(well_formed(text), well_formed(url), offset) for text, url, offset in links)

    return replace(
        page,
        title=well_formed(page.title),
        text=well_formed(page.text),
        links=cleaned(page.links),
        figures=cleaned(page.figures),
        buttons=tuple(map(well_formed, page.buttons)),
    )


def _read_textual(
    data: bytes, url: str, name: str, path: PurePosixPath, content_type: str, charset: str | None
) -> Page:
    suffix = path.suffix.lower()
    said_html = "html" in content_type or (not content_type and suffix in formats.HTML_SUFFIXES)
    # Markup is ASCII, so the opening shows it before the page's own declaration of an encoding is known.
    opening = NOT_ASCII.sub(b"", data[: formats.HEAD_BYTES])
    is_output = not url.startswith("file:") and (suffix in SERVER_SUFFIXES or bool(SERVED_DATA.search(content_type)))
    is_program = (is_code(path.name) or is_script(data)) and not is_output
    is_template = is_program and PHP.search(data)
    if not is_template and (WHOLE_HTML.match(opening) or (said_html and opening.lstrip().startswith(b"<"))):
        return _read_web_page(data, url, name, charset)
    decode = decoded_html if said_html else decoded
    # A stray NUL would keep JSON from parsing, and would shift the links if it were dropped only at the end.
    text = decode(data, charset=charset).replace("\0", "")
    if (suffix == ".ipynb" or may_be_notebook(text)) and (page := isolated(read_notebook, text, url, name)):
        return page
    if suffix in (*formats.MAIL_SUFFIXES, ".ipynb") and ENCODED_PART.search(text):
        raise ActionError(f"it is damaged, since it does not begin as a {suffix} file does; save another copy")
    is_long_table = suffix in formats.TABLE_SUFFIXES and len(text) > limits.MAX_WHOLE_TABLE_CHARS
    # Only a file can be read again for the rest. A download or an attachment cannot.
    if is_long_table and url.startswith("file:") and local_path(url).is_file() and (page := read_head(text, url, name)):
        return page
    check_length(len(text))
    if is_program:
        return read_code(text, url, path.name or name)
    if page := read_subtitles(text, url, name, suffix) or read_json(text, url, name):
        return page
    if said_html and HTML_TAG.search(text):
        return _read_web_page(data, url, name, charset)
    said_table = suffix in formats.TABLE_SUFFIXES or "csv" in content_type or "separated" in content_type
    return read_delimited(text, url, name, expected=said_table) or read_text(text, url, name)


def _read_web_page(data: bytes, url: str, name: str, charset: str | None) -> Page:
    page = read_html(decoded_html(data, charset), url, name)
    if not page.forms:
        return page
    encoding = html_encoding(data, charset)
    return replace(page, forms=tuple(form._replace(charset=form.charset or encoding) for form in page.forms))


def local_path(url: str) -> Path:
    address = urlsplit(url)
    if address.netloc in ("", "localhost"):
        return Path(url2pathname(address.path))
    return Path(url2pathname(f"//{address.netloc}{address.path}"))  # This is a network share.


def read_file(path: Path, recognition: Recognition = UNSTORED) -> Page:
    if is_recording_file(path):
        return masked(read_recording_file(path, recognition), path.resolve())
    return masked(read_document(file_bytes(path), path.absolute().as_uri(), recognition=recognition), path.resolve())


def file_bytes(path: Path) -> bytes:
    """Read the file. A film or a disk image is refused on its first bytes, before the rest is read."""
    try:
        with path.open("rb") as file:
            head = file.read(formats.HEAD_BYTES)
            formats.kind_of(head)
            size = path.stat().st_size
            rest = b""
            if size <= MAX_FILE_BYTES:
                rest = file.read(size or MAX_FILE_BYTES)  # A pipe has no size.
    except OSError as error:
        raise ActionError(error.strerror or str(error)) from error
    if max(size, len(head) + len(rest)) > MAX_FILE_BYTES:
        raise over_limit(f"it is larger than {MAX_FILE_BYTES // 10**6} MB")
    return head + rest
