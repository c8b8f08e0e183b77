"""A compiled classifier's accuracy, beside what it costs."""

import random
import time
from collections.abc import Sequence

from msgspec import Struct

from mhscore import layout
from mhscore.bundle import Bundle, ChunkClassifierComponent
from mhscore.classifiers.compiled import open_chunk_classifier
from mhscore.errors import MhscoreError
from mhscore.scorer import Scorer, usable_cores
from mhscore_train.reproduce.tables import Cell
from mhscore_train.screening.figures import Row, by_person, predict
from mhscore_train.screening.samples import Sample

_TIMED_SECONDS = 10.0
_MOST_TIMED = 1000
_RECORDS_A_CALL = 25


class Measured(Struct, frozen=True):
    component: ChunkClassifierComponent
    rows: dict[str, list[Row]]
    megabytes: float  # of the classifier's own files
    records_a_second: float | None = None

    def counts(self, target: str) -> dict[str, Cell]:
        trained = sum(source.records for source in self.component.spec.sources)
        return {"Texts learnt from": trained, "People tested": len({row.person for row in self.rows[target]})}

    def beside_cost(self, target: str) -> dict[str, Cell]:
        figures = by_person(self.rows[target], self.component.spec.pooling)
        shown: dict[str, Cell] = {name: figures[name] for name in ("F1", "Balanced accuracy", "AUC") if name in figures}
        speed = {"Records a second": float(f"{self.records_a_second:.3g}")} if self.records_a_second else {}
        return {**self.counts(target), **shown, **speed, "MB": round(self.megabytes), "Weights": self.component.form}


def classifier_of(bundle: Bundle) -> ChunkClassifierComponent:
    if not (component := bundle.component(ChunkClassifierComponent)):
        raise MhscoreError(f"{bundle.id} holds no encoder, trees, prompt or lora classifier; measure it with mhscore evaluate.")
    return component


def measure(bundle: Bundle, samples: Sequence[Sample], timed: bool) -> Measured:
    component = classifier_of(bundle)
    rows = predict(open_chunk_classifier(bundle, component, usable_cores(), on_gpu=True), samples)
    own = [bundle.folder / name for name in bundle.manifest.files if name.startswith(layout.CLASSIFIER_FILES)]
    return Measured(component, rows, sum(path.stat().st_size for path in own) / 1e6, _speed(bundle, samples) if timed else None)


def _speed(bundle: Bundle, samples: Sequence[Sample]) -> float:
    """Records for each second of one core's time, with the base encoder's work and all else that `batch` does to a record."""
    scorer = Scorer(bundle, "cpu", threads=1)
    texts = [sample.text for sample in random.Random(0).sample(samples, min(len(samples), _MOST_TIMED))]
    began, done = time.process_time(), 0
    while done < len(texts) and time.process_time() - began < _TIMED_SECONDS:
        done += len([*scorer.score(texts[done : done + _RECORDS_A_CALL])])
    return done / (time.process_time() - began)
