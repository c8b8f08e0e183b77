"""Checkpoint to bundle."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from safetensors.numpy import load_file, save

from mhscore import layout
from mhscore.bundle import FORMAT_VERSION, Bundle, EncoderComponent, Manifest, new_bundle, read_spec, write_manifest
from mhscore.encoder import Encoder
from mhscore.records import Record
from mhscore.reference import write_reference
from mhscore.scheme import LABELS
from mhscore.scorer import open_pipeline
from mhscore.scoring.pipeline import Pipeline
from mhscore.tally import count
from mhscore_export.card import default_card
from mhscore_export.graph import build_graph
from mhscore_export.parity import check_parity
from mhscore_export.quantise import quantise

# Processors round floats differently, and dynamic quantisation magnifies that.
_CPU_TOLERANCE = 0.15


def export(
    checkpoint: Path,
    target: Path,
    reference: Encoder,
    check_texts: Sequence[str],
    typical_texts: Sequence[str] = (),
    card: Path | None = None,
    overwrite: bool = False,
) -> Bundle:
    """Compile a checkpoint. Nothing is left at `target` unless the result agrees with `reference`."""
    spec = read_spec(checkpoint)
    config = json.loads((checkpoint / layout.CONFIG).read_bytes())
    component = EncoderComponent("encoder", layout.GRAPH, layout.WEIGHTS, layout.TOKENIZER, _CPU_TOLERANCE)
    with new_bundle(target, overwrite) as folder:
        (folder / component.weights).write_bytes(save(quantise(load_file(checkpoint / layout.WEIGHTS))))
        (folder / component.graph).write_bytes(build_graph(folder / component.weights, config).SerializeToString())
        for name in (layout.CONFIG, layout.TOKENIZER):
            shutil.copyfile(checkpoint / name, folder / name)
        (folder / layout.MODEL_CARD).write_bytes(card.read_bytes() if card else default_card(spec).encode())

        compiled = open_pipeline(folder, component, spec, spec.name)
        parity = check_parity(compiled, Pipeline(spec, compiled.windower, reference, spec.name), check_texts)
        write_reference(folder, compiled)
        typical = count(compiled.score_all(map(Record, typical_texts))).rates()
        labels = {head: names for head, names in LABELS.items() if head in spec.heads}
        write_manifest(folder, Manifest(FORMAT_VERSION, spec, (component,), labels, parity, typical))
    return Bundle.open(target)
