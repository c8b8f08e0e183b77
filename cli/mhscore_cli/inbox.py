"""`mhscore inbox`"""

from dataclasses import replace
from pathlib import Path

import click

from mhscore.errors import MhscoreError
from mhscore.readers.fields import Fields
from mhscore_cli import options
from mhscore_cli.batch import exit_status, summary

_STATES = {
    "scored": "scored.",
    "repeated": "already scored.",
    "waiting": "still being copied, so left for the next run.",
    "failed": "FAILED.",
}


@click.command()
@click.argument("folder", type=options.PATH)
@click.option(
    "--settle",
    metavar="SECONDS",
    type=click.FloatRange(0, 3600),
    default=120,
    show_default=True,
    help="How long a file must stay unchanged to count as complete.",
)
@click.option("--expect-input", is_flag=True, help="Fail if there was nothing new to score.")
@options.fields
@options.keep
@options.no_quotes
@options.bundle
@options.device
@options.threads
@options.group_readable
@click.pass_context
def inbox(
    context: click.Context,
    /,
    folder: Path,
    settle: float,
    expect_input: bool,
    fields: Fields,
    keep: tuple[str, ...],
    no_quotes: bool,
    bundle: str | None,
    device: str,
    threads: int | None,
    mode: int,
) -> None:
    """Score each new file in FOLDER/inbox, once, into FOLDER/outbox.

    Each gets results and a worklist page, and moves to FOLDER/done. One that cannot be scored moves to FOLDER/failed.

    \b
      mhscore inbox /var/lib/mhscore --expect-input --group-readable
      mhscore inbox trial --settle 0 --keep-field ward

    Exit statuses are those of `batch`, and 1 for as long as FOLDER/failed holds a file.
    """
    from mhscore.batch.plan import Options, check_options
    from mhscore.inbox.folders import Folders
    from mhscore.inbox.job import InboxJob
    from mhscore.scorer import Scorer

    folders, chosen = Folders(folder), Options(replace(fields, keep=keep), not no_quotes, mode=mode)
    check_options(chosen)
    tallies, failed = [], False
    for handled in InboxJob(folders, chosen, Scorer.load(bundle, device, threads)).run(settle):
        click.echo(f"{handled.path.name}: {_STATES[handled.state]} {handled.reason}".rstrip(), err=True)
        failed |= handled.state == "failed"
        if handled.outcome:
            click.echo("\n".join(f"  {line}" for line in summary(handled.outcome)), err=True)
            tallies.append(handled.outcome.tally)
    if unresolved := folders.unresolved():
        raise MhscoreError(f"Files not screened in {folders.failed}: {len(unresolved):,}; deliver each again, then remove it.")
    if failed:
        raise MhscoreError(f"A folder that was not screened cannot be moved out of {folders.inbox}.")
    if not tallies:
        nothing = f"There was nothing new to score in {folders.inbox}."
        if expect_input:
            raise MhscoreError(nothing)
        click.echo(nothing, err=True)
    context.exit(exit_status(tallies))
