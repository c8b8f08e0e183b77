"""`mhscore report`"""

from pathlib import Path

import click

from mhscore.errors import UsageError
from mhscore.private_files import replacing
from mhscore_cli import options


@click.command()
@click.argument("results", type=options.PATH)
@click.option("-o", "--output", type=options.PATH, help="[default: RESULTS, ending in .html]")
@click.option(
    "--input",
    "inputs",
    type=options.NAME,
    metavar="FILE",
    multiple=True,
    help="What was scored, to show evidence in context. Repeatable.",
)
@click.option("--previous", type=options.PATH, help="Earlier results, to show what is new or worse.")
@click.option(
    "--sample",
    type=click.IntRange(0),
    default=30,
    show_default=True,
    help="How many unflagged records, and how many routine ones, to draw at random for marking.",
)
@options.overwrite
@options.group_readable
def report(
    results: Path, output: Path | None, inputs: tuple[str, ...], previous: Path | None, sample: int, overwrite: bool, mode: int
) -> None:
    """Turn the results of `batch` or `evidence` into one offline worklist page.

    \b
      mhscore report notes.scores.jsonl --input notes.jsonl
      mhscore report tuesday.scores.jsonl --previous monday.scores.jsonl
      mhscore report notes.evidence.jsonl
    """
    from mhscore.report.people import build_people_report, holds_people
    from mhscore.report.worklist import build_report

    output = output or results.with_suffix(".html")
    options.check_output(output, [results, previous, *inputs], overwrite)
    of_people = holds_people(results)
    if of_people and previous:
        raise UsageError("--previous compares the results of batch, not of evidence.")
    page = build_people_report(results) if of_people else build_report(results, inputs, previous, sample)
    with replacing(output, mode) as file:
        file.write(page)
    click.echo(f"Wrote {output}", err=True)
