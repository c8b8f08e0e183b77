"""A result as one row of a table."""

from collections.abc import Collection, Sequence
from typing import Any

from mhscore.results import Result, attributed, full_quote
from mhscore.scheme import LABELLED_HEADS

COLUMN_TYPES: dict[str, type] = {
    "schema": int,
    "id": str,
    "source": str,
    "line": int,
    "person": str,
    "time": str,
    "status": str,
    "review": str,
    "priority": float,
    **{name: kind for head in LABELLED_HEADS for name, kind in ((head, str), (f"{head}_p", float))},
    "phq4_estimate": str,
    "phq4_at_least": int,
    "explanations": str,
    "quotes": str,
    "unread": str,
    "reason": str,
    "message": str,
    "bundle": str,
}


# Only a table whose results have these parts gains their columns.
_EXTRA_COLUMNS = {
    "speakers": ("scored_speaker", "speaker_reviews"),
    "phq4_binary": ("phq4_binary",),
    "phq4_level": ("phq4_level",),
}


def extra_columns(parts: Collection[str]) -> list[str]:
    return [column for part, columns in _EXTRA_COLUMNS.items() if part in parts for column in columns]


def kept_columns(kept: Sequence[str], extra: Sequence[str]) -> dict[str, str]:
    """A kept field never takes the name of a result column."""
    ours = {*COLUMN_TYPES, *extra, "result"}
    return {name: f"input_{name}" if name.lower() in ours else name for name in kept}


def flatten(result: Result, kept: dict[str, str], extra: Sequence[str]) -> dict[str, Any]:
    row: dict[str, Any] = {name: result.get(name) for name in COLUMN_TYPES}
    for head, score in result.get("scores", {}).items():
        row[head] = score["label"]
        if head == "phq4_estimate":
            row["phq4_at_least"] = score["at_least"]
        elif head in LABELLED_HEADS:
            row[f"{head}_p"] = score["p_detected"]
    explanations, evidence = result.get("explanations", []), result.get("evidence", [])
    best = (max((evidence[at] for at in item["evidence"]), key=lambda cited: cited["probability"]) for item in explanations)
    row["explanations"] = "\n".join(map(attributed, explanations))
    row["quotes"] = "\n".join(dict.fromkeys(full_quote(result, cited) for cited in best if "quote" in cited))
    row["unread"] = ", ".join(dict.fromkeys(stretch["reason"] for stretch in result.get("unread", [])))
    if "speakers" in result:
        row["scored_speaker"] = result["subject"]
        row["speaker_reviews"] = "\n".join(f"{name}: {one['review']}" for name, one in result["speakers"].items())
    row |= {column: result.get("fields", {}).get(name) for name, column in kept.items()}
    return {column: row.get(column) for column in (*COLUMN_TYPES, *kept.values(), *extra)}
