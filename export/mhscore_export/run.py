"""Checkpoint to bundle. A bundle may stand in for the checkpoint, to be compiled afresh."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from safetensors.numpy import load_file, save

from mhscore import layout
from mhscore.backends.batched import BatchedEncoder
from mhscore.backends.cpu import CpuEncoder
from mhscore.backends.sessions import open_session
from mhscore.bundle import FORMAT_VERSION, Bundle, EncoderComponent, Manifest, new_bundle, read_spec, write_manifest
from mhscore.encoder import Encoder
from mhscore.records import Record
from mhscore.reference import write_reference
from mhscore.scheme import LABELS
from mhscore.scorer import usable_cores
from mhscore.scoring.pipeline import Pipeline
from mhscore.scoring.preparation import prepare
from mhscore.spec import ModelSpec
from mhscore.tally import count
from mhscore.windows import Window, Windower
from mhscore_export.card import default_card
from mhscore_export.cpu_graph import cpu_graph
from mhscore_export.engine import build_engine
from mhscore_export.gpu_graph import gpu_graph
from mhscore_export.parity import check_parity
from mhscore_export.quantise import quantise

# Processors round floats differently, and quantisation magnifies that.
_CPU_TOLERANCE = 0.15
_GPU_TOLERANCE = 0.03
_SAMPLED_TEXTS = 500  # to measure ranges on, and to check the fp16 graph, which a CPU runs slowly


def export(
    checkpoint: Path,
    target: Path,
    reference: Encoder,
    checks: Sequence[Record],
    typical_texts: Sequence[str] = (),
    card: Path | None = None,
    overwrite: bool = False,
    tensorrt: bool = False,
) -> Bundle:
    """Compile a checkpoint. Nothing is left at `target` unless both graphs agree with `reference`."""
    source = Bundle.open(checkpoint) if (checkpoint / layout.MANIFEST).exists() else None
    spec = source.manifest.model if source else read_spec(checkpoint)
    with new_bundle(target, overwrite) as folder:
        if source:
            for name in source.manifest.files.keys() - {layout.ENGINE}:
                shutil.copyfile(source.verified(name), folder / name)
        else:
            for name in (layout.CONFIG, layout.TOKENIZER):
                shutil.copyfile(checkpoint / name, folder / name)
            (folder / layout.WEIGHTS).write_bytes(save(quantise(load_file(checkpoint / layout.WEIGHTS))))
        if card or not source:
            (folder / layout.MODEL_CARD).write_bytes(card.read_bytes() if card else default_card(spec).encode())
        windower = Windower.from_file(folder / layout.TOKENIZER, spec.window)
        sample = checks[:: -(-len(checks) // _SAMPLED_TEXTS)]
        windows = [window for record in sample for window in prepare(record, windower).windows]
        component = _write_graphs(folder, spec, windows, tensorrt)

        original = Pipeline(spec, windower, reference, spec.name)
        cpu = Pipeline(spec, windower, CpuEncoder(folder / layout.GRAPH, usable_cores()), spec.name)
        gpu = Pipeline(spec, windower, BatchedEncoder(open_session(folder / layout.GPU_GRAPH)), spec.name)
        parity = check_parity(cpu, original, checks)
        gpu_parity = check_parity(gpu, original, sample)
        write_reference(folder / layout.REFERENCE, cpu)
        write_reference(folder / layout.GPU_REFERENCE, gpu)

        parity |= {f"gpu_{name}": figure for name, figure in gpu_parity.items()}
        labels = {head: names for head, names in LABELS.items() if head in spec.heads}
        manifest = Manifest(FORMAT_VERSION, spec, (), labels, parity)
        if source:  # the weights are the same, so marks made on its scores still hold
            origins = (*source.manifest.calibrated_from, source.id)
            manifest = replace(source.manifest, parity=parity, calibrated_from=origins)
        others = (other for other in manifest.components if not isinstance(other, EncoderComponent))
        manifest = replace(manifest, components=(component, *others))
        if typical_texts:
            manifest = replace(manifest, reference_rates=count(cpu.score_all(map(Record, typical_texts))).rates())
        write_manifest(folder, manifest)
    return Bundle.open(target)


def _write_graphs(folder: Path, spec: ModelSpec, samples: Sequence[Window], tensorrt: bool) -> EncoderComponent:
    weights, config = folder / layout.WEIGHTS, json.loads((folder / layout.CONFIG).read_bytes())
    (folder / layout.GRAPH).write_bytes(cpu_graph(weights, config, samples).SerializeToString())
    (folder / layout.GPU_GRAPH).write_bytes(gpu_graph(weights, config).SerializeToString())
    if tensorrt:
        (folder / layout.ENGINE).write_bytes(build_engine(folder / layout.GPU_GRAPH, spec.window).SerializeToString())
    return EncoderComponent(
        layout.GRAPH,
        layout.WEIGHTS,
        layout.TOKENIZER,
        _CPU_TOLERANCE,
        gpu_graph=layout.GPU_GRAPH,
        gpu_tolerance=_GPU_TOLERANCE,
        engine=layout.ENGINE if tensorrt else None,
    )
