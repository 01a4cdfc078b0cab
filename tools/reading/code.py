"""Source code. It is kept as it was written, in a fence, so that a comment is never taken for a heading."""

import re
from pathlib import PurePath

from ...core.evidence import Page
from ..headings import MARKED

CODE_SUFFIXES = (
    *(".py", ".pyi", ".pyx", ".r", ".jl", ".m", ".sql", ".sas", ".do", ".f", ".f90", ".f95"),
    *(".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".cu", ".mm", ".rs", ".go", ".zig", ".swift", ".asm"),
    *(".java", ".kt", ".kts", ".scala", ".groovy", ".clj", ".cs", ".fs", ".vb", ".bas", ".pas", ".dart"),
    *(".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".vue", ".svelte", ".css", ".scss", ".less"),
    *(".rb", ".php", ".pl", ".pm", ".lua", ".tcl", ".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd"),
    *(".hs", ".ml", ".ex", ".exs", ".erl", ".lisp", ".el", ".scm", ".nim", ".sol", ".v", ".sv", ".vhd"),
    *(".proto", ".graphql", ".cmake", ".mk", ".tex"),
)
BUILD_FILES = ("makefile", "dockerfile", "rakefile")
SERVER_SUFFIXES = (".php", ".pl", ".do")
"""At such an address on the web, we get what the program puts out."""
SETTINGS_NAME = re.compile(
    r"(?:^|[-_.])(?:(?:local)?settings|config|configuration|conf|(?:set)?env|environment|secrets?|credentials?|creds"
    r"|(?:api)?keys|passwords?)(?:$|\.|[-_](?:local|dev|prod|production|staging)$)",
    re.IGNORECASE,
)
SETTINGS_FOLDERS = ("settings", "config", "secrets")


def is_code(file_name: str) -> bool:
    name = file_name.lower()
    return name.endswith(CODE_SUFFIXES) or name in BUILD_FILES


def is_script(data: bytes) -> bool:
    return data.startswith((b"#!/", b"#! /"))


def is_settings(path: PurePath) -> bool:
    """Tell whether it is code that is named for settings, as wp-config.php and settings/production.py are."""
    is_named = bool(SETTINGS_NAME.search(path.stem)) or path.parent.name.lower() in SETTINGS_FOLDERS
    return is_named and path.suffix.lower() in CODE_SUFFIXES


def read_code(text: str, url: str, file_name: str) -> Page:
    return Page(url, file_name, fenced(text))


def with_fence_closed(text: str) -> str:
    """A fence that is left open would take the headings and tables of all that is put after the text for code."""
    for block in MARKED.finditer(f"{text}\n\n"):
        if block["fence"] and block.end() > len(text):
            return f"{text}\n{block['fence']}"
    return text


def fenced(code: str) -> str:
    code = code.replace("\r\n", "\n").replace("\r", "\n").rstrip().lstrip("\n")
    if not code:
        return ""
    longest = max(map(len, re.findall("``+", code)), default=2)
    fence = "`" * (longest + 1)
    return f"{fence}\n{code}\n{fence}"
