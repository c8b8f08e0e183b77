"""What each system makes of one person."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from mhscore.people.extractive import MOST_WORDS
from mhscore.people.person import assess, sentences_of
from mhscore.people.results import Highlight, Person
from mhscore.records import Record
from mhscore.scheme import RISK_LEVELS
from mhscore.scorer import Scorer
from mhscore_train.reproduce.evidence.corpora import Case

if TYPE_CHECKING:
    from mhscore.people.writer import Writer

EXTRACTIVE = "mhscore, no language model"


@dataclass(frozen=True)
class Answer:
    highlights: Sequence[Highlight] = ()
    summary: str | None = None  # None from a system that gives only a level
    level: int | None = None
    generated: bool | None = None  # whether a generated summary passed its checks


class TfIdf:
    """Logistic regression on whole posts, whose weights then pick the sentences."""

    def __init__(self, texts: Sequence[str], flagged: Sequence[bool]) -> None:
        self._model = make_pipeline(
            TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LogisticRegression(class_weight="balanced")
        )
        self._model.fit(texts, flagged)

    def pick(self, sentences: Sequence[Highlight]) -> list[Highlight]:
        """Those that it would flag, or else the best."""
        scores = self._model.decision_function([sentence["quote"] for sentence in sentences])
        return [sentence for sentence, score in zip(sentences, scores, strict=True) if score > 0 or score == scores.max()]


@dataclass(frozen=True)
class Systems:
    scorer: Scorer
    tf_idf: TfIdf | None = None
    writer: "Writer | None" = None
    runs: Sequence[int] = (1, 2, 3)

    def answers(self, case: Case) -> dict[str, Answer]:
        results = list(self.scorer.score(Record(text, id=name) for name, text in case.posts.items()))
        person = assess(results, self.scorer.bundle.manifest.model)
        sentences = sentences_of(list(zip(results, case.posts.values(), strict=True)))
        level = RISK_LEVELS.index(person["suicide_risk"]["label"]) if person["suicide_risk"] else 0
        answers = {"Highlight everything": _quoting(sentences)}
        if self.tf_idf:
            answers["tf-idf"] = _quoting(self.tf_idf.pick(sentences) if sentences else [])
        answers[EXTRACTIVE] = Answer(person["highlights"], person["summary"], level)
        if self.writer:
            answers |= self._generated(self.writer, case, person, sentences, level)
        return answers

    def _generated(
        self, writer: "Writer", case: Case, person: Person, sentences: list[Highlight], level: int
    ) -> dict[str, Answer]:
        """Runs 2 and 3 use the gold level, as the paper does, or the encoder's where the corpus has none."""
        from mhscore.people.method import Reader, highlights_of, summaries_of

        reader = Reader(writer.model, [sentence["quote"] for sentence in sentences])
        answers = {}
        if case.level is not None:
            answers["Language model"] = Answer(level=int(reader.levels(writer.knowledge).mean(0).argmax()) if sentences else 0)
        if not (case.spans or case.summary or case.submitted):
            return answers
        first = reader.first_readings(writer.knowledge)
        told = level if case.level is None else case.level
        for run in self.runs:
            readings = first if run == 1 or not first else reader.refined(first, told, tell_level=run == 3)
            drafts = summaries_of(readings)
            summary = writer.most_central(drafts) if drafts else person["summary"]
            answers[f"Run {run}"] = Answer([sentences[index] for index in highlights_of(readings)], summary)
            if run == 3:
                shown = writer.joined(person, sentences, readings) if person["suicide_risk"] else person
                generated = shown["summary_by"] == "language_model"
                answers["Run 3, with mhscore's checks"] = Answer(shown["highlights"], shown["summary"], generated=generated)
        return answers


def _quoting(highlights: Sequence[Highlight]) -> Answer:
    """A baseline's summary is the start of its highlights."""
    return Answer(highlights, " ".join(" ".join(highlight["quote"] for highlight in highlights).split()[:MOST_WORDS]))
