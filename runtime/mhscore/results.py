"""The result format. `result.schema.json` describes it for other programs."""

from typing import Any, NotRequired, TypedDict

import msgspec

SCHEMA_VERSION = 1
NO_SPEAKER = "(no speaker)"
UNPLACED_RISK = "A speaker describes suicide risk or self-harm in another person, who may be the patient."
UNNAMED_PATIENT = "(the patient)"


class Evidence(TypedDict):
    finding: str | None
    assertion: str
    supports: list[str]
    start: int
    end: int
    quote: NotRequired[str]
    probability: float
    turn: NotRequired[int]
    speaker: NotRequired[str]
    about: NotRequired[str]  # the patient, where another speaker reports on them
    question: NotRequired[int]  # the evidence in an earlier turn that a short answer replies to


class Explanation(TypedDict):
    text: str
    score: float
    evidence: list[int]
    by: NotRequired[str]  # "language_model", where it is not built in


class Unread(TypedDict):
    start: int
    end: int
    reason: str
    turn: NotRequired[int]


class TurnResult(TypedDict):
    speaker: str
    status: str
    review: str
    scores: NotRequired[dict[str, dict[str, Any]]]
    reason: NotRequired[str]


class SpeakerResult(TypedDict):
    review: str
    priority: float
    scores: dict[str, dict[str, Any]]
    explanations: list[Explanation]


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
    subject: NotRequired[str]  # the speaker whose scores a conversation takes
    speakers: NotRequired[dict[str, SpeakerResult]]
    turns: NotRequired[list[TurnResult]]


decode_result = msgspec.json.Decoder(Result).decode


def is_own(result: Result, cited: Evidence) -> bool:
    """Whether it belongs to the person whom the record's scores describe, and not to another speaker."""
    return cited.get("about", cited.get("speaker")) == result.get("subject")


def own_evidence(result: Result) -> list[Evidence]:
    return [cited for cited in result.get("evidence", []) if is_own(result, cited)]


def unplaced_evidence(result: Result) -> list[Evidence]:
    """Reports of a risk that shows in no speaker's scores."""
    unplaced = (one for one in result.get("explanations", []) if one["text"] == UNPLACED_RISK)
    return [result["evidence"][at] for one in unplaced for at in one["evidence"]]


def full_quote(result: Result, cited: Evidence) -> str:
    """A bare "Yes." proves nothing to a reader, so it comes with its question."""
    asked = result["evidence"][cited["question"]]["quote"] + " " if "question" in cited else ""
    return asked + cited["quote"]


def remove_quotes(result: Result) -> None:
    for cited in result.get("evidence", ()):
        del cited["quote"]


def attributed(explanation: Explanation) -> str:
    """Its text, for a page or a table that has no place for `by`."""
    return explanation["text"] + (" (Written by a language model.)" if "by" in explanation else "")


def rounded(probability: float) -> float:
    return round(probability, 4)
