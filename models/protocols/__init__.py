"""Three ways to put one transcript to a model."""

from ...core.settings import ProtocolName
from .base import Adapter
from .guided import Guided
from .inline import Inline
from .tools import Tools

ADAPTERS: dict[ProtocolName, Adapter] = {"tools": Tools(), "inline": Inline(), "guided": Guided()}
