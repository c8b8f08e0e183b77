"""People with a known level of risk, on whom a language model's knowledge is chosen."""

import random
from pathlib import Path

from mhscore.errors import MhscoreError
from mhscore.people.knowledge import LabelledPerson
from mhscore.readers.fields import Fields
from mhscore.scheme import RISK_LEVELS
from mhscore.scoring.legibility import unreadable
from mhscore.sentences import split_sentences
from mhscore.validation.labelled import read_labelled
from mhscore_train.passages import load_passages
from mhscore_train.recipe import BUILD

_PASSAGES_A_LEVEL = 6


def sentences(*texts: str) -> list[str]:
    return [text[start:end] for text in texts for start, end in split_sentences(text)]


def from_passages() -> list[LabelledPerson]:
    examples = list(load_passages(BUILD / "passages", ("dev",)))
    random.Random(0).shuffle(examples)
    by_level = ([e for e in examples if e.record_labels()["suicide_risk"] == level] for level in RISK_LEVELS)
    return [LabelledPerson(sentences(e.text), level) for level, found in enumerate(by_level) for e in found[:_PASSAGES_A_LEVEL]]


def from_file(path: Path, fields: Fields) -> list[LabelledPerson]:
    """A person takes the highest level among their records."""
    people: dict[object, list[tuple[str, int]]] = {}
    for number, item in enumerate(read_labelled(path, fields)):
        record, label = item.record, item.labels.get("suicide_risk")
        if label == "detected":
            raise MhscoreError(f"{path}, line {record.line}: choosing knowledge needs a level ({', '.join(RISK_LEVELS)}).")
        if label and not (record.problem or unreadable(record.text)):
            people.setdefault(number if record.person is None else str(record.person), []).append(
                (record.text, RISK_LEVELS.index(label))
            )
    if not people:
        raise MhscoreError(f"{path} holds no text with a suicide_risk level.")
    return [LabelledPerson(sentences(*(text for text, _ in own)), max(level for _, level in own)) for own in people.values()]
