"""Turn settings into a model that is ready to be called, with what the loop must know about it."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import Runnable

from ..core.effort import EFFORTS, Effort
from ..core.errors import UsageError
from ..core.model_names import ProviderName, provider_of
from ..core.settings import EffortName, ProtocolName, Settings
from .embedded.engines import local_engine
from .endpoint import Endpoint
from .keys import headers_for, key_for
from .prices import Price, is_hosted, price_at_address, price_at_maker, price_at_provider
from .profiles import DEFAULT_MODEL, Profile, profile_for
from .provider_client import ProviderClient
from .providers import PROVIDERS
from .server import ServerChatModel
from .trained import profile_of

log = logging.getLogger(__name__)
Chat = Runnable[LanguageModelInput, AIMessage]
"""A chat model, bare or with bound arguments, retries or fallbacks."""
KEY_VARIABLE = "WEBTHINKER_API_KEY"
AUX_KEY_VARIABLE = "WEBTHINKER_AUX_API_KEY"
VISION_KEY_VARIABLE = "WEBTHINKER_VISION_API_KEY"
JUDGE_KEY_VARIABLE = "WEBTHINKER_JUDGE_API_KEY"
TEACHER_KEY_VARIABLE = "WEBTHINKER_TEACHER_API_KEY"
MIN_LARGE_PARAMETERS = 12_000_000_000
MAX_NAMES_SHOWN = 8
QUEUED_SECONDS = 3600
"""A call to the embedded engine may wait behind those of other runs."""
URL_FLAGS = {
    KEY_VARIABLE: "--base-url",
    AUX_KEY_VARIABLE: "--aux-base-url",
    VISION_KEY_VARIABLE: "--vision-base-url",
    JUDGE_KEY_VARIABLE: "--judge-base-url",
    TEACHER_KEY_VARIABLE: "base-url under [warm-start]",
}
AZURE_HOSTS = (".openai.azure.com", ".services.ai.azure.com", ".cognitiveservices.azure.com")
# These take a grammar, and pass a /v1/completions prompt to the model untouched.
GRAMMAR_FIELDS: dict[str, Callable[[str], dict[str, Any]]] = {
    "llamacpp": lambda grammar: {"grammar": grammar},
    "vllm": lambda grammar: {"structured_outputs": {"grammar": grammar}},
}


@dataclass
class Backend:
    chat: Chat
    name: str
    engine: str
    profile: Profile
    protocol: ProtocolName
    effort: Effort
    small: bool = False
    thinking: bool | None = None
    context: int | None = None
    grammar_fields: Callable[[str], dict[str, Any]] | None = None
    prime: Callable[[str], Awaitable[None]] | None = None
    timeout: float | None = None
    alive: Callable[[], bool] = lambda: True
    fields: Mapping[str, Any] = field(default_factory=dict)
    """Of every request that we write. They outrank the protocol's."""
    provider: ProviderClient | None = None
    hosted: bool = False
    """Whether somebody may charge for its calls."""
    price: Price | None = None

    @property
    def ours(self) -> bool:
        """Whether we write the request, and so may add fields to it."""
        return isinstance(self.chat, ServerChatModel)

    @property
    def opens_thought(self) -> bool:
        """Whether we write the prompt's tokens, and so must write the opening <think>."""
        raw = isinstance(self.chat, ServerChatModel) and self.chat.chat_format is not None
        return raw and self.profile.thinks and self.thinking is not False

    async def keep_prefix(self, messages: list[BaseMessage]) -> None:
        """An embedded engine reads these opening messages once, and keeps its state after them for later runs."""
        if self.prime and isinstance(self.chat, ServerChatModel) and self.chat.chat_format:
            _, body = self.chat.request(messages)
            await self.prime(body["prompt"])


