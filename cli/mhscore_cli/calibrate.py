"""`mhscore calibrate`"""

from pathlib import Path

import click

from mhscore.readers.fields import Fields
from mhscore.scheme import LABELLED_HEADS
from mhscore_cli import options


@click.command()
@click.argument("labelled", type=options.PATH)
@click.option("-o", "--output", type=options.PATH, required=True, help="The new bundle's folder.")
@click.option("--sensitivity", type=click.FloatRange(0.5, 1, max_open=True), default=0.95, show_default=True)
@click.option("--head", "heads", type=click.Choice(LABELLED_HEADS), multiple=True, help="[default: each labelled one]")
@click.option(
    "--max-routine",
    type=click.FloatRange(0, 1000),
    help="At most this many routine flags in 1,000 records. It never touches suicide risk.",
)
@options.unflagged_rate
@options.marked_inputs
@options.fields
@options.bundle
@options.device
@options.overwrite
def calibrate(
    labelled: Path,
    output: Path,
    sensitivity: float,
    heads: tuple[str, ...],
    max_routine: float | None,
    unflagged_rate: float | None,
    inputs: tuple[str, ...],
    fields: Fields,
    bundle: str | None,
    device: str,
    overwrite: bool,
) -> None:
    """Make a bundle whose thresholds reach a sensitivity.

    LABELLED is as for evaluate. A suicide-risk threshold is only ever lowered.

    \b
      mhscore calibrate labelled.csv --sensitivity 0.95 --head suicide_risk -o bundles/ours
      mhscore batch notes.jsonl --bundle bundles/ours
    """
    from mhscore.bundle import Bundle
    from mhscore.validation import calibration
    from mhscore_cli.figures import head_lines, load_line, load_sample

    source = Bundle.open(bundle)
    sample = load_sample(labelled, fields, inputs, source, device, unflagged_rate)
    spec, figures = calibration.calibrate(sample, source.manifest.model, calibration.Target(sensitivity, heads, max_routine))
    written = calibration.write_calibrated(source, spec, figures, output, overwrite)
    click.echo(sample.design)
    for key, title in (("before", "Before"), ("held_out", "After, each record judged by thresholds fitted without it")):
        click.echo("\n".join([title, *head_lines(figures[key]["heads"]), load_line(figures[key]["review_per_1000"])]))
    for head, metrics in figures["held_out"]["heads"].items():
        if metrics["sensitivity"]["value"] < sensitivity:
            click.echo(f"Warning: on held-out records {head} falls short of {sensitivity:g}.")
    click.echo(f"Wrote {written.id} to {output}")
