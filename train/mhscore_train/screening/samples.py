"""Labelled texts, and the checks that they pass before anything learns from them."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from mhscore.classifiers.protocol import TARGETS
from mhscore.errors import MhscoreError
from mhscore.scheme import PHQ4_ITEMS
from mhscore_train.examples import Split, split_of

_PHQ4_POSITIVE = 6
_PHQ4_BAND = 3


@dataclass(frozen=True)
class Sample:
    text: str
    person: str
    split: Split
    labels: Mapping[str, int]  # by target, an index into its levels


@dataclass(frozen=True)
class Dataset:
    name: str
    credit: str
    samples: Sequence[Sample]

    def __post_init__(self) -> None:
        splits: dict[str, Split] = {}
        for sample in self.samples:
            if (other := splits.setdefault(sample.person, sample.split)) != sample.split:
                raise MhscoreError(
                    f"{self.name} has the person {sample.person} in both {other} and {sample.split}; keep each in one split."
                )

    @property
    def targets(self) -> tuple[str, ...]:
        found = {target for sample in self.samples for target in sample.labels}
        return tuple(target for target in TARGETS if target in found)

    def part(self, split: Split, people: int | None = None, seed: int = 0) -> list[Sample]:
        """A smaller draw lies within a larger one of the same seed."""
        samples = [sample for sample in self.samples if sample.split == split]
        everyone = sorted({sample.person for sample in samples})
        random.Random(seed).shuffle(everyone)
        drawn = set(everyone[:people])
        return [sample for sample in samples if sample.person in drawn]

    def with_development(self, share: float) -> "Dataset":
        """Hold out some of the training people, unless the data already do."""
        if any(sample.split == "dev" for sample in self.samples):
            return self
        moved = [
            replace(sample, split=split_of(f"dev {sample.person}", dev=share, test=0)) if sample.split == "train" else sample
            for sample in self.samples
        ]
        return replace(self, samples=moved)


def comparable(text: str) -> str:
    return " ".join(text.casefold().split())


def with_phq4(labels: Mapping[str, int]) -> dict[str, int]:
    """Add the two PHQ-4 targets where all four items are known."""
    if not labels.keys() >= PHQ4_ITEMS.keys():
        return dict(labels)
    total = sum(labels[item] for item in PHQ4_ITEMS)
    return {"phq4_binary": int(total >= _PHQ4_POSITIVE), "phq4_level": min(total // _PHQ4_BAND, 3), **labels}


def training_samples(dataset: Dataset, targets: Sequence[str], people: int | None, seed: int) -> list[Sample]:
    """Text that also stands in a held-out split is left out."""
    if missing := [target for target in targets if target not in dataset.targets]:
        raise MhscoreError(f"{dataset.name} has no labels in a column {missing[0]}; it has {', '.join(dataset.targets)}.")
    held_out = {comparable(sample.text) for sample in dataset.samples if sample.split != "train"}
    drawn = dataset.part("train", people, seed)
    samples = [one for one in drawn if comparable(one.text) not in held_out and not one.labels.keys().isdisjoint(targets)]
    for target in targets:
        levels = {TARGETS[target][sample.labels[target]] for sample in samples if target in sample.labels}
        if len(levels) < 2:
            found = f"only one class of {target} ({levels.pop()})" if levels else f"no labels for {target}"
            raise MhscoreError(f"{dataset.name} has {found} in its training split; a model needs at least two classes.")
    return samples
