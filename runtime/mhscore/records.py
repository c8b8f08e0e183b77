"""A record on its way in, and the reasons that text may go unread."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

MAX_CHARACTERS = 2_500_000
MAX_TURNS = 20_000

REASONS = {
    "empty": "The text is empty or holds no words.",
    "too_large": f"The record is over the limit of {MAX_CHARACTERS:,} characters.",
    "malformed": "The row cannot be parsed.",
    "missing_text": "The row lacks the text field.",
    "not_text": "The text field holds something other than a string.",
    "invalid_encoding": "The text holds bytes or characters that are not valid Unicode; export it as UTF-8.",
    "binary": "The text is binary or encoded data, not prose.",
    "link_only": "The record holds only a link; the text behind it was not read.",
    "unsupported_language": "The text is not in English.",
    "unsupported_format": "The note is in a format that cannot be read.",
    "withdrawn": "The note is marked as entered in error or superseded.",
    "missing_part": "A part of the note is missing from the export.",
    "two_texts": "The record holds both text and turns, and its turns were not read; name one with --text-field.",
    "symbols_only": "A question is answered only in symbols, such as emoji, which cannot be read.",
    "patient_absent": "The speaker named as the patient never speaks.",
    "model_fault": "The model gave no usable output for this text.",
}


@dataclass(frozen=True)
class Problem:
    """Why text was not read. The message never holds any of that text."""

    reason: str
    detail: str = ""

    @property
    def message(self) -> str:
        return self.detail or REASONS[self.reason]


class Turn(NamedTuple):
    speaker: str | None
    text: str
    problem: Problem | None = None


@dataclass(frozen=True)
class Record:
    text: str = ""
    id: str | int | None = None
    source: str | None = None
    line: int | None = None
    person: str | int | None = None
    time: str | None = None
    kept: Mapping[str, Any] = field(default_factory=dict)
    markup: str | None = None  # what `text` was extracted from
    problem: Problem | None = None  # none of it can be read
    gaps: tuple[tuple[int, Problem], ...] = ()  # offsets at which something is missing
    turns: Sequence[Turn] | None = None  # a conversation, in place of `text`
    patient_speaker: str | None = None

    @property
    def texts(self) -> list[str]:
        """What evidence points into: each turn, or the one text."""
        return [self.text] if self.turns is None else [turn.text for turn in self.turns]

    @property
    def size(self) -> int:
        return len(self.text) if self.turns is None else sum(map(len, self.texts))
