"""R10@1 and speaker F1 of the classifier under each condition, beside a plain encoder."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from mhscore_train.examples import Split
from mhscore_train.exdora.backbone import Inputs
from mhscore_train.exdora.conversations import Conversation
from mhscore_train.exdora.explained import Explained
from mhscore_train.exdora.model import by_speaker
from mhscore_train.exdora.trainer import Trainer
from mhscore_train.exdora.tuning import Condition, Tuner, utterances
from mhscore_train.model import autocast, best_device
from mhscore_train.reproduce.explanations.plain import PlainEncoder
from mhscore_train.reproduce.tables import Figure, Table, bootstrapped

PLAIN, FULL = "Plain fine-tuned encoder", "The recipe's condition"


class Outcome(NamedTuple):
    """Of one conversation."""

    first: bool  # the depressed candidate leads
    found: int  # depressed speakers that were flagged
    errors: int  # speakers that were missed or wrongly flagged


Outcomes = dict[str, list[Outcome]]  # by system


def recall(rows: NDArray[np.float64]) -> float:
    return float(rows[:, 0].mean())


def f1(rows: NDArray[np.float64]) -> float:
    _, found, errors = rows.sum(0)
    return float(2 * found / max(2 * found + errors, 1))


METRICS = {"R10@1": recall, "Speaker F1": f1}


def conditions(full: Condition, generators: Sequence[str]) -> tuple[dict[str, Condition], dict[str, Condition]]:
    """Those of the main tables, then the ablations."""
    main = {"0 shots": Condition(0)}
    for shots in (2, 5):
        main[f"{shots} shots, no explanations"] = Condition(shots)
        main[f"{shots} shots, first 2 explanations"] = Condition(shots, 2, ranked=False)
        main[f"{shots} shots, best 2 explanations"] = Condition(shots, 2)
    ablations: dict[str, Condition] = {}
    for order, ranked in (("Ranked", True), ("As generated", False)):
        base = full._replace(explanations=3, ranked=ranked)
        ablations |= {f"{order}, {count} of 3": base._replace(explanations=count) for count in (1, 2, 3)}
        ablations[f"{order}, 3 of 3, reversed"] = base._replace(best_last=True)
        ablations |= {f"{order}, 3 of 3, by {name}": base._replace(generator=at) for at, name in enumerate(generators) if at}
    return main, ablations


def detection_tables(trainer: Trainer, explained: Sequence[Explained], split: Split) -> Iterator[Table]:
    recipe = trainer.recipe
    full = Condition(recipe.shots, recipe.explanations)
    main, ablations = conditions(full, [one.generator for one in explained])
    taught = [full, *main.values(), *ablations.values()]
    tuner, plain = trainer.tuned(recipe.soft_tokens, explained, taught), PlainEncoder(trainer)
    others = {f"{n} soft tokens": trainer.tuned(n, explained, taught) for n in recipe.reproduction.other_soft_tokens}
    for pool in (pool for pool in recipe.pool if pool.tested):
        by_length: dict[int, Outcomes] = {}
        for length in recipe.lengths:
            held_out = trainer.writers.held_out(pool, split, length, recipe.reproduction.conversations)
            outcomes = _prompted(tuner, held_out, {**main, FULL: full, **({} if by_length else ablations)})
            for name, other in others.items():
                outcomes |= _prompted(other, held_out, {name: full})
            by_length[length] = outcomes | {PLAIN: _plain(plain, held_out)}
        rows = [PLAIN, *main, *others, *([] if full in main.values() else [FULL])]
        for metric, statistic in METRICS.items():
            figures = {row: {f"{n} turns": bootstrapped(own[row], statistic) for n, own in by_length.items()} for row in rows}
            yield Table(f"{metric}, {pool.name}", figures)
        pooled = {row: [one for own in by_length.values() for one in own[row]] for row in (FULL, *rows)}
        yield Table(
            f"Lead of the recipe's condition at all lengths, {pool.name}", {row: _lead(pooled[FULL], pooled[row]) for row in rows}
        )
        first = by_length[recipe.lengths[0]]
        figures = {
            row: {metric: bootstrapped(first[row], statistic) for metric, statistic in METRICS.items()} for row in ablations
        }
        yield Table(f"Number, order and generator of explanations at {recipe.lengths[0]} turns, {pool.name}", figures)


def development_figures(trainer: Trainer, tuner: Tuner) -> dict[str, dict[str, Figure]]:
    recipe, figures = trainer.recipe, {}
    for pool in recipe.pool:
        held_out = trainer.writers.held_out(pool, "dev", recipe.lengths[0], recipe.reproduction.conversations)
        [outcomes] = _prompted(tuner, held_out, {FULL: Condition(recipe.shots, recipe.explanations)}).values()
        figures[pool.name] = {metric: bootstrapped(outcomes, statistic) for metric, statistic in METRICS.items()}
    return figures


def _lead(ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> dict[str, Figure]:
    """Paired by conversation."""
    pairs = [*zip(ours, theirs, strict=True)]
    return {name: bootstrapped(pairs, lambda rows: of(rows[:, 0]) - of(rows[:, 1])) for name, of in METRICS.items()}  # noqa: B023


@torch.no_grad()
def _prompted(tuner: Tuner, conversations: Sequence[Conversation], named: Mapping[str, Condition]) -> Outcomes:
    model = tuner.model
    shown = {one: model.shown(tuner.bank(one), one.shots) for one in named.values()}
    outcomes: dict[Condition, list[Outcome]] = {one: [] for one in shown}
    for conversation in tqdm(conversations, "Testing", leave=False, disable=None):
        said = utterances(conversation, tuner.tokenise)
        with autocast(best_device()):
            reading, relevances = model.backbone.read(Inputs.of(said)), tuner.relevances(said)
            for condition, seen in shown.items():
                outcomes[condition].append(_outcome(conversation, *model.forward(reading, relevances, seen)))
    return {name: outcomes[condition] for name, condition in named.items()}


@torch.no_grad()
def _plain(model: PlainEncoder, conversations: Sequence[Conversation]) -> list[Outcome]:
    with autocast(best_device()):
        return [_outcome(one, logits, logits) for one, logits in zip(conversations, map(model, conversations), strict=True)]


def _outcome(conversation: Conversation, utterance_logits: Tensor, speaker_logits: Tensor) -> Outcome:
    """A tie is a miss."""
    count, speakers = len(conversation.turns), [one.speaker for one in conversation.turns]
    flagged = by_speaker(speaker_logits[:count].sigmoid(), speakers) >= 0.5
    depressed = by_speaker(speaker_logits.new_tensor([one.depressed for one in conversation.turns]), speakers) > 0
    first = bool(utterance_logits[count] > utterance_logits[count + 1 :].max())
    return Outcome(first, int((flagged & depressed).sum()), int((flagged != depressed).sum()))
