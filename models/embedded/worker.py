"""The child process that holds a model server. It ends when its standard input closes, so also after `kill -9`.

The first line of standard input is its job, as JSON. Run as a file, it imports nothing of WebThinker.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
from typing import Any

import psutil

GRACE_SECONDS = 15


def serve_llama(job: dict[str, Any]) -> None:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = job["path"]
    if job["adapter"]:
        params.lora_adapters = [xllamacpp.CommonAdapterLoraInfo(job["adapter"])]
    params.port = job["port"]
    params.api_keys = [job["key"]]
    params.n_ctx = job["context"]
    params.n_gpu_layers = -1  # as many as fit, on whatever GPU this build of llama.cpp can drive
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = job["threads"]
    params.no_extra_bufts = not job["repack"]
    params.n_batch = params.n_ubatch = 256  # a cancelled request stops between batches
    params.slot_save_path = job["prefixes"]
    params.cache_ram_mib = 1024
    # Contexts that take turns share their instructions. By default that passes for a match, and the cache is not asked.
    params.slot_prompt_similarity = 0
    params.reasoning_format = xllamacpp.common_reasoning_format.COMMON_REASONING_FORMAT_NONE
    params.ui = params.warmup = False
    gpus = [device for device in xllamacpp.get_device_info() if "GPU" in device["type"].name]
    for gpu in gpus:
        print("\nwebthinker-gpu", gpu["description"], flush=True)
    params.fit_params = bool(gpus)  # fitting the layers to the memory loads the model a second time
    if not gpus:
        # A CPU writes more slowly with it, and reads no faster.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    _server = xllamacpp.Server(params)
    sys.stdin.read()
    os._exit(0)  # freeing the server would first finish the request in hand


def tell_gpu_memory() -> None:
    """The total, since what is free changes from run to run. Of Apple's shared memory, Metal counts what it may use."""
    import xllamacpp

    # An integrated GPU has another type. It reports the machine's memory as its own, and is often slow.
    gpus = [device for device in xllamacpp.get_device_info() if device["type"].name == "GGML_BACKEND_DEVICE_TYPE_GPU"]
    print("\nwebthinker-memory", max((gpu["memory_total"] for gpu in gpus), default=0), flush=True)


def serve_command(job: dict[str, Any]) -> None:
    server = subprocess.Popen(job["command"], stdin=subprocess.DEVNULL)

    def stop_at_end_of_input() -> None:
        sys.stdin.read()
        stop_children()

    watcher = threading.Thread(target=stop_at_end_of_input, daemon=True)
    watcher.start()
    server.wait()
    watcher.join(1)


def stop_children() -> None:
    children = psutil.Process().children(recursive=True)
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            child.terminate()
    for child in psutil.wait_procs(children, timeout=GRACE_SECONDS)[1]:
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()


if __name__ == "__main__":
    order = json.loads(sys.stdin.readline())
    if "command" in order:
        serve_command(order)
    elif "gpu_memory" in order:
        tell_gpu_memory()
    else:
        serve_llama(order)
    os._exit(0)  # a thread may still be reading standard input
