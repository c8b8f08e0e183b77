"""The format of `mhscore evidence`."""

from typing import Any, NotRequired, TypedDict

import msgspec

SCHEMA_VERSION = 1


class Place(TypedDict):
    record: str | int | None
    source: str | None
    line: int | None


class Highlight(Place):
    start: int
    end: int
    quote: NotRequired[str]
    findings: list[str]  # empty where only a language model chose it
    assertion: str | None
    turn: NotRequired[int]
    question: NotRequired[str]  # what a short answer in a conversation replies to


class Person(TypedDict):
    schema: int
    person: str | int | None
    bundle: str
    review: str
    priority: float
    suicide_risk: dict[str, Any] | None
    records: int
    unread_records: int
    first: Place
    highlights: list[Highlight]
    summary: str
    summary_by: str
    fallback: NotRequired[str]


def full_text(highlight: Highlight) -> str:
    return " ".join(filter(None, (highlight.get("question"), highlight.get("quote"))))


decode_person = msgspec.json.Decoder(Person).decode
