"""CTranslate2's int8 encoder."""

from pathlib import Path

from harness import Batch, Peer, Run, Setting, serve


def build(model: str, folder: Path, samples: Batch) -> None:
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(model).convert(str(folder), quantization="int8", force=True)


def load(folder: Path, setting: Setting) -> Run:
    from ctranslate2 import Encoder

    encoder = Encoder(str(folder), compute_type="int8", inter_threads=setting.streams, intra_threads=setting.threads)
    return lambda batch: encoder.forward_batch(batch)


if __name__ == "__main__":
    serve(Peer(build, load))
