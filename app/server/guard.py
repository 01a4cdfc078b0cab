"""Who may talk to the server, and how much they may send."""

import hmac
import ipaddress
import os
import re
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...core.errors import UsageError
from ...core.settings import Settings

TOKEN_VARIABLE = "WEBTHINKER_TOKEN"
MIN_TOKEN_CHARS = 8
MAX_BODY_BYTES = 4_000_000
SIGN_IN = "/page/sign-in"
SIGN_OUT = "/page/sign-out"
UPLOAD = re.compile(r"/page/collections/\w+/files")
COOKIE_SECONDS = 30 * 86400
HEADERS = [(b"x-content-type-options", b"nosniff"), (b"x-frame-options", b"DENY"), (b"referrer-policy", b"same-origin")]


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def is_loopback(name: str) -> bool:
    return name == "localhost" or bool((address := _address(name)) and address.is_loopback)


def _host_name(authority: str) -> str:
    try:
        parts = urlsplit(f"//{authority}")
    except ValueError:
        return ""
    if parts.netloc != authority or "@" in authority:
        return ""
    return parts.hostname or ""


@dataclass(frozen=True)
class Access:
    bind: str
    names: frozenset[str]
    token: str

    @classmethod
    def of(cls, settings: Settings) -> "Access":
        bind = (settings.host or "127.0.0.1").strip("[]").lower()
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        names = {_host_name(name) or name for name in settings.server_name}
        if not is_loopback(bind):
            names |= {bind, socket.gethostname().lower()}
        if names and not token:
            raise UsageError(
                f"A server that others can reach needs a token. Set {TOKEN_VARIABLE} to a long random text, "
                "or leave out --host and --server-name."
            )
        if token and (len(token) < MIN_TOKEN_CHARS or not (token.isascii() and token.isprintable())):
            raise UsageError(f"{TOKEN_VARIABLE} must have {MIN_TOKEN_CHARS} or more ASCII characters. Choose another.")
        return cls(bind, frozenset(names), token)

    def knows(self, name: str) -> bool:
        """Whether this Host header is ours. Another site can point its own name at us, so names must be listed."""
        return is_loopback(name) or name in self.names or bool(_address(name) and not is_loopback(self.bind))

    @property
    def cookie(self) -> tuple[str, str]:
        """The cookie's name and value. Browsers send it to every port of a host, so it is not the token itself."""
        digest = hmac.digest(self.token.encode(), b"webthinker cookie", "sha256").hex()
        return f"webthinker_{digest[:8]}", digest[8:]

    def admits(self, request: Request) -> bool:
        if not self.token:
            return True
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _same_secret(bearer.strip(), self.token):
            return True
        name, value = self.cookie
        return _same_secret(request.cookies.get(name, ""), value)


def _same_secret(given: str, expected: str) -> bool:
    """Compare in constant time. The texts are escaped first, because `compare_digest` takes only ASCII."""
    return hmac.compare_digest(ascii(given), ascii(expected))


def refusal(status: int, detail: str, **headers: str) -> Response:
    return JSONResponse({"detail": detail}, status, {name.replace("_", "-"): text for name, text in headers.items()})


@dataclass
class Guard:
    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), *HEADERS]
            await send(message)

        request = Request(scope, receive)
        if response := self._intercept(request):
            return await response(scope, receive, send_with_headers)
        if request.method == "PUT" and UPLOAD.fullmatch(scope["path"]):
            return await self.app(scope, receive, send_with_headers)  # Its route streams it, within its own limit.
        body = await _body(request)
        if body is None:
            detail = f"A request may have {MAX_BODY_BYTES // 10**6} MB. Put long texts in a collection or the --corpus."
            return await refusal(413, detail)(scope, receive, send_with_headers)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            if unread:
                return unread.pop()
            return await receive()

        return await self.app(scope, receive_again, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        """Return the guard's own response, or None if the request may pass."""
        host = request.headers.get("host", "")
        origin = request.headers.get("origin")
        path = request.scope["path"]
        if not self.access.knows(_host_name(host)):
            return refusal(403, "The Host header is not this server's. To use that name, give it as --server-name.")
        if origin is not None and origin.lower() not in (f"http://{host}".lower(), f"https://{host}".lower()):
            return refusal(403, "The Origin header is another site's. Only this server's own page may call it.")
        # The page's own files hold no data, and are what asks for the token.
        if request.method in ("GET", "HEAD") and (path == "/" or path.startswith("/static/")):
            return None
        if (request.method, path) == ("POST", SIGN_OUT):
            response = Response(status_code=204)
            response.delete_cookie(self.access.cookie[0], httponly=True, samesite="strict")
            return response
        if not self.access.admits(request):
            detail = f"Send the server's {TOKEN_VARIABLE} as `Authorization: Bearer …`, or sign in on its page."
            return refusal(401, detail, WWW_Authenticate="Bearer")
        if (request.method, path) == ("POST", SIGN_IN):
            response = Response(status_code=204)
            secure = (origin or "").startswith("https:")
            response.set_cookie(*self.access.cookie, COOKIE_SECONDS, httponly=True, samesite="strict", secure=secure)
            return response
        return None


async def _body(request: Request) -> bytes | None:
    """Read the body, or return None if it is too large, whatever length it declared."""
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return None
    body = bytearray()
    while True:
        message = await request.receive()
        body += message.get("body", b"")
        if len(body) > MAX_BODY_BYTES:
            return None
        if not message.get("more_body"):
            return bytes(body)