def wrap(chat: Chat, settings: Settings) -> Backend:
    """For a chat model that the user made."""
    name = str(getattr(chat, "model_name", None) or getattr(chat, "model", None) or chat.get_name())
    small = bool(settings.small)
    backend = Backend(
        chat,
        name,
        chat.get_name(),
        Profile(),
        settings.protocol or _usual_protocol(small),
        EFFORTS[settings.effort or _usual_effort(small)],
        small,
        context=settings.context,
        timeout=settings.model_timeout,
    )
    package = type(getattr(chat, "bound", chat)).__module__.partition(".")[0]
    for provider in PROVIDERS.values():
        if provider.package == package and provider.price_id:
            backend.hosted = True
            backend.price = price_at_provider(name.removeprefix("models/"), provider.price_id)
    return _within_cost_limit(backend, settings)


async def connect(settings: Settings, model: str | None, key_variable: str = KEY_VARIABLE) -> Backend:
    """`model` runs on the settings' server if they name one, or else at its provider, or else on this machine."""
    provider = provider_of(model)
    if settings.extra_body and not settings.base_url:
        raise UsageError("--extra-body is for the server at --base-url. Give that too, or leave --extra-body out.")
    if settings.base_url:
        endpoint = _remote(settings.base_url, key_variable, _extra_body(settings, key_variable))
        listed = await endpoint.models()
        if provider and _leaves_the_server(settings, model, key_variable, listed):
            backend = await asyncio.to_thread(_at_provider, settings, provider, str(model))
        else:
            backend = await asyncio.to_thread(_on_server, settings, model, endpoint, listed, key_variable)
    elif provider:
        backend = await asyncio.to_thread(_at_provider, settings, provider, str(model))
    else:
        backend = await _on_this_machine(settings, model or DEFAULT_MODEL)
    return _within_cost_limit(backend, settings)


def _leaves_the_server(settings: Settings, model: str | None, key_variable: str, listed: list[dict[str, Any]]) -> bool:
    """For a name such as openai:x, which is also how some gateways name their models.

    It means the provider only in a role that was given no address of its own, when the main model's server uses other
    names and does not list this one.
    """
    if key_variable != KEY_VARIABLE or provider_of(settings.model):
        return False
    return bool(listed) and all(card["id"] != model for card in listed)


def _at_provider(settings: Settings, provider: ProviderName, name: str) -> Backend:
    """Blocks."""
    model = name.removeprefix(f"{provider}:")
    known = profile_for(model)
    small = _is_small(settings, known, {}, embedded=False)
    protocol = settings.protocol or _usual_protocol(small)
    thinking = _thinking(settings, known, protocol)
    effort = settings.effort or _usual_effort(small)
    client = ProviderClient(provider, model, effort, thinking)
    client.find_context(settings.context)
    backend = Backend(
        client.chat,
        name,
        client.provider.title,
        Profile(small=small, sampling=known.sampling),
        protocol,
        EFFORTS[effort],
        small,
        thinking,
        client.context,
        timeout=settings.model_timeout,
        provider=client,
    )
    if price_id := client.provider.price_id:
        backend.hosted = True
        backend.price = price_at_provider(model, price_id)
    return backend


async def _on_this_machine(settings: Settings, model: str) -> Backend:
    local = await asyncio.to_thread(local_engine, settings, model)
    listed = await local.endpoint.models()
    backend = await asyncio.to_thread(_on_server, settings, model, local.endpoint, listed, KEY_VARIABLE)
    backend.engine = local.description
    backend.prime = getattr(local, "prime", None)
    backend.alive = lambda: local.process.alive
    if not settings.vllm:
        backend.timeout = backend.timeout or QUEUED_SECONDS
    return backend


