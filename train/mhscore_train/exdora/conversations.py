"""Make conversations out of writers who never met, by a seeded rule."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mhscore.errors import MhscoreError
from mhscore_train.examples import Split
from mhscore_train.exdora.authors import RUN, Author, load_authors
from mhscore_train.exdora.recipe import Pool, Recipe

RIVALS = 9
_DEPRESSED_SHARE = 1 / 3


class Said(NamedTuple):
    text: str
    speaker: int
    depressed: bool


class Conversation(NamedTuple):
    turns: list[Said]
    candidates: list[str]  # rival next turns by a newcomer. The first is a depressed writer's, and the rest are not


class Writers:
    def __init__(self, recipe: Recipe, data: Path | None) -> None:
        self._recipe = recipe
        names = sorted({name for pool in recipe.pool for name in (pool.depressed, pool.normal)})
        self.by_corpus = {name: load_authors(name, data, recipe.words) for name in names}

    def for_training(self) -> list[Conversation]:
        """These have no candidates, since every turn has a label."""
        recipe, rng = self._recipe, random.Random(self._recipe.seed)
        dealers = [self._dealers(pool, "train", rng) for pool in recipe.pool]
        drawn = rng.choices(dealers, [pool.share for pool in recipe.pool], k=recipe.tuning.conversations)
        return [Conversation(_turns(pair, rng.choice(recipe.lengths), rng), []) for pair in drawn]

    def held_out(self, pool: Pool, split: Split, length: int, count: int) -> list[Conversation]:
        rng = random.Random(f"{self._recipe.seed} {length}")
        speakers, (normal, depressed) = self._dealers(pool, split, rng), self._dealers(pool, split, rng)
        return [
            Conversation(_turns(speakers, length, rng), [run[0] for run in (next(depressed), *islice(normal, RIVALS))])
            for _ in range(count)
        ]

    def _dealers(self, pool: Pool, split: Split, rng: random.Random) -> list[Iterator[Sequence[str]]]:
        """Normal writers, then depressed ones."""
        dealers = []
        for depressed, name in enumerate((pool.normal, pool.depressed)):
            if not (authors := [one for one in self.by_corpus[name] if one.split == split and one.depressed == depressed]):
                raise MhscoreError(f"{name} has no {'depressed' if depressed else 'normal'} writer in its {split} split.")
            dealers.append(_deal(authors, rng))
        return dealers


def _deal(authors: Sequence[Author], rng: random.Random) -> Iterator[Sequence[str]]:
    """A run of one writer's utterances. Nobody returns until all have been dealt."""
    while True:
        for author in rng.sample(authors, len(authors)):
            start = rng.randrange(0, len(author.utterances), RUN)
            yield author.utterances[start : start + RUN]


def _turns(dealers: Sequence[Iterator[Sequence[str]]], length: int, rng: random.Random) -> list[Said]:
    """Speakers join until there are enough turns, which are then interleaved with each speaker's kept in order."""
    runs: list[list[Said]] = []
    while (room := length - sum(map(len, runs))) > 0:
        is_depressed = rng.random() < _DEPRESSED_SHARE
        texts = next(dealers[is_depressed])[: min(room, rng.randint(1, RUN))]
        runs.append([Said(text, len(runs), is_depressed) for text in texts])
    order = [speaker for speaker, run in enumerate(runs) for _ in run]
    return [runs[speaker].pop(0) for speaker in rng.sample(order, length)]
