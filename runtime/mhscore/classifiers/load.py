"""Open a bundle's classifier. Each kind is imported only when a bundle holds one."""

from mhscore.bundle import Bundle, ChunkClassifierComponent, SpeakerClassifierComponent
from mhscore.classifiers.protocol import Classifier
from mhscore.layout import CLASSIFIER_REFERENCE


def load_classifier(bundle: Bundle, threads: int, on_gpu: bool = False) -> Classifier | None:
    if component := bundle.component(ChunkClassifierComponent):
        from mhscore.classifiers.compiled import open_chunk_classifier

        return open_chunk_classifier(bundle, component, threads, on_gpu)
    if speaker_aware := bundle.component(SpeakerClassifierComponent):
        from mhscore.classifiers.speaker_aware import SpeakerAwareClassifier

        classifier = SpeakerAwareClassifier.compiled(speaker_aware.spec, bundle.folder)
        classifier.replay_reference(bundle.verified(CLASSIFIER_REFERENCE))
        return classifier
    return None
