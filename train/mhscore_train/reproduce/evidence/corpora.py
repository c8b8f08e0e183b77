"""People with gold levels, spans or summaries, from each corpus in its publisher's layout."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from mhscore.errors import MhscoreError

_GAUR_LEVELS = {"Supportive": 0, "Indicator": 0, "Ideation": 1, "Behavior": 2, "Attempt": 3}
_UMD_LEVELS = {"a": 0, "b": 1, "c": 2, "d": 3}
_IMHI_POST = re.compile(r'Consider this post: "(.*)" Question:', re.S)


@dataclass(frozen=True)
class Case:
    person: str
    posts: Mapping[str, str]  # by id
    level: int | None = None
    spans: tuple[str, ...] = ()
    summary: str = ""
    submitted: bool = False  # it needs highlights and a summary even with no gold ones
    verdict: str = ""  # what the summary explains


def table_rows(path: Path, *columns: str, separator: str = ",") -> list[dict[str, str]]:
    table = pd.read_csv(path, sep=separator, dtype=str, na_filter=False, encoding_errors="replace")
    if missing := [column for column in columns if column not in table]:
        raise MhscoreError(f"{path} lacks the columns {', '.join(missing)}.")
    return list(table.to_dict("records"))


def cssrs_gaur(folder: Path) -> Iterator[Case]:
    for row in table_rows(folder / "500_Reddit_users_posts_labels.csv", "User", "Post", "Label"):
        yield Case(row["User"], {str(at): post for at, post in enumerate(_gaur_posts(row["Post"]))}, _GAUR_LEVELS[row["Label"]])


def _gaur_posts(cell: str) -> list[str]:
    try:
        return list(ast.literal_eval(cell))
    except (ValueError, SyntaxError):  # a spreadsheet cut the longest lists short
        return re.split(r"', '", cell.strip("[]'"))


def irf(folder: Path, split: str = "test") -> Iterator[Case]:
    """Spans that are not verbatim are left out."""
    for number, row in enumerate(table_rows(folder / f"{split}_data.csv", "text", "belong_exp", "burden_exp")):
        spans = (row[f"{factor}_exp"].strip() for factor in ("belong", "burden"))
        yield Case(str(number), {"0": row["text"]}, spans=tuple(span for span in spans if span and span in row["text"]))


def imhi(folder: Path) -> Iterator[Case]:
    """An expert wrote these explanations, whatever their column is called."""
    for name in ("DR", "CAMS", "dreaddit"):
        for number, row in enumerate(table_rows(folder / f"{name}.csv", "query", "gpt-3.5-turbo")):
            if post := _IMHI_POST.search(row["query"]):
                verdict, _, reasoning = row["gpt-3.5-turbo"].rpartition("Reasoning:")
                yield Case(f"{name} {number}", {"0": post[1]}, summary=reasoning.strip(), verdict=verdict.strip())


def umd(folder: Path) -> Iterator[Case]:
    """posts.csv and labels.csv, and gold.json in the submission format if there is one. The task used one forum's posts."""
    gold: dict[str, Any] = json.loads((folder / "gold.json").read_bytes()) if (folder / "gold.json").exists() else {}
    posts: dict[str, dict[str, str]] = {}
    for row in table_rows(folder / "posts.csv", "post_id", "user_id", "subreddit", "post_title", "post_body"):
        if row["subreddit"] == "SuicideWatch":
            posts.setdefault(row["user_id"], {})[row["post_id"]] = f"{row['post_title']} {row['post_body']}"
    for row in table_rows(folder / "labels.csv", "user_id", "label"):
        if (person := row["user_id"]) in posts and row["label"] in _UMD_LEVELS:
            own = gold.get(person, {})
            spans = tuple(span for post in own.get("posts", ()) for span in post["highlights"])
            yield Case(person, posts[person], _UMD_LEVELS[row["label"]], spans, own.get("summarized_evidence", ""), True)
