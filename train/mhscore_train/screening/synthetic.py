"""Files of model-written training text, and the check that none of it repeats real text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from re import findall

import msgspec

from mhscore.classifiers.protocol import TARGETS
from mhscore.errors import MhscoreError
from mhscore_train.examples import text_key
from mhscore_train.screening.samples import Dataset, Sample

CREDIT = "Model-written and model-labelled"
_SHARED_WORDS = 8
_FEWEST_WORDS = 5  # of a whole text; fewer would match stock phrases


class Written(msgspec.Struct, frozen=True):
    text: str
    target: str
    label: str  # what the model was asked for; nobody has checked it
    model_written: bool
    model: str
    strategy: str
    attempt: int

    def __post_init__(self) -> None:
        if self.label not in TARGETS.get(self.target, ()):
            raise ValueError("its label is unknown")


def wording(text: str) -> tuple[str, ...]:
    return tuple(findall(r"\w+", text.casefold()))


class Phrases:
    """Tells whether a text shares eight words in a row with one of these, or holds the whole of a shorter one."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._known = {phrase for text in texts for phrase in _phrases(text)}

    def repeated_in(self, text: str) -> bool:
        words = wording(text)
        short = (words[at : at + size] for size in range(_FEWEST_WORDS, _SHARED_WORDS) for at in range(len(words)))
        return not self._known.isdisjoint(chain(_phrases(text), short))


def _phrases(text: str) -> Iterator[tuple[str, ...]]:
    words = wording(text)
    return (words[at : at + _SHARED_WORDS] for at in range(max(len(words) - _SHARED_WORDS + 1, 1)))


def read_written(path: Path) -> list[Written]:
    try:
        return msgspec.json.Decoder(Written).decode_lines(path.read_bytes())
    except msgspec.DecodeError as error:
        raise MhscoreError(f"{path} is not a file from mhscore synthesise: {error}.") from None


def read_synthetic(paths: Sequence[Path], dataset: Dataset, targets: Sequence[str]) -> list[Sample]:
    """Leaks are sought again, since a file may have been written beside another split."""
    held_out = Phrases(sample.text for sample in dataset.samples if paths and sample.split != "train")
    samples = {}
    for path in paths:
        for one in read_written(path):
            if one.target not in targets:
                raise MhscoreError(f"{path} holds text for {one.target}, which this recipe does not learn.")
            if not held_out.repeated_in(one.text):
                labels = {one.target: TARGETS[one.target].index(one.label)}
                samples[wording(one.text)] = Sample(one.text, f"synthetic {text_key(one.text)}", "train", labels)
    return list(samples.values())
