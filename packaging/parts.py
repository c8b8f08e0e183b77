"""What the archive's papers say of one thing in it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Part:
    kind: str  # "pypi", "conda" or "bundle"
    name: str
    version: str
    sha256: str
    licence: str
    notices: dict[str, bytes]  # licence texts, by file name
    needs: set[str] = field(default_factory=set)  # names of parts of the same kind
