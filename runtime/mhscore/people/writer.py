"""Add a language model's highlights and summary to a person's result."""

from collections.abc import Sequence
from dataclasses import dataclass

from mhscore.bundle import Bundle, KnowledgeComponent
from mhscore.encoder import Floats, join
from mhscore.errors import MhscoreError
from mhscore.explain.ranking import unit
from mhscore.llm.engine import LanguageModel, load_model
from mhscore.people.extractive import MOST_WORDS, unread_notice
from mhscore.people.knowledge import read_knowledge
from mhscore.people.method import Reader, Reading, highlights_of, summaries_of
from mhscore.people.person import sentences_of
from mhscore.people.results import Highlight, Person
from mhscore.people.similarity import most_central
from mhscore.people.support import fault
from mhscore.results import Result
from mhscore.scheme import RISK_LEVELS
from mhscore.scoring.pipeline import Pipeline
from mhscore.windows import Window


@dataclass(frozen=True)
class Writer:
    model: LanguageModel
    knowledge: list[str]
    pipeline: Pipeline

    @classmethod
    def load(cls, bundle: Bundle, pipeline: Pipeline, threads: int, on_gpu: bool) -> "Writer":
        model = load_model(bundle, threads, on_gpu)
        if not (knowledge := bundle.component(KnowledgeComponent)):
            raise MhscoreError(f"The bundle {bundle.folder} is damaged: its language model has no knowledge; export it again.")
        return cls(model, [one.text for one in read_knowledge(bundle.verified(knowledge.file))], pipeline)

    def improved(self, person: Person, records: Sequence[tuple[Result, str | list[str]]]) -> Person:
        """Only a person with some suicide risk costs language-model time. The encoder's level is the one it is told."""
        if not (risk := person["suicide_risk"]) or risk["label"] == "not_detected":
            return person
        if not (sentences := sentences_of(records)):  # only others spoke of the person
            return person
        reader = Reader(self.model, [sentence["quote"] for sentence in sentences])
        readings = reader.refined(reader.first_readings(self.knowledge), RISK_LEVELS.index(risk["label"]), tell_level=True)
        return self.joined(person, sentences, readings)

    def joined(self, person: Person, sentences: Sequence[Highlight], readings: Sequence[Reading]) -> Person:
        """The encoder's highlights always stay, since the label rests on them."""
        assert person["suicide_risk"]
        own = person["highlights"]
        added = (sentences[index] for index in highlights_of(readings))
        highlights = [*own, *(new for new in added if not any(_overlap(new, old) for old in own))]
        closing = unread_notice(person["records"], person["unread_records"])
        room, label = MOST_WORDS - len(closing.split()), person["suicide_risk"]["label"]
        drafts = summaries_of(readings)
        faults = {draft: fault(draft, room, label, highlights, self.pipeline) for draft in drafts}
        if sound := [draft for draft in drafts if not faults[draft]]:
            summary = f"{self.most_central(sound)} {closing}".strip()
            return {**person, "highlights": highlights, "summary": summary, "summary_by": "language_model"}
        return {**person, "highlights": highlights, "fallback": next(filter(None, faults.values()), "malformed")}

    def most_central(self, summaries: Sequence[str]) -> str:
        return summaries[most_central([self._token_vectors(summary) for summary in summaries])]

    def _token_vectors(self, text: str) -> Floats:
        windower = self.pipeline.windower
        windows = windower.windows(windower.sentences(text)[1])
        by_token = [Window(window.ids, list(range(window.bounds[0], window.bounds[-1] + 1))) for window in windows]
        return unit(join(self.pipeline.encoder.encode(by_token)).vectors)


def _overlap(first: Highlight, second: Highlight) -> bool:
    same_record = all(first.get(key) == second.get(key) for key in ("record", "source", "line", "turn"))
    return same_record and first["start"] < second["end"] and second["start"] < first["end"]
