"""A labelled file: any input format with a column for each labelled head, or marks saved from a report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from mhscore.errors import MhscoreError
from mhscore.readers.decoding import suffix
from mhscore.readers.fields import Fields, find, listing, plain
from mhscore.readers.formats import TABLES, read_rows
from mhscore.readers.inputs import open_inputs, read_records
from mhscore.readers.rows import Row
from mhscore.readers.values import identifier
from mhscore.records import Record
from mhscore.scheme import LABELLED_HEADS, LABELS, SIGNALS

MARKS_VERSION = 1
_RATE = "sampling_rate"
LABEL_WORDS = {
    **dict.fromkeys(("notdetected", "no", "n", "false", "0", "none", "negative", "absent"), "not_detected"),
    **dict.fromkeys(("detected", "yes", "y", "true", "1", "positive", "present"), "detected"),
    **{level: level for level in LABELS["suicide_risk"][1:]},
}


@dataclass(frozen=True)
class Labelled:
    record: Record
    labels: dict[str, str]  # suicide risk is a level, or just "detected"
    sampling_rate: float | None = None
    # Marks carry the scores that the reviewer saw, in place of the text.
    bundle: str | None = None
    signals: dict[str, float] | None = None
    unreviewed_levels: str = ""
    input_hashes: frozenset[str] = frozenset()


class _Mark(msgspec.Struct):
    marks_schema: int
    id: str | None
    person: str | None
    source: str | None
    line: int | None
    bundle: str
    signals: dict[str, float]
    unreviewed_levels: str
    inputs: frozenset[str]
    fields: dict[str, Any] = {}
    patient_speaker: str | None = None


def field_names(path: Path, fields: Fields) -> list[str]:
    if suffix(path) not in TABLES:
        raise MhscoreError(f"{path} must be a table with labels: {' '.join(TABLES)}.")
    return list({name: None for row in read_rows(path, fields) for name in row.values})


def read_labelled(path: Path, fields: Fields, inputs: Sequence[str] = ()) -> list[Labelled]:
    """`fields.keep` names the subgroup columns. `inputs` give marks their text back."""
    names = field_names(path, fields)
    columns = {wanted: name for wanted in (*LABELLED_HEADS, _RATE) if (name := find(wanted, names))}
    if columns.keys().isdisjoint(LABELLED_HEADS):
        raise MhscoreError(f"{path} has no label field ({', '.join(LABELLED_HEADS)}); its fields are {listing(names)}.")
    if "marks_schema" in names:
        marks = [_mark(path, row, columns, fields) for row in read_rows(path, fields)]
        return list(_with_texts(marks, inputs, fields)) if inputs else marks
    records = read_records([str(path)], replace(fields, keep=(*fields.keep, *columns.values())))
    return [_labelled(path, record.line, record, dict(record.kept), columns) for record in records]


def _labelled(path: Path, line: int | None, record: Record, values: dict[str, Any], columns: dict[str, str]) -> Labelled:
    if record.problem and record.problem.reason == "malformed":
        raise MhscoreError(f"{path}, line {line}: {record.problem.message}")
    labels = {}
    for head in (head for head in LABELLED_HEADS if head in columns):
        cell = values.get(columns[head])
        word = str(identifier(cell) if isinstance(cell, float) else cell).strip()
        if cell is None or (identifier(word) is None and word.lower() != "none"):
            continue
        label = None if word.startswith("-") else LABEL_WORDS.get(plain(word.removesuffix(".0")))
        if label not in (*LABELS[head], "detected"):
            raise MhscoreError(f"{path}, line {line}: {head} must be {', '.join(LABELS[head])}, yes, no or empty.")
        labels[head] = label
    return Labelled(record, labels, _rate(path, line, values.get(columns[_RATE])) if _RATE in columns else None)


def _rate(path: Path, line: int | None, cell: object) -> float:
    text = str(cell).strip().replace(",", ".")
    try:
        rate = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        rate = 0.0
    if not 0 < rate <= 1:
        raise MhscoreError(f"{path}, line {line}: {_RATE} must be a number above 0 and at most 1.")
    return rate


def _mark(path: Path, row: Row, columns: dict[str, str], fields: Fields) -> Labelled:
    try:
        mark = msgspec.convert(row.values, _Mark)
    except msgspec.ValidationError:
        raise MhscoreError(f"{path}, line {row.line}: this is not a mark saved by mhscore report.") from None
    if mark.marks_schema > MARKS_VERSION:
        raise MhscoreError(f"{path} has marks format {mark.marks_schema}, which needs a newer mhscore.")
    kept = {wanted: mark.fields[name] for wanted in fields.keep if (name := find(wanted, [*mark.fields]))}
    record = Record(
        id=mark.id, source=mark.source, line=mark.line, person=mark.person, kept=kept, patient_speaker=mark.patient_speaker
    )
    signals = dict.fromkeys(SIGNALS, 0.0) | mark.signals
    item = _labelled(path, row.line, record, row.values, columns)
    return replace(item, bundle=mark.bundle, signals=signals, unreviewed_levels=mark.unreviewed_levels, input_hashes=mark.inputs)


def _with_texts(marks: Sequence[Labelled], inputs: Sequence[str], fields: Fields) -> Iterator[Labelled]:
    def place(record: Record) -> tuple[object, ...]:
        return record.source, record.line, None if record.id is None else str(record.id)

    hashes = {one.sha256() for one in open_inputs(inputs, fields)}
    if not all(mark.input_hashes and mark.input_hashes <= hashes - {""} for mark in marks):
        raise MhscoreError("--input must name the files that were scored for these marks, and their hashes differ.")
    wanted = {place(mark.record) for mark in marks}
    found = {place(record): record for record in read_records(inputs, fields) if place(record) in wanted}
    for mark in marks:
        if place(mark.record) not in found:
            raise MhscoreError(f"No --input holds the record marked at {mark.record.source}, line {mark.record.line}.")
        record = replace(found[place(mark.record)], patient_speaker=mark.record.patient_speaker)  # whom the reviewer judged
        yield replace(mark, record=record, bundle=None, signals=None)
