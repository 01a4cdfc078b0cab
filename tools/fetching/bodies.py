"""Read a response's body, and never hold more of it than the limit."""

import asyncio
import zlib
from contextlib import suppress
from dataclasses import replace

import httpx

from ...core.errors import ActionError
from ..reading.recordings.files import RECORDING_SUFFIXES
from .errors import LargeRecording
from .messages import Ask
from .threads import in_thread

OFFERED = "gzip, deflate"
READ = ("gzip", "x-gzip", "deflate")
NOT_OFFERED = ("br", "zstd", "compress", "x-compress", "dcb", "dcz")
MAX_LAYERS = 2
MAX_GZIP_MEMBERS = 64
GZIP_MAGIC = b"\x1f\x8b"
OPENING_BYTES = 16_000
OPENING_SECONDS = 1


async def read_body(response: httpx.Response, ask: Ask) -> bytes:
    declared = response.headers.get("content-length", "")
    if declared.isdecimal():
        _check_sent_size(int(declared), response, ask)
    layers = _layers(response)
    body = bytearray()
    async for chunk in response.aiter_raw():  # httpx would decompress a chunk whole, however large it grew
        body += chunk
        if len(body) > ask.limit:
            break
    _check_sent_size(len(body), response, ask)
    data = bytes(body)
    for _ in range(layers):
        _check_size(len(data), ask)
        data = await in_thread(_inflate, data, ask)
    _check_size(len(data), ask)
    return data[: ask.limit]


async def read_opening(response: httpx.Response, ask: Ask) -> bytes:
    """The start of an error page. It is empty if it cannot be had at once, since the status says the most."""
    with suppress(ActionError, TimeoutError, httpx.HTTPError):
        async with asyncio.timeout(OPENING_SECONDS):
            return await read_body(response, replace(ask, limit=OPENING_BYTES, cut_at_limit=True))
    return b""


def _check_sent_size(size: int, response: httpx.Response, ask: Ask) -> None:
    kind = response.headers.get("content-type", "").lower()
    is_recording = kind.startswith(("audio/", "video/")) or ask.url.path.lower().endswith(RECORDING_SUFFIXES)
    if is_recording and size > ask.limit and not ask.cut_at_limit:
        raise LargeRecording(f"it is a recording of over {ask.limit / 1_000_000:g} MB, which is the limit here")
    _check_size(size, ask)


def _check_size(size: int, ask: Ask) -> None:
    if size > ask.limit and not ask.cut_at_limit:
        raise ActionError(f"it is larger than {ask.limit / 1_000_000:g} MB, which is the limit")


def _layers(response: httpx.Response) -> int:
    """Like a browser, pass over a word that names no compression: servers put charsets there."""
    names = [name.lower() for name in response.headers.get_list("content-encoding", split_commas=True)]
    if unknown := [name for name in names if name in NOT_OFFERED]:
        raise ActionError(f"it is compressed with {unknown[0]}, though only {OFFERED} were offered")
    layers = len([name for name in names if name in READ])
    if layers > MAX_LAYERS:
        raise ActionError(f"it is compressed {layers} times over, and {MAX_LAYERS} is the limit")
    return layers


def _window_bits(data: bytes) -> int:
    """How zlib is to read the data. Deflate comes with and without its zlib header, so the bytes decide."""
    has_zlib_header = data != b"" and data[0] & 15 == 8 and int.from_bytes(data[:2]) % 31 == 0  # See RFC 1950.
    if has_zlib_header or data.startswith(GZIP_MAGIC):
        return 32 + zlib.MAX_WBITS
    return -zlib.MAX_WBITS


def _inflate(data: bytes, ask: Ask) -> bytes:
    """It stops one byte past the limit."""
    window_bits = _window_bits(data)
    plain = bytearray()
    for _ in range(MAX_GZIP_MEMBERS):
        stream = zlib.decompressobj(window_bits)
        try:
            plain += stream.decompress(data, ask.limit + 1 - len(plain))
        except zlib.error as error:
            raise ActionError("its compression is broken") from error
        if len(plain) <= ask.limit and data and not (stream.eof or ask.cut_at_limit):
            raise ActionError("its compressed data breaks off")
        if len(plain) > ask.limit or not (data := stream.unused_data).startswith(GZIP_MAGIC):
            return bytes(plain)
    raise ActionError(f"it is compressed in more than {MAX_GZIP_MEMBERS} parts, which is the limit")
