"""Start the server, and stop it without losing a step."""

import asyncio
import logging
import socket
import sys

import uvicorn

from ...core.errors import UsageError
from ...core.settings import Settings
from ...runs.hosting import Host, hosting
from ..base import wait_for
from ..web.indexing import Indexer
from .application import application
from .guard import Access

log = logging.getLogger(__name__)
DEFAULT_PORT = 8484
"""Model servers often listen on 8000 and 8080, so those are avoided."""
OPEN_FILES = 10_000


class Server(uvicorn.Server):
    def __init__(self, host: Host, access: Access, indexer: Indexer) -> None:
        app = application(host, access, indexer)
        config = uvicorn.Config(app, log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=5)
        super().__init__(config)
        self._host = host

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """The runs stop first, so that whoever waits for one is told its id."""
        await self._host.close()
        await super().shutdown(sockets)


def serve(settings: Settings) -> None:
    access = Access.of(settings)
    _allow_open_files()
    port = DEFAULT_PORT if settings.port is None else settings.port
    with _listen(access.bind, port) as listener:
        wait_for(_serve(settings, access, listener))


async def _serve(settings: Settings, access: Access, listener: socket.socket) -> None:
    indexer = Indexer(settings)
    async with hosting(settings, with_collections=True) as host, indexer.running():
        server = Server(host, access, indexer)
        address, port, *_ = listener.getsockname()
        await host.take_up_interrupted()
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        if ":" in shown:
            shown = f"[{shown}]"
        url = f"http://{shown}:{port}"
        log.info("The page is at %s/ and the API at %s/research", url, url)
        await asyncio.create_task(server.serve([listener]))


def _listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server((address, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise UsageError(f"Cannot listen on {address}, port {port}: {cause}. Give another --host or --port.") from error


def _allow_open_files() -> None:
    """Raise the limit on open files. A run holds about eight, and the usual limit is 1,024 or less."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES
        if hard != resource.RLIM_INFINITY:
            wanted = min(wanted, hard)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
