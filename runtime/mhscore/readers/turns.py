"""A conversation's turns: a list, or in a table, a cell that holds one as JSON."""

from dataclasses import replace
from functools import lru_cache

from mhscore.readers.fields import find, text_fields
from mhscore.readers.json_lines import DECODER, row_of
from mhscore.readers.markup import extracted
from mhscore.readers.values import identifier
from mhscore.records import Problem, Record, Turn

_SPEAKER = ("speaker", "speakerid", "speakername", "speakerlabel", "author", "sender", "from", "name", "role")
_OTHER_TEXT = ("utterance", "utterancetext", "value")
_LONGEST_NAME = 100


def with_turns(record: Record, cell: object) -> Record:
    if isinstance(cell, str):
        try:
            cell = DECODER.decode(cell.strip())
        except ValueError:
            return replace(record, problem=Problem("malformed", "The turns are not a valid JSON list."))
    if not isinstance(cell, list):
        return replace(record, problem=Problem("not_text", "The turns are not a list."))
    turns, markups = zip(*map(_turn, cell), strict=True) if cell else ((), ())
    return replace(record, turns=turns, markup=next(filter(None, markups), None))


def _turn(item: object) -> tuple[Turn, str | None]:
    """Also return the markup that its text was extracted from."""
    row = row_of(0, {"text": item} if item is None or isinstance(item, str) else item)
    speaker_field, text_field = _fields(tuple(row.values))
    speaker = identifier(row.values[speaker_field]) if speaker_field else None
    name = None if speaker is None else str(speaker)
    if row.problem or len(name or "") > _LONGEST_NAME:
        return Turn(None, "", Problem("malformed")), None
    if text_field is None:
        # Any other field may hold what was said.
        return Turn(name, "", Problem("missing_text" if row.values.keys() - {speaker_field} else "empty")), None
    text = row.values[text_field]
    if isinstance(text, dict | list | bytes):
        return Turn(name, "", Problem("not_text")), None
    visible = extracted(Record("" if text is None else str(text)))
    return Turn(name, visible.text, visible.problem or next((gap for _, gap in visible.gaps), None)), visible.markup


@lru_cache(64)
def _fields(names: tuple[str, ...]) -> tuple[str | None, str | None]:
    texts = text_fields(names, None) or [found for name in _OTHER_TEXT if (found := find(name, names))]
    return next(filter(None, (find(name, names) for name in _SPEAKER)), None), texts[0] if len(texts) == 1 else None
