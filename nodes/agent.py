"""What the nodes of one graph share."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool
from langgraph.config import get_config, get_stream_writer

from ..core.actions import Action
from ..core.settings import Settings
from ..models.backend import Backend, connect, wrap
from ..tools.library import Library
from ..tools.store import PageStore

log = logging.getLogger(__name__)


@dataclass
class Role:
    """A model that is connected on first use, so that building a graph loads nothing."""

    settings: Settings
    model: BaseChatModel | str | None
    title: str = "Model"
    _backend: Backend | None = None

    async def backend(self) -> Backend:
        if not self._backend:
            given = self.model
            found = (
                wrap(given, self.settings) if isinstance(given, BaseChatModel) else await connect(self.settings, given)
            )
            self._backend = self._backend or found
            log.info("%s: %s (%s), %s protocol", self.title, found.name, found.engine, found.protocol)
        return self._backend


@dataclass(frozen=True)
class Agent:
    settings: Settings
    role: Role
    actions: Sequence[Action]
    library: Library
    store: PageStore
    tools: Mapping[str, BaseTool] = field(default_factory=dict)
    exploring: bool = False

    def emit(self, event: str, **details: Any) -> None:
        """To LangGraph's `custom` stream."""
        # The namespace, less this node's own part, tells explorers that run side by side apart.
        context = get_config()["metadata"]["langgraph_checkpoint_ns"].rpartition("|")[0]
        get_stream_writer()({"event": event, "explorer": self.exploring, "context": context, **details})
