"""Every setting, once. The flags, the WEBTHINKER_* variables and the keys of webthinker.toml all come from here.

Only the standard library is imported at the top, because `--help` reads this file.
"""

import difflib
import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, Self, get_args

from .errors import UsageError
from .setting_values import parse

ProtocolName = Literal["tools", "inline", "guided"]
EngineName = Literal["tavily", "searxng", "serper", "ddgs", "arxiv", "pubmed", "local"]
EffortName = Literal["low", "medium", "high"]
CheckerName = Literal["lexical", "model"]

SETTINGS_FILE = "webthinker.toml"


def _option(group: str, kind: str, text: str, *, choices: Any = None, default: Any = None) -> Any:
    about = {"group": group, "kind": kind, "help": text, "choices": get_args(choices)}
    return field(default=default, metadata=about, repr=kind != "POSTGRES_URL")  # which may hold a password


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None means that WebThinker chooses. Keys are never settings: they stay in the environment."""

    model: str | None = _option("model", "NAME", "a hub repository, a GGUF file, a folder, or a name on the server")
    explorer_model: str | None = _option("model", "NAME", "the explorer's model, if it is another")
    aux_model: str | None = _option("model", "NAME", "the model that plans, writes and checks, if it is another")
    base_url: str | None = _option("model", "URL", "an OpenAI-compatible server, such as http://localhost:8000/v1")
    aux_base_url: str | None = _option("model", "URL", "the server of that model, if it is another")
    vision_model: str | None = _option("model", "NAME", "the model that reads figures and scans")
    vision_base_url: str | None = _option("model", "URL", "the server of that model, if it is another")
    vllm: bool | None = _option("model", "switch", "serve the model with a local vLLM for this run")
    protocol: ProtocolName | None = _option("model", "choice", "how the model writes actions", choices=ProtocolName)
    thinking: bool | None = _option("model", "switch", "let the model reason at length before each action")
    examples: bool | None = _option("model", "switch", "show worked examples in the guided protocol (default: yes)")
    context: int | None = _option("model", "N", "the model's context, in tokens")
    model_timeout: float | None = _option("model", "S", "the seconds of silence after which a call is tried again")
    threads: int | None = _option("model", "N", "CPU threads of the embedded engine (default: the idle cores)")

    search: tuple[EngineName, ...] = _option(
        "sources", "choices", "a search engine (repeatable)", choices=EngineName, default=()
    )
    search_url: str | None = _option("sources", "URL", "the address of SearXNG, or of a stand-in for another engine")
    corpus: Path | None = _option("sources", "DIR", "a folder to search: alone, instead of the web")
    allow_host: tuple[str, ...] = _option("sources", "HOST", "a private host that may be read (repeatable)", default=())
    include_domain: tuple[str, ...] = _option("sources", "DOMAIN", "read only these sites (repeatable)", default=())
    exclude_domain: tuple[str, ...] = _option("sources", "DOMAIN", "never read these sites (repeatable)", default=())
    since: str | None = _option("sources", "DATE", "leave out what is dated earlier, as 2025, 2025-03 or 2025-03-04")
    until: str | None = _option("sources", "DATE", "leave out what is dated later")
    private: bool | None = _option("sources", "switch", "close the web to a context once it has seen the corpus")
    browser: bool | None = _option("sources", "switch", "run pages' scripts and press their buttons (default: if able)")
    chromium: Path | None = _option("sources", "FILE", "the browser's program, if it is not found by itself")

    review_plan: bool | None = _option("report", "switch", "pause for you to accept, edit or comment on the plan")
    words: int | None = _option("report", "N", "the length in words or Chinese characters (default: as the topic asks)")
    language: str | None = _option("report", "NAME", "the language, such as English or zh-TW (default: the topic's)")

    explorer: bool | None = _option("limits", "switch", "explore each search in a context of its own")
    effort: EffortName | None = _option("limits", "choice", "how much to read and write", choices=EffortName)
    checker: CheckerName | None = _option("checking", "choice", "lexical never asks a model", choices=CheckerName)
    max_steps: int | None = _option("limits", "N", "the most model calls, of all roles together")
    max_tokens: int | None = _option("limits", "N", "the most tokens, read and written")
    max_time: float | None = _option("limits", "S", "the most seconds, once the model is loaded")

    home: Path | None = _option("storage", "DIR", "where runs and indexes are kept")
    database: str | None = _option("storage", "POSTGRES_URL", "keep runs and their pages there, and not in --home")
    cache_size: int | None = _option("storage", "MB", "the most that fetched pages take on disk (default 500; 0: none)")
    record: Path | None = _option("storage", "FILE", "append every model call to this JSONL file")

    # Only the command line reads the rest.
    judge_model: str | None = _option("judge", "NAME", "the model that scores (default: the auxiliary model)")
    judge_base_url: str | None = _option("judge", "URL", "the server of that model, if it is another")

    host: str | None = _option("server", "ADDRESS", "where to listen (default 127.0.0.1); others need WEBTHINKER_TOKEN")
    port: int | None = _option("server", "PORT", "the port (default 8484), or 0 for any free one")
    server_name: tuple[str, ...] = _option("server", "HOST", "a name that clients use (repeatable)", default=())
    max_runs: int | None = _option("server", "N", "the most runs at a time (default 256; 8 with the embedded model)")

    run_id: str | None = _option("output", "ID", "a name for a new run")
    json: bool | None = _option("output", "switch", "print the result as JSON")

    def __post_init__(self) -> None:
        for option in fields(self):
            object.__setattr__(self, option.name, parse(option, getattr(self, option.name), flag(option.name)))
        if self.vllm and self.base_url:
            raise UsageError("--vllm starts a server and --base-url names one. Give only one of them.")
        if self.since and self.until and self.since > self.until:
            raise UsageError(f"--since {self.since} is after --until {self.until}. Swap them.")

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        """Read webthinker.toml in the current folder, then the environment, then `overrides`; the later wins."""
        return cls(**{**_from_file(Path(SETTINGS_FILE)), **_from_environment(), **overrides})

    @property
    def folder(self) -> Path:
        """`home`, or the user's data folder."""
        import platformdirs

        return self.home or platformdirs.user_data_path("webthinker", appauthor=False)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def names_in(group: str) -> list[str]:
    return [option.name for option in fields(Settings) if option.metadata["group"] == group]


