"""Open a bundle's classifier. Each kind is imported only when a bundle holds one."""

from mhscore.bundle import Bundle, ChunkClassifierComponent
from mhscore.classifiers.protocol import Classifier


def load_classifier(bundle: Bundle, threads: int, on_gpu: bool = False) -> Classifier | None:
    if component := bundle.component(ChunkClassifierComponent):
        from mhscore.classifiers.compiled import open_chunk_classifier

        return open_chunk_classifier(bundle, component, threads, on_gpu)
    return None
