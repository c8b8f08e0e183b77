"""Score every record, then assess every person. Each step keeps its own checkpoint, so either can resume."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from mhscore.batch.plan import Job, Options
from mhscore.batch.run_record import describe, identify, write_run_record
from mhscore.batch.spool import Spool
from mhscore.errors import MhscoreError
from mhscore.people.person import assess
from mhscore.people.results import Person, decode_person
from mhscore.private_files import beside, publish, refuse_existing
from mhscore.readers.inputs import is_stream
from mhscore.results import Result, remove_quotes
from mhscore.scorer import Scorer
from mhscore.tally import Counting, Tally

if TYPE_CHECKING:
    from mhscore.people.writer import Writer

# Wraps work as it comes, given how much there will be (if known), how much is already done, and its unit.
Progress = Callable[[Iterator[Any], int | None, int, str], Iterable[Any]]


class _Scored(NamedTuple):
    result: Result
    texts: list[str]  # kept only for a language model


_decode_scored = msgspec.json.Decoder(_Scored).decode


@dataclass(frozen=True)
class Outcome:
    devices: str
    tally: Tally  # of records
    people: Counter[str]  # by review level
    nameless: int
    fallbacks: int


@dataclass(frozen=True)
class Run:
    job: Job
    options: Options
    load: Callable[[], "tuple[Scorer, Writer | None]"]
    progress: Progress

    def finish(self) -> Outcome:
        job, options, streamed_out = self.job, self.options, is_stream(self.job.output)
        with ExitStack() as stack:
            output = Path(stack.enter_context(tempfile.TemporaryDirectory()), "people") if streamed_out else Path(job.output)
            people, records = stack.enter_context(Spool(output)), stack.enter_context(Spool(beside(output, ".records")))
            total = job.survey()
            refuse_existing(output, options.overwrite)
            scorer, writer = self.load()
            identity = identify(job, options, scorer) | {"language model": writer.model.device if writer else None}

            with records.filling(identity, options.overwrite, not job.streamed_in):
                self._score(records, scorer, bool(writer), total)
            if job.hashes() != identity["inputs"]:
                records.discard()
                raise MhscoreError(f"The input changed during the run, so {job.output} was not written; run again.")
            try:
                groups, tally = _grouped(records.path)
                with people.filling(identity, options.overwrite, not job.streamed_in):
                    done = sum(1 for _ in people.lines())
                    assessed = self._people(records.path, groups[done:], scorer, writer)
                    for person in self.progress(assessed, len(groups), done, "people"):
                        people.add(msgspec.json.encode(person) + b"\n")
            finally:
                if job.streamed_in:
                    records.discard()
            devices = scorer.device + (f", with the language model on {writer.model.device}" if writer else "")
            outcome = _outcome(devices, tally, map(decode_person, people.lines()))
            records.discard()  # before publishing, so that finished results never have patient text left beside them
            if streamed_out:
                with job.open_stream() as stream:
                    stream.writelines(people.lines())
            else:
                seconds = records.checkpoint.seconds + people.checkpoint.seconds
                reference = scorer.bundle.manifest.reference_rates
                record = describe(identity, people.checkpoint.sha256, tally, reference, records.checkpoint.started, seconds)
                write_run_record(output, record, options.mode)
                publish(people.path, output, options.mode)
            people.discard()
            return outcome

    def _score(self, spool: Spool, scorer: Scorer, keep_text: bool, total: int | None) -> None:
        done = sum(1 for _ in spool.lines())
        records, again = tee(self.job.records_after(done))
        for result, record in zip(self.progress(scorer.score(records), total, done, "records"), again, strict=True):
            if not self.options.quotes:
                remove_quotes(result)
            spool.add(msgspec.json.encode(_Scored(result, record.texts if keep_text and "scores" in result else [])) + b"\n")

    def _people(self, path: Path, groups: Sequence[list[int]], scorer: Scorer, writer: "Writer | None") -> Iterator[Person]:
        with path.open("rb") as file:
            for offsets in groups:
                scored = []
                for offset in offsets:
                    file.seek(offset)
                    scored.append(_decode_scored(file.readline()))
                person = assess([one.result for one in scored], scorer.bundle.manifest.model, self.options.quotes)
                yield writer.improved(person, scored) if writer else person


def _grouped(path: Path) -> tuple[list[list[int]], Tally]:
    """Where each person's results lie, in order of first appearance. A record with no person stands alone."""
    groups: dict[str | int, list[int]] = {}
    counting, offset = Counting(), 0
    with path.open("rb") as file:
        for line in file:
            result = _decode_scored(line).result
            counting.add(result)
            groups.setdefault(str(result["person"]) if "person" in result else offset, []).append(offset)
            offset += len(line)
    return list(groups.values()), counting.finish()


def _outcome(devices: str, tally: Tally, people: Iterable[Person]) -> Outcome:
    levels, nameless, fallbacks = Counter[str](), 0, 0
    for person in people:
        levels[person["review"]] += 1
        nameless += person["person"] is None
        fallbacks += "fallback" in person
    return Outcome(devices, tally, levels, nameless, fallbacks)
