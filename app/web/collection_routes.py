"""The page's routes for collections: make, fill, watch and erase them."""

import asyncio
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.requests import ClientDisconnect

from ...core.errors import WebThinkerError
from ...core.transcript import Transcript
from ...runs.hosting import Host
from ...runs.record import Record
from ...tools.collections.contents import erase_collection, erase_files, file_statuses
from ...tools.collections.files import OnClash, Upload, files_named
from ...tools.collections.names import folded
from ...tools.collections.store import Collection
from .forms import Form, private_json
from .indexing import Indexer
from .listing import shown_question


class Naming(Form):
    name: str


class Selection(Form):
    paths: list[str] | None = None
    """None is the whole collection."""


def collection_routes(host: Host, indexer: Indexer) -> APIRouter:
    router = APIRouter(prefix="/page/collections", include_in_schema=False)
    collections = indexer.collections

    @router.get("")
    async def listed() -> Response:
        return private_json(await indexer.summaries())

    @router.post("")
    def create(naming: Naming) -> dict[str, str]:
        return {"id": collections.create(naming.name).id}

    @router.post("/{collection_id}/name", status_code=204)
    def rename(collection_id: str, naming: Naming) -> None:
        collections.rename(collection_id, naming.name)

    @router.get("/{collection_id}/files")
    def files(collection_id: str) -> Response:
        statuses = file_statuses(collections.get(collection_id), collections.home)
        return private_json([each._asdict() for each in statuses])

    @router.put("/{collection_id}/files")
    async def upload(collection_id: str, name: str, request: Request, on_clash: OnClash = "refuse") -> Response:
        declared = int(request.headers.get("content-length", 0))
        with closing(await asyncio.to_thread(Upload, collections, collection_id, name, declared)) as incoming:
            try:
                async for piece in request.stream():
                    await asyncio.to_thread(incoming.write, piece)
            except ClientDisconnect:
                return Response(status_code=400)
            added = await asyncio.to_thread(incoming.finish, on_clash)
        indexer.wake(incoming.collection)
        return private_json(added._asdict())

    @router.post("/{collection_id}/index", status_code=204)
    async def index(collection_id: str) -> None:
        indexer.wake(await asyncio.to_thread(collections.get, collection_id))

    @router.post("/{collection_id}/readers")
    async def readers(collection_id: str, chosen: Selection) -> Response:
        collection = await asyncio.to_thread(collections.get, collection_id)
        return private_json(await _runs_that_read(host, collection, await _files(collection, chosen)))

    @router.post("/{collection_id}/erase", status_code=204)
    async def erase(collection_id: str, chosen: Selection) -> None:
        collection = await asyncio.to_thread(collections.get, collection_id)
        doomed = await _files(collection, chosen)
        async with indexer.paused(collection):
            if doomed is None:
                await asyncio.to_thread(erase_collection, collections, collection)
            else:
                await asyncio.to_thread(erase_files, collections, collection, doomed)

    return router


async def _files(collection: Collection, chosen: Selection) -> list[Path] | None:
    if chosen.paths is None:
        return None
    return await asyncio.to_thread(files_named, collection, chosen.paths)


async def _runs_that_read(host: Host, collection: Collection, files: Sequence[Path] | None) -> list[dict[str, Any]]:
    """The runs that keep the text of these files. Any run that chose the collection keeps at least its files' names."""
    names = {collection.id, folded(collection.name)}
    runs = []
    for record in await host.runs.records():
        if names.isdisjoint(map(folded, record.settings.get("collection", ()))):
            continue
        if files is None or await _has_read(host, record, {file.as_uri() for file in files}):
            runs.append({"id": record.run_id, "question": shown_question(record)})
    return runs


async def _has_read(host: Host, record: Record, urls: set[str]) -> bool:
    """A run that is unfinished or cannot be opened may hold more than its transcript shows, so it counts."""
    with suppress(WebThinkerError):
        stored = await host.runs.read(record)
        if stored.finished:
            hashes = {key for outcome in Transcript(stored.transcript).outcomes for key in outcome.get("pages", [])}
            for key in hashes:
                page = await asyncio.to_thread(host.runs.store.page, key)
                read = [page.url, *(each.url for each in page.inputs)]
                if any(_is_part_of(each, url) for each in read for url in urls):
                    return True
            return False
    return True


def _is_part_of(address: str, file_url: str) -> bool:
    """An outline, a page as a picture and an attachment each have an address under their file's."""
    return address == file_url or address.startswith((f"{file_url}#", f"{file_url}/"))
