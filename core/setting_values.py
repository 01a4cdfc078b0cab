"""Read one setting's value as people write it. Pydantic reads the numbers and the switches."""

import calendar
import json
import re
from collections.abc import Callable
from dataclasses import Field as Option
from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field, TypeAdapter

from .errors import UsageError

POSTGRES_SCHEME = re.compile(r"postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)  # SQLAlchemy adds a driver's name
YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年] ?(\d{1,2})(?:[-/.月] ?(\d{1,2}))?)?[年月日]?|(\d{4})(\d\d)(\d\d)")
# People name a site with its www, and mean all of it.
DOMAIN = re.compile(r"(?:\*?\.|www\.(?=.*\.))?([\w-]{1,63}(?:\.[\w-]{1,63})*)\.?")
OWN_FIELDS = ("model", "messages", "prompt", "input", "tools", "stream")
AZURE_CURE = "For Azure, give https://RESOURCE.openai.azure.com/openai/v1, and your deployment's name as the model."


def _host(text: str) -> str:
    if not (host := text.split("://")[-1].strip("/")):
        raise ValueError
    return host


def _domain(text: str) -> str:
    if not (found := DOMAIN.fullmatch(_host(text))):
        raise ValueError
    return found[1].encode("idna").decode()


def _day(text: str, last: bool = False) -> str:
    """A year or a month stands for its first day, or for its `last`."""
    if not (found := YEAR_FIRST.fullmatch(text)):
        raise ValueError
    match [int(part) for part in found.groups() if part]:
        case [year] if last:
            day = date(year, 12, 31)
        case [year, month] if last:
            day = date(year, month, calendar.monthrange(year, month)[1])
        case parts:
            day = date(*[*parts, 1, 1][:3])
    return day.isoformat()


def _database(text: str) -> str:
    if not (scheme := POSTGRES_SCHEME.match(text)):
        raise ValueError
    return "postgresql://" + text[scheme.end() :]


def _address(text: str) -> str:
    """Pydantic's own type would respell the address, which is part of the name of a stored evaluation."""
    url = urlsplit(text)
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0 or url.username or url.query:
        raise ValueError
    return text.rstrip("/")


def _body_fields(text: str) -> str:
    fields = json.loads(text)
    if not isinstance(fields, dict) or fields.keys() & {*OWN_FIELDS, "api_key"}:
        raise ValueError
    return json.dumps(fields, allow_nan=False)


def _number(kind: type, **bounds: Any) -> Callable[[str], Any]:
    bounded: Any = Annotated[kind, Field(**bounds)]
    return TypeAdapter(bounded).validate_python


KINDS: dict[str, tuple[Callable[[str], Any], str]] = {
    "switch": (TypeAdapter(bool).validate_python, "be true or false"),
    "N": (_number(int, gt=0), "be a whole number above 0"),
    "S": (_number(float, gt=0, allow_inf_nan=False), "be a number above 0"),
    "USD": (_number(float, gt=0, allow_inf_nan=False), "be a number of US dollars above 0, such as 2.50"),
    "JSON": (
        _body_fields,
        f'be a JSON object such as {{"seed": 1}}. It cannot set {", ".join(OWN_FIELDS)}, or a key, as it is stored',
    ),
    "MB": (_number(int, ge=0, le=10**9), "be a whole number from 0 to 1000000000"),
    "PORT": (_number(int, ge=0, le=65535), "be a whole number from 0 to 65535"),
    "DATE": (_day, "be a date with the year first, as in 2025, 2025-03 or 2025-03-04"),
    "HOST": (_host, "name hosts"),
    "DOMAIN": (_domain, "name domains such as example.org or gov, with no path or port"),
    **dict.fromkeys(("DIR", "FILE"), (lambda text: Path(text).expanduser().absolute(), "be a path")),
    "URL": (_address, "be an address that starts with http:// or https://, with no password or query, as it is stored"),
    "POSTGRES_URL": (_database, "start with postgresql://. For SQLite, leave it out and give --home"),
}
"""How each kind of setting is read, and what an error says that its value must do. Any other kind is plain text."""


def parse(option: Option[Any], value: Any, origin: str) -> Any:
    """`origin` tells the user where the value was given."""
    if value is None:
        return option.default
    if option.default == () and option.metadata["kind"] == "NAME":  # A name keeps its case and its spaces.
        if not isinstance(value, list | tuple):
            value = str(value).split(",")
        return tuple(dict.fromkeys(name for each in value if (name := str(each).strip())))
    if option.default == ():
        if not isinstance(value, list | tuple):
            value = [value]
        words = re.findall(r"[^\s,;，]+", " ".join(map(str, value)).lower())
        return tuple(dict.fromkeys(_converted(option, word, origin) for word in words))
    if isinstance(value, dict) and option.metadata["kind"] == "JSON":
        value = json.dumps(value, default=str)
    if isinstance(value, list | dict) or not str(value).strip():
        raise UsageError(f"{origin} takes one value, not {value!r}.")
    return _converted(option, str(value).strip(), origin)


def _converted(option: Option[Any], text: str, origin: str) -> Any:
    if choices := option.metadata["choices"]:
        if text.lower() not in choices:
            raise UsageError(f"{origin} cannot be {text!r}. Use one of: {', '.join(choices)}.")
        return text.lower()
    convert, rule = KINDS.get(option.metadata["kind"], (str, ""))
    if option.name == "until":
        convert = partial(_day, last=True)
    try:
        return convert(text)
    except (ValueError, RuntimeError):  # the second is for an unknown user's folder, or JSON nested too deeply
        if option.metadata["kind"] == "URL" and "api-version=" in text:
            raise UsageError(f"{origin} cannot have a query. {AZURE_CURE}") from None
        if option.metadata["kind"].endswith(("URL", "JSON")):  # it may hold a password, so it is not quoted
            raise UsageError(f"{origin} must {rule}.") from None
        raise UsageError(f"{origin} must {rule}, not {text!r}.") from None
