"""One record's path: text, sentences, windows, and after the encoder, its result. Training evaluates through it too."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from mhscore.classifiers.protocol import Classifier, Judged
from mhscore.encoder import Encoded, Encoder, Floats, join
from mhscore.explain.explainer import Explainer
from mhscore.records import Problem, Record
from mhscore.results import Result, Unread
from mhscore.scoring.assessment import Assessor
from mhscore.scoring.conversation import ConversationScorer
from mhscore.scoring.legibility import unread_sentences
from mhscore.scoring.outline import not_scored, scored
from mhscore.scoring.preparation import Prepared, prepare
from mhscore.scoring.reading import Reading
from mhscore.scoring.recency import date_attempts
from mhscore.scoring.reports import NoteReader
from mhscore.scoring.second_look import doubts, look_again
from mhscore.spec import ModelSpec
from mhscore.windows import Windower


class Pipeline:
    def __init__(
        self, spec: ModelSpec, windower: Windower, encoder: Encoder, bundle_id: str, classifier: Classifier | None = None
    ) -> None:
        self.spec = spec
        self.windower = windower
        self.encoder = encoder
        self.bundle_id = bundle_id
        self.classifier = classifier
        self._assessor = Assessor(spec, classifier)
        self._explainer = Explainer(self._embed)
        as_notes = NoteReader(windower, encoder, self._assessor.signals)
        self._conversations = ConversationScorer(self._assessor, self._explainer, as_notes, bundle_id)

    def with_classifier(self, classifier: Classifier | None) -> "Pipeline":
        return Pipeline(self.spec, self.windower, self.encoder, self.bundle_id, classifier)

    def score_all(self, records: Iterable[Record]) -> list[Result]:
        """Score in one call to the encoder, for back ends that batch."""
        prepared = [self.prepare(record) for record in records]
        encoded = iter(self.encoder.encode([window for item in prepared for window in item.windows]))
        read = [(item, list(islice(encoded, len(item.windows)))) for item in prepared]
        found = [doubt for item, parts in read for doubt in doubts(item, parts)]
        look_again(found, self.encoder, self.spec.window)
        legible = [item.turns for item in prepared if not item.problem]
        judged = iter(self.classifier.judge(legible) if self.classifier and legible else ())
        return [self._finish(item, parts, () if item.problem else next(judged, ())) for item, parts in read]

    def encode_text(self, text: str) -> Encoded:
        return join(self.encoder.encode(self.windower.windows(self.windower.sentences(text)[1])))

    def prepare(self, record: Record) -> Prepared:
        return prepare(record, self.windower)

    def _finish(self, prepared: Prepared, parts: Sequence[Encoded], judged: Sequence[Judged]) -> Result:
        record = prepared.record
        if prepared.problem:
            return not_scored(record, self.bundle_id, prepared.problem)
        reading = Reading([turn.text for turn in prepared.turns], prepared.places, prepared.spans, *join(parts), judged)
        if not self._is_sound(reading):
            return not_scored(record, self.bundle_id, Problem("model_fault"))
        if "findings" in self.spec.heads:
            date_attempts(reading, record.time, self.spec.thresholds["earlier_attempt"])
        if record.turns is not None:
            return self._conversations.result(record, prepared.turns, reading)

        assessment = self._assessor.assess(reading)
        unread, enough_read = unread_sentences(record.text, reading.spans, reading.probabilities)
        # A finding is never discarded for its language, but a classifier's guess at foreign text is no finding.
        if not enough_read and not self._assessor.signals.read(reading.probabilities).fired:
            return not_scored(record, self.bundle_id, Problem(unread[0]["reason"]))
        unread += [Unread(start=at, end=at, reason=problem.reason) for at, problem in record.gaps]
        result = scored(record, self.bundle_id, assessment, *self._assessor.review(assessment, bool(unread)))
        result["evidence"] = [item.evidence for item in assessment.cited]
        result["explanations"] = self._explainer.explain(assessment.cited, reading.vectors)
        if unread:
            result["unread"] = unread
        return result

    def _is_sound(self, reading: Reading) -> bool:
        verdicts = [value for chunk in reading.judged for values in chunk.probabilities.values() for value in values]
        if self.classifier and not (verdicts and np.isfinite(verdicts).all()):
            return False
        return bool(np.isfinite(reading.probabilities).all() and np.isfinite(reading.vectors).all())

    def _embed(self, text: str) -> Floats:
        vector: Floats = self.encode_text(text).vectors.mean(0)
        return vector
