"""Open a bundle's classifier. Each kind is imported only when a bundle holds one."""

from mhscore.bundle import Bundle, ChunkClassifierComponent
from mhscore.classifiers.protocol import Classifier


def load_classifier(bundle: Bundle, threads: int) -> Classifier | None:
    if component := bundle.component(ChunkClassifierComponent):
        from mhscore.classifiers.compiled import open_chunk_classifier

        return open_chunk_classifier(bundle, component, threads)
    return None