def _on_server(
    settings: Settings, model: str | None, endpoint: Endpoint, listed: list[dict[str, Any]], key_variable: str
) -> Backend:
    """Blocks."""
    model = model or _only_model(listed, endpoint.url, URL_FLAGS[key_variable].replace("base-url", "model"))
    card = _card_of(model, listed)
    profile = profile_of(model, *(str(card[key]) for key in ("root", "parent") if card.get(key)))
    embedded = not (settings.base_url or settings.vllm)
    small = _is_small(settings, profile, card, embedded)
    protocol = settings.protocol or profile.protocol or _usual_protocol(small)
    thinking = _thinking(settings, profile, protocol)
    grammar_fields = GRAMMAR_FIELDS.get(card.get("owned_by", ""))
    chat = ServerChatModel(model=model, endpoint=endpoint, thinking=thinking)
    if grammar_fields:
        chat.chat_format = profile.chat_format
        chat.has_template_switch = True
    backend = Backend(
        chat,
        model,
        endpoint.url,
        profile,
        protocol,
        EFFORTS[settings.effort or profile.effort or _usual_effort(small or embedded)],
        small,
        thinking,
        settings.context or card.get("max_model_len") or (card.get("meta") or {}).get("n_ctx"),
        grammar_fields,
        timeout=settings.model_timeout,
    )
    if is_hosted(endpoint.url):
        backend.price = price_at_address(model, endpoint.url)
    # Whoever runs vLLM or llama-server pays for the machine, and not for the call.
    if not grammar_fields:
        backend.price = backend.price or price_at_maker(model)
        backend.hosted = is_hosted(endpoint.url)
    if backend.price:
        backend.hosted = True
    return backend


def _within_cost_limit(backend: Backend, settings: Settings) -> Backend:
    if not settings.max_cost or backend.price:
        return backend
    if backend.hosted:
        raise UsageError(
            f"The price of {backend.name} is not known, so --max-cost cannot be kept. "
            "Use --max-tokens instead, or update the table with: pip install --upgrade genai-prices"
        )
    log.warning("%s is taken to be free, so its calls do not count towards --max-cost", backend.name)
    return backend


def _card_of(model: str, listed: list[dict[str, Any]]) -> dict[str, Any]:
    """A server that has only one model may serve it under any name."""
    if len(listed) == 1:
        return listed[0]
    return next((card for card in listed if card["id"] == model), {})


def _thinking(settings: Settings, profile: Profile, protocol: ProtocolName) -> bool | None:
    thinking = settings.thinking
    if thinking is None:
        thinking = profile.thinking
    if protocol == "guided":
        return bool(thinking)
    return thinking


def _is_small(settings: Settings, profile: Profile, card: dict[str, Any], embedded: bool) -> bool:
    if settings.small is not None:
        return settings.small
    if profile.small is not None:
        return profile.small
    # The embedded engine says how large its model is. Whoever runs a server is taken to have a large one.
    return embedded and (card.get("meta") or {}).get("n_params", 0) < MIN_LARGE_PARAMETERS


def _usual_protocol(small: bool) -> ProtocolName:
    if small:
        return "guided"
    return "tools"


def _usual_effort(frugal: bool) -> EffortName:
    if frugal:
        return "low"
    return "medium"


async def served_by(base_url: str, key_variable: str) -> list[str]:
    return [str(card["id"]) for card in await _remote(base_url, key_variable, {}).models()]


def _remote(base_url: str, own_variable: str, extra_body: Mapping[str, Any]) -> Endpoint:
    address = urlsplit(base_url)
    if address.path:
        url = base_url.removesuffix("/chat/completions").removesuffix("/responses")
    elif (address.hostname or "").endswith(AZURE_HOSTS):
        url = f"{base_url}/openai/v1"
    else:
        url = f"{base_url}/v1"
    key, variable = key_for(url, own_variable)
    return Endpoint(url, key, variable, URL_FLAGS[own_variable], headers_for(own_variable), extra_body)


def _extra_body(settings: Settings, key_variable: str) -> dict[str, Any]:
    """Like a key, it is meant for one server."""
    given = {KEY_VARIABLE: settings.extra_body, AUX_KEY_VARIABLE: settings.aux_extra_body}.get(key_variable)
    return dict(json.loads(given or "{}"))


def _only_model(listed: list[dict[str, Any]], url: str, flag: str) -> str:
    names = [str(card["id"]) for card in listed]
    if len(names) == 1:
        return names[0]
    if not names:
        raise UsageError(f"{url} lists no model. Name one with {flag}.")
    if len(names) > MAX_NAMES_SHOWN:
        names = [*names[:MAX_NAMES_SHOWN], "…"]
    raise UsageError(f"{url} serves {', '.join(names)}. Name one with {flag}.")
