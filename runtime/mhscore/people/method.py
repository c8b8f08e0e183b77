"""Evidence by knowledge self-generation and refinement (Tran and Matsui, 2024).

Highlights are sentence numbers that a grammar confines to the text, so none can be invented.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mhscore.encoder import Floats
from mhscore.llm.engine import LanguageModel
from mhscore.people import prompts

MOST_ROUNDS = 5
_PICK_TOKENS = 40
_SUMMARY_TOKENS = 130
_TEXT_SHARE = 4  # one part of the text may fill a quarter of the context
_MOST_DRAFTS = 4


class Reading(NamedTuple):
    """What the model made of one part of the text, given one piece of knowledge."""

    knowledge: str
    highlights: frozenset[int]
    summary: str | None  # None if it did not finish
    level: int


def highlights_of(readings: Sequence[Reading]) -> list[int]:
    return sorted({index for reading in readings for index in reading.highlights})


def summaries_of(readings: Sequence[Reading]) -> list[str]:
    return [reading.summary for reading in readings if reading.summary]


@dataclass(frozen=True)
class Reader:
    """One person's sentences, and the model that reads them."""

    model: LanguageModel
    sentences: Sequence[str]

    def levels(self, knowledge: Sequence[str]) -> Floats:
        """For each piece of knowledge, the probability of each level, in the part of the text that looks riskiest."""
        self.model.forget()
        parts = [
            self._levels([[prompts.background(self._texts(part), one) + prompts.ASK_LEVEL] for one in knowledge])
            for part in self._parts(range(len(self.sentences)))
        ]
        return np.stack([max(rows, key=lambda row: float(row @ np.arange(len(row)))) for rows in zip(*parts, strict=True)])

    def first_readings(self, knowledge: Sequence[str]) -> list[Reading]:
        """Equation 2."""
        self.model.forget()
        return [reading for part in self._parts(range(len(self.sentences))) for reading in self._read(part, knowledge)]

    def refined(self, readings: list[Reading], level: int, tell_level: bool) -> list[Reading]:
        """Equation 5 tells the model the level. Equation 4 has it predict, and drops knowledge that errs unless all does."""
        knowledge = list(dict.fromkeys(reading.knowledge for reading in readings))
        for _ in range(MOST_ROUNDS):
            chosen = highlights_of(readings)
            drafts = summaries_of(sorted(readings, key=lambda reading: -reading.level))[:_MOST_DRAFTS]
            told = level if tell_level else None
            readings = [reading for part in self._parts(chosen) for reading in self._read(part, knowledge, drafts, told)]
            right = [one for one in knowledge if max(r.level for r in readings if r.knowledge == one) == level]
            knowledge = right or knowledge
            readings = [reading for reading in readings if reading.knowledge in knowledge]
            if highlights_of(readings) == chosen:
                break
        return readings

    def _read(
        self, part: list[int], knowledge: Sequence[str], drafts: Sequence[str] = (), level: int | None = None
    ) -> list[Reading]:
        chat = self.model.vocabulary.chat
        talks = [[prompts.background(self._texts(part), one, drafts, level) + prompts.ASK_PICK] for one in knowledge]
        asked = [chat(talk, prompts.PICK_OPENING) for talk in talks]
        picks = []
        for talk, reply in zip(talks, self.model.generate(asked, _PICK_TOKENS, prompts.pick_grammar(len(part))), strict=True):
            picks.append(frozenset(part[int(number) - 1] for number in reply.text.replace(",", " ").split()))
            talk += [prompts.PICK_OPENING + reply.text, prompts.ask_summary(self._texts(sorted(picks[-1])))]
        summaries = []
        asked = [chat(talk, prompts.SUMMARY_OPENING) for talk in talks]
        for talk, reply in zip(talks, self.model.generate(asked, _SUMMARY_TOKENS), strict=True):
            summaries.append(" ".join((prompts.SUMMARY_OPENING + reply.text).split()) if reply.finished else None)
            talk += [prompts.SUMMARY_OPENING + reply.text, prompts.ASK_LEVEL]
        levels = self._levels(talks).argmax(1).tolist() if level is None else [level] * len(talks)
        return list(map(Reading, knowledge, picks, summaries, levels))

    def _levels(self, talks: Sequence[Sequence[str]]) -> Floats:
        return self.model.choose(
            [self.model.vocabulary.chat(talk, prompts.LEVEL_OPENING) for talk in talks], prompts.LEVEL_CHOICES
        )

    def _texts(self, part: Sequence[int]) -> list[str]:
        return [self.sentences[index] for index in part]

    def _parts(self, indices: Sequence[int]) -> Iterator[list[int]]:
        """Every sentence falls in one part: long text is split, never cut."""
        part: list[int] = []
        used = 0
        for index in indices:
            size = len(self.model.vocabulary.tokens(f"\n[000] {self.sentences[index]}"))
            if part and used + size > self.model.context_tokens // _TEXT_SHARE:
                yield part
                part, used = [], 0
            part.append(index)
            used += size
        if part:
            yield part
