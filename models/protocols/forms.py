"""A form is labelled lines. It can be enforced as a grammar or, where a server has none, as a JSON schema."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..backend import Backend
from .base import json_object

Filled = list[tuple[str, str]]
Kind = Literal["text", "latin", "question", "headed", "arithmetic", "cells", "row", "sentence", "long", "rest"]
THOUGHT_RULE = '"<think>\\n" ([^\\n<]+ "\\n"{1,2}){1,4} "</think>\\n"'
OPERAND_RULE = '"-"? ([0-9]{1,15} ("." [0-9]{1,8})? | "(" operand (operator operand){0,12} ")")'
OPERATOR_RULE = '" "? ([-+*/] | "**") " "?'
WORD = re.compile(r" ?(?:[A-Za-z0-9À-ӿ]+|\S)")
"""Or else a mark, or one character of a script such as Chinese."""
HEADING_RULE = '[^\\n\\[:：?？ ] [^\\n\\[:：?？]{0,80} (": " | "：")'
CELL_RULE = "[^\\n\\[| ] [^\\n\\[|]{0,160}"


@dataclass(frozen=True)
class Line:
    label: str
    kind: Kind = "text"
    max_chars: int = 200
    choices: Sequence[str] = ()
    openings: Sequence[str] = ()
    """The line begins with one of these."""
    excerpt_of: str = ""
    """The line is a run of this text's words. One line of a grammar can have this, and a schema cannot enforce it."""
    max_count: int = 1
    """The line may stand this often. A form's first line always stands once."""
    min_count: int = 1


def enforced(
    first: Line | None, forms: Sequence[Sequence[Line]], citable: Sequence[int], backend: Backend
) -> dict[str, Any]:
    """The fields of a request that hold the reply to `first`, if there is one, and then one of `forms`."""
    # Greedy decoding is best for a form, but sends long reasoning round in circles.
    options: dict[str, Any] = {"temperature": 0}
    if backend.thinking:
        options = dict(backend.profile.sampling)
    if backend.grammar_fields:
        return options | backend.grammar_fields(grammar(first, forms, citable, backend.opens_thought))
    described = {"name": "turn", "schema": schema(first, forms)}
    return options | {"response_format": {"type": "json_schema", "json_schema": described}}


def grammar(first: Line | None, forms: Sequence[Sequence[Line]], citable: Sequence[int], thinking: bool) -> str:
    """The grammar is GBNF, which llama.cpp and vLLM both read."""
    if first:
        root = _opening_rule(first)
        if rest := " | ".join(" ".join(map(_line_rule, form)) for form in forms):
            root += f" ({rest})"
    else:
        root = " | ".join(" ".join([_opening_rule(form[0]), *map(_line_rule, form[1:])]) for form in forms)
    if thinking:
        root = f"{THOUGHT_RULE} ({root})"
    marks = [f"[{number}]" for number in citable or [0]]
    rules = [f"root ::= {root}", f"cite ::= {_one_of(marks)}", f"cell ::= {CELL_RULE}"]
    rules += [f"operand ::= {OPERAND_RULE}", f"operator ::= {OPERATOR_RULE}"]
    for text in {line.excerpt_of for form in forms for line in form if line.excerpt_of}:
        rules += _excerpt_rules(text)
    return "\n".join(rules)


def _excerpt_rules(text: str) -> list[str]:
    """A rule for each word lets the excerpt end there, or go on to the next. It never goes past a question mark."""
    words = WORD.findall(" ".join(text.split()))
    rests = [f"rest{place}" for place in range(len(words))]
    starts = [f"{_literal(word.lstrip())} {rest}" for word, rest in zip(words, rests, strict=True)]
    rules = [f"excerpt ::= {' | '.join(starts)}"]
    for place, word in enumerate(words):
        if word in ("?", "？") or place == len(words) - 1:
            rules.append(f'{rests[place]} ::= ""')
        else:
            rules.append(f"{rests[place]} ::= ({_literal(words[place + 1])} {rests[place + 1]})?")
    return rules


