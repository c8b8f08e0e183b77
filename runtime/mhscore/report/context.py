"""The texts behind a results file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from mhscore.batch.run_record import RunRecord
from mhscore.errors import MhscoreError
from mhscore.readers.fields import Fields
from mhscore.readers.inputs import open_inputs


def source_texts(results: Path, run: RunRecord | None, names: Sequence[str]) -> Iterator[list[str]]:
    """Each result's texts, read as the run read them. Another file could put one patient's words under another."""
    if run is None:
        raise MhscoreError(f"{results} has no matching run record beside it, so the input cannot be checked; leave out --input.")
    fields = msgspec.convert(run.identity["options"]["fields"], Fields)
    by_hash = {one.sha256(): one for one in open_inputs(names, fields, results)}
    inputs = []
    for source in run.identity["options"]["order"]:
        if not (sha256 := run.identity["inputs"][source]) or sha256 not in by_hash:
            raise MhscoreError(f"No --input has the hash that {source} had when it was scored.")
        inputs.append(by_hash[sha256])
    for one in inputs:
        one.survey()
    return (record.texts for one in inputs for record in one.records())
