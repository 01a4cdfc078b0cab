"""A data set, whatever file it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Item:
    row: int
    """Its place among the questions, counted from 1."""
    question: str
    """As it is asked, with its choices."""
    answers: tuple[str, ...] = ()
    """Any of them is right. A report's topic has none."""
    choices: Mapping[str, str] = field(default_factory=dict)
    """By letter."""
    choice: str = ""
    """The right letter."""
    groups: Mapping[str, str] = field(default_factory=dict)
    """Such as its level and its domain."""
    evidence: tuple[tuple[str, str], ...] = ()
    """The titles and texts of the paragraphs that answer it, where the set says."""


@dataclass(frozen=True)
class Dataset:
    name: str
    kind: str
    mode: Literal["ask", "report"]
    items: Sequence[Item]
    documents: Sequence[tuple[str, str]] = ()
    """The titles and texts of its own corpus."""
