"""How much of a document is too much. The manual's page on documents lists the same figures."""

from ...core.errors import ActionError

MAX_FILE_BYTES = 200_000_000
MAX_TEXT_CHARS = 50_000_000
MAX_WHOLE_TABLE_CHARS = 20_000_000
"""Of a longer CSV file, only the head becomes text. SQL reads all of it."""
TABLE_HEAD_CHARS = 1_000_000
MAX_UNPACKED_BYTES = 400_000_000
MAX_PARTS = 50_000
MAX_PAGES = 20_000
MAX_VALUES = 5_000_000
MAX_JSON_DEPTH = 200
MAX_NESTING = 256
MAX_MESSAGES = 100_000
MAX_ATTACHMENTS = 10_000
MAX_MAIL_DEPTH = 20
MAX_PARTS_OVER_LIMIT = 10
"""Each may have taken minutes, so no more of that file's messages and attachments are tried."""
MAX_PIXELS = 80_000_000
MAX_MEMORY_BYTES = 900_000_000
MAX_CPU_SECONDS = 180


class OverLimit(ActionError):
    pass


def over_limit(what: str) -> ActionError:
    return OverLimit(f"{what}, which is the limit")


def check_length(characters: int) -> None:
    if characters > MAX_TEXT_CHARS:
        raise over_limit(f"its text is longer than {MAX_TEXT_CHARS:,} characters")
