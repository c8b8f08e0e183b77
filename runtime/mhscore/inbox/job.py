"""One pass over the inbox."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from mhscore.batch.plan import Options, plan
from mhscore.batch.run import Outcome, run_jobs
from mhscore.errors import MhscoreError
from mhscore.inbox.arrivals import Stamp, deliveries, settled, stamp
from mhscore.inbox.folders import HASH_DIGITS, Folders, short_name
from mhscore.private_files import replacing
from mhscore.readers.inputs import is_stream, open_inputs
from mhscore.report.worklist import build_report
from mhscore.scorer import Scorer


@dataclass(frozen=True)
class Handled:
    path: Path
    state: Literal["scored", "repeated", "waiting", "failed"]
    outcome: Outcome | None = None
    reason: str = ""


@dataclass(frozen=True)
class InboxJob:
    folders: Folders
    options: Options
    scorer: Scorer

    def run(self, settle_seconds: float) -> Iterator[Handled]:
        with self.folders.locked():
            found = [*self.folders.grown(), *deliveries(self.folders.inbox)]
            ready = settled(found, settle_seconds)
            yield from (Handled(path, "waiting") for path in found if path not in ready)
            for path, seen in ready.items():
                yield self._handle(path, seen)
            self.folders.discard_unfinished()

    def _handle(self, path: Path, seen: Stamp) -> Handled:
        try:
            return self._take(path, seen)
        except Exception as error:
            if stamp(path) != seen:
                return Handled(path, "waiting")
            reason = _reason(error, path)
        self.folders.set_aside(path, reason, self.options.mode)
        return Handled(path, "failed", reason=reason)

    def _take(self, path: Path, seen: Stamp) -> Handled:
        label = self._label(path)
        if stamp(path) != seen:
            return Handled(path, "waiting")
        outcome = None
        if not self.folders.was_scored(label):
            outcome = self._score(path, self.folders.results(label))
            self.folders.record(label, seen.size)
        if stamp(path) == seen:  # or a new file of that name would be filed away unread
            self.folders.file_away(path, label)
        return Handled(path, "scored" if outcome else "repeated", outcome)

    def _label(self, path: Path) -> str:
        """The name counts too: two patients' notes may have the same words."""
        if path.is_symlink() or is_stream(str(path)):
            raise MhscoreError("It is a link or a pipe; deliver the file itself.")
        [delivery] = open_inputs([str(path)], self.options.fields)
        digest = hashlib.sha256(os.fsencode(f"{path.name}\0{delivery.sha256()}")).hexdigest()
        return f"{short_name(path)}.{digest[:HASH_DIGITS]}"

    def _score(self, path: Path, results: Path) -> Outcome:
        # Only this delivery has this name. A checkpoint that matches resumes; one from before an upgrade starts again.
        options = replace(self.options, overwrite=True)
        jobs = plan([str(path)], str(results), options)
        [outcome] = run_jobs(jobs, options, lambda: self.scorer, lambda scored, _total, _done: scored)
        if not outcome.tally.scored:
            raise MhscoreError(f"No record could be scored; {results.name} gives each reason.")
        page = build_report(results, [str(path)] if options.quotes else [])
        with replacing(results.with_suffix(".html"), options.mode) as file:
            file.write(page)
        return outcome


def _reason(error: Exception, path: Path) -> str:
    """Why this delivery failed. A fault of the machine, such as a full disk, stops the job instead."""
    if isinstance(error, MhscoreError):
        return str(error)
    if isinstance(error, PermissionError) and Path(error.filename or "").is_relative_to(path):
        return "Permission to read or move it was denied."
    if isinstance(error, OSError):
        raise error
    return f"It caused an unexpected {type(error).__name__}."  # whose message may quote the text
