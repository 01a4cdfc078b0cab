"""A form is labelled lines. It can be enforced as a grammar or, where a server has none, as a JSON schema."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..backend import Backend
from .base import json_object

Filled = list[tuple[str, str]]


@dataclass(frozen=True)
class Line:
    label: str
    kind: Literal["text", "latin", "numbers", "cells", "row", "sentence"] = "text"
    longest: int = 200
    choices: Sequence[str] = ()
    openings: Sequence[str] = ()
    """It begins with one of these."""
    most: int = 1
    """How often it may stand. A form's first line stands once."""
    least: int = 1


def enforced(first: Line, forms: Sequence[Sequence[Line]], citable: Sequence[int], backend: Backend) -> dict[str, Any]:
    """The fields of a request that hold the reply to `first` and then one of `forms`."""
    # Greedy decoding is best for a form, but sends long reasoning round in circles.
    options: dict[str, Any] = dict(backend.profile.sampling) if backend.thinking else {"temperature": 0}
    if backend.grammar_fields:
        return options | backend.grammar_fields(grammar(first, forms, citable, backend.opens_thought))
    described = {"name": "turn", "schema": schema(first, forms)}
    return options | {"response_format": {"type": "json_schema", "json_schema": described}}


def grammar(first: Line, forms: Sequence[Sequence[Line]], citable: Sequence[int], thinking: bool) -> str:
    """GBNF, which llama.cpp and vLLM both read."""

    def value(line: Line) -> str:
        if line.choices:
            return _one_of(line.choices)
        # After one passage's number, a small model would list all the others.
        initial = "[^\\n\\[ ]" if line.openings else "[^\\n ]"
        return (_one_of(line.openings) + " " if line.openings else "") + {
            "text": f"{initial} [^\\n]{{0,{line.longest}}}",
            "latin": f"[A-Za-z0-9] [ -~]{{1,{line.longest}}}",
            "sentence": f"[^\\n\\[ ] [^\\n\\[]{{0,{line.longest}}}",
            "numbers": "cite{1,3}",
            "cells": 'cell "| " cell',
            "row": 'cell "| " cell cite',
        }[line.kind]

    def rule(line: Line) -> str:
        return f"({_literal(chr(10) + line.label + ': ')} {value(line)}){{{line.least},{line.most}}}"

    thought = '"<think>\\n" ([^\\n<]+ "\\n"{1,2}){1,4} "</think>\\n" ' if thinking else ""
    rest = " | ".join(" ".join(map(rule, form)) for form in forms)
    return "\n".join(
        [
            f"root ::= {thought}{_literal(first.label + ': ')} {value(first)}" + (f" ({rest})" if rest else ""),
            f"cite ::= {_one_of([f'[{number}]' for number in citable or [0]])}",
            "cell ::= [^\\n\\[| ] [^\\n\\[|]{0,160}",
        ]
    )


def _one_of(texts: Sequence[str]) -> str:
    return f"({' | '.join(map(_literal, texts))})"


def _literal(text: str) -> str:
    return json.dumps(re.sub(r"[\x00-\x09\x0b-\x1f]", " ", text), ensure_ascii=False)


def schema(first: Line, forms: Sequence[Sequence[Line]]) -> dict[str, Any]:
    def value(line: Line) -> dict[str, Any]:
        one = {"type": "string", **({"enum": list(line.choices)} if line.choices else {"maxLength": line.longest})}
        many = {"type": "array", "items": one, "minItems": line.least, "maxItems": line.most}
        return one if line.most == line.least == 1 else many

    def record(properties: dict[str, Any]) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}

    options = [record({line.label: value(line) for line in form}) for form in forms]
    return record({first.label: value(first), **({"Then": {"anyOf": options}} if options else {})})


def as_lines(filled: Filled) -> str:
    return "\n".join(f"{label}: {text}" for label, text in filled)


def as_json(filled: Filled, repeatable: Sequence[str]) -> str:
    (first, opening), *rest = filled
    then = {label: [t for name, t in rest if name == label] if label in repeatable else text for label, text in rest}
    return json.dumps({first: opening, "Then": then}, ensure_ascii=False)


def read(text: str, labels: Sequence[str]) -> Filled:
    """Either spelling. Nothing enforces a form on some models, so letter case and bold type are forgiven."""
    known = {label.lower(): label for label in labels}
    if written := json_object(text.strip("`").removeprefix("json")):
        then = written.get("Then")
        pairs = [
            (name, str(item))
            for name, value in (*written.items(), *(then if isinstance(then, dict) else {}).items())
            for item in (value if isinstance(value, list) else [value])
        ]
    else:
        pairs = re.findall(r"^[* ]{0,4}([\w -]{1,64}?)\*{0,2}:(?:\*\*)? *(.*)", text, re.MULTILINE)
    return [(known[name.lower()], value.strip()) for name, value in pairs if name.lower() in known]
