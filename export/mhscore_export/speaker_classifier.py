"""The speaker-aware classifier to a bundle. Its retriever and demonstrations are inside its one graph."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import torch

from mhscore import layout
from mhscore.bundle import Bundle, SpeakerClassifierComponent, new_bundle
from mhscore.classifiers.speaker_aware import SpeakerAwareClassifier
from mhscore.classifiers.utterances import arrays, in_order
from mhscore_export.card import model_card
from mhscore_export.chunk_classifier import check_parity
from mhscore_export.classifier_bundle import add_classifier, copy_base
from mhscore_export.traced import write_traced

_JOINED = 20  # check texts in one, so that context and windows are checked too


def export_speaker_classifier(
    checkpoint: Path,
    module: torch.nn.Module,
    reference: SpeakerAwareClassifier,
    check_texts: Sequence[str],
    base: Bundle,
    target: Path,
    overwrite: bool = False,
) -> Bundle:
    """Nothing is left at `target` unless the graph of `module` agrees with `reference`."""
    spec = reference.spec
    example = {name: torch.from_numpy(array) for name, array in arrays(in_order([[5, 6, 7, 8]] * 3, "aba")).items()}
    with new_bundle(target, overwrite) as folder:
        write_traced(module, example, dict.fromkeys(example, (0,)), folder / layout.CLASSIFIER_GRAPH)
        shutil.copyfile(checkpoint / layout.TOKENIZER, folder / layout.CLASSIFIER_TOKENIZER)
        compiled = SpeakerAwareClassifier.compiled(spec, folder)
        parity = check_parity(compiled, reference, [*check_texts, "\n".join(check_texts[:_JOINED])])
        compiled.write_reference(folder / layout.CLASSIFIER_REFERENCE)
        copy_base(base, folder)
        origin = (
            f"Prompt-tuned from {spec.start} with {spec.soft_tokens} soft tokens, and shown {spec.shots} invented demonstrations "
            f"that each have {spec.explanations} explanations by {spec.generator}"
        )
        card = model_card(spec.name, origin, compiled.targets, spec.sources)
        add_classifier(folder, base, SpeakerClassifierComponent(spec, parity), spec.name, compiled.targets, card)
    return Bundle.open(target)
