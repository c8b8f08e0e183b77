"""The job's folders. Every step can be repeated, so a run may be cut off anywhere."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from mhscore.batch.spool import Spool
from mhscore.errors import MhscoreError
from mhscore.inbox.arrivals import stamp
from mhscore.private_files import replacing

HASH_DIGITS = 12
_RESULTS = ".scores.jsonl"


def short_name(path: Path) -> str:
    return path.name.partition(".")[0][:50]


def _movable(path: Path) -> bool:
    """Moving a folder takes permission to write in it, which its sender may not have given."""
    return path.is_symlink() or not path.is_dir() or os.access(path, os.W_OK)


class Folders:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.inbox, self.outbox, self.done, self.failed, self.ledger = (
            root / name for name in ("inbox", "outbox", "done", "failed", "ledger")
        )

    @contextmanager
    def locked(self) -> Iterator[None]:
        if not self.inbox.is_dir():
            raise MhscoreError(f"The folder {self.inbox} does not exist.")
        self.outbox.mkdir(0o750, exist_ok=True)
        for folder in (self.done, self.failed, self.ledger):
            folder.mkdir(0o700, exist_ok=True)
        lock = os.open(self.ledger, os.O_RDONLY)
        try:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise MhscoreError(f"Another run is working in {self.root}.") from None
            yield
        finally:
            os.close(lock)

    def results(self, label: str) -> Path:
        return self.outbox / f"{label}{_RESULTS}"

    def was_scored(self, label: str) -> bool:
        return (self.ledger / label).exists()

    def record(self, label: str, size: int) -> None:
        with replacing(self.ledger / label) as file:
            file.write(b"%d" % size)

    def file_away(self, path: Path, label: str) -> None:
        """A folder each keeps the file's own name, which its results refer to."""
        target = self.done / label / path.name
        if target == path or not _movable(path):
            return
        if target.parent.exists():  # an identical delivery, or a move that was cut off
            shutil.rmtree(target.parent)
        target.parent.mkdir()
        self._move(path, target)

    def set_aside(self, path: Path, reason: str, mode: int) -> None:
        """The notice goes where readers look for results."""
        folder = self.failed / f"{short_name(path)}.{datetime.now():%Y%m%d-%H%M%S-%f}"
        notice = f"{path.name} was NOT screened. {reason}\nIt is in {folder if _movable(path) else path.parent}.\n"
        with replacing(self.outbox / f"{folder.name}.FAILED.txt", mode) as file:
            file.write(notice.encode(errors="backslashreplace"))
        if _movable(path):
            folder.mkdir()
            self._move(path, folder / path.name)

    def unresolved(self) -> list[Path]:
        return sorted(self.failed.glob("*/*"))

    def grown(self) -> list[Path]:
        """A copy that stalled for long enough to be scored goes on writing to its file, wherever that was moved."""
        return [
            path
            for path in sorted(self.done.glob("*/*"))
            if (entry := self.ledger / path.parent.name).exists()
            and (seen := stamp(path))
            and seen.size > int(entry.read_bytes())
        ]

    def discard_unfinished(self) -> None:
        """Partial results hold quotes, and after a whole pass none of them can resume."""
        for partial in self.outbox.glob(f"*.{'[0-9a-f]' * HASH_DIGITS}{_RESULTS}.partial"):
            with Spool(partial.with_suffix("")) as spool:
                spool.discard()

    def _move(self, path: Path, target: Path) -> None:
        shutil.move(path, target)
        if path.parent != self.inbox and not any(path.parent.iterdir()):
            path.parent.rmdir()
