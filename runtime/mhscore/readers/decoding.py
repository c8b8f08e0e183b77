"""Open a file as bytes or text, through gzip where its name says so."""

import gzip
import io
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, cast

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_BLOCK = 1 << 16


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_bytes(path: Path) -> io.BufferedReader:
    return cast(io.BufferedReader, gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb"))


def open_text(path: Path) -> IO[str]:
    """Bytes that do not decode become lone surrogates, which mark their record as unreadable."""
    with open_bytes(path) as file:
        sample = b"".join(islice(_telling_lines(file), 200))
    return io.TextIOWrapper(open_bytes(path), encoding_of(sample), "surrogateescape", newline="")


def encoding_of(sample: bytes) -> str:
    import chardet  # slow to import, and JSON never needs it

    return chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"] or "utf-8"


def _telling_lines(file: IO[bytes]) -> Iterator[bytes]:
    """The first accent may come a million rows in."""
    yield file.read(_BLOCK) + file.readline(_BLOCK)
    yield from (line for line in iter(partial(file.readline, _BLOCK), b"") if not line.isascii())
