"""The embedded engine: llama.cpp's server, in a child process."""

import asyncio
import hashlib
import logging
import os
import platform
import re
import secrets
import shutil
from pathlib import Path

import httpx

from ...core.ownership import make_private
from ..endpoint import Endpoint
from ..trained import profile_of
from .adapter_folder import Adapter
from .cores import usable_cores
from .names import check_default_name
from .process import ServerProcess, free_port
from .weights import cache_folder, gguf_for, gguf_for_adapter

log = logging.getLogger(__name__)
DEFAULT_CONTEXT = 16384
KEPT_PREFIXES = 8
GPU_BUILDS = "https://github.com/xorbitsai/xllamacpp#installation"
TUNING = {
    # Threads meet after every step of a layer. One that spins there takes the core from the one that it waits for.
    "OMP_WAIT_POLICY": "passive",
    "GOMP_SPINCOUNT": "20000",
    # Touching a gigabyte of cache in small pages takes seconds.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}


class LlamaEngine:
    def __init__(self, model: str, context: int | None, threads: int | None) -> None:
        check_default_name(model)
        if adapter := Adapter.at(model):
            base = profile_of(model).runs_on or adapter.base
            check_default_name(base)
            self._weights = gguf_for(base)
            self._adapter = str(gguf_for_adapter(adapter, self._weights))
        else:
            self._weights = gguf_for(model)
            self._adapter = ""
        self._prefixes = cache_folder("prefixes")
        make_private(self._prefixes)  # the instructions in it describe the user's tools and sources
        self._primed: set[str] = set()
        key = secrets.token_urlsafe()
        threads = threads or usable_cores()
        job = {
            "path": str(self._weights),
            "adapter": self._adapter,
            "port": free_port(),
            "key": key,
            "context": context or profile_of(model).context or DEFAULT_CONTEXT,
            "threads": threads,
            "repack": _gains_from_repacking(self._weights),
            "prefixes": f"{self._prefixes}{os.sep}",
        }
        self.process = ServerProcess(job, {name: os.environ.get(name, value) for name, value in TUNING.items()})
        self.process.wait_until_ready("llama.cpp", f"Check that {self._weights} is whole, or lower --context.")
        self.endpoint = Endpoint(f"{self.process.url}/v1", key)
        gpus = re.findall("^webthinker-gpu (.*)", self.process.output(), re.MULTILINE)
        if not gpus and any(map(shutil.which, ("nvidia-smi", "rocm-smi"))):
            log.warning("This build of llama.cpp cannot use your GPU. For one that can, see %s", GPU_BUILDS)
        processors = "1 CPU thread" if threads == 1 else f"{threads} CPU threads"
        self.description = f"embedded llama.cpp, {', '.join(gpus) or processors}"

    async def prime(self, prefix: str) -> None:
        """Have the instructions read once, and keep the engine's state on disk: a CPU takes up to a minute for them."""
        if prefix in self._primed:
            return
        self._primed.add(prefix)
        stamp = await asyncio.to_thread(self._weights.stat)
        name = hashlib.sha256(f"{self._weights}{stamp.st_mtime_ns}{self._adapter}{prefix}".encode()).hexdigest()[:32]
        unfinished = f"{name}-{os.getpid()}"
        try:
            async with self.endpoint.client() as client:
                slot = f"{self.process.url}/slots/0?action="
                if len(self._primed) > 1:
                    # A restore would discard the context in hand. Any other prompt moves it to the engine's cache.
                    await client.post(f"{self.endpoint.url}/completions", json={"prompt": ".", "max_tokens": 1})
                if (await client.post(slot + "restore", json={"filename": name})).is_success:
                    await asyncio.to_thread(os.utime, self._prefixes / name)  # those unused for longest go first
                    return
                log.info("Reading the instructions. This happens once.")
                read = await client.post(f"{self.endpoint.url}/completions", json={"prompt": prefix, "max_tokens": 1})
                if read.is_success and (await client.post(slot + "save", json={"filename": unfinished})).is_success:
                    await asyncio.to_thread(self._keep, self._prefixes / unfinished, name)
        except (httpx.HTTPError, OSError) as error:
            log.warning("The instructions could not be cached, so each run will read them again: %s", error)

    def _keep(self, unfinished: Path, name: str) -> None:
        unfinished.replace(self._prefixes / name)
        for old in sorted(self._prefixes.iterdir(), key=lambda file: -file.stat().st_mtime)[KEPT_PREFIXES:]:
            old.unlink(missing_ok=True)


def _gains_from_repacking(weights: Path) -> bool:
    """Repacking takes seconds at every start. On x86, llama.cpp is as fast with K-quants as they lie in the file."""
    return platform.machine().lower() not in ("x86_64", "amd64") or not re.search(r"q\d_k", weights.name.lower())
