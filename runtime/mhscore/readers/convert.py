"""Rows to records."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from mhscore.readers.census import Census
from mhscore.readers.fhir import is_document, read_document
from mhscore.readers.fields import TURNS, Fields, find, is_turns, resolver
from mhscore.readers.markup import extracted
from mhscore.readers.rows import Row, is_blank
from mhscore.readers.turns import listed, looks_listed, with_turns, with_unread_turns
from mhscore.readers.values import identifier, scalar
from mhscore.records import Problem, Record


def to_records(rows: Iterable[Row], census: Census) -> Iterator[Record]:
    request = census.request
    resolver_for = cache(lambda text: resolver(replace(request, text=text)))
    turns_in = lru_cache(256)(lambda names: None if request.text else find(TURNS, names))
    for row in rows:
        fields = resolver_for(census.text_field)(names := tuple(row.values))
        try:
            yield _record(row, request, fields, turns_in(names), census.source)
        except RecursionError:
            yield Record(source=census.source, line=row.line, problem=Problem("malformed"))


def _record(row: Row, request: Fields, fields: Fields, turns_field: str | None, source: str) -> Record:
    def value(name: str | None) -> Any:
        return row.values.get(name) if name else None

    time = identifier(value(fields.time))
    about: dict[str, Any] = {
        "source": source,
        "line": row.line,
        "id": identifier(value(fields.id)),
        "person": identifier(value(fields.person)),
        "time": None if time is None else str(time),
        "kept": {asked: scalar(value(name)) for asked, name in zip(request.keep, fields.keep, strict=True)},
    }
    if row.problem:
        return Record(problem=row.problem, **about)
    if is_document(row):
        document = read_document(row)
        about["person"] = (request.person and about["person"]) or document.person
        return replace(document, **about)
    text = value(fields.text)
    if isinstance(text, bytes):
        text = text.decode(errors="surrogateescape")
    turns = value(turns_field)
    if is_turns(fields.text) or (request.text and any(isinstance(item, dict) for item in listed(text) or ())):
        text, turns = None, text
    if not is_blank([turns]) and is_blank([text]):
        return with_turns(Record(gaps=row.gaps, patient_speaker=request.patient_speaker, **about), listed(turns))
    if not isinstance(text, str):
        return Record(problem=Problem("not_text" if text is not None else "empty" if fields.text else "missing_text"), **about)
    record = extracted(Record(text, gaps=tuple((min(at, len(text)), why) for at, why in row.gaps), **about))
    return with_unread_turns(record) if looks_listed(turns) and listed(turns) != [] else record
