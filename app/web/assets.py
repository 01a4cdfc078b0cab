"""The page's own files, under a policy that lets it load nothing else."""

from functools import cache
from importlib.resources import files
from pathlib import PurePath

from fastapi import HTTPException, Response
from opencc import OpenCC

# We do not ask `mimetypes`, because Windows' registry may call a script plain text, which browsers refuse to run.
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "media-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
HEADERS = {"Content-Security-Policy": POLICY, "Cache-Control": "no-cache", "X-DNS-Prefetch-Control": "off"}


@cache
def _files() -> dict[str, str]:
    folder = files(__package__) / "static"
    texts = {file.name: file.read_text("utf-8") for file in folder.iterdir() if PurePath(file.name).suffix in TYPES}
    # The conversion s2twp gives Taiwan's vocabulary as well as its characters.
    convert = OpenCC("s2twp").convert
    return texts | {name.replace("-Hans", "-Hant"): convert(text) for name, text in texts.items() if "-Hans" in name}


def asset(name: str) -> Response:
    if name not in _files():
        raise HTTPException(404, "The page has no such file. Reload it.")
    return Response(_files()[name], headers=HEADERS, media_type=TYPES[PurePath(name).suffix])
