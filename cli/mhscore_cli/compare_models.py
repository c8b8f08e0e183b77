"""`mhscore compare-models`"""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import click

from mhscore.errors import MhscoreError
from mhscore.readers.fields import Fields
from mhscore_cli import options


@click.command()
@click.argument("bundles", nargs=-1, required=True, type=options.PATH)
@click.option("--data", type=options.PATH, required=True, help="The labelled file, or corpus's folder, that they learnt from.")
@click.option("--split", type=click.Choice(["dev", "test"]), default="dev", show_default=True, help="Choose on dev; report test.")
@click.option("--people", type=click.IntRange(1), help="Draw this many from the split.  [default: all]")
@options.fields
def compare_models(
    bundles: tuple[Path, ...], data: Path, split: Literal["dev", "test"], people: int | None, fields: Fields
) -> None:
    """Set compiled classifiers' accuracy beside their speed and size.

    It prints a table for each target. Figures are by person, with 95% intervals; speed is for one core.

    \b
      mhscore compare-models bundles/distilroberta bundles/xgboost --data labelled.csv
    """
    with options.needs_extra("train"):
        from mhscore.bundle import Bundle
        from mhscore_train.reproduce.tables import Table, markdown
        from mhscore_train.screening.datasets import open_dataset
        from mhscore_train.screening.measure import classifier_of, measure

    opened = {str(folder): Bundle.open(folder) for folder in bundles}
    specs = {name: classifier_of(bundle).spec for name, bundle in opened.items()}
    # Smaller shares lie within larger ones, so no model has learnt from these people.
    share = min(spec.development for spec in specs.values())
    # Another person column would move people from the training split into this one.
    trained = {(spec.text_field, spec.person_field) for spec in specs.values() if spec.sources}
    if len(trained) > 1:
        raise MhscoreError("These models name different text or person fields, so their splits differ; compare them apart.")
    for text, person in trained:
        if fields.person not in (None, person):
            raise MhscoreError("--person-field differs from the recipes' data.person_field, so the splits would differ too.")
        fields = replace(fields, text=fields.text or text, person=person)
    samples = open_dataset(data, fields).with_development(share).part(split, people)
    for name, spec in specs.items():
        if not any(target in sample.labels for sample in samples for target in spec.targets):
            raise MhscoreError(f"The {split} split of {data} has no labels for what {name} decides ({', '.join(spec.targets)}).")
    results = {name: measure(bundle, samples, timed=True) for name, bundle in opened.items()}
    tables = [
        Table(f"{target}, {split} split", {name: one.beside_cost(target) for name, one in results.items() if target in one.rows})
        for target in dict.fromkeys(target for one in results.values() for target in one.rows)
    ]
    click.echo(markdown((), tables).strip())
