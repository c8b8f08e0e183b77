"""An input: a file, a folder of files, or a stream."""

import gzip
import hashlib
import os
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Protocol

from mhscore.bundle import file_sha256
from mhscore.errors import MhscoreError, UsageError
from mhscore.readers.census import Census
from mhscore.readers.convert import to_records
from mhscore.readers.decoding import suffix
from mhscore.readers.epic import join_notes
from mhscore.readers.fields import Fields, find
from mhscore.readers.folder import walk
from mhscore.readers.formats import NOTES, TABLES, is_table, read_note, read_rows
from mhscore.readers.json_lines import read_json_lines
from mhscore.readers.rows import Row
from mhscore.readers.values import scalar
from mhscore.records import Problem, Record

STANDARD = "-"


class ResultsAsInput(UsageError):
    pass


class Input(Protocol):
    source: str

    def survey(self) -> int | None:
        """Refuse an input that cannot be used before any work is done, and count its records if that is possible."""

    def records(self) -> Iterator[Record]: ...

    def sha256(self) -> str: ...


def is_stream(name: str) -> bool:
    return name == STANDARD or (Path(name).exists() and not Path(name).is_file() and not Path(name).is_dir())


def open_inputs(names: Sequence[str], fields: Fields, output: Path | None = None) -> list[Input]:
    """Results name each input by its file name, or by its path where two share a name."""
    short = [name if name == STANDARD else Path(os.path.abspath(name)).name for name in names]
    inputs: list[Input] = []
    for name, source in zip(names, short if len(set(short)) == len(short) else names, strict=True):
        path, source = Path(name), str(scalar(source))
        if is_stream(name):
            inputs.append(StreamInput(name, source, fields))
        elif path.is_dir():
            inputs.append(FolderInput(path, source, fields, output))
        elif not path.exists():
            raise MhscoreError(f"{name} does not exist.")
        elif suffix(path) not in (*TABLES, *NOTES):
            raise UsageError(f"{name} has no known extension; use one of {' '.join((*TABLES, *NOTES))}, with or without .gz.")
        else:
            inputs.append(FileInput(path, source, fields))
    return inputs


def read_records(names: Sequence[str], fields: Fields) -> Iterator[Record]:
    inputs = open_inputs(names, fields)
    for one in inputs:
        one.survey()
    return chain.from_iterable(one.records() for one in inputs)


def _counted(rows: Iterator[Row], census: Census) -> Iterator[Row]:
    for row in rows:
        if not census.rows and all(find(name, [*row.values]) for name in ("schema", "bundle", "status", "review", "priority")):
            raise ResultsAsInput(f"{census.source} holds results, not notes; name the file that they were scored from.")
        census.see(row)
        yield row
    census.check()


class FileInput:
    def __init__(self, path: Path, source: str, fields: Fields, note_id: str | None = None) -> None:
        self.path = path
        self.source = source
        self.fields = fields
        self._note_id = note_id or source
        self._census: Census | None = None

    def survey(self) -> int | None:
        with self._decompressing():
            if not is_table(self.path, self.fields):
                return 1
            self._census = Census(self.source, self.fields)
            for _ in _counted(read_rows(self.path, self.fields), self._census):
                pass
        return None if self._census.split_rows else self._census.rows

    def records(self) -> Iterator[Record]:
        with self._decompressing():
            if self._census is None:
                yield read_note(self.path, self._note_id, self.source)
            else:
                rows = partial(read_rows, self.path, self.fields)
                yield from to_records(join_notes(rows) if self._census.split_rows else rows(), self._census)

    def sha256(self) -> str:
        return file_sha256(self.path)

    @contextmanager
    def _decompressing(self) -> Iterator[None]:
        try:
            yield
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise MhscoreError(f"{self.path} is not a whole gzip file.") from None
        except UnicodeError:
            raise MhscoreError(f"{self.path} is not valid text in the encoding that it starts in.") from None


class FolderInput:
    """A file that cannot be read becomes one `not_scored` record, so that it neither stops the run nor vanishes."""

    def __init__(self, path: Path, source: str, fields: Fields, output: Path | None) -> None:
        self.path = path
        self.source = source
        self.fields = fields
        self._names: Callable[[], Iterator[str]] = partial(walk, path, output)

    def survey(self) -> int | None:
        count, only_notes = 0, True
        for name in self._names():
            count += 1
            only_notes &= suffix(Path(name)) not in TABLES
        if not count:
            raise MhscoreError(f"{self.path} holds no files to score.")
        return count if only_notes else None

    def records(self) -> Iterator[Record]:
        for name in self._names():
            path, shown = self.path / name, str(scalar(name))
            file = FileInput(path, f"{self.source}/{shown}", self.fields, shown)
            try:
                if not path.is_file() or suffix(path) not in (*TABLES, *NOTES, ""):
                    raise MhscoreError("The file is not of a kind that can be read; export its text.")
                file.survey()
                records = file.records()
                first = list(islice(records, 1))  # a single note is opened only now
            except ResultsAsInput:
                continue
            except (MhscoreError, PermissionError) as error:
                message = "Permission to read the file was denied." if isinstance(error, OSError) else str(scalar(str(error)))
                yield Record(id=shown, source=file.source, line=1, problem=Problem("unsupported_format", message))
            else:
                yield from chain(first, records)

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for name in self._names():
            path = self.path / name
            readable = path.is_file() and os.access(path, os.R_OK)
            digest.update(os.fsencode(f"{name}\0{file_sha256(path) if readable else ''}\0"))
        return digest.hexdigest()


class StreamInput:
    """JSON Lines that can be read only once, so it is judged as it passes."""

    def __init__(self, name: str, source: str, fields: Fields) -> None:
        self.name = name
        self.source = source
        self.fields = fields

    def survey(self) -> None:
        return None

    def records(self) -> Iterator[Record]:
        # Not sys.stdin: a thread that is still reading it at exit would abort the interpreter.
        file = open(sys.stdin.fileno(), "rb", closefd=False) if self.name == STANDARD else open(self.name, "rb")  # noqa: SIM115
        census = Census(self.source, self.fields)
        return to_records(self._whole_notes(_counted(read_json_lines(file), census), census), census)

    def sha256(self) -> str:
        return ""

    @staticmethod
    def _whole_notes(rows: Iterator[Row], census: Census) -> Iterator[Row]:
        for row in rows:
            if census.split_rows:  # the rest of a split note may come last
                yield from join_notes([row, *rows].__iter__)
            else:
                yield row
