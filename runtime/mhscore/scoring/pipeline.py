"""One record's path: text, sentences, windows, and after the encoder, its result. Training evaluates through it too."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from mhscore.encoder import Encoded, Encoder, Floats, join
from mhscore.explain.explainer import Explainer
from mhscore.records import Problem, Record
from mhscore.results import SCHEMA_VERSION, Result, Unread, rounded
from mhscore.scheme import SIGNALS
from mhscore.scoring.evidence import cite
from mhscore.scoring.labels import score_heads
from mhscore.scoring.legibility import unread_sentences, unreadable
from mhscore.scoring.recency import promote_recent_attempts
from mhscore.scoring.review import priority, review
from mhscore.scoring.second_look import doubts, look_again
from mhscore.scoring.signals import SignalReader
from mhscore.sentences import Span
from mhscore.spec import ModelSpec
from mhscore.windows import Window, Windower


@dataclass(frozen=True)
class Prepared:
    record: Record
    problem: Problem | None = None
    spans: list[Span] = field(default_factory=list)
    windows: list[Window] = field(default_factory=list)


class Pipeline:
    def __init__(self, spec: ModelSpec, windower: Windower, encoder: Encoder, bundle_id: str) -> None:
        self.spec = spec
        self.windower = windower
        self.encoder = encoder
        self.bundle_id = bundle_id
        self._signals = SignalReader(spec)
        self._explainer = Explainer(self._embed)

    def score_all(self, records: Iterable[Record]) -> list[Result]:
        """Score in one call to the encoder, for back ends that batch."""
        prepared = [self.prepare(record) for record in records]
        encoded = iter(self.encoder.encode([window for item in prepared for window in item.windows]))
        read = [(item, list(islice(encoded, len(item.windows)))) for item in prepared]
        found = [doubt for item, parts in read for doubt in doubts(item.record.text, item.spans, item.windows, parts)]
        look_again(found, self.encoder, self.spec.window)
        return [self.finish(item, parts) for item, parts in read]

    def encode_text(self, text: str) -> Encoded:
        return join(self.encoder.encode(self.windower.windows(self.windower.sentences(text)[1])))

    def prepare(self, record: Record) -> Prepared:
        if problem := record.problem or unreadable(record.text):
            return Prepared(record, problem)
        spans, tokens = self.windower.sentences(record.text)
        return Prepared(record, None, spans, self.windower.windows(tokens))

    def finish(self, prepared: Prepared, parts: Sequence[Encoded]) -> Result:
        record, spans = prepared.record, prepared.spans
        if prepared.problem:
            return self._not_scored(record, prepared.problem)
        probabilities, vectors = join(parts)
        if not (np.isfinite(probabilities).all() and np.isfinite(vectors).all()):
            return self._not_scored(record, Problem("model_fault"))
        names_findings = "findings" in self.spec.heads
        if names_findings:
            promote_recent_attempts(record.text, spans, probabilities, record.time, self.spec.thresholds["earlier_attempt"])
        signals = self._signals.read(probabilities)
        unread, enough_read = unread_sentences(record.text, spans, probabilities)
        if not enough_read and not signals.fired:  # a finding is never discarded for its language
            return self._not_scored(record, Problem(unread[0]["reason"]))
        cited = cite(record.text, spans, signals, names_findings)
        unread += [Unread(start=at, end=at, reason=problem.reason) for at, problem in record.gaps]

        result = self._result(record, "scored", *review(self.spec, signals.peaks, signals.fired, bool(unread)))
        result["scores"] = score_heads(signals, cited, self.spec.heads)
        result["signals"] = {name: rounded(peak) for name, peak in signals.peaks.items() if SIGNALS[name].head in self.spec.heads}
        result["evidence"] = [item.evidence for item in cited]
        result["explanations"] = self._explainer.explain(cited, vectors)
        if unread:
            result["unread"] = unread
        return result

    def _embed(self, text: str) -> Floats:
        vector: Floats = self.encode_text(text).vectors.mean(0)
        return vector

    def _not_scored(self, record: Record, problem: Problem) -> Result:
        result = self._result(record, "not_scored", "manual", priority("manual"))
        result["reason"], result["message"] = problem.reason, problem.message
        return result

    def _result(self, record: Record, status: str, level: str, place: float) -> Result:
        result = Result(
            schema=SCHEMA_VERSION,
            id=record.id,
            source=record.source,
            line=record.line,
            bundle=self.bundle_id,
            status=status,
            review=level,
            priority=place,
        )
        if record.person is not None:
            result["person"] = record.person
        if record.time is not None:
            result["time"] = record.time
        if record.kept:
            result["fields"] = dict(record.kept)
        if record.markup:
            result["markup"] = record.markup
        return result