def _opening_rule(line: Line) -> str:
    return f"{_literal(line.label + ': ')} {_value_rule(line)}"


def _line_rule(line: Line) -> str:
    label = _literal(f"\n{line.label}: ")
    return f"({label} {_value_rule(line)}){{{line.min_count},{line.max_count}}}"


def _value_rule(line: Line) -> str:
    if line.choices:
        return _one_of(line.choices)
    if line.excerpt_of:
        return "excerpt"
    opening = ""
    initial = "[^\\n ]"
    if line.openings:
        opening = _one_of(line.openings) + " "
        # After one passage's number, a small model would list all the others.
        initial = "[^\\n\\[ ]"
    rules = {
        "text": f"{initial} [^\\n]{{0,{line.max_chars}}}",
        "latin": f"[A-Za-z0-9] [ -~]{{1,{line.max_chars}}}",
        "question": f"[^\\n ] [^\\n?？]{{0,{line.max_chars}}} [?？]?",
        "headed": f"{HEADING_RULE} [^\\n\\[]{{1,{line.max_chars}}}",
        "sentence": f"[^\\n\\[ ] [^\\n\\[]{{0,{line.max_chars}}}",
        "long": "[^\\n]+",  # llama.cpp refuses a grammar that counts to thousands.
        "rest": "[^\\x00]+",  # Any number of lines, to the end of the reply.
        "arithmetic": 'operand (operator operand){1,12} (" "? [=≈%])?',
        "cells": 'cell "| " cell',
        "row": 'cell "| " cell cite',
    }
    return opening + rules[line.kind]


def _one_of(texts: Sequence[str]) -> str:
    return f"({' | '.join(map(_literal, texts))})"


def _literal(text: str) -> str:
    return json.dumps(re.sub(r"[\x00-\x09\x0b-\x1f]", " ", text), ensure_ascii=False)


def schema(first: Line | None, forms: Sequence[Sequence[Line]]) -> dict[str, Any]:
    properties = {}
    if first:
        properties[first.label] = _value_schema(first)
    if forms:
        options = [_object_schema({line.label: _value_schema(line) for line in form}) for form in forms]
        properties["Then"] = {"anyOf": options}
    return _object_schema(properties)


def _value_schema(line: Line) -> dict[str, Any]:
    one: dict[str, Any] = {"type": "string"}
    if line.choices:
        one["enum"] = list(line.choices)
    else:
        one["maxLength"] = line.max_chars
    if line.max_count == line.min_count == 1:
        return one
    return {"type": "array", "items": one, "minItems": line.min_count, "maxItems": line.max_count}


def _object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def as_lines(filled: Filled) -> str:
    return "\n".join(f"{label}: {text}" for label, text in filled)


def as_json(filled: Filled, repeatable: Sequence[str], has_first: bool) -> str:
    first = filled[:1] if has_first else []
    then: dict[str, Any] = {}
    for label, text in filled[len(first) :]:
        if label in repeatable:
            then.setdefault(label, []).append(text)
        else:
            then[label] = text
    return json.dumps({**dict(first), "Then": then}, ensure_ascii=False)


def read(text: str, labels: Sequence[str]) -> Filled:
    """Reads lines or JSON. Nothing enforces a form on some models, so letter case and bold type are forgiven."""
    known = {label.lower(): label for label in labels}
    if written := json_object(text.strip("`").removeprefix("json")):
        pairs = _pairs_in(written)
    else:
        pairs = re.findall(r"^[* ]{0,4}([\w -]{1,64}?)\*{0,2}:(?:\*\*)? *(.*)", text, re.MULTILINE)
    return [(known[name.lower()], value.strip()) for name, value in pairs if name.lower() in known]


def _pairs_in(written: dict[str, Any]) -> Filled:
    fields = list(written.items())
    if isinstance(written.get("Then"), dict):
        fields += written["Then"].items()
    pairs = []
    for name, value in fields:
        if isinstance(value, list):
            pairs += [(name, str(item)) for item in value]
        else:
            pairs.append((name, str(value)))
    return pairs
