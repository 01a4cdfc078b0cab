"""What all the steps of one graph share: its models, actions, sources and store."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from langchain_core.tools import BaseTool

from ..core.actions import Action
from ..core.settings import Settings
from ..models.backend import Backend
from ..tools.library import Library
from ..tools.ranking.ranker import Ranker
from ..tools.store.base import PageStore
from .roles import Role

if TYPE_CHECKING:
    from .approach import Approach


@dataclass(frozen=True)
class Agent:
    settings: Settings
    role: Role
    aux_role: Role
    vision_role: Role | None
    actions: Sequence[Action]
    tools: Mapping[str, BaseTool]
    """The user's own, by the names of their actions."""
    library: Library
    store: PageStore
    ranker: Ranker
    approach_for: Callable[[Backend], "Approach"]
    exploring: bool = False
    clarifies: bool = True
    """Its model may ask what a request means, or else says what it assumed."""

    def node_of(self, name: str) -> str:
        """Of the action with this name. Empty if there is none."""
        return next((action.node for action in self.actions if action.name == name), "")
