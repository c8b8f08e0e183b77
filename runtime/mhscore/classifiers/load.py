"""Open a bundle's classifier. Each kind is imported only when a bundle holds one."""

from mhscore.bundle import Bundle
from mhscore.classifiers.protocol import Classifier


def load_classifier(bundle: Bundle, threads: int) -> Classifier | None:
    return None
