"""The paper's six ways of asking a language model for training text."""

import random
from collections.abc import Sequence

from msgspec import Struct

from mhscore.errors import MhscoreError
from mhscore.llm.sequences import SEQUENCES
from mhscore_train.recipe import BUILD, decode_recipe
from mhscore_train.screening.samples import Sample

_SHOTS = {"few-shot-basic": 5, "few-shot-extended": 5, "few-shot-enhanced": 7}
_EXAMPLE_WORDS = 40


class _Target(Struct, frozen=True):
    state: tuple[str, str]
    signs: list[tuple[str, str]]


class _Wording(Struct, frozen=True):
    zero_shot: list[str]
    few_shot: list[str]
    with_sign: str
    with_topic: str
    general_topics: list[str]
    life_events: list[str]
    targets: dict[str, _Target]


class Strategy:
    def __init__(self, name: str, target: str, training: Sequence[Sample], seed: int) -> None:
        self.name, self.target, self.seed = name, target, seed
        self._shots = _SHOTS.get(name, 0)
        self._examples = [[one.text for one in training if one.labels.get(target) == level] for level in (0, 1)]
        if min(map(len, self._examples)) < self._shots:
            raise MhscoreError(f"{name} needs --data with {self._shots} training texts for each label of {target}.")
        wording = decode_recipe(BUILD / "screening/synthetic/wording.toml", _Wording)
        own = wording.targets[target]
        self.prompts = [_prompts(name, wording, own.state[level], [sign[level] for sign in own.signs]) for level in (0, 1)]

    def request(self, attempt: int) -> tuple[int, str]:
        """The label and prompt of an attempt. Attempts that run together share their examples, which are then read once."""
        level, turn = attempt % 2, attempt // (SEQUENCES if self._shots else 2)
        drawn = random.Random(f"{self.seed} {turn}").sample(self._examples[level], self._shots)
        examples = "\n".join(f'"{" ".join(text.split()[:_EXAMPLE_WORDS])}"' for text in drawn)
        return level, self.prompts[level][turn % len(self.prompts[level])].replace("{examples}", examples)


def _prompts(name: str, wording: _Wording, state: str, signs: Sequence[str]) -> list[str]:
    templates = {
        "zero-shot": wording.zero_shot,
        "few-shot-basic": wording.few_shot,
        "few-shot-extended": [*wording.few_shot, *(wording.with_sign.replace("{sign}", sign) for sign in signs)],
        "few-shot-enhanced": wording.few_shot,
        "general": [wording.with_topic.replace("{topic}", topic) for topic in wording.general_topics],
        "life-events": [wording.with_topic.replace("{topic}", event) for event in wording.life_events],
    }[name]
    return [template.replace("{state}", state) for template in templates]
