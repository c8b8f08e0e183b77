"""Loaders for public corpora, each in its publisher's file layout."""

import csv
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import rdata

from mhscore_train.examples import Example, Split, split_of

# Ordinary text serves as a negative unless it matches this; a match needs a label of its own.
MENTAL_HEALTH = re.compile(
    r"suicid|depress|anxi|stress|panic|psych|mental|\bmood|nervous|worr(y|ies|ied) (a lot|all|constantly)|hopeless|overdos"
    r"|self[- ]?(harm|inj|mutil|inflict)|(harm|hurt|kill|cut|off|hang|shoot)\w* (my|him|her|your|them)sel|bipolar|\bptsd"
    r"|\bsi\b|\bkms\b|\bphq|\bgad\b|want(s|ed)? to die|wanna die|kill me|be dead|end (it|my life)|overwhelm|lonel|\bsad\b"
    r"|tearful|crying|anhedon|feel\w* (down|low|blue)|worthless|burn(ed|t)[ -]out|on edge|euthym|dysthym",
    re.I,
)
_RISK_BY_SEVERITY = ("not_detected", "low", "low", "moderate", "high", "high", "high")


def detected(flag: object) -> str:
    return "detected" if flag else "not_detected"


def _rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    return list(table.fillna("").to_dict("records"))


def cssrs_patil(folder: Path) -> Iterator[Example]:
    for row in _rows(pd.read_csv(folder / "human_n_llm_labeled_rSuicidewatch_posts.csv")):
        yield Example(row["content"], split_of(row["content"]), labels={"suicide_risk": _RISK_BY_SEVERITY[row["severity"]]})


def gu_people(folder: Path) -> Iterator[tuple[Split, dict[str, Any]]]:
    with warnings.catch_warnings(action="ignore"):  # rdata warns that it reads a tibble as a plain table
        table = rdata.read_rda(folder / "dep_wor_data.rda")["dep_wor_data"]
    for number, row in enumerate(table.to_dict("records")):
        yield split_of(f"gu_dep_wor {number}"), row


def gu_dep_wor(folder: Path) -> Iterator[Example]:
    for split, row in gu_people(folder):
        yield Example(row["Deptext"], split, labels={"depression": detected(row["PHQ9tot"] >= 10)})
        yield Example(row["Wortext"], split, labels={"anxiety": detected(row["GAD7tot"] >= 10)})


def rwwd(folder: Path) -> Iterator[Example]:
    for row in _rows(pd.read_csv(folder / "rwwd_full.csv")):
        yield Example(row["text_long"], split_of(row["text_long"]))


def stress_detection(folder: Path) -> Iterator[Example]:
    for row in _rows(pd.read_excel(folder / "Reddit_Combi.xlsx")):
        text = f"{row['title']}\n\n{row['body']}".strip()
        yield Example(text, split_of(text), labels={"stress": detected(row["label"])})


def sad(folder: Path) -> Iterator[Example]:
    with zipfile.ZipFile(folder / "SAD_v1.zip") as archive, archive.open("SAD_v1.xlsx") as workbook:
        for row in _rows(pd.read_excel(workbook)):
            yield Example(str(row["sentence"]), split_of(str(row["sentence"])))


def goemotions(folder: Path) -> Iterator[Example]:
    names = (folder / "labels.txt").read_text().split()
    distress = {str(names.index(name)) for name in ("sadness", "grief", "nervousness", "fear", "remorse")}
    files: dict[str, Split] = {"train.tsv": "train", "dev.tsv": "dev", "test.tsv": "test"}
    for name, split in files.items():
        table = pd.read_csv(folder / name, sep="\t", header=None, quoting=csv.QUOTE_NONE, dtype=str, na_filter=False)
        for text, emotions, _ in table.itertuples(index=False):
            yield _ordinary(text, split) if distress.isdisjoint(emotions.split(",")) else Example(text, split)


def counsel_chat(folder: Path) -> Iterator[Example]:
    for row in _rows(pd.read_csv(folder / "20200325_counsel_chat.csv")):
        split = split_of(f"counsel_chat {row['questionID']}", test=0)
        yield Example(f"{row['questionTitle']}\n\n{row['questionText']}".strip(), split, kind="question")
        yield Example(row["answerText"], split, kind="answer")


def mts_dialog(folder: Path) -> Iterator[Example]:
    files: dict[str, Split] = {
        "MTS-Dialog-TrainingSet.csv": "train",
        "MTS-Dialog-ValidationSet.csv": "dev",
        "MTS-Dialog-TestSet-1-MEDIQA-Chat-2023.csv": "test",
        "MTS-Dialog-TestSet-2-MEDIQA-Sum-2023.csv": "test",
    }
    return _visits(folder, files, "section_text")


def aci_bench(folder: Path) -> Iterator[Example]:
    files: dict[str, Split] = {
        "train.csv": "train",
        "valid.csv": "dev",
        "clinicalnlp_taskB_test1.csv": "test",
        "clinicalnlp_taskC_test2.csv": "test",
    }
    return _visits(folder, files, "note")


def _visits(folder: Path, files: dict[str, Split], note_column: str) -> Iterator[Example]:
    for name, split in files.items():
        for row in _rows(pd.read_csv(folder / name)):
            yield _ordinary(row[note_column], split, "note")
            yield _ordinary(row["dialogue"], split, "dialogue")


def _ordinary(text: str, split: Split, kind: str = "") -> Example:
    return Example(text, split, None if MENTAL_HEALTH.search(text) else (), kind=kind)


LOADERS: dict[str, Callable[[Path], Iterator[Example]]] = {
    loader.__name__: loader
    for loader in (cssrs_patil, gu_dep_wor, rwwd, stress_detection, sad, goemotions, counsel_chat, mts_dialog, aci_bench)
}
