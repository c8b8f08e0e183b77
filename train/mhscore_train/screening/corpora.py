"""The stress corpus, two more benchmarks, and the open corpora that stand in for DAIC-WOZ."""

import random
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mhscore.errors import MhscoreError
from mhscore_train.examples import Split, split_of, text_key
from mhscore_train.public import gu_people
from mhscore_train.screening.columns import columns, whole_number
from mhscore_train.screening.samples import Sample

_SPLIT_SEED = 0
_TEST_SHARE = 0.2
_PHQ_ADS_BANDS = (10, 20, 30)  # of PHQ-9 plus GAD-7 (Kroenke et al., 2016)
_RATING_BANDS = (4, 6, 8)  # of a rating from 1 to 9
_RATINGS = {"nervous": "anxiety", "worry": "worry", "low_mood": "sadness"}


def stress_detection(folder: Path) -> Iterator[Sample]:
    """It names no authors, so each distinct text counts as a person."""
    labels: dict[str, int] = {}
    for file, text_column, label_column in (
        ("Reddit_Combi.xlsx", "Body_Title", "label"),
        ("Twitter_Full.xlsx", "text", "labels"),
    ):
        for where, (text, label) in columns(folder / file, text_column, label_column):
            labels.setdefault(text, whole_number(label, 1, where))
    texts = sorted(labels)
    random.Random(_SPLIT_SEED).shuffle(texts)
    for place, text in enumerate(texts):
        yield Sample(text, text_key(text), "test" if place < _TEST_SHARE * len(texts) else "train", {"stress": labels[text]})


def dreaddit(folder: Path) -> Iterator[Sample]:
    splits: tuple[Split, ...] = ("train", "test")
    for split in splits:
        for where, (text, label, segment) in columns(folder / f"dreaddit-{split}.csv", "text", "label", "id"):
            yield Sample(text, segment, split, {"stress": whole_number(label, 1, where)})


def depseverity(folder: Path) -> Iterator[Sample]:
    """Dreaddit's texts, split and stress labels, with depression above the minimum level as a second label."""
    if not (beside := folder.absolute().parent / "dreaddit").is_dir():
        raise MhscoreError(f"DepSeverity takes Dreaddit's split; put the dreaddit folder beside {folder}.")
    levels = {text: level for _, (text, level) in columns(folder / "Reddit_depression_dataset.csv", "text", "label")}
    for sample in dreaddit(beside):
        depression = {"depression": int(levels[sample.text].lower() != "minimum")} if sample.text in levels else {}
        yield replace(sample, labels={**sample.labels, **depression})


def gu_dep_wor(folder: Path) -> Iterator[Sample]:
    """It has no items, so the band of its two totals stands in for PHQ-4's."""
    for number, (split, row) in enumerate(gu_people(folder)):
        level = bisect_right(_PHQ_ADS_BANDS, row["PHQ9tot"] + row["GAD7tot"])
        labels = {"depression": int(row["PHQ9tot"] >= 10), "anxiety": int(row["GAD7tot"] >= 10)}
        labels |= {"phq4_binary": int(level >= 2), "phq4_level": level}
        yield Sample(f"{row['Deptext']}\n\n{row['Wortext']}", str(number), "test" if split == "test" else "train", labels)


def rwwd(folder: Path) -> Iterator[Sample]:
    """Writers' ratings of their own anxiety, worry and sadness stand in for three of the items."""
    for where, (short, long, *ratings) in columns(folder / "rwwd_full.csv", "text_short", "text_long", *_RATINGS.values()):
        levels = (bisect_right(_RATING_BANDS, whole_number(rating, 9, where)) for rating in ratings)
        yield Sample(short, text_key(long), split_of(long, dev=0), dict(zip(_RATINGS, levels, strict=True)))
