"""Find the Whisper model that `--speech-model` names, fetching and converting it once if need be."""

import logging
import re
from functools import partial
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]  # the hub's own HTTP client

from ....core.errors import ActionError, NotNow, UsageError
from ....models.embedded.weights import cache_folder, make_once, stamp
from ..isolation import Allowance, isolated

log = logging.getLogger(__name__)

CONVERTING = Allowance(20_000_000_000, 1800, "converting the speech model")
WANTED = re.compile(r"(?:\w*config|tokenizer)\.json|vocabulary\.\w+|model(?:\.bin|(?:-\d+-of-\d+)?\.safetensors)")
CHOICES = "Give --speech-model a hub repository or a folder with Whisper, in safetensors or CTranslate2's format."


def is_fetched(model: str) -> bool:
    return Path(model).expanduser().is_dir() or (cache_folder(_cache_name(model)) / "ready").exists()


def model_folder(model: str) -> Path:
    folder = Path(model).expanduser().absolute()
    if (folder / "model.bin").is_file() and (folder / "tokenizer.json").is_file():
        return folder
    if any(folder.glob("model*.safetensors")):
        return make_once(_cache_name(stamp(folder)), partial(_converted, model, folder)).parent
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", model) or folder.is_dir():
        raise UsageError(f"There is no speech model at {model}. {CHOICES}")
    try:
        return make_once(_cache_name(model), partial(_fetched, model)).parent
    except (RepositoryNotFoundError, HFValidationError) as error:
        raise UsageError(f"The hub has no speech model {model} for you. {CHOICES}") from error
    except (OSError, httpx.HTTPError) as error:
        cause = str(error).strip().partition("\n")[0][:100]
        raise NotNow(
            f"the speech model {model} could not be fetched ({cause}); "
            "check the network and the free disk space, or give --speech-model a folder"
        ) from error


def _cache_name(model: str) -> str:
    return f"speech--{model}"


def _fetched(model: str, target: Path) -> Path:
    listed = [file.rfilename for file in hub.model_info(model, timeout=30).siblings or []]
    files = [name for name in listed if WANTED.fullmatch(name)]
    if "tokenizer.json" not in files or not any(name.startswith("model") for name in files):
        raise UsageError(f"{model} holds no speech model. {CHOICES}")
    size = sum(hub.get_hf_file_metadata(hub.hf_hub_url(model, name)).size or 0 for name in files)
    log.info("Fetching the speech model %s (%.2f GB) to transcribe recordings. This happens once.", model, size / 1e9)
    source = Path(hub.snapshot_download(model, allow_patterns=files))
    if "model.bin" in files:
        return source / "model.bin"
    return _converted(model, source, target)


def _converted(model: str, source: Path, target: Path) -> Path:
    try:
        isolated(_convert, source, target, allowance=CONVERTING)
    except ActionError as error:
        raise UsageError(f"Cannot use {model} as the speech model: {error}. {CHOICES}") from error
    return target / "model.bin"


def _convert(source: Path, target: Path) -> None:
    from .convert import convert  # It imports PyTorch where that is installed, so only the worker does.

    convert(source, target)
