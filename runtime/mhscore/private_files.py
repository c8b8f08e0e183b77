"""Files that only their owner can read, and that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mhscore.errors import MhscoreError

OWNER_ONLY = 0o600
GROUP_READABLE = 0o640


def beside(path: Path, ending: str) -> Path:
    return path.with_name(path.name + ending)


def refuse_existing(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise MhscoreError(f"{path} exists; pass --overwrite to replace it.")


@contextmanager
def replacing(path: Path, mode: int = OWNER_ONLY) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once the block succeeds."""
    draft = beside(path, ".tmp")
    draft.unlink(missing_ok=True)
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, OWNER_ONLY), "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        publish(draft, path, mode)
    finally:
        draft.unlink(missing_ok=True)


def publish(draft: Path, path: Path, mode: int) -> None:
    draft.chmod(mode)
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)  # or a power cut could undo the rename
    finally:
        os.close(folder)
