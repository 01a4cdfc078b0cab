"""A client knows a document by its path in its collection or corpus, and never learns where the server keeps it."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ...core.settings import Settings
from ...core.state import Result, Source, SourceInput
from ...report.rendering import literal
from ...tools.collections.store import ID, Collections

LISTED_FILE = re.compile(r"^(?P<mark>- \[(?P<id>\d+)\] )\[.*?\]\(file:[^\s)]*\)", re.MULTILINE)


def _stand_in(url: str) -> str:
    return f"file:{hashlib.sha256(ascii(url).encode()).hexdigest()[:16]}"


def _last_names(url: str) -> str:
    """The runs of 0.1.0 stored no path, so a file of theirs is known by its name and its folder's."""
    return "/".join(url.split("/")[-2:])


def place_of(source: Source | SourceInput) -> str:
    if source["url"].startswith("file:"):
        return source.get("path") or unquote(_last_names(source["url"]))
    return source["url"]


def with_stand_ins(value: Any) -> Any:
    """Return JSON data in which each `url` of a local file only tells that file from the others."""
    if isinstance(value, list | tuple):
        return [with_stand_ins(each) for each in value]
    if not isinstance(value, Mapping):
        return value
    shown = {name: with_stand_ins(each) for name, each in value.items()}
    url = shown.get("url")
    if isinstance(url, str) and url.startswith("file:"):
        shown["url"] = _stand_in(url)
        if not shown.get("path"):
            shown["url"] += f"/{_last_names(url)}"
    return shown


def stands_for(shown: str, url: str) -> bool:
    if url.startswith("file:"):
        return shown.partition("/")[0] == _stand_in(url)
    return shown == url


def without_file_links(result: Result) -> Result:
    """Return the result as it is exported: its local files are named, and not linked."""
    sources = [source | {"url": place_of(source)} for source in result["sources"]]
    for source in sources:
        if "inputs" in source:
            source["inputs"] = [each | {"url": place_of(each)} for each in source["inputs"]]
    titles = {str(source["id"]): source["title"] or source["url"] for source in sources}
    report = LISTED_FILE.sub(lambda line: line["mark"] + literal(titles.get(line["id"], "")), result["report"])
    return result | {"sources": sources, "report": report}


class Folders:
    """The server's folders, for messages and for what a model says. Each is shortened to its last name."""

    def __init__(self, settings: Settings, corpus_of_run: str | None = None) -> None:
        folders = [Path(each).expanduser() for each in (settings.folder, settings.corpus, corpus_of_run) if each]
        self._names = {}
        for folder in [*map(Path.absolute, folders), *map(Path.resolve, folders)]:
            if folder.name:
                self._names[str(folder)] = self._names[folder.as_uri()] = folder.name
        uploads = Collections(settings.folder).folder
        self._upload = re.compile(rf"{re.escape(uploads.as_uri())}/{ID.pattern}/files/")
        longest_first = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        self._folder = re.compile(rf"(?<![\w/])(?:{longest_first or '(?!)'})(?![\w-])")

    def shortened(self, value: Any) -> Any:
        """`value` is a text, or JSON data that holds texts."""
        if isinstance(value, str):
            return self._folder.sub(lambda found: self._names[found[0]], self._upload.sub("", value))
        if isinstance(value, list | tuple):
            return [self.shortened(each) for each in value]
        if isinstance(value, Mapping):
            return {name: self.shortened(each) for name, each in value.items()}
        return value
