"""Tell a finished delivery from one that is still being copied."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

_LEFTOVERS = re.compile(r"\..*|~\$.*|Thumbs\.db|desktop\.ini", re.I)  # rsync's drafts are hidden, too
_DRAFTS = (".part", ".partial", ".filepart", ".tmp", ".crdownload")


class Stamp(NamedTuple):
    size: int
    changed: float


def stamp(path: Path) -> Stamp | None:
    """None if it is gone. The change time is used because a copy may keep its source's modification time."""
    with suppress(FileNotFoundError):
        statuses = [entry.lstat() for entry in _entries(path) if entry == path or os.path.lexists(entry)]
        size = sum(status.st_size for status in statuses if S_ISREG(status.st_mode))
        return Stamp(size, max(status.st_ctime for status in statuses))
    return None


def deliveries(inbox: Path) -> list[Path]:
    return sorted(path for path in inbox.iterdir() if not _LEFTOVERS.fullmatch(path.name))


def settled(paths: Iterable[Path], seconds: float) -> dict[Path, Stamp]:
    """Those unchanged for that long, oldest first. It waits for a recent arrival, which would otherwise lose a night."""
    before = {path: seen for path in paths if not _holds_draft(path) and (seen := stamp(path))}
    newest = max((seen.changed for seen in before.values()), default=0)
    time.sleep(min(seconds, max(0, newest + seconds - time.time())))
    return {path: seen for path, seen in sorted(before.items(), key=lambda item: item[1].changed) if stamp(path) == seen}


def _holds_draft(path: Path) -> bool:
    return any(entry.suffix.lower() in _DRAFTS for entry in _entries(path))


def _entries(path: Path) -> list[Path]:
    tree = () if os.path.islink(path) else os.walk(path)
    return [path, *(Path(parent, name) for parent, folders, files in tree for name in folders + files)]
