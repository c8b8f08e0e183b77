"""A site's own labelled file: any table that `batch` reads, with a column for each target."""

from dataclasses import replace
from pathlib import Path

from mhscore.classifiers.protocol import TARGETS
from mhscore.errors import MhscoreError
from mhscore.readers.fields import Fields, find, listing, plain, resolver
from mhscore.readers.inputs import read_records
from mhscore.readers.values import identifier, scalar
from mhscore.validation.labelled import LABEL_WORDS, field_names
from mhscore_train.examples import Split, split_of, text_key
from mhscore_train.screening.samples import Dataset, Sample, comparable, with_phq4

_SPLIT = "split"
_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_OTHER_PERSON = ("patient", "participant", "subject", "client", "clientid", "user", "userid", "author", "authorid")
_LONGEST_SHOWN = 20


def read_label_file(path: Path, fields: Fields) -> Dataset:
    """With no split column, people are placed by hash. With no person column, each distinct text is a person."""
    names = field_names(path, fields)
    columns = {wanted: name for wanted in (*TARGETS, _SPLIT) if (name := find(wanted, names))}
    if columns.keys().isdisjoint(TARGETS):
        raise MhscoreError(f"{path} has no label column ({', '.join(TARGETS)}); its columns are {listing(names)}.")
    if not fields.person and not resolver(Fields(names[0]))(tuple(names)).person:
        fields = replace(fields, person=next(filter(None, (find(name, names) for name in _OTHER_PERSON)), None))
    samples = []
    for record in read_records([str(path)], replace(fields, keep=tuple(columns.values()))):
        where = f"{path}, line {record.line}"
        if record.problem and record.problem.reason != "empty":
            raise MhscoreError(f"{where}: {record.problem.message}")
        if record.turns:
            raise MhscoreError(f"{where}: these models learn from plain text; give the patient's words in a text column.")
        cells = {wanted: scalar(record.kept.get(name)) for wanted, name in columns.items()}
        levels = {target: _level(target, cell, where) for target, cell in cells.items() if target != _SPLIT}
        labels = {target: level for target, level in levels.items() if level is not None}
        if labels and record.text.strip():
            person = text_key(comparable(record.text)) if record.person is None else str(record.person)
            split = _split(cells[_SPLIT], where) if _SPLIT in cells else split_of(person, dev=0)
            if record.person is None:  # a text on both sides may have two writers; training leaves it out
                person = f"{person} {split}"
            samples.append(Sample(record.text, person, split, with_phq4(labels)))
    if not samples:
        raise MhscoreError(f"{path} has no row with both text and a label.")
    return Dataset(path.name, "The site's own labelled records", samples)


def _level(target: str, cell: object, where: str) -> int | None:
    word, levels = str(cell).strip(), TARGETS[target]
    if cell is None or (identifier(word) is None and word.lower() != "none"):
        return None
    known = {name: level for level, label in enumerate(levels) for name in (plain(label), str(level))}
    known |= {name: levels.index(label) for name, label in LABEL_WORDS.items() if len(levels) == 2 and label in levels}
    key = word.removesuffix(".0") if any(map(str.isdigit, word)) else plain(word)
    if key not in known:
        raise MhscoreError(
            f"{where}: {_shown(word)} is an unknown label for {target}; use {', '.join(levels)}, or leave it empty."
        )
    return known[key]


def _split(cell: object, where: str) -> Split:
    if not (split := _SPLITS.get(plain(str(cell)))):
        raise MhscoreError(f"{where}: {_shown(str(cell or ''))} is an unknown split; use train, dev or test.")
    return split


def _shown(word: str) -> str:
    """A longer value may be a piece of a note."""
    return repr(word) if len(word) <= _LONGEST_SHOWN and " " not in word else "the value"
