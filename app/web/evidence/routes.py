"""The routes that open evidence. They are private to the page, and take keys, never paths or addresses."""

from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi import Path as InPath
from fastapi.responses import FileResponse, JSONResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict

from ....core.blocking import in_thread
from ....core.errors import ActionError
from ....runs.hosting import Host
from . import shown
from .finding import Evidence, Finder, key_of_path
from .originals import NoOriginal, Originals, file_name, has_original, recognition_for
from .windows import window

# Whatever a file holds, a browser that is sent to its address runs none of it, and no other site can embed it.
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
}
MAX_WIDTH = 3200
MAX_KEY_CHARS = 100
Key = Annotated[str, InPath(max_length=MAX_KEY_CHARS)]


class Shown(BaseModel):
    """A citation as the page shows it."""

    model_config = ConfigDict(extra="forbid")
    url: str
    claim: str
    quote: str
    page: int | None = None


class Listed(BaseModel):
    """A file as its collection lists it."""

    model_config = ConfigDict(extra="forbid")
    path: str


def evidence_routes(host: Host) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    finder = Finder(host)
    originals = Originals()

    @router.post("/page/runs/{run_id}/evidence")
    async def find(run_id: str, citation: Shown) -> dict[str, str]:
        return {"key": await finder.key_of(run_id, citation.url, citation.claim, citation.quote, citation.page)}

    async def cited(run_id: str, key: Key) -> Evidence:
        return await finder.find(run_id, key)

    router.include_router(_source_routes(cited, originals), prefix="/page/runs/{run_id}/evidence/{key}")

    @router.post("/page/collections/{collection_id}/evidence")
    def name(listed: Listed) -> dict[str, str]:
        return {"key": key_of_path(listed.path)}

    async def held(collection_id: str, key: Key) -> Evidence:
        return await finder.find_in_collection(collection_id, key)

    router.include_router(_source_routes(held, originals), prefix="/page/collections/{collection_id}/evidence/{key}")
    return router


def _source_routes(find: Callable[..., Awaitable[Evidence]], originals: Originals) -> APIRouter:
    router = APIRouter(route_class=_Refusing)
    Found = Annotated[Evidence, Depends(find)]

    async def file_of(evidence: Evidence) -> Path:
        if not has_original(evidence.quote.page):
            raise HTTPException(404, "This source has no file. Its text is all that was read.")
        return await originals.file_of(evidence.quote.page, evidence.reach)

    @router.get("/about")
    async def about(evidence: Found) -> Response:
        return _json(await in_thread(shown.description, evidence.quote))

    @router.get("/text")
    async def text(evidence: Found, start: int | None = None, end: int | None = None) -> Response:
        return _json(await in_thread(window, evidence.quote, start, end))

    @router.get("/original")
    async def original(evidence: Found) -> Response:
        file = await file_of(evidence)
        recognition = await in_thread(recognition_for, evidence.quote.page, evidence.reach)
        return _json(await in_thread(shown.original, evidence.quote, file, recognition))

    @router.get("/pages/{number}")
    async def page(
        evidence: Found, number: Annotated[int, InPath(gt=0)], width: Annotated[int, Query(gt=0, le=MAX_WIDTH)] = 1200
    ) -> Response:
        file = await file_of(evidence)
        image = await in_thread(shown.page_image, file, number, width)
        return Response(image, headers=HEADERS, media_type="image/webp")

    @router.get("/file")
    async def download(evidence: Found) -> Response:
        file = await file_of(evidence)
        media_type = await in_thread(shown.media_type, file)
        return FileResponse(file, headers=HEADERS, media_type=media_type, filename=file_name(evidence.quote.page))

    return router


def _json(value: dict[str, Any]) -> Response:
    return JSONResponse(value, headers=HEADERS)


class _Refusing(APIRoute):
    """A missing original is an everyday state, with a reason that the page says in its user's language."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_or_refuse(request: Request) -> Response:
            try:
                return await handle(request)
            except NoOriginal as error:
                refused = {"reason": error.reason, "message": error.detail}
            except ActionError as error:
                refused = {"reason": "undrawn", "message": str(error)}
            except OSError as error:
                refused = {"reason": "gone", "message": error.strerror or ""}
            if self.name in ("page", "download"):
                return JSONResponse({"refused": refused}, 410, HEADERS)
            return _json({"refused": refused})

        return handle_or_refuse
