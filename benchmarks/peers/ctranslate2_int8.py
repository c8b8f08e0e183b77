"""CTranslate2's int8 encoder."""

import sys
from pathlib import Path

from harness import Batch, Peer, Run, Setting, serve


def build(model: str, folder: Path, samples: Batch) -> None:
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(model).convert(str(folder), quantization="int8", force=True)


def load(folder: Path, setting: Setting) -> Run:
    # It would import these for its converters, which a deployment does not install.
    sys.modules.update(dict.fromkeys(("torch", "transformers")))  # type: ignore[arg-type]
    from ctranslate2 import Encoder

    encoder = Encoder(str(folder), compute_type="int8", inter_threads=setting.streams, intra_threads=setting.threads)
    return lambda batch: encoder.forward_batch(batch)


if __name__ == "__main__":
    serve(Peer(build, load))
