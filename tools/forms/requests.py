"""Make the request that a filled form stands for, and spell out a request for the user who is to approve it."""

import json
import re
from base64 import b64decode, b64encode
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
from w3lib.encoding import resolve_encoding

from ...core.errors import ActionError
from ...core.forms import NEVER_FILLED, Button, Form, Outgoing
from ..fetching.messages import Ask

MAX_BODY_BYTES = 500_000
URLENCODED = "application/x-www-form-urlencoded"
# These say who asks, and nothing of what is asked.
ORDINARY_HEADERS = ("accept", "content-type", "cookie", "origin", "referer", "sec-", "user-agent")
PLAIN_PART = re.compile(r'Content-Disposition: form-data; name="([^"]*)"\r\n\r\n(.*)\r\n', re.DOTALL)
LINE_END = re.compile(r"\r\n|\r|\n")


def request_of(form: Form, button: Button) -> Ask:
    """As a browser with no scripts would send it."""
    if not button.action:
        raise ActionError("only the page's scripts can send this form")
    charset = _sent_encoding(form.charset)
    pairs = [(_encoded(name, charset), _encoded(value, charset)) for name, value in _pairs(form, button)]
    try:
        url = httpx.URL(button.action).copy_with(userinfo=b"", fragment=None)
        if button.method == "GET":
            return Ask(url.copy_with(query=urlencode(pairs).encode() or None))
    except httpx.InvalidURL as error:
        raise ActionError("the form leads to an invalid address") from error
    if not (form.multipart and pairs):
        return Ask(url, button.method, {"content-type": URLENCODED}, urlencode(pairs).encode())
    parts = httpx.Request("POST", url, files=[(name.decode(charset), (None, value)) for name, value in pairs])
    return Ask(url, button.method, {"content-type": parts.headers["content-type"]}, parts.read())


def _sent_encoding(charset: str) -> str:
    encoding = resolve_encoding(charset)
    if not encoding or encoding.startswith("utf"):
        return "utf-8"
    return encoding


def _pairs(form: Form, button: Button) -> list[tuple[str, str]]:
    pairs = []
    for field in form.fields:
        if field.kind in NEVER_FILLED:
            pairs.append((field.sent_as, ""))
        elif field.kind == "hidden" and field.sent_as == "_charset_":
            pairs.append((field.sent_as, _sent_encoding(form.charset).upper()))
        else:
            pairs += [(field.sent_as, value) for value in field.values]
    if button.is_picture:
        pairs += [(f"{button.sent_as}.{axis}".lstrip("."), "0") for axis in "xy"]
    else:
        pairs.append((button.sent_as, button.value))
    return [(name, value) for name, value in pairs if name]


def _encoded(text: str, charset: str) -> bytes:
    return LINE_END.sub("\r\n", text).encode(charset, "xmlcharrefreplace")


def outgoing(ask: Ask, is_page: bool, place: int = 0, charset: str = "") -> Outgoing:
    if len(ask.body) > MAX_BODY_BYTES:
        raise ActionError(f"it would send more than {MAX_BODY_BYTES // 1000} kB, which is the limit")
    return Outgoing(
        method=ask.method,
        url=str(ask.url.copy_with(userinfo=b"", fragment=None)),
        headers=dict(ask.headers),
        body=b64encode(ask.body).decode(),
        trusted=ask.trusted,
        answer="page" if is_page else "data",
        place=place,
        charset=_sent_encoding(charset),
    )


def spelled_out(request: Outgoing) -> list[str]:
    """Its method and address, and then a line for each field, for each header of a script's own, and for cookies."""
    headers = request["headers"]
    charset = request["charset"]
    body = b64decode(request["body"]).decode(charset, "backslashreplace")
    lines = [f"{request['method']} {request['url']}"]
    if request["method"] == "GET":
        lines += _field_lines(urlsplit(request["url"]).query, charset)
    if headers.get("content-type", "").startswith(URLENCODED) and all("=" in part for part in body.split("&")):
        lines += _field_lines(body, charset)
    elif parts := _parts(headers.get("content-type", ""), body):
        lines += parts
    else:
        lines += [f"| {line}" for line in body.split("\r\n") if body]
    lines += [f"header {name}: {value}" for name, value in headers.items() if not name.startswith(ORDINARY_HEADERS)]
    if cookies := headers.get("cookie"):
        lines.append(f"with the cookies that the site has just set: {cookies}")
    return lines


def _field_lines(query: str, charset: str) -> list[str]:
    pairs = parse_qsl(query, keep_blank_values=True, encoding=charset, errors="backslashreplace")
    return [_field_line(name, value) for name, value in pairs]


def _field_line(name: str, value: str) -> str:
    """In quotation marks, so that no value can pass for another field."""
    return f"{json.dumps(name, ensure_ascii=False)} = {json.dumps(value, ensure_ascii=False)}"


def _parts(content_type: str, body: str) -> list[str]:
    """The fields of a multipart body. None if it holds anything else, for then it must be shown as it is."""
    mark = "--" + content_type.partition("multipart/form-data; boundary=")[2]
    before, *parts = body.removesuffix(f"{mark}--\r\n").split(f"{mark}\r\n")
    fields = [found for part in parts if (found := PLAIN_PART.fullmatch(part))]
    if before or len(fields) < len(parts):
        return []
    return [_field_line(field[1], field[2]) for field in fields]
