"""Have a model write down how to judge risk, and keep the accounts that help it most on labelled people."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from mhscore.llm.engine import LanguageModel
from mhscore.people import prompts
from mhscore.people.method import Reader

KEPT = 3
STEPS_TOKENS, CUES_TOKENS = 96, 160
_EPSILON = 1e-6


class Knowledge(msgspec.Struct, frozen=True):
    text: str
    accuracy: float  # on the people that it was chosen on, so it flatters


class LabelledPerson(NamedTuple):
    sentences: Sequence[str]
    level: int


def write_knowledge(path: Path, knowledge: Sequence[Knowledge]) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(knowledge)))


def read_knowledge(path: Path) -> list[Knowledge]:
    return msgspec.json.decode(path.read_bytes(), type=list[Knowledge])


def generate_knowledge(model: LanguageModel, count: int, seed: int = 0) -> list[str]:
    """Equation 1: the steps of an assessment, and then the cues for each level."""
    chat = model.vocabulary.chat
    model.forget()
    steps = model.generate([chat([prompts.KNOWLEDGE_STEPS])] * count, STEPS_TOKENS, seed=seed)
    asked = [chat([prompts.KNOWLEDGE_STEPS, reply.text, prompts.KNOWLEDGE_CUES]) for reply in steps]
    return [_whole_sentences(reply.text) for reply in model.generate(asked, CUES_TOKENS, seed=seed + count)]


def select_knowledge(model: LanguageModel, candidates: Sequence[str], people: Sequence[LabelledPerson]) -> list[Knowledge]:
    candidates = list(dict.fromkeys(candidates))
    shown = tqdm(people, "Choosing knowledge", leave=False, disable=None)
    right = np.array([Reader(model, person.sentences).levels(candidates).argmax(1) == person.level for person in shown])
    return [Knowledge(candidates[index], round(float(right[:, index].mean()), 4)) for index in most_chosen(right)]


def most_chosen(right: NDArray[np.bool_]) -> list[int]:
    """Equation 3 chooses for each labelled person. A new person has no label, and gets what was chosen most often."""
    totals = right.sum(0)
    choices = np.argsort(-(right + _EPSILON) * totals, axis=1, kind="stable")[:, :KEPT]
    times = np.bincount(choices.ravel(), minlength=len(totals))
    return sorted(range(len(totals)), key=lambda index: (-times[index], -totals[index]))[:KEPT]


def _whole_sentences(text: str) -> str:
    return text[: max(text.rfind("."), text.rfind("\n")) + 1].strip() or text.strip()
