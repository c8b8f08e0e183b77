"""The checkpoint of a chunk classifier to a bundle."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from mhscore import layout
from mhscore.bundle import Bundle, ChunkClassifierComponent, file_sha256, new_bundle
from mhscore.classifiers.chunked import ChunkClassifier, Replayed
from mhscore.classifiers.compiled import open_model
from mhscore.classifiers.spec import ChunkSpec
from mhscore.errors import MhscoreError
from mhscore.records import Turn
from mhscore.scorer import usable_cores
from mhscore_export.card import model_card
from mhscore_export.chunk_graph import write_chunk_graph
from mhscore_export.classifier_bundle import add_classifier, copy_base
from mhscore_export.parity import LEAST_AGREEMENT

MOST_MEAN_CHANGE = 0.05
_CLEAR_LEAD = 0.2  # of the likeliest level over the next; any rounding can swap two that are closer
_ORIGINS = {
    "encoder": "Fine-tuned from",
    "trees": "Gradient-boosted trees on embeddings from",
    "prompt": "Prompts, with no training, for",
    "lora": "A LoRA adapter merged into",
}


def export_classifier(
    checkpoint: Path,
    spec: ChunkSpec,
    reference: ChunkClassifier | None,
    check_texts: Sequence[str],
    base: Bundle,
    target: Path,
    quantisation: str | None = "Q8_0",
    overwrite: bool = False,
) -> Bundle:
    """Nothing is left at `target` unless it agrees with `reference`, which only a ready-made GGUF file goes without."""
    with new_bundle(target, overwrite) as folder:
        form = _compile(checkpoint, spec, folder, quantisation)
        spec = replace(spec, start=Path(spec.start).name if Path(spec.start).exists() else spec.start)
        hashes = {layout.CLASSIFIER_TREES: file_sha256(folder / layout.CLASSIFIER_TREES)} if spec.family == "trees" else {}
        compiled = ChunkClassifier(spec, open_model(spec, folder.joinpath, hashes, usable_cores(), on_gpu=True))
        parity = check_parity(compiled, reference, check_texts) if reference else {}
        compiled.write_reference(folder / layout.CLASSIFIER_REFERENCE)
        copy_base(base, folder)
        card = model_card(spec.name, f"{_ORIGINS[spec.family]} {spec.start}", spec.targets, spec.sources)
        add_classifier(folder, base, ChunkClassifierComponent(spec, form, parity), spec.name, spec.targets, card)
    return Bundle.open(target)


def _compile(checkpoint: Path, spec: ChunkSpec, folder: Path, quantisation: str | None) -> str:
    if spec.family in ("prompt", "lora"):
        from mhscore_export.language_model import Source, convert

        if Path(spec.start).is_file():
            shutil.copyfile(spec.start, folder / layout.CLASSIFIER_GGUF)
            return "GGUF"
        adapter = checkpoint if spec.family == "lora" else None
        convert(Source(Path(spec.start), adapter, quantisation or "F16"), folder / layout.CLASSIFIER_GGUF)
        return quantisation or "F16"
    if spec.family == "trees":
        from mhscore_export.tree_library import compile_trees

        compile_trees({one: checkpoint / layout.booster(one) for one in spec.targets}, folder / layout.CLASSIFIER_TREES)
    shutil.copyfile(checkpoint / layout.TOKENIZER, folder / layout.CLASSIFIER_TOKENIZER)
    # A rounded embedding crosses some of the trees' thresholds, and their answers then change.
    return write_chunk_graph(checkpoint, folder, quantised=quantisation is not None and spec.family == "encoder")


def check_parity(compiled: Replayed, reference: Replayed, texts: Sequence[str]) -> dict[str, float]:
    conversations = [[Turn(None, text)] for text in texts]
    ours, theirs = (
        [np.array(row) for judged in side.judge(conversations) for chunk in judged for row in chunk.probabilities.values()]
        for side in (compiled, reference)
    )
    changes = np.array([np.abs(one - other).max() for one, other in zip(ours, theirs, strict=True)])
    agreed = np.array([one.argmax() == other.argmax() for one, other in zip(ours, theirs, strict=True)])
    close = np.array([np.diff(np.sort(row)[-2:])[0] < _CLEAR_LEAD for row in theirs])
    kept = float(agreed[~close].mean()) if not close.all() else 1.0
    if not (kept >= LEAST_AGREEMENT and changes.mean() <= MOST_MEAN_CHANGE):
        raise MhscoreError(
            f"The compiled model is refused: it keeps {kept:.1%} of the checkpoint's clear labels ({LEAST_AGREEMENT:.0%} needed) "
            f"and moves probabilities by {changes.mean():.3f} on average ({MOST_MEAN_CHANGE} allowed); try --unquantised."
        )
    figures = {"label_agreement": agreed.mean(), "clear_label_agreement": kept, "mean_change": changes.mean()}
    return {"texts": len(texts), **{name: round(float(figure), 4) for name, figure in figures.items()}}
