"""`mhscore evidence`"""

from typing import TYPE_CHECKING

import click

from mhscore.errors import UsageError
from mhscore.readers.fields import Fields
from mhscore.scheme import REVIEW_LEVELS
from mhscore_cli import options
from mhscore_cli.batch import exit_status, progress

if TYPE_CHECKING:
    from mhscore.people.writer import Writer
    from mhscore.scorer import Scorer


@click.command()
@click.argument("inputs", type=options.NAME, metavar="INPUT...", nargs=-1, required=True)
@click.option("-o", "--output", type=options.NAME, metavar="OUT", help="A .jsonl file, or -.  [default: INPUT.evidence.jsonl]")
@options.fields
@click.option("--llm", is_flag=True, help="Let the bundle's language model add highlights and write the summary.")
@options.no_quotes
@options.bundle
@options.device
@options.threads
@options.overwrite
@options.group_readable
@click.pass_context
def evidence(
    context: click.Context,
    /,
    inputs: tuple[str, ...],
    output: str | None,
    fields: Fields,
    llm: bool,
    no_quotes: bool,
    bundle: str | None,
    device: str,
    threads: int | None,
    overwrite: bool,
    mode: int,
) -> None:
    """Give each person's suicide risk, highlights and a summary.

    It reads what `batch` reads, in any order, and resumes in the same way. Its exit statuses are those of `batch`.

    \b
      mhscore evidence notes.csv --person-field MRN
      mhscore evidence january.csv february.csv -o people.jsonl --llm --bundle bundles/llm
    """
    from mhscore.batch.plan import Options, plan
    from mhscore.people.run import Run
    from mhscore.scorer import Scorer

    options.check_llm(llm, no_quotes)
    if len(inputs) > 1 and not output:
        raise UsageError("A person's records may lie in several inputs, so name one output with -o.")
    chosen = Options(fields, not no_quotes, overwrite=overwrite, mode=mode)
    [job] = plan(inputs, output, chosen, "evidence")
    if job.format != "jsonl":
        raise UsageError("The output's name must end in .jsonl.")
    context.meta["streaming"] = job.streams

    def load() -> "tuple[Scorer, Writer | None]":
        scorer = Scorer.load(bundle, device, threads)
        if not llm:
            return scorer, None
        from mhscore.people.writer import Writer

        return scorer, Writer.load(scorer.bundle, scorer.pipeline, scorer.threads, device != "cpu")

    outcome = Run(job, chosen, load, progress).finish()
    tally, target = outcome.tally, "standard output" if job.output == "-" else job.output
    notes = {
        "Records not read, or only in part": tally.unread,
        "Records with no person, each assessed alone": outcome.nameless,
        "Generated summaries that gave way to extractive ones": outcome.fallbacks,
    }
    lines = [
        f"Assessed {outcome.people.total():,} people from {tally.records:,} records on {outcome.devices} -> {target}",
        "  Review: " + ", ".join(f"{level} {outcome.people[level]:,}" for level in REVIEW_LEVELS),
        *(f"  {name}: {count:,}" for name, count in notes.items() if count),
    ]
    click.echo("\n".join(lines), err=True)
    context.exit(exit_status([tally]))
