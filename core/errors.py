"""Three kinds of error, told apart by who can put them right."""

from collections.abc import Iterator
from contextlib import contextmanager


class WebThinkerError(RuntimeError):
    """Stops the run, which can be resumed. The message is one line with the cause and the cure.

    LangGraph's server shows clients the message of a RuntimeError, but not of any Exception.
    """


class UsageError(WebThinkerError):
    """The user's arguments or settings are wrong."""


class StorageError(WebThinkerError):
    """A disk is full, or a database is away."""


class UnusableReplies(WebThinkerError):
    """The model is at fault, and not its server."""


class ActionError(Exception):
    """One search or page failed. The model is told, and may try something else."""


class OnlyAPicture(ActionError):
    """An image or a scan, which a vision model could read."""


class NotNow(ActionError):
    """The document is not at fault, so it is worth trying again later."""


@contextmanager
def needs_extra(extra: str, what: str) -> Iterator[None]:
    """Around the import of an optional part."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f'{what} needs the {extra} extra ({error.name} is missing). In your clone, run: pip install ".[{extra}]"'
        ) from error
