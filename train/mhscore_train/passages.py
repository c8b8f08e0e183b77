"""Read sentence labels: passages with inline tags, and tags kept apart from public text."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from mhscore.errors import MhscoreError
from mhscore.scheme import ASSERTIONS, FINDINGS, FOREIGN
from mhscore_train.examples import SPLITS, Example, Split, Tag

_FINDING = {name: finding for finding in (*FINDINGS, FOREIGN) for name in (finding, finding.rpartition("_")[2])}
_ASSERTION = {name: assertion for assertion in ASSERTIONS for name in (assertion, assertion.partition("_")[0])}
_FREQUENCY = {"": 1, "dx": 0, "2": 2, "3": 3}
_BRACES = re.compile(r"\{([^{}]*)\}")


def parse_tags(source: str, position: int) -> Iterator[Tag]:
    for word in source.split(","):
        name, _, frequency = word.strip().partition("=")
        finding, _, assertion = name.partition(":")
        try:
            yield Tag(position, _FINDING[finding], _ASSERTION[assertion or "present"], _FREQUENCY[frequency])
        except KeyError:
            raise ValueError("a tag names an unknown finding, assertion or frequency") from None


def parse_passage(line: str) -> tuple[str, tuple[Tag, ...]]:
    text, *pieces = _BRACES.split(line.replace("\\n", "\n").replace("\\t", "\t"))
    tags: list[Tag] = []
    for source, following in zip(pieces[::2], pieces[1::2], strict=True):
        tags += parse_tags(source, len(text.rstrip()))
        text += following
    if "{" in text or "}" in text:
        raise ValueError("a brace is not closed")
    return text, tuple(tags)


def load_passages(folder: Path, splits: Sequence[Split] = SPLITS, name: str = "*") -> Iterator[Example]:
    for split in splits:
        for path in sorted(folder.glob(f"{split}/{name}.txt")):
            kind = path.stem
            for number, line in enumerate(path.read_text("utf-8").split("\n"), 1):
                if line.startswith("# "):
                    kind = line[2:].strip()
                elif line.strip():
                    try:
                        text, tags = parse_passage(line)
                    except ValueError as error:
                        raise MhscoreError(f"{path}, line {number}: {error}.") from None
                    yield Example(text, split, tags, kind=kind)


def load_tag_file(path: Path) -> dict[str, tuple[Tag, ...]]:
    """Each line is a text's key, then `OFFSET{tags}` for each sentence that has a finding."""
    return {
        line.split()[0]: tuple(
            tag for position, source in re.findall(r"(\d+)\{([^}]*)\}", line) for tag in parse_tags(source, int(position))
        )
        for line in path.read_text("utf-8").splitlines()
    }
