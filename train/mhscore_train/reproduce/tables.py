"""Figures with their intervals, as JSON and Markdown."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000


class Figure(msgspec.Struct, frozen=True):
    value: float
    low: float
    high: float


Cell = Figure | float | str


class Table(msgspec.Struct, frozen=True):
    title: str
    rows: Mapping[str, Mapping[str, Cell]]  # by system, then by metric


def bootstrapped(values: Sequence[object], statistic: Callable[[NDArray[np.float64]], float]) -> Figure:
    """A 95% percentile interval over people, who are the rows of `values`."""
    rows = np.array(values, float)
    draws = np.random.default_rng(0).integers(len(rows), size=(RESAMPLES, len(rows)))
    low, high = np.quantile([statistic(rows[draw]) for draw in draws], (0.025, 0.975))
    return Figure(*(round(float(number), 4) for number in (statistic(rows), low, high)))


def mean(values: Sequence[float]) -> Figure:
    return bootstrapped(values, lambda rows: float(rows.mean()))


def _cell(one: Cell) -> str:
    if isinstance(one, str | int):
        return one if isinstance(one, str) else f"{one:,}"
    return f"{one.value:.3f} ({one.low:.3f} to {one.high:.3f})" if isinstance(one, Figure) else f"{one:.4g}"


def markdown(notes: Sequence[str], tables: Sequence[Table]) -> str:
    lines = [*notes]
    for table in tables:
        metrics = list(dict.fromkeys(metric for row in table.rows.values() for metric in row))
        lines += ["", f"## {table.title}", "", f"| System | {' | '.join(metrics)} |", "|---" * (len(metrics) + 1) + "|"]
        for system, row in table.rows.items():
            cells = (_cell(row[name]) if name in row else "" for name in metrics)
            lines.append(f"| {system} | {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def write_tables(folder: Path, notes: Sequence[str], tables: Sequence[Table]) -> str:
    page = markdown(notes, tables)
    (folder / "tables.md").write_text(page, "utf-8")
    (folder / "tables.json").write_bytes(msgspec.json.format(msgspec.json.encode({"notes": notes, "tables": tables})))
    return page
