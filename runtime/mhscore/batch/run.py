"""Run jobs: to a stream, or to a file that can resume and appears whole."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from time import monotonic
from typing import BinaryIO

import msgspec

from mhscore.batch.bursts import bursts
from mhscore.batch.plan import Job, Options
from mhscore.batch.run_record import describe, drift_warnings, identify, read_run_record, write_run_record
from mhscore.batch.spool import Spool
from mhscore.bundle import file_sha256
from mhscore.errors import MhscoreError
from mhscore.private_files import beside, publish, refuse_existing, replacing
from mhscore.readers.inputs import is_stream
from mhscore.results import Result, remove_quotes
from mhscore.scorer import Scorer
from mhscore.tally import Counting, Tally
from mhscore.writers.delimited import write_csv
from mhscore.writers.flat import extra_columns
from mhscore.writers.note_nlp import write_note_nlp

# Wraps the results as they come, given how many there will be (if known) and how many are already done.
Progress = Callable[[Iterator[Result], int | None, int], Iterable[Result]]


@dataclass(frozen=True)
class Outcome:
    output: str
    tally: Tally
    resumed: int
    seconds: float
    warnings: list[str]
    device: str


def run_jobs(jobs: Sequence[Job], options: Options, load: Callable[[], Scorer], progress: Progress) -> Iterator[Outcome]:
    """Every lock is taken and every input checked before the first record is scored."""
    with ExitStack() as stack:
        spools = {job.output: stack.enter_context(Spool(Path(job.output))) for job in jobs if not is_stream(job.output)}
        totals = [job.survey() for job in jobs]
        unfinished = any(not spool.output.exists() or spool.checkpoint_path.exists() for spool in spools.values())
        for spool in spools.values():
            refuse_existing(spool.output, options.overwrite or unfinished)
        scorer = load()
        runs = [_Run(job, options, scorer, progress, total) for job, total in zip(jobs, totals, strict=True)]
        # A command that was cut off may already have published some of its files.
        earlier = {run.job.output: unfinished and run.published() for run in runs if run.job.output in spools}
        for output, spool in spools.items():
            refuse_existing(spool.output, options.overwrite or bool(earlier[output]))
        for run in runs:
            if run.job.output not in spools:
                yield run.to_stream()
            elif outcome := earlier[run.job.output]:
                spools[run.job.output].discard()
                yield outcome
            else:
                yield run.to_file(spools[run.job.output])


class _Run:
    def __init__(self, job: Job, options: Options, scorer: Scorer, progress: Progress, total: int | None) -> None:
        self.job = job
        self.options = options
        self.scorer = scorer
        self.progress = progress
        self.total = total
        self.counting = Counting()
        self.reference = scorer.bundle.manifest.reference_rates
        self.identity = {} if is_stream(job.output) else identify(job, options, scorer)

    def published(self) -> Outcome | None:
        record = read_run_record(Path(self.job.output))
        if record is None or record.identity != self.identity or self.job.streamed_in:
            return None
        tally = Tally(**record.counts)
        return Outcome(self.job.output, tally, tally.records, 0.0, record.warnings, self.scorer.device)

    def to_stream(self) -> Outcome:
        began = monotonic()
        with self.job.open_stream() as stream:
            for line in self._lines(0):
                stream.write(line)
                stream.flush()
        tally = self.counting.finish()
        warnings = drift_warnings(tally, self.reference) + self._misuse()
        return Outcome(self.job.output, tally, 0, monotonic() - began, warnings, self.scorer.device)

    def to_file(self, spool: Spool) -> Outcome:
        with spool.filling(self.identity, self.options.overwrite, resumable=not self.job.streamed_in):
            for result in spool.results():
                self.counting.add(result)
            resumed, began = self.counting.tally.records, monotonic()
            for line in self._lines(resumed):
                spool.add(line)
        if self.job.hashes() != self.identity["inputs"]:
            spool.discard()
            raise MhscoreError(
                f"The input changed during the run, so {spool.output} was not written; run again once it is complete."
            )
        tally = self.counting.finish()
        seconds, warnings = monotonic() - began, self._publish(spool, tally) + self._misuse()
        return Outcome(self.job.output, tally, resumed, seconds, warnings, self.scorer.device)

    def _misuse(self) -> list[str]:
        if self.options.fields.patient_speaker and "turns" not in self.counting.parts:
            return ["No conversation was scored, so --patient-speaker had no effect; a conversation is one record with `turns`."]
        return []

    def _lines(self, done: int) -> Iterator[bytes]:
        records = self.job.records_after(done)
        results = chain.from_iterable(map(self.scorer.score, bursts(records) if self.job.streamed_in else [records]))
        for result in self.progress(results, self.total, done):
            if not self.options.quotes:
                remove_quotes(result)
            self.counting.add(result)
            yield msgspec.json.encode(result) + b"\n"

    def _publish(self, spool: Spool, tally: Tally) -> list[str]:
        """The run record goes first, so results that exist always have one."""
        checkpoint, mode = spool.checkpoint, self.options.mode

        def write_record(sha256: str) -> list[str]:
            record = describe(self.identity, sha256, tally, self.reference, checkpoint.started, checkpoint.seconds)
            write_run_record(spool.output, record, mode)
            return record.warnings

        if self.job.format == "jsonl":
            warnings = write_record(checkpoint.sha256)
            publish(spool.path, spool.output, mode)
        else:
            with replacing(spool.output, mode) as file:
                self._convert(spool, file)
                file.flush()
                warnings = write_record(file_sha256(beside(spool.output, ".tmp")))
        spool.discard()
        return warnings

    def _convert(self, spool: Spool, file: BinaryIO) -> None:
        columns = self.options.fields.keep, extra_columns(self.counting.parts)
        if self.job.format == "note_nlp":
            write_note_nlp(file, spool.results(), spool.checkpoint.started)
        elif self.job.format == "csv":
            write_csv(file, spool.results(), *columns)
        else:
            from mhscore.writers.parquet import write_parquet  # pyarrow is slow to import

            write_parquet(file, spool.results(), *columns)
