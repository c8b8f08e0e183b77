"""Draw one epoch: sample, augment, window, and group by length."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mhscore.encoder import Floats
from mhscore.windows import Window, Windower
from mhscore_train.augment import combine, reword, substitute, surround
from mhscore_train.gradients import GROUPS_A_STEP
from mhscore_train.recipe import Corpus, Training
from mhscore_train.targets import Item

_SHORT_PASSAGE_TOKENS = 80


@dataclass(frozen=True)
class Unit:
    """Windows that must pass through the model together."""

    windows: list[Window]
    targets: Floats | None
    record_targets: dict[str, float] = field(default_factory=dict)
    label_weight: float = 0.0
    spoken: bool = False

    @property
    def length(self) -> int:
        return max(len(window.ids) for window in self.windows)


Step = list[list[Unit]]


def draw_epoch(
    corpora: Sequence[tuple[Corpus, list[Item]]], windower: Windower, training: Training, nearest: list[list[int]], seed: str
) -> list[Step]:
    """`nearest` is empty unless the model has an original to label any text."""
    rng = random.Random(seed)
    routine = [item for corpus, items in corpora if corpus.filler for item in items if item.quiet]
    units: list[Unit] = []
    for corpus, items in corpora:
        fillers = [item for item in routine if items and item.spoken == items[0].spoken]
        partners = [item for item in items if _is_short_passage(item) and not item.quiet]
        repeats = max(corpus.share, corpus.least_tokens / max(1, sum(len(ids) for item in items for ids in item.tokens)))
        for item in items:
            share = repeats * (corpus.quiet_share if item.quiet else 1)
            for _ in range(int(share) + (rng.random() < share % 1)):
                drawn = reword(item, windower, rng) if rng.random() < training.reword else item
                if _is_short_passage(item):
                    if nearest and not item.quiet and not item.spoken:
                        units += _units(substitute(drawn, nearest, windower, rng), windower, True)
                    # Only a finding can be lost among neighbours, so quiet passages need them less often.
                    if fillers and rng.random() < training.surround * (0.4 if item.quiet else 1):
                        drawn = surround(drawn, fillers, windower, rng)
                    elif partners and rng.random() < training.combine:
                        drawn = combine(drawn, rng.choice(partners), windower, rng)
                units += _units(drawn, windower, bool(nearest))
    rng.shuffle(units)
    # The original cannot read conversations, so they are grouped apart.
    kinds = ([unit for unit in units if unit.spoken == spoken] for spoken in (False, True))
    groups = [group for kind in kinds for group in _by_length(kind, training.batch_tokens // GROUPS_A_STEP)]
    rng.shuffle(groups)
    # Length follows corpus, so a step takes groups of more than one length.
    return [groups[start : start + GROUPS_A_STEP] for start in range(0, len(groups), GROUPS_A_STEP)]


def _is_short_passage(item: Item) -> bool:
    return item.targets is not None and not item.record_targets and sum(map(len, item.tokens)) <= _SHORT_PASSAGE_TOKENS


def _units(item: Item, windower: Windower, has_original: bool) -> Iterator[Unit]:
    windows = windower.windows(item.tokens)
    if item.record_targets:
        yield Unit(windows, item.targets, item.record_targets, item.label_weight)
    elif item.targets is not None:
        row = 0
        for window in windows:
            yield Unit([window], item.targets[row : (row := row + len(window.bounds) - 1)], spoken=item.spoken)
    elif has_original:
        yield from (Unit([window], None) for window in windows)


def _by_length(units: list[Unit], tokens: int) -> Iterator[list[Unit]]:
    group: list[Unit] = []
    rows = 0
    for unit in sorted(units, key=lambda unit: unit.length):
        if group and (rows + len(unit.windows)) * unit.length > tokens:
            yield group
            group, rows = [], 0
        group.append(unit)
        rows += len(unit.windows)
    if group:
        yield group
