"""Cut text into sentences and form lines. The text is never altered, so offsets always hold."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

# Bundles record this, because a model is trained on one way of cutting sentences and windows.
SEGMENTER_VERSION = 1
MAX_CHARACTERS = 400

_BREAKS = "\n\r\v\f\x85\u2028\u2029"
# Some exports turn each line break into a run of spaces.
_LOST_BREAK = r"(?<![ :])  ++(?=[A-Z][\w /&-]{1,30}:)"
_CANDIDATE = re.compile(rf"""(?<![.!?…。])[.!?…。]++["'”’)\]]*+(?:\s++|(?=[A-Z][a-z]))|[{_BREAKS}]\s*+|{_LOST_BREAK}""")
_LINE_BREAK = re.compile(rf"\r\n|[{_BREAKS}]")
_ABBREVIATION = re.compile(r"(?<![\w/'’])(?:dr|mr|mrs|ms|mx|prof|st|vs|approx|e\.g|i\.e|y\.o|[a-z]\.[a-z]\.[a-z])$", re.I)
_LIST_NUMBER = re.compile(r"\s*\(?(?:\d{1,2}|[a-zA-Z]|Q\d{1,2})")
_WRAPPED_LINE_LENGTH = 50


class Span(NamedTuple):
    start: int
    end: int


def split_sentences(text: str) -> list[Span]:
    """Return ordered spans that together hold every character that is not white space."""
    spans: list[Span] = []
    start = line_start = 0
    for match in _CANDIDATE.finditer(text):
        if _ends_sentence(text, start, line_start, match):
            spans.extend(_bounded(text, start, match.end()))
            start = match.end()
        if has_line_break(match[0]):
            line_start = match.end()
    spans.extend(_bounded(text, start, len(text)))
    return spans


def has_line_break(text: str) -> bool:
    return _LINE_BREAK.search(text) is not None


def is_paragraph(text: str, spans: Sequence[Span], index: int) -> bool:
    """Whether blank lines part this sentence from any on either side."""
    gaps = (text[before.end : after.start] for before, after in pairwise(spans[max(index - 1, 0) : index + 2]))
    return all(len(_LINE_BREAK.findall(gap)) > 1 for gap in gaps)


def _ends_sentence(text: str, start: int, line_start: int, match: re.Match[str]) -> bool:
    at = match.start()
    if match[0][0] not in _BREAKS:
        return match[0][0] != "." or not (
            _ABBREVIATION.search(text, max(start, at - 6), at) or (at - start < 8 and _LIST_NUMBER.fullmatch(text, start, at))
        )
    if len(_LINE_BREAK.findall(match[0])) > 1:
        return True
    last = text[max(start, at - 8) : at].rstrip()[-1:]
    wrapped = at - line_start >= _WRAPPED_LINE_LENGTH and text[match.end() : match.end() + 1].islower()
    # A label keeps the answer below it, and a wrapped line keeps its continuation.
    return not (last in (":", ",") or wrapped)


def _bounded(text: str, start: int, end: int) -> Iterator[Span]:
    """Trim a sentence, and cut a run-on at the best pause that keeps each piece quotable."""
    while start < end:
        stop = end
        if end - start > MAX_CHARACTERS:
            low, high = start + MAX_CHARACTERS // 2, start + MAX_CHARACTERS
            pauses = (text.rfind(pause, low, high) for pause in ("\n", "  ", "; ", ", ", " "))
            stop = next((at + 1 for at in pauses if at >= 0), high)
        piece = text[start:stop]
        if trimmed := piece.strip():
            first = stop - len(piece.lstrip())
            yield Span(first, first + len(trimmed))
        start = stop
