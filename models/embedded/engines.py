"""The engines of this process. Every graph shares them, since a model is too large to load twice."""

import threading
from typing import TYPE_CHECKING

from ...core.settings import Settings

if TYPE_CHECKING:
    from .llama import LlamaEngine
    from .vllm import VllmEngine

_engines: dict[tuple[object, ...], "LlamaEngine | VllmEngine"] = {}
_lock = threading.Lock()


def local_engine(settings: Settings, model: str) -> "LlamaEngine | VllmEngine":
    """This blocks until it is ready."""
    from .llama import LlamaEngine
    from .vllm import VllmEngine

    key = (model, bool(settings.vllm), settings.context, settings.threads)
    with _lock:
        if key in _engines and _engines[key].process.alive:
            return _engines[key]
        if settings.vllm:
            _engines[key] = VllmEngine(model, settings.context)
        else:
            _engines[key] = LlamaEngine(model, settings.context, settings.threads)
        return _engines[key]


def stop_engines() -> None:
    """Frees their memory. A role that needs one again starts it."""
    with _lock:
        while _engines:
            _engines.popitem()[1].process.stop()
