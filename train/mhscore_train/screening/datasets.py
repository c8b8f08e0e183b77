"""Open a labelled file, or a corpus that is known by its files."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from mhscore.errors import MhscoreError
from mhscore.readers.fields import Fields
from mhscore_train.screening import corpora, interviews
from mhscore_train.screening.label_file import read_label_file
from mhscore_train.screening.samples import Dataset, Sample


class Corpus(NamedTuple):
    load: Callable[[Path], Iterator[Sample]]
    mark: str  # a file that only this corpus has
    credit: str


CORPORA = {
    "daic_woz": Corpus(interviews.daic_woz, "train_split_Depression_AVEC2017.csv", "Gratch et al., 2014"),
    "e_daic": Corpus(interviews.e_daic, "Detailed_PHQ8_Labels.csv", "Gratch et al., 2014; Ringeval et al., 2019"),
    "stress_detection": Corpus(corpora.stress_detection, "Reddit_Combi.xlsx", "Rastogi, Liu and Cambria, 2022; machine labels"),
    "dreaddit": Corpus(corpora.dreaddit, "dreaddit-train.csv", "Turcan and McKeown, 2019"),
    "depseverity": Corpus(corpora.depseverity, "Reddit_depression_dataset.csv", "Naseem et al., 2022; Turcan and McKeown, 2019"),
    "gu_dep_wor": Corpus(corpora.gu_dep_wor, "dep_wor_data.rda", "Gu, Kjell, Schwartz and Kjell, 2025"),
    "rwwd": Corpus(corpora.rwwd, "rwwd_full.csv", "Kleinberg, van der Vegt and Mozes, 2020"),
}


def load_corpus(name: str, folder: Path) -> Dataset:
    return Dataset(name, CORPORA[name].credit, list(CORPORA[name].load(folder)))


def open_dataset(path: Path, fields: Fields) -> Dataset:
    if not path.exists():
        raise MhscoreError(f"{path} does not exist.")
    if not path.is_dir():
        return read_label_file(path, fields)
    found = [
        name for name, corpus in CORPORA.items() if (path / corpus.mark).exists() or (path / "labels" / corpus.mark).exists()
    ]
    if len(found) != 1:
        raise MhscoreError(f"{path} must be a labelled file, or the folder of one corpus: {', '.join(CORPORA)}.")
    return load_corpus(found[0], path)
