"""`mhscore evaluate`"""

from dataclasses import replace
from pathlib import Path

import click

from mhscore.readers.fields import Fields
from mhscore_cli import options


@click.command()
@click.argument("labelled", type=options.PATH)
@click.option(
    "-o", "--output", type=options.PATH, help="The page or the JSON; both are written.  [default: LABELLED.evaluation.html]"
)
@click.option("--by", metavar="NAME", multiple=True, help="Also give figures for each value of this field. Repeatable.")
@options.unflagged_rate
@options.marked_inputs
@options.fields
@options.bundle
@options.device
@options.overwrite
@options.group_readable
def evaluate(
    labelled: Path,
    output: Path | None,
    by: tuple[str, ...],
    unflagged_rate: float | None,
    inputs: tuple[str, ...],
    fields: Fields,
    bundle: str | None,
    device: str,
    overwrite: bool,
    mode: int,
) -> None:
    """Measure a bundle on your own labelled records.

    LABELLED has the text and any of the fields suicide_risk (not_detected, low, moderate, high; or yes, no),
    depression, anxiety and stress (yes, no). Marks saved from a report work too.

    \b
      mhscore evaluate labelled.csv --by ward --by sex
      mhscore evaluate notes.marks.jsonl
    """
    from mhscore.bundle import Bundle
    from mhscore.pages import render, write_with_figures
    from mhscore.validation import evaluation
    from mhscore_cli.figures import head_lines, load_line, load_sample

    page, data = options.page_and_figures(output or labelled.with_suffix(".evaluation.html"), [labelled, *inputs], overwrite)
    opened = Bundle.open(bundle)
    sample = load_sample(labelled, replace(fields, keep=by), inputs, opened, device, unflagged_rate)
    figures = evaluation.evaluate(sample, opened.manifest.model, opened.id, by)
    write_with_figures(page, render("evaluation.html", **figures), figures, mode)
    click.echo(f"{opened.id} on {len(sample.cases):,} records, with {len(sample.not_scored):,} more not scored. {sample.design}")
    click.echo("\n".join([*head_lines(figures["heads"]), load_line(figures["review_per_1000"]), f"Wrote {page} and {data}"]))
