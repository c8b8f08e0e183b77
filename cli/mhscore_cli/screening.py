"""Train and export the screening paper's families: encoders, trees, prompts and LoRA adapters."""

from collections.abc import Sequence
from pathlib import Path

import click

from mhscore.bundle import Bundle, ChunkClassifierComponent
from mhscore.readers.fields import Fields
from mhscore_cli import options
from mhscore_export.chunk_classifier import export_classifier
from mhscore_train.screening import run
from mhscore_train.screening.datasets import open_dataset
from mhscore_train.screening.figures import by_person, predict
from mhscore_train.screening.pretrained import check_start
from mhscore_train.screening.recipe import Recipe, load_recipe
from mhscore_train.screening.samples import Dataset

_LANGUAGE_MODEL_CHECKS = 12  # texts, since each is slow


def train(recipe: Path, data: Path | None, output: Path | None, overwrite: bool) -> Path:
    loaded = load_recipe(recipe)
    output = output or Path("checkpoints", loaded.name)
    dataset = open_dataset(data, Fields(loaded.data.text_field, person=loaded.data.person_field)) if data else None
    with options.needs_extra("export"):
        if loaded.family == "lora":
            _refuse_unexportable(loaded, dataset)
        spec = run.train(loaded, dataset, output, overwrite)
    if dataset and spec.sources and len({sample.person for sample in dataset.samples}) == len(dataset.samples):
        click.echo(
            "Each text counted as its own person; if people have several, name their column in data.person_field.", err=True
        )
    for target, chosen in spec.chosen.items():
        click.echo(
            f"{target}: the search chose " + ", ".join(f"{name.replace('_', ' ')} {one:g}" for name, one in chosen.items())
        )
    development = dataset.with_development(spec.development).part("dev") if dataset and spec.sources else []
    if development and (classifier := run.uncompiled(output)):
        for target, rows in predict(classifier, development).items():
            f1 = by_person(rows, spec.pooling)["F1"]
            click.echo(f"{target}: weighted F1 {f1.value:.3f} ({f1.low:.3f} to {f1.high:.3f}) on the development people")
    return output


def _refuse_unexportable(recipe: Recipe, dataset: Dataset | None) -> None:
    from mhscore_export.gguf_file import refuse_unsupported

    run.material(recipe, dataset)  # faults in the labels come first
    refuse_unsupported(*check_start(recipe.start))


def export(
    checkpoint: Path, base: Bundle, output: Path, check_texts: Sequence[str], quantisation: str | None, overwrite: bool
) -> Bundle:
    spec = run.read_spec(checkpoint)
    if spec.prompts:
        check_texts = check_texts[:: -(-len(check_texts) // _LANGUAGE_MODEL_CHECKS)]
    with options.needs_extra("export"):
        bundle = export_classifier(
            checkpoint, spec, run.uncompiled(checkpoint), check_texts, base, output, quantisation, overwrite
        )
    if (component := bundle.component(ChunkClassifierComponent)) and (parity := component.parity):
        kept, moved = parity["label_agreement"], parity["mean_change"]
        click.echo(
            f"In {component.form}, {spec.name} keeps {kept:.1%} of its labels, and probabilities move by {moved:.3f}.", err=True
        )
    return bundle
