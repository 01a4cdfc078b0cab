"""State, evidence, settings and errors. The names below are public."""

from .errors import UsageError, WebThinkerError
from .settings import Settings

__all__ = ["Settings", "UsageError", "WebThinkerError"]
