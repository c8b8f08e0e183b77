"""A conversation's turns: a list, or in a table, a cell that holds one as JSON."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from mhscore.readers.fields import find, text_fields
from mhscore.readers.json_lines import DECODER, row_of
from mhscore.readers.markup import extracted
from mhscore.readers.rows import is_blank
from mhscore.readers.values import scalar
from mhscore.records import Problem, Record, Turn

_SPEAKER = ("speaker", "speakerid", "speakername", "speakerlabel", "author", "sender", "from", "name", "role")
_OTHER_TEXT = ("utterance", "utterancetext", "value")
_LONGEST_NAME = 100


def looks_listed(cell: object) -> bool:
    return isinstance(cell, list) or (isinstance(cell, str) and cell.lstrip().startswith("["))


def listed(cell: object) -> list[object] | None:
    if isinstance(cell, str) and looks_listed(cell):
        try:
            cell = DECODER.decode(cell.strip())
        except ValueError:
            return None
    return cell if isinstance(cell, list) else None


def with_turns(record: Record, items: Iterable[object] | None) -> Record:
    if items is None:
        return replace(record, problem=Problem("not_text", "The turns are not a JSON list."))
    read = [*map(_turn, items)]
    markup = next((markup for _, markup in read if markup), None)
    return replace(record, turns=[turn for turn, _ in read], markup=markup)


def with_unread_turns(record: Record) -> Record:
    return replace(record, turns=None, gaps=(*record.gaps, (len(record.text), Problem("two_texts"))))


def _turn(item: object) -> tuple[Turn, str | None]:
    """Also return the markup that its text was extracted from."""
    if isinstance(item, Turn) and item.problem:
        return item, None
    if isinstance(item, tuple):
        item = dict(zip(("speaker", "text"), item, strict=False))
    row = row_of(0, {"text": item} if item is None or isinstance(item, str) else item)
    speaker_fields, text_names = _fields(tuple(row.values))
    speakers, texts = (
        [row.values[name] for name in names if not is_blank([row.values[name]])] for names in (speaker_fields, text_names)
    )
    name = str(scalar(speakers[0])) if speakers else None
    if row.problem or len(name or "") > _LONGEST_NAME:
        return Turn(None, "", Problem("malformed")), None
    if not texts:
        # With no usual name, any other field may hold what was said.
        hidden = not text_names and row.values.keys() - {*speaker_fields}
        return Turn(name, "", Problem("missing_text" if hidden else "empty")), None
    if not isinstance(texts[0], str | int | float):
        return Turn(name, "", Problem("not_text")), None
    visible = extracted(Record(text := str(texts[0])))
    problem = visible.problem or next((gap for _, gap in visible.gaps), None)
    if not visible.text.strip() and "<img" in text.lower():
        problem = Problem("link_only")
    return Turn(name, visible.text, problem), visible.markup


@lru_cache(64)
def _fields(names: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The fields that may hold the speaker and the text, likeliest first."""

    def among(wanted: Iterable[str]) -> list[str]:
        return [found for name in wanted if (found := find(name, names))]

    surest = text_fields(names, None)
    return among(_SPEAKER), [*surest, *text_fields([name for name in names if name not in surest], None), *among(_OTHER_TEXT)]
