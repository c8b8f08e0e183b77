"""The result format. `result.schema.json` describes it for other programs."""

from typing import Any, NotRequired, TypedDict

import msgspec

SCHEMA_VERSION = 1


class Evidence(TypedDict):
    finding: str | None
    assertion: str
    supports: list[str]
    start: int
    end: int
    quote: NotRequired[str]
    probability: float


class Explanation(TypedDict):
    text: str
    score: float
    evidence: list[int]
    by: NotRequired[str]  # "language_model", where it is not built in


class Unread(TypedDict):
    start: int
    end: int
    reason: str


class Result(TypedDict):
    schema: int
    id: str | int | None
    source: str | None
    line: int | None
    bundle: str
    status: str
    review: str
    priority: float
    person: NotRequired[str | int]
    time: NotRequired[str]
    fields: NotRequired[dict[str, Any]]
    markup: NotRequired[str]
    reason: NotRequired[str]
    message: NotRequired[str]
    scores: NotRequired[dict[str, dict[str, Any]]]
    signals: NotRequired[dict[str, float]]
    evidence: NotRequired[list[Evidence]]
    explanations: NotRequired[list[Explanation]]
    unread: NotRequired[list[Unread]]


decode_result = msgspec.json.Decoder(Result).decode


def rounded(probability: float) -> float:
    return round(probability, 4)
