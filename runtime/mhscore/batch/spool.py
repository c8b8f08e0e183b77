"""The growing results of a run, with the checkpoint that says how much of them is safely on disk."""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple, Self

import msgspec
from msgspec.structs import replace

from mhscore.errors import MhscoreError
from mhscore.private_files import OWNER_ONLY, beside, replacing
from mhscore.results import Result, decode_result

_SECONDS_BETWEEN_SAVES = 1.0


class Checkpoint(msgspec.Struct, frozen=True):
    identity: dict[str, Any]
    started: str
    seconds: float = 0.0
    size: int = 0
    sha256: str = hashlib.sha256().hexdigest()


class _State(NamedTuple):
    """Replaced in one assignment, so that a signal at any point leaves it consistent."""

    checkpoint: Checkpoint
    digest: "hashlib._Hash"
    unsaved: list[bytes]
    saved_at: float


class Spool:
    """Holds the output's lock while it is open. The kernel releases it however the process ends."""

    def __init__(self, output: Path) -> None:
        self.output = output
        self.path = beside(output, ".partial")
        self.checkpoint_path = beside(output, ".checkpoint")

    def __enter__(self) -> Self:
        self._file = os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, OWNER_ONLY)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not self._holds_path():  # the other run has just published the file that was opened
                raise BlockingIOError
        except BlockingIOError:
            os.close(self._file)
            raise MhscoreError(f"Another run is writing {self.output}.") from None
        return self

    def __exit__(self, *_: object) -> None:
        if self._holds_path() and not os.fstat(self._file).st_size and not self.checkpoint_path.exists():
            self.path.unlink()
        os.close(self._file)

    @property
    def checkpoint(self) -> Checkpoint:
        return self._state.checkpoint

    @contextmanager
    def filling(self, identity: dict[str, Any], overwrite: bool, resumable: bool) -> Iterator[None]:
        """Save when the block ends or is interrupted. Work that cannot resume is discarded instead."""
        self._start(identity, overwrite, resumable)
        try:
            yield
            self.save()
        except BaseException as error:
            if not resumable:
                self.discard()
            elif isinstance(error, KeyboardInterrupt):
                self.save()
            raise

    def _start(self, identity: dict[str, Any], overwrite: bool, resumable: bool) -> None:
        """Take up a matching checkpoint, or start afresh."""
        state = None
        if self.checkpoint_path.exists() or os.fstat(self._file).st_size:
            try:
                state = self._saved_state(identity, resumable)
            except MhscoreError:
                if not overwrite:
                    raise
        fresh = Checkpoint(identity, datetime.now(UTC).isoformat(timespec="seconds"))
        self._state = state or _State(fresh, hashlib.sha256(), [], monotonic())
        os.fchmod(self._file, OWNER_ONLY)
        os.ftruncate(self._file, self.checkpoint.size)
        self.save()

    def add(self, line: bytes) -> None:
        self._state.unsaved.append(line)
        if monotonic() - self._state.saved_at > _SECONDS_BETWEEN_SAVES:
            self.save()

    def save(self) -> None:
        """Safe to repeat after an interruption: it writes the same bytes to the same place."""
        checkpoint, digest, unsaved, saved_at = self._state
        data = b"".join(unsaved)
        with open(self._file, "r+b", closefd=False) as file:
            file.seek(checkpoint.size)
            file.write(data)
        os.fsync(self._file)
        digest = digest.copy()
        digest.update(data)
        now = monotonic()
        seconds = checkpoint.seconds + now - saved_at
        checkpoint = replace(checkpoint, seconds=seconds, size=checkpoint.size + len(data), sha256=digest.hexdigest())
        with replacing(self.checkpoint_path) as file:
            file.write(msgspec.json.encode(checkpoint))
        self._state = _State(checkpoint, digest, [], now)

    def lines(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            yield from file

    def results(self) -> Iterator[Result]:
        return map(decode_result, self.lines())

    def discard(self) -> None:
        if self._holds_path():
            os.ftruncate(self._file, 0)
        self.checkpoint_path.unlink(missing_ok=True)

    def _holds_path(self) -> bool:
        return self.path.exists() and os.path.samestat(os.fstat(self._file), self.path.stat())

    def _saved_state(self, identity: dict[str, Any], resumable: bool) -> _State:
        def refusal(cause: str) -> MhscoreError:
            return MhscoreError(f"The unfinished run in {self.path} cannot resume: {cause}; pass --overwrite to start again.")

        try:
            checkpoint = msgspec.json.decode(self.checkpoint_path.read_bytes(), type=Checkpoint)
        except (FileNotFoundError, ValueError):
            raise refusal("its checkpoint is missing or damaged") from None
        if not resumable:
            raise refusal("a stream cannot be read twice")
        if changed := [name for name, value in identity.items() if checkpoint.identity.get(name) != value]:
            raise refusal(f"its {' and '.join(changed)} changed")
        digest, left = hashlib.sha256(), checkpoint.size
        with self.path.open("rb") as file:
            while left > 0 and (block := file.read(min(left, 1 << 20))):
                digest.update(block)
                left -= len(block)
        if left or digest.hexdigest() != checkpoint.sha256:
            raise refusal("its results do not match their checkpoint")
        return _State(checkpoint, digest, [], monotonic())
