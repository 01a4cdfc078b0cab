"""The protocols, the server client and the embedded engine. The name below is public."""

from .scripted import ScriptedModel

__all__ = ["ScriptedModel"]
