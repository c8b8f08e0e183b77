"""Decide what goes where, and refuse a plan that could destroy or mix up files."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from mhscore.errors import MhscoreError, UsageError
from mhscore.private_files import OWNER_ONLY
from mhscore.readers.fields import Fields, is_turns, text_fields
from mhscore.readers.formats import JSON_LINES
from mhscore.readers.inputs import STANDARD, Input, is_stream, open_inputs
from mhscore.records import Record

_FORMATS = {**dict.fromkeys(JSON_LINES, "jsonl"), ".csv": "csv", ".parquet": "parquet"}


@dataclass(frozen=True)
class Options:
    fields: Fields
    quotes: bool = True
    note_nlp: bool = False
    overwrite: bool = False
    mode: int = OWNER_ONLY


@dataclass(frozen=True)
class Job:
    inputs: list[Input]
    output: str
    format: str
    streamed_in: bool

    @property
    def streams(self) -> bool:
        return self.streamed_in or is_stream(self.output)

    def survey(self) -> int | None:
        """Check every input, and count their records if each can be counted."""
        counts = [one.survey() for one in self.inputs]
        return None if None in counts else sum(filter(None, counts))

    def hashes(self) -> dict[str, str]:
        return {one.source: one.sha256() for one in self.inputs}

    def records_after(self, done: int) -> Iterator[Record]:
        return islice(chain.from_iterable(one.records() for one in self.inputs), done, None)

    def open_stream(self) -> BinaryIO:
        standard = self.output == STANDARD
        return open(sys.stdout.fileno() if standard else self.output, "wb", closefd=not standard)


def check_options(options: Options) -> None:
    if not options.quotes and (text_fields(options.fields.keep, options.fields.text) or any(map(is_turns, options.fields.keep))):
        raise UsageError("--keep-field names the text, which --no-quotes is meant to leave out.")


def plan(names: Sequence[str], output: str | None, options: Options, ending: str = "scores") -> list[Job]:
    check_options(options)
    if len({_identity(name) for name in names}) < len(names):
        raise UsageError("An input is named twice.")
    groups = [(names, output)] if output else [([name], _default_output(name, options, ending)) for name in names]
    if len({_identity(target) for _, target in groups}) < len(groups):
        raise UsageError("Two inputs would share one output file; score them into one with -o, or one at a time.")
    inputs = {_identity(name) for name in names if name != STANDARD}
    jobs = []
    for group, target in groups:
        if _identity(target) in inputs:
            raise UsageError(f"{target} is an input, so it cannot be the output.")
        opened = open_inputs(group, options.fields, None if is_stream(target) else Path(target))
        jobs.append(Job(opened, target, _format(target, options), any(map(is_stream, group))))
        if not is_stream(target) and not Path(target).parent.is_dir():
            raise MhscoreError(f"The folder {Path(target).parent} does not exist.")
    return jobs


def _identity(name: str) -> object:
    """Equal for two names of one file, links included."""
    if is_stream(name) or not os.path.exists(name):
        return name if is_stream(name) else os.path.realpath(name)
    status = os.stat(name)
    return status.st_dev, status.st_ino


def _default_output(name: str, options: Options, ending: str) -> str:
    if is_stream(name):
        return STANDARD
    path = Path(os.path.abspath(name)) if Path(name).name in ("", "..") else Path(name)
    if not path.is_dir():
        path = (path.with_suffix("") if path.suffix.lower() == ".gz" else path).with_suffix("")
    return f"{path}.{ending}.{'csv' if options.note_nlp else 'jsonl'}"


def _format(target: str, options: Options) -> str:
    if Path(target).is_dir():
        raise UsageError(f"{target} is a folder; -o names a file.")
    kind = "jsonl" if is_stream(target) else _FORMATS.get(Path(target).suffix.lower())
    if kind is None:
        raise UsageError(f"The output's name must end in .jsonl, .csv or .parquet, and {target} does not.")
    if options.note_nlp and kind != "csv":
        raise UsageError("--note-nlp writes CSV, so the output must be a .csv file.")
    return "note_nlp" if options.note_nlp else kind
