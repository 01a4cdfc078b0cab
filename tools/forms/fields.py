"""Tell a model of a form, and find the fields, choices and button that it means."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from difflib import get_close_matches

from ...core.errors import ActionError
from ...core.forms import BUTTON, NEVER_FILLED, Button, Choice, Field, Form
from .steps import Values

BRIEF_CHOICES = 8
MAX_CHOICES = 100
BRIEF_FIELDS = 15
MAX_FIELDS = 100
VALUE_CHARS = 40
PLAIN_TEXT = ("text", "search", "textarea")
SEVERAL = ("checkbox", "multiple")
TIMES = {
    "date": ("%Y-%m-%d", "2024-12-31"),
    "month": ("%Y-%m", "2024-12"),
    "time": ("%H:%M", "23:59"),
    "datetime-local": ("%Y-%m-%dT%H:%M", "2024-12-31T23:59"),
}


def describe(form: Form, max_fields: int = BRIEF_FIELDS) -> str:
    """One line, in which each name in quotation marks can be given in `fill`."""
    fields = [field for field in form.fields if field.name]
    parts = [_describe_field(field) for field in fields[:max_fields]]
    if len(fields) > max_fields:
        parts.append(f"and {len(fields) - max_fields} more fields")
    if len(form.buttons) > 1 or not fields:
        parts.append(f'"{BUTTON}": {_listed([button.label for button in form.buttons], BRIEF_CHOICES)}')
    elif form.buttons:
        parts.append(f"sent by {form.buttons[0].label}")
    elif form.scripted:
        parts.append(f'sent by Enter, or by the "{BUTTON}" that you name')
    line = "; ".join(parts)
    if form.method != "GET":
        line += " (needs the user's approval)"
    return line


def _describe_field(field: Field) -> str:
    text = _quoted(field.name)
    if field.label and _folded(field.label) != _folded(field.name):
        text += f" ({field.label})"
    if field.kind in NEVER_FILLED:
        return f"{text}: a {field.kind}, which is never filled in"
    if _is_one_box(field):
        return f"{text}: true | false" + (", now true" if field.values else "")
    now = [value for value in field.values if value]
    if field.choices:
        text += ", any of" if field.kind in SEVERAL else ""
        text += f": {_listed([choice.label for choice in field.choices if choice.label], BRIEF_CHOICES)}"
        now = [choice.label for choice in field.choices if choice.value in field.values]
    elif field.kind in TIMES:
        text += f": like {TIMES[field.kind][1]}"
    elif field.kind not in PLAIN_TEXT:
        text += f": {field.kind}"
    if any(now):
        text += f", now {' '.join(', '.join(now).split())[:VALUE_CHARS]}"
    return text


def form_for(forms: Sequence[Form], values: Values) -> Form:
    """The form that has all these fields. Their names count before their labels, which need not be unique."""
    if not forms:
        raise ActionError("it has no form")
    names = [name for name in values if name != BUTTON]
    fitting = [form for form in forms if set(names) <= {field.name for field in form.fields if field.name}]
    fitting = fitting or [form for form in forms if all(field_named(form, name) for name in names)]
    if not fitting:
        unknown = [name for name in names if not any(field_named(form, name) for form in forms)]
        problem = "these fields belong to different forms"
        if unknown:
            problem = f"it has no field {_quoted(unknown[0])}"
        lines = "".join(f"\n- {describe(form, MAX_FIELDS)}" for form in forms)
        raise ActionError(f"{problem}; its forms are:{lines}")
    if names:
        return fitting[0]
    for form in fitting:
        if button_named(form, values):
            return form
    raise _no_button(values, [button for form in forms for button in form.buttons])


def field_named(form: Form, name: str) -> Field | None:
    fields = [field for field in form.fields if field.name]
    exact = (field for field in fields if field.name == name)
    close = (field for field in fields if _folded(name) in (_folded(field.name), _folded(field.label) or None))
    return next(exact, None) or next(close, None)


def button_named(form: Form, values: Values) -> Button | None:
    wanted = _folded("".join(values.get(BUTTON, [])))
    return next((button for button in form.buttons if _folded(button.label) == wanted), None)


def names_other_button(labels: Iterable[str], forms: Sequence[Form], values: Values) -> bool:
    """Whether the values name one of these buttons of the page, and none that sends a form by itself."""
    wanted = _folded("".join(values.get(BUTTON, [])))
    return wanted in map(_folded, labels) and not any(button_named(form, values) for form in forms)


def button_for(form: Form, values: Values) -> Button:
    """The one that is named, or else the first, which Enter would press."""
    if BUTTON not in values:
        return next(iter(form.buttons), Button("", form.action, form.method))
    if button := button_named(form, values):
        return button
    raise _no_button(values, form.buttons)


def _no_button(values: Values, buttons: Iterable[Button]) -> ActionError:
    wanted = _quoted("".join(values.get(BUTTON, [])))
    labels = _listed([button.label for button in buttons], MAX_CHOICES) or "none"
    return ActionError(f"no form has a button {wanted}; the buttons are: {labels}")


def filled_in(form: Form, values: Values) -> Form:
    """With those values in its fields."""
    changed = {}
    for name, given in values.items():
        if name != BUTTON and (field := field_named(form, name)):
            changed[field] = field._replace(values=values_for(field, given))
    return form._replace(fields=tuple(changed.get(field, field) for field in form.fields))


def refuse_secret(field: Field) -> None:
    if field.kind in NEVER_FILLED:
        raise ActionError(f"{_quoted(field.name)} is a {field.kind} field, which is never filled in")


def values_for(field: Field, given: list[str]) -> tuple[str, ...]:
    """What the field sends once it is given these words."""
    refuse_secret(field)
    if len(given) != 1 and field.kind not in SEVERAL:
        raise ActionError(f"{_quoted(field.name)} takes one value")
    if _is_one_box(field) and given in (["true"], ["false"]):
        return tuple(choice.value for choice in field.choices if given == ["true"])
    if field.choices or field.kind in ("select", "multiple"):
        return tuple(_choice(field, wanted).value for wanted in given)
    if field.kind in TIMES and given[0]:
        return (_time(field, given[0]),)
    return (given[0],)


def _time(field: Field, given: str) -> str:
    pattern, example = TIMES[field.kind]
    with suppress(ValueError):
        return datetime.strptime(given.strip(), pattern).strftime(pattern)
    raise ActionError(f"{_quoted(field.name)} takes a {field.kind} like {example}")


def _choice(field: Field, wanted: str) -> Choice:
    exact = [choice for choice in field.choices if choice.label == wanted]
    by_label = [choice for choice in field.choices if _folded(choice.label) == _folded(wanted)]
    by_value = [choice for choice in field.choices if _folded(choice.value) == _folded(wanted)]
    if found := exact or by_label or by_value:
        return found[0]
    labels = [choice.label for choice in field.choices]
    if _is_one_box(field):
        labels = ["true", "false"]
    elif len(labels) > MAX_CHOICES:
        holding = [label for label in labels if _folded(wanted) in _folded(label)]
        labels = list(dict.fromkeys([*holding, *get_close_matches(wanted, labels, 10), *labels]))
    listed = _listed(labels, MAX_CHOICES) or "none yet; fill in the fields before it first"
    raise ActionError(f"{_quoted(field.name)} has no choice {_quoted(wanted)}; its choices are: {listed}")


def _is_one_box(field: Field) -> bool:
    return field.kind == "checkbox" and len(field.choices) == 1


def _listed(labels: Sequence[str], limit: int) -> str:
    text = " | ".join(labels[:limit])
    if len(labels) > limit:
        text += f" | … ({len(labels):,} in all)"
    return text


def _quoted(name: str) -> str:
    return json.dumps(name[:200], ensure_ascii=False)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