def _from_environment() -> dict[str, Any]:
    variables = {f"WEBTHINKER_{option.name.upper()}": option for option in fields(Settings)}
    return {
        option.name: parse(option, os.environ[name], name)
        for name, option in variables.items()
        if os.environ.get(name, "").strip()
    }


def _from_file(path: Path) -> dict[str, Any]:
    return values_in(read_toml(path), path) if path.is_file() else {}


def read_toml(path: Path) -> dict[str, Any]:
    from .decoding import decoded

    try:
        return tomllib.loads(decoded(path.read_bytes()))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"{path} is not valid TOML: {error}. Write lines like corpus = 'C:\\papers' or max-steps = 8."
        ) from error


def values_in(table: Mapping[str, Any], path: Path, others: Sequence[str] = ()) -> dict[str, Any]:
    """The settings of a TOML file. `others` are further keys that a misspelt one may mean."""
    options = {option.name: option for option in fields(Settings)}
    values = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if name not in options:
            near = difflib.get_close_matches(name, [*options, *others], 1)
            cure = f"Did you mean {near[0].replace('_', '-')}?" if near else "`webthinker report --help` lists them."
            cure = "Keys belong in the environment." if name.endswith(("key", "token")) else cure
            raise UsageError(f"{path} has an unknown setting, {key}. {cure}")
        values[name] = parse(options[name], value, f"{key} in {path}")
    return values
