"""Errors that the callers of this package tell apart."""

from ....core.errors import ActionError


class NoFrames(ActionError):
    """A frame was asked of something that is no video."""
