"""Recipe to checkpoint."""

import hashlib
import random
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import torch

from mhscore import layout
from mhscore.errors import MhscoreError
from mhscore.scheme import FOREIGN, HEADS
from mhscore.spec import ModelSpec, Source
from mhscore_train.batches import draw_epoch
from mhscore_train.checkpoint import Checkpoint, is_trained, load_checkpoint
from mhscore_train.corpora import load_corpus
from mhscore_train.distil import taught
from mhscore_train.examples import Example
from mhscore_train.loop import STATE, fit
from mhscore_train.original import nearest_tokens
from mhscore_train.recipe import Corpus, Recipe, located
from mhscore_train.targets import make_item

_LANGUAGES = Corpus("languages", credit="Invented for this project; model-written and model-labelled")


@dataclass(frozen=True)
class Trained:
    checkpoint: Checkpoint
    development: dict[str, list[Example]]  # by corpus


def refuse_finished(folder: Path, overwrite: bool) -> None:
    if (folder / layout.MANIFEST).exists():
        raise MhscoreError(f"{folder} is a bundle; name another folder for the checkpoint.")
    finished = (folder / layout.SPEC).exists() or (folder / layout.CLASSIFIER_SPEC).exists()
    if finished and not (folder / STATE).exists() and not overwrite:
        raise MhscoreError(f"{folder} holds a finished checkpoint; pass --overwrite to replace it.")


def train(recipe: Recipe, recipe_folder: Path, folder: Path, data: Path | None = None, overwrite: bool = False) -> Trained:
    refuse_finished(folder, overwrite)
    start = located(recipe.start, recipe_folder)
    # Every model must learn which text it cannot read.
    knows_languages = is_trained(start) or any(corpus.loader == "passages" and not corpus.path for corpus in recipe.corpus)
    entries = [*recipe.corpus, *([] if knows_languages else [_LANGUAGES])]
    loaded = [(corpus, load_corpus(corpus, recipe_folder, data)) for corpus in entries]
    held_out = {example.text for _, examples in loaded for example in examples if example.split != "train"}
    chosen = [(corpus, _training_examples(corpus, examples, held_out, recipe)) for corpus, examples in loaded]
    if not any(examples for _, examples in chosen[: len(recipe.corpus)]):
        raise MhscoreError("No labelled text is left to train on.")

    if recipe.training.has_original and not is_trained(start):
        raise MhscoreError("Pruning (keep below 1) and anchoring must start from a checkpoint or bundle.")
    if recipe.teacher and not is_trained(located(recipe.teacher, recipe_folder)):
        raise MhscoreError(f"The teacher {recipe.teacher} is not a checkpoint or bundle; train it first.")
    teacher = load_checkpoint(located(recipe.teacher, recipe_folder)) if recipe.teacher else None
    torch.manual_seed(recipe.seed)
    checkpoint = load_checkpoint(start, to_train=True)
    checkpoint = replace(checkpoint, spec=_describe(recipe, checkpoint.spec, is_trained(start), chosen))
    if any(example.turns for _, examples in chosen for example in examples):
        checkpoint = checkpoint.for_conversations()
    corpora = []
    for corpus, examples in chosen:
        items = [make_item(example, checkpoint.windower, corpus.label_weight) for example in examples]
        if teacher:
            items = taught(items, teacher, recipe.training.teacher_weight, corpus.filler or corpus.quiet_share < 1)
        corpora.append((corpus, items))
    nearest = nearest_tokens(checkpoint.model) if recipe.training.has_original else []
    steps = [
        step
        for epoch in range(recipe.training.epochs)
        for step in draw_epoch(corpora, checkpoint.windower, recipe.training, nearest, f"{recipe.seed} {epoch}")
    ]

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if overwrite:
        (folder / STATE).unlink(missing_ok=True)
    run = hashlib.sha256(msgspec.json.encode([recipe, chosen])).hexdigest()
    fit(checkpoint.model, steps, recipe.training, "findings" in checkpoint.spec.heads, folder, run)
    (folder / layout.CLASSIFIER_SPEC).unlink(missing_ok=True)
    checkpoint.save(folder)
    (folder / STATE).unlink(missing_ok=True)
    return Trained(
        checkpoint, {_name(corpus): [e for e in examples if e.split == "dev" and not e.turns] for corpus, examples in loaded}
    )


def _name(corpus: Corpus) -> str:
    return (Path(corpus.path).name or corpus.loader) + " as conversations" * corpus.spoken


def _training_examples(corpus: Corpus, examples: list[Example], held_out: set[str], recipe: Recipe) -> list[Example]:
    examples = [example for example in examples if example.text not in held_out]
    is_taught = recipe.teacher or recipe.training.has_original
    untagged = [e for e in examples if e.tags is None and (is_taught or (e.labels and corpus.label_weight))]
    random.Random(recipe.seed).shuffle(untagged)
    return [example for example in examples if example.tags is not None] + untagged[: corpus.untagged]


def _describe(recipe: Recipe, start: ModelSpec, inherit: bool, chosen: list[tuple[Corpus, list[Example]]]) -> ModelSpec:
    """A model claims only the heads that it has had labels for."""
    heads = set(start.heads if inherit else ())
    for corpus, examples in chosen:
        heads.update(head for example in examples for head in example.labels if corpus.label_weight)
        heads.update(HEADS if any(tag.finding != FOREIGN for example in examples for tag in example.tags or ()) else ())
    sources = (*start.sources, *(Source(_name(corpus), corpus.credit, len(examples)) for corpus, examples in chosen))
    try:
        return replace(
            start,
            name=recipe.name,
            base_model=Path(start.base_model).name if Path(start.base_model).is_absolute() else start.base_model,
            heads=tuple(head for head in HEADS if head in heads),
            sources=tuple({source.name: source for source in sources}.values()),
            thresholds=start.thresholds | recipe.thresholds,
        )
    except ValueError as error:
        raise MhscoreError(f"The recipe is not valid: {error}.") from None
