"""`mhscore batch`"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import click

from mhscore.errors import UsageError
from mhscore.readers.fields import Fields
from mhscore_cli import options

if TYPE_CHECKING:
    from mhscore.batch.run import Outcome
    from mhscore.tally import Tally

Item = TypeVar("Item")


@click.command()
@click.argument("inputs", type=options.NAME, metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=options.NAME,
    metavar="OUT",
    help="A .jsonl, .csv or .parquet file, or -.  [default: INPUT.scores.jsonl]",
)
@options.fields
@options.keep
@click.option("--llm", is_flag=True, help="Let the bundle's language model write the explanations of flagged records.")
@options.no_quotes
@click.option("--note-nlp", is_flag=True, help="Write the OMOP NOTE_NLP table, as CSV.")
@options.bundle
@options.device
@options.threads
@options.overwrite
@options.group_readable
@click.pass_context
def batch(
    context: click.Context,
    /,
    inputs: tuple[str, ...],
    output: str | None,
    fields: Fields,
    keep: tuple[str, ...],
    llm: bool,
    no_quotes: bool,
    note_nlp: bool,
    bundle: str | None,
    device: str,
    threads: int | None,
    overwrite: bool,
    mode: int,
) -> None:
    """Score files, folders or standard input (-).

    Reads JSON Lines, JSON, CSV, TSV, Excel, Parquet and gzip, with FHIR, OMOP and Epic layouts. A run that was cut off
    resumes when the same command is run again.

    \b
      mhscore batch notes.jsonl
      mhscore batch export.csv --text-field "Free text" --keep-field ward -o scores.csv
      mhscore batch conversations.jsonl --patient-speaker Client
      mhscore batch notes.jsonl --llm --bundle bundles/llm
      echo '{"text": "Low most days. Denies SI."}' | mhscore batch -

    Exit status: 0 all scored; 3 finished, some not scored; 2 wrong usage; 1 could not run, or nothing scored.
    """
    from mhscore.batch.plan import Options, plan
    from mhscore.batch.run import run_jobs
    from mhscore.scorer import Scorer

    options.check_llm(llm, no_quotes)
    if llm and note_nlp:
        raise UsageError("--note-nlp holds no explanations, so --llm would change nothing.")
    chosen = Options(replace(fields, keep=keep), not no_quotes, note_nlp, overwrite, mode)
    jobs = plan(inputs, output, chosen)
    context.meta["streaming"] = any(job.streams for job in jobs)
    tallies = []
    for outcome in run_jobs(jobs, chosen, lambda: Scorer.load(bundle, device, threads, llm), progress):
        click.echo("\n".join(summary(outcome)), err=True)
        tallies.append(outcome.tally)
    context.exit(exit_status(tallies))


def exit_status(tallies: "list[Tally]") -> int:
    if not all(tally.scored for tally in tallies):
        raise click.ClickException("No record could be scored; the results of `mhscore batch` give each reason.")
    return 3 if any(tally.not_scored for tally in tallies) else 0


def progress(results: Iterator[Item], total: int | None, done: int = 0, unit: str = "records") -> Iterable[Item]:
    if not sys.stderr.isatty():
        return results
    from tqdm import tqdm

    return tqdm(results, total=total, initial=done, unit=f" {unit}", leave=False)


def summary(outcome: "Outcome") -> Iterator[str]:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} {count:,}" for name, count in counts.items())

    tally, seconds = outcome.tally, outcome.seconds
    speed = f" in {seconds:.1f} s ({(tally.records - outcome.resumed) / seconds:,.0f} records a second)" if seconds else ""
    target = "standard output" if outcome.output == "-" else outcome.output
    yield f"Scored {tally.scored:,} of {tally.records:,} records on {outcome.device}{speed} -> {target}"
    yield f"  Review: {listed(tally.by_review)}"
    if tally.not_scored:
        yield f"  Not scored: {listed(tally.not_scored)}"
    notes = {
        "Read only in part": tally.partly_read,
        "Conversations in which --patient-speaker never speaks": tally.patient_absent,
        "Missing ids": tally.missing_ids,
        "Repeated ids": tally.repeated_ids,
        "Resumed after record": outcome.resumed,
    }
    yield from (f"  {name}: {count:,}" for name, count in notes.items() if count)
    yield from (f"  Warning: {warning}" for warning in outcome.warnings)
