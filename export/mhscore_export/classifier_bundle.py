"""Put a classifier into a copy of a bundle, in place of any that it has."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mhscore import layout
from mhscore.bundle import Bundle, ClassifierComponent, Component, write_manifest
from mhscore.scheme import CONDITIONS

_BASE_CARD = "\n---\n\nThe rest describes the base encoder, which gives every other output.\n\n"


def copy_base(base: Bundle, folder: Path) -> None:
    for name in base.manifest.files:
        if not name.startswith(layout.CLASSIFIER_FILES):
            shutil.copyfile(base.verified(name), folder / name)


def add_classifier(folder: Path, base: Bundle, component: Component, name: str, targets: Sequence[str], card: str) -> None:
    """Write the card and manifest. What was measured on the base's scores for `targets` no longer holds."""
    base_card = (folder / layout.MODEL_CARD).read_text("utf-8").rpartition(_BASE_CARD)[2]
    (folder / layout.MODEL_CARD).write_text(card + _BASE_CARD + base_card, "utf-8")
    kept = [other for other in base.manifest.components if not isinstance(other, ClassifierComponent)]
    # A threshold that was calibrated for an outgoing classifier must not pass to the encoder.
    reset = CONDITIONS if len(kept) < len(base.manifest.components) else targets
    thresholds = base.manifest.model.thresholds | {target: 0.5 for target in reset if target in CONDITIONS}
    model = replace(base.manifest.model, name=name, thresholds=thresholds)
    write_manifest(
        folder, replace(base.manifest, model=model, components=(*kept, component), reference_rates={}, calibrated_from=())
    )
