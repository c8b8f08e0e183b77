"""Build the worklist page."""

import random
from collections.abc import Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

from mhscore.batch.run_record import read_run_record
from mhscore.bundle import file_sha256
from mhscore.errors import MhscoreError
from mhscore.readers.values import scalar
from mhscore.records import REASONS
from mhscore.report.changes import Previous
from mhscore.report.context import source_texts
from mhscore.report.highlights import excerpts, highlights, in_context, quotes_alone
from mhscore.report.page import Table, worklist_page
from mhscore.report.thread import labels, thread
from mhscore.report.timeline import sort_keys
from mhscore.results import Result, attributed, own_evidence
from mhscore.scheme import FINDINGS, LABELS
from mhscore.stored_results import read_results
from mhscore.tally import Counting

# A missed suicide risk lands in one of these.
_SAMPLED_LEVELS = ("routine", "none")
_SHORT_TEXT = 1200
_LONGEST_TEXT = 100_000


def build_report(results: Path, inputs: Sequence[str] = (), previous: Path | None = None, sample: int = 30) -> bytes:
    run, digest = read_run_record(results), file_sha256(results)
    texts = source_texts(results, run, inputs) if inputs else repeat(None)
    earlier = Previous(read_results(previous)) if previous else None
    sampled = _draw_sample(results, sample, digest)
    rows, counting = _Rows(), Counting()
    records = []
    for index, (result, text) in enumerate(zip(read_results(results), texts, strict=False)):
        counting.add(result)
        records.append(rows.row(result, text, index in sampled, earlier.change(result) if earlier else None))
    if not records:
        raise MhscoreError(f"{results} holds no results.")
    order = sort_keys({record["time"] for record in records if "time" in record and "person" in record})
    for record in records:
        if record.get("time") in order:
            record["when"] = order[record["time"]]

    data = {
        "records": records,
        "inputs": [*run.identity["inputs"].values()] if run else [],
        "patientSpeaker": run.identity["options"]["fields"].get("patient_speaker") if run else None,
        "sources": [*rows.sources],
        "explanations": [*rows.explanations],
        "labels": LABELS,
        "bundles": [name for name, _ in rows.bundles],
        "signals": [names for _, names in rows.bundles],
        "sampledLevels": _SAMPLED_LEVELS,
        "digest": digest[:16],
        "marksName": f"{results.name.split('.')[0]}.marks.jsonl",
    }
    tally = counting.tally
    return worklist_page(
        data,
        f"{tally.records:,} records from {', '.join(run.identity['inputs']) if run else results.name}",
        {name for name, _ in rows.bundles},
        tally.unread,
        run.warnings if run else [],
        quotes_only=not inputs,
        compared=earlier is not None,
    )


def _draw_sample(results: Path, size: int, seed: str) -> set[int]:
    levels = [result["review"] for result in read_results(results)]
    rng = random.Random(seed)
    members = ([index for index, found in enumerate(levels) if found == level] for level in _SAMPLED_LEVELS)
    return {index for indices in members for index in rng.sample(indices, min(size, len(indices)))}


class _Rows:
    def __init__(self) -> None:
        self.sources, self.explanations, self.bundles = Table(), Table(), Table()

    def row(self, result: Result, texts: list[str] | None, sampled: bool, change: str | None) -> dict[str, Any]:
        row = {
            # As text, because a browser rounds long numbers.
            **{name: str(value) for name, value in (("id", result["id"]), ("person", result.get("person"))) if value is not None},
            "source": self.sources[result["source"]],
            "line": result["line"],
            "time": result.get("time"),
            "review": result["review"],
            "priority": result["priority"],
            "fields": result.get("fields"),
        }
        if result["review"] != "none" or sampled:
            row |= self._details(result) | _shown_text(result, texts, sampled) | {"sampled": sampled or None, "change": change}
        return {name: value for name, value in row.items() if value is not None}

    def _details(self, result: Result) -> dict[str, Any]:
        if result["status"] != "scored":
            return {"status": "not_scored", "unread": f"Not read. {result.get('message', '')}"}
        scores, signals = result.get("scores", {}), result.get("signals", {})
        reasons = " ".join(dict.fromkeys(REASONS.get(stretch["reason"], "") for stretch in result.get("unread", [])))
        own = (cited["finding"] for cited in own_evidence(result) if cited["assertion"] in ("present", "past"))
        return {
            "labels": labels(scores),
            "bundle": self.bundles[result["bundle"], tuple(signals)],
            "signals": [*signals.values()],
            "why": [self.explanations[attributed(explanation)] for explanation in result.get("explanations", [])] or None,
            "findings": sorted({FINDINGS.index(finding) for finding in own if finding in FINDINGS}),
            "unread": f"Part of this record was not read. {reasons}" if "unread" in result else None,
        }


def _shown_text(result: Result, texts: list[str] | None, sampled: bool) -> dict[str, Any]:
    # Most flags are routine ones, and all their notes in full would make the page too large to open.
    whole = sum(map(len, texts or ())) <= _LONGEST_TEXT and (sampled or result["review"] != "routine")
    if "turns" in result:
        return thread(result, texts, whole)
    marks = highlights(result.get("evidence", []), result.get("unread", []))
    if texts is None:
        return {"text": quotes_alone(result.get("evidence", []), marks) or None}
    if result.get("reason") in ("binary", "invalid_encoding", "too_large", "unsupported_format", "withdrawn"):
        return {}
    pieces = in_context(text := str(scalar("\n".join(texts))), marks)
    if len(text) <= _SHORT_TEXT:
        return {"text": pieces or None}
    return {"text": excerpts(pieces), "whole": pieces if whole else None}
