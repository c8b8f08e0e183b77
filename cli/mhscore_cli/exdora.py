"""Train and export the speaker-aware classifier."""

from collections.abc import Sequence
from pathlib import Path

import click

from mhscore.bundle import Bundle
from mhscore_export.speaker_classifier import export_speaker_classifier
from mhscore_train.exdora import run
from mhscore_train.exdora.recipe import load_recipe
from mhscore_train.reproduce.explanations.detection import development_figures


def train(recipe: Path, data: Path | None, output: Path | None, overwrite: bool) -> Path:
    loaded = load_recipe(recipe)
    output = output or Path("checkpoints", loaded.name)
    for pool, figures in development_figures(*run.train(loaded, data, output, overwrite)).items():
        listed = ", ".join(f"{name} {one.value:.3f} ({one.low:.3f} to {one.high:.3f})" for name, one in figures.items())
        click.echo(f"{pool}: {listed} on development conversations")
    return output


def export(
    checkpoint: Path, base: Bundle, output: Path, check_texts: Sequence[str], quantisation: str | None, overwrite: bool
) -> Bundle:
    """Its weights stay as floats."""
    return export_speaker_classifier(checkpoint, *run.uncompiled(checkpoint), check_texts, base, output, overwrite)
