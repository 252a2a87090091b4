"""The kinds of `details` in items.parquet that the page can lay out. Any other is shown as its JSON."""

import json
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError


@dataclass(frozen=True)
class _Paragraph:
    id: int
    title: str


@dataclass(frozen=True)
class _Answer:
    response: str
    f1: float
    declined: bool
    confidence: float | None
    support: list[int] | None


@dataclass(frozen=True)
class _Half(_Answer):
    # The ids of the evidence that this half kept.
    holds: list[int]
    counted: bool


@dataclass(frozen=True)
class _Split:
    f1: float
    halves: list[_Half]


@dataclass(frozen=True)
class Probe:
    kind: Literal["probe"]
    evidence: list[_Paragraph]
    oracle: _Answer
    closed_book: _Answer | None
    splits: list[_Split]


@dataclass(frozen=True)
class _Piece:
    text: str | None
    id: str | None
    # Of the first chunk that has it, from 1.
    rank: int | None


@dataclass(frozen=True)
class Evidence:
    kind: Literal["evidence"]
    evidence: list[_Piece]
    cause: str | None = None
    refused: bool | None = None


@dataclass(frozen=True)
class _Sentence:
    text: str
    verdict: str
    confidence: float | None
    explanation: str | None


@dataclass(frozen=True)
class Parts:
    kind: Literal["parts"]
    parts: list[_Sentence]


@dataclass(frozen=True)
class Other:
    text: str
    kind: Literal["other"] = "other"


_KNOWN: TypeAdapter[Probe | Evidence | Parts] = TypeAdapter(
    Annotated[Probe | Evidence | Parts, Field(discriminator="kind")]
)


def parse_details(text: str) -> Probe | Evidence | Parts | Other:
    try:
        return _KNOWN.validate_json(text)
    except ValidationError:
        return Other(json.dumps(json.loads(text), indent=1, ensure_ascii=False))
