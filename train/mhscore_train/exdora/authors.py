"""Depressed and other writers, from each corpus in its publisher's layout."""

import gzip
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from mhscore.errors import MhscoreError
from mhscore_train import public
from mhscore_train.examples import SPLITS, Split, split_of
from mhscore_train.passages import load_passages
from mhscore_train.recipe import BUILD
from mhscore_train.reproduce.evidence.corpora import table_rows

RUN = 3  # the most turns that one speaker takes
_MOST_POSTS = 60
_RSDD_FILES: dict[str, Split] = {"training": "train", "validation": "dev", "testing": "test"}
_SIGNALS_APART_FROM_DEPRESSION = {"anxiety", "stress", "earlier_attempt", "past_thoughts"}


class Author(NamedTuple):
    utterances: tuple[str, ...]
    depressed: bool
    split: Split


def _pieces(text: str, words: int) -> tuple[str, ...]:
    """All are of one length, which therefore tells nothing about the label."""
    found = text.split()[: RUN * words]
    return tuple(" ".join(found[start : start + words]) for start in range(0, len(found) - words + 1, words))


def _openings(posts: Iterable[str], words: int) -> tuple[str, ...]:
    return tuple(islice((piece for post in posts for piece in _pieces(post, words)[:1]), _MOST_POSTS))


def _posts(labelled: Iterable[tuple[str, str]], normal: str, words: int) -> Iterator[Author]:
    """A post stands for its writer. Mild cases are left out."""
    for text, label in labelled:
        if (pieces := _pieces(text, words)) and label in (normal, "moderate", "severe"):
            yield Author(pieces, label != normal, split_of(pieces[0]))


def ltedi2022(folder: Path, words: int) -> Iterator[Author]:
    rows = table_rows(folder / "dev.tsv", "Text data", "Label", separator="\t")
    # The mark between title and body would give the corpus away.
    return _posts(((row["Text data"].replace(" : ", " ", 1), row["Label"]) for row in rows), "not depression", words)


def depseverity(folder: Path, words: int) -> Iterator[Author]:
    rows = table_rows(folder / "Reddit_depression_dataset.csv", "text", "label")
    return _posts(((row["text"], row["label"]) for row in rows), "minimum", words)


def goemotions(folder: Path, words: int) -> Iterator[Author]:
    """Like RSDD's controls, these comments never mention mental health. Three stand for a writer."""
    ordinary = (one.text for one in public.goemotions(folder) if one.tags == () and "[" not in one.text)  # "[NAME]" is a mask
    pieces = [*dict.fromkeys(piece for text in ordinary for piece in _pieces(text, words)[:1])]
    for start in range(0, len(pieces), RUN):
        yield Author(tuple(pieces[start : start + RUN]), False, split_of(pieces[start]))


def passages(folder: Path, words: int) -> Iterator[Author]:
    """Whole short passages. One that shows only hopelessness or risk is neither depressed nor normal."""
    for example in load_passages(BUILD / "passages", SPLITS):
        signals = {name for tag in example.tags or () for name in tag.signals()}
        if len(example.text.split()) <= 2 * words and ("depression" in signals or signals <= _SIGNALS_APART_FROM_DEPRESSION):
            yield Author((example.text,), "depression" in signals, example.split)


def rsdd(folder: Path, words: int) -> Iterator[Author]:
    """Three files, gzipped or not. A line is a list of one user, whose posts are pairs of a time and a text."""
    for name, split in _RSDD_FILES.items():
        zipped = folder / f"{name}.gz"
        with gzip.open(zipped) if zipped.exists() else (folder / name).open("rb") as lines:
            for line in filter(bytes.strip, lines):
                [user] = json.loads(line)
                if user["label"] in ("depression", "control"):
                    yield Author(_openings((text for _, text in user["posts"]), words), user["label"] == "depression", split)


def erisk(folder: Path, words: int) -> Iterator[Author]:
    """XML files of writings, whole or in chunks, and files named *golden*truth*.txt with lines of a subject and 0 or 1."""
    truths = (path for path in sorted(folder.rglob("*golden*truth*.txt")))
    labels = dict(line.split() for path in truths for line in path.read_text("utf-8-sig").splitlines() if line.strip())
    posts: dict[str, list[str]] = {}
    for path in sorted(folder.rglob("*.xml")):
        root = etree.parse(path, etree.XMLParser(recover=True, resolve_entities=False)).getroot()  # some hold stray characters
        own = posts.setdefault(root.findtext("ID", "").strip(), [])
        own += _openings((f"{one.findtext('TITLE', '')} {one.findtext('TEXT', '')}" for one in root.iter("WRITING")), words)
    for subject, own in posts.items():
        if subject in labels:
            yield Author(tuple(own[:_MOST_POSTS]), labels[subject] == "1", split_of(subject))


LOADERS: dict[str, Callable[[Path, int], Iterator[Author]]] = {
    loader.__name__: loader for loader in (rsdd, erisk, ltedi2022, depseverity, goemotions, passages)
}


def corpus_folder(data: Path | None, name: str) -> Path:
    if not (folder := data and next(data.glob(f"**/{name}/"), None)):
        raise MhscoreError(f"This recipe needs --data, a folder that holds {name}/ at any depth.")
    return folder


def load_authors(name: str, data: Path | None, words: int) -> list[Author]:
    """Writers who open with the same words count once."""
    folder = BUILD if name == "passages" else corpus_folder(data, name)
    try:
        return [*{author.utterances[0]: author for author in LOADERS[name](folder, words) if author.utterances}.values()]
    except (ValueError, KeyError, TypeError, AttributeError, EOFError, etree.XMLSyntaxError):
        raise MhscoreError(f"{folder} is not in the published format of {name}.") from None
