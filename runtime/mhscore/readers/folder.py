"""List the files of an input folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

# What desktops leave behind, and what mhscore itself writes.
_NOT_NOTES = re.compile(
    r"\.DS_Store|\._.*|\.git\w*|\.~lock\..*|~\$.*|Thumbs\.db|desktop\.ini|__MACOSX|.*\.(scores|evidence)\.(jsonl|csv|parquet|html)"
    r"|.*\.(jsonl|ndjson|jsonlines|csv|parquet)(\.records)?\.(partial|checkpoint|run\.json)(\.tmp)?",
    re.I,
)


def walk(folder: Path, output: Path | None, prefix: str = "") -> Iterator[str]:
    """Yield relative paths in a fixed order. A link to a folder is listed, not followed."""
    own = output.name if output and output.parent.resolve() == folder.resolve() else None
    with os.scandir(folder) as entries:
        names = sorted(entry.name + "/" * entry.is_dir(follow_symlinks=False) for entry in entries)
    results = [name.removesuffix(".run.json") for name in names if name.endswith(".run.json")]
    ours = {own, f"{own}.tmp", *results, *(f"{Path(name).stem}.html" for name in results)}
    for name in names:
        if _NOT_NOTES.fullmatch(name.rstrip("/")) or name in ours:
            continue
        if name.endswith("/"):
            yield from walk(folder / name, output, prefix + name)
        else:
            yield prefix + name
