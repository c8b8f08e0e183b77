"""DAIC-WOZ and E-DAIC, in their publisher's layouts. Only what the participant says is kept."""

import re
from collections.abc import Iterator
from pathlib import Path

from mhscore.errors import MhscoreError
from mhscore_train.examples import Split
from mhscore_train.screening.columns import columns, whole_number
from mhscore_train.screening.samples import Sample, with_phq4

ANXIETY_FILE = "anxiety_items.csv"  # the user's own, since neither corpus asks about anxiety
_PERSON = "Participant_ID"
_DEPRESSED = 10  # the published binary label is wrong for one person, so the total decides
_MOOD_ITEMS = {"low_interest": "PHQ8_NoInterest", "low_mood": "PHQ8_Depressed"}  # also finds E-DAIC's PHQ_8NoInterest
_ANXIETY_ITEMS = {"nervous": "nervous", "worry": "worry"}
_NOTE = re.compile(r"<[^<>]*>|\[[^\[\]]*\]|\bscrubbed_entry\b")

Items = dict[str, dict[str, int]]


def daic_woz(folder: Path) -> Iterator[Sample]:
    """The published test people have no items, so the development people are the test, as the paper's 142 imply."""
    files: dict[str, Split] = {"train_split_Depression_AVEC2017.csv": "train", "dev_split_Depression_AVEC2017.csv": "test"}
    anxiety = _anxiety(folder)
    for name, split in files.items():
        table = _find(folder, name)
        yield from _people(folder, table, "PHQ8_Score", split, _items(table, _MOOD_ITEMS), anxiety)


def e_daic(folder: Path) -> Iterator[Sample]:
    """Its transcripts name no speaker, so they may hold some of the interviewer's words."""
    splits: tuple[Split, ...] = ("train", "dev", "test")
    mood, anxiety = _items(_find(folder, "Detailed_PHQ8_Labels.csv"), _MOOD_ITEMS), _anxiety(folder)
    for split in splits:
        yield from _people(folder, _find(folder, f"{split}_split.csv"), "PHQ_Score", split, mood, anxiety)


def _people(folder: Path, table: Path, total: str, split: Split, mood: Items, anxiety: Items) -> Iterator[Sample]:
    for where, (cell, score) in columns(table, _PERSON, total):
        person = _person(cell, where)
        labels = {
            "depression": int(whole_number(score, 24, where) >= _DEPRESSED),
            **mood.get(person, {}),
            **anxiety.get(person, {}),
        }
        yield Sample(_speech(_find(folder, f"{person}_transcript.csv")), person, split, with_phq4(labels))


def _speech(transcript: Path) -> str:
    rows = (cells for _, cells in columns(transcript, "start_time", optional=("speaker", "value", "text")))
    said = (value or text for _, speaker, value, text in rows if speaker.strip().lower() in ("participant", ""))
    if not (words := _NOTE.sub(" ", " ".join(said)).split()):
        raise MhscoreError(f"{transcript} holds no words of the participant in a column value or Text.")
    return " ".join(words)


def _anxiety(folder: Path) -> Items:
    return _items(folder / ANXIETY_FILE, _ANXIETY_ITEMS) if (folder / ANXIETY_FILE).exists() else {}


def _items(table: Path, names: dict[str, str]) -> Items:
    return {
        _person(person, where): {
            item: whole_number(cell, 3, where) for item, cell in zip(names, cells, strict=True) if cell.strip()
        }
        for where, (person, *cells) in columns(table, _PERSON, *names.values())
    }


def _person(cell: str, where: str) -> str:
    if not (person := cell.strip().removesuffix(".0")).isdecimal():
        raise MhscoreError(f"{where}: {_PERSON} is not a number.")
    return person


def _find(folder: Path, name: str) -> Path:
    """At any depth and in any letter case. A whole name never matches the `._` copies that macOS leaves."""
    pattern = "".join(f"[{letter.lower()}{letter.upper()}]" if letter.isalpha() else letter for letter in name)
    if not (path := min(folder.rglob(pattern), default=None)):
        raise MhscoreError(f"{folder} holds no file {name}.")
    return path
