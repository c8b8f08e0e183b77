"""`mhscore diff`"""

import codecs
from collections import Counter
from pathlib import Path

import click

from mhscore.errors import UsageError
from mhscore.private_files import replacing
from mhscore_cli import options

_MOST_LISTED = 50


@click.command()
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@click.option("-o", "--output", type=options.PATH, help=f"A .csv file of every change. The screen shows {_MOST_LISTED}.")
@options.overwrite
@options.group_readable
def diff(old: Path, new: Path, output: Path | None, overwrite: bool, mode: int) -> None:
    """List the records whose review level differs between two results files.

    Use it to judge a new version or bundle on the same input. Lowered records come first, and no patient text is shown.

    \b
      mhscore diff old.scores.jsonl new.scores.jsonl
      mhscore diff old.scores.jsonl new.scores.jsonl -o changes.csv
    """
    from mhscore.batch.run_record import read_run_record
    from mhscore.differences import CHANGES, Difference, compare
    from mhscore.writers.delimited import write_rows

    if output:
        if output.suffix.lower() != ".csv":
            raise UsageError("The output's name must end in .csv.")
        options.check_output(output, [old, new], overwrite)
    comparison = compare(old, new)
    differences = comparison.differences
    counts = Counter(one.change for one in differences)
    listed = ", ".join(f"{change.replace('_', ' ')} {counts[change]:,}" for change in CHANGES)
    click.echo(f"{counts['lowered'] + counts['raised']:,} of {comparison.shared:,} shared records change review level: {listed}")
    for (before, after), count in Counter((one.old_review, one.new_review) for one in differences).items():
        click.echo(f"  {_move(before, after)} {count:,}")
    if len({(*sorted(run.identity["inputs"].values()),) for run in map(read_run_record, (old, new)) if run}) > 1:
        click.echo("Warning: the two runs had different inputs, so a change may come from the text.")
    if differences:
        click.echo("Records:")
    for one in differences[:_MOST_LISTED]:
        # As a literal, so that an id cannot send control codes to the terminal.
        name = "no id" if one.id is None else f"id {one.id!r}"
        click.echo(f"  {_move(one.old_review, one.new_review)} {name}, line {one.line} of {one.source!r}")
    if output:
        with replacing(output, mode) as file:
            file.write(codecs.BOM_UTF8)
            write_rows(file, Difference._fields, differences)
        click.echo(f"Wrote {output}", err=True)
    elif len(differences) > _MOST_LISTED:
        click.echo(f"  and {len(differences) - _MOST_LISTED:,} more; -o changes.csv writes them all.")


def _move(before: str | None, after: str | None) -> str:
    return f"{before or 'absent':>8} -> {after or 'absent':<8} "
