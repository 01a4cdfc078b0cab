"""Which model plays which role."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePath

from langchain_core.runnables import Runnable

from ..core.errors import UsageError
from ..core.model_names import provider_of
from ..core.settings import Settings
from ..models.backend import AUX_KEY_VARIABLE, KEY_VARIABLE, VISION_KEY_VARIABLE, Backend, Chat, connect, wrap

log = logging.getLogger(__name__)


@dataclass
class Role:
    """A model that is connected on first use, so that building a graph loads nothing."""

    settings: Settings
    model: Chat | str | None
    title: str = "Model"
    key_variable: str = KEY_VARIABLE
    adjust: Callable[[Backend], Backend] = lambda backend: backend
    _backend: Backend | None = None

    async def backend(self) -> Backend:
        if self._backend and self._backend.alive():
            return self._backend
        self._backend = None
        if isinstance(self.model, Runnable):
            found = wrap(self.model, self.settings)
        else:
            found = await connect(self.settings, self.model, self.key_variable)
        # Another run may have connected in the meantime.
        self._backend = self._backend or self.adjust(found)
        if self.title:
            extra = {"for_clients": f"{self.title}: {PurePath(found.name).name}"}
            protocol = self._backend.protocol
            log.info("%s: %s (%s), %s protocol", self.title, found.name, found.engine, protocol, extra=extra)
        return self._backend


def aux_role(main: Role) -> Role:
    settings = main.settings
    return side_role(main, settings.aux_model, settings.aux_base_url, "Auxiliary model", AUX_KEY_VARIABLE)


def side_role(main: Role, model: str | None, url: str | None, title: str, key_variable: str) -> Role:
    """The main role, unless another model or server is named."""
    if not (model or url):
        return main
    # The main model's protocol, size and context say nothing about this one.
    own = replace(main.settings, protocol=None, small=None, context=None)
    if url is None:
        return Role(own, model, title, main.key_variable)
    if url == own.base_url:
        # As that server's own model, a name such as openai:x is not taken for a provider's.
        return Role(replace(own, model=model or own.model), model or main.model, title, main.key_variable)
    return Role(replace(own, base_url=url, vllm=None), model, title, key_variable)


def vision_role(settings: Settings) -> Role | None:
    if not (settings.vision_model or settings.vision_base_url):
        return None
    url = settings.vision_base_url or settings.base_url
    if not (url or provider_of(settings.vision_model)):
        raise UsageError(
            "The embedded engine reads no pictures. Give the vision model's server as --vision-base-url, "
            "or name its provider, as in --vision-model openai:NAME."
        )
    own = replace(settings, base_url=url, vllm=None, protocol="tools", small=False, context=None, thinking=None)
    if settings.vision_base_url:
        own = replace(own, model=settings.vision_model)
    key_variable = KEY_VARIABLE if url == settings.base_url else VISION_KEY_VARIABLE
    return Role(own, settings.vision_model, "Vision model", key_variable)
