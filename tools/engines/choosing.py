"""The web engines that the settings ask for."""

import logging
import os

from ...core.errors import UsageError, needs_extra
from ...core.http import user_agent
from ...core.search_url import owner_of_search_url
from ...core.settings import EngineName, Settings
from ..scope import Scope
from .base import Engine
from .searxng import Searxng
from .serper import Serper
from .service import HttpService

log = logging.getLogger(__name__)
LOCAL_NEEDS_A_FOLDER = "--search local needs a folder. Add --corpus DIR."


def web_engines(settings: Settings) -> list[Engine]:
    if "local" in settings.search and not settings.has_documents:
        raise UsageError(LOCAL_NEEDS_A_FOLDER)
    if settings.search_url and settings.has_documents and not settings.search:
        log.warning("With --corpus, --search-url is not used unless --search names its engine")
    return [web_engine(settings, name) for name in engine_names(settings)]


def engine_names(settings: Settings) -> list[EngineName]:
    return [name for name in settings.search or _default(settings) if name != "local"]


def web_engine(settings: Settings, name: EngineName) -> Engine:
    url = None
    if name == owner_of_search_url(engine_names(settings)):
        url = settings.search_url
    engine = _engine(name, url, Scope.of(settings))
    if isinstance(engine, HttpService):
        engine.user_agent = user_agent(settings)
    return engine


def _default(settings: Settings) -> list[EngineName]:
    if settings.has_documents:
        return []
    if settings.search_url:
        return ["searxng"]
    if os.environ.get("TAVILY_API_KEY", "").strip():
        return ["tavily"]
    if os.environ.get("SERPER_API_KEY", "").strip():
        return ["serper"]
    return ["ddgs"]


def _engine(name: EngineName, url: str | None, scope: Scope) -> Engine:
    """The clients that are imported here are slow to import, or optional."""
    match name:
        case "searxng":
            if not url:
                raise UsageError("--search searxng needs the instance's address. Add --search-url URL.")
            return Searxng(url)
        case "serper":
            return Serper(url)
        case "tavily":
            from .tavily import Tavily

            return Tavily(url)
        case "arxiv":
            with needs_extra("community", "--search arxiv"):
                from .arxiv import Arxiv
            _require_site(name, Arxiv.site, scope)
            return Arxiv(url)
        case "pubmed":
            with needs_extra("community", "--search pubmed"):
                from .pubmed import Pubmed
            _require_site(name, Pubmed.site, scope)
            return Pubmed(url)
    from .ddgs import Ddgs

    return Ddgs()


def _require_site(name: str, site: str, scope: Scope) -> None:
    if not scope.has_address(f"https://{site}/"):
        raise UsageError(
            f"--search {name} finds only pages on {site}, which --include-domain or --exclude-domain leaves out. "
            "Allow that domain, or drop the engine."
        )
