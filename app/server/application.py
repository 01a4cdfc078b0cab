"""The FastAPI application: its routes, and a status for each kind of refusal."""

from functools import partial
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from ...core.errors import UsageError, WebThinkerError
from ...core.text import well_formed
from ...runs.errors import IdTaken, NoSuchRun, NotNow, TooManyRuns
from ...runs.hosting import Host
from ...tools.collections.errors import Busy, Missing, NameTaken, TooLarge
from ..web.collection_routes import collection_routes
from ..web.concealing import Folders
from ..web.evidence.routes import evidence_routes
from ..web.indexing import Indexer
from ..web.routes import page_routes
from ..web.steering import steering_routes
from .guard import Access, Guard, refusal
from .research import add_research_routes

STATUSES: dict[type[Exception], int] = {
    **dict.fromkeys((NoSuchRun, Missing), 404),
    **dict.fromkeys((IdTaken, NotNow, NameTaken), 409),
    TooLarge: 413,
    Busy: 423,
    TooManyRuns: 429,
    UsageError: 422,
    WebThinkerError: 500,
}


def application(host: Host, access: Access, indexer: Indexer) -> FastAPI:
    # FastAPI's two pages of docs load their scripts from another site.
    app = FastAPI(title="WebThinker", version=version("webthinker"), docs_url=None, redoc_url=None)
    app.include_router(evidence_routes(host))
    app.include_router(page_routes(host, has_token=bool(access.token)))
    app.include_router(collection_routes(host, indexer))
    app.include_router(steering_routes(host))
    add_research_routes(app, host)
    app.add_exception_handler(WebThinkerError, partial(_refused, Folders(host.settings)))
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_middleware(Guard, access=access)
    return app


def _refused(folders: Folders, _: Request, error: Exception) -> Response:
    status = next(status for kind, status in STATUSES.items() if isinstance(error, kind))
    if isinstance(error, NoSuchRun):
        error = NoSuchRun(error.run_id)  # The first message names the server's folder, which clients must not learn.
    if isinstance(error, TooManyRuns):
        return refusal(status, str(error), Retry_After="10")
    return refusal(status, folders.shortened(str(error)))


def _invalid(_: Request, error: Exception) -> Response:
    """Refuse bad input in one line. FastAPI's own reply would send the whole input back."""
    assert isinstance(error, RequestValidationError)
    problems = []
    for problem in error.errors()[:5]:
        if isinstance(problem, dict):
            field = ".".join(map(str, problem["loc"]))
            problems.append(f"{field[:100]}: {problem['msg']}")
        else:
            problems.append(str(problem))
    return refusal(422, well_formed("; ".join(problems)))  # The name of an unknown field is the client's text.
