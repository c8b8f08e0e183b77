"""The description of a chunk classifier that its checkpoint and its bundle share."""

from typing import Literal

from msgspec import Struct

from mhscore.classifiers.pooling import Pooling
from mhscore.spec import Source

Family = Literal["encoder", "trees", "prompt", "lora"]
Reading = Literal["logits", "reply"]

TEXT_PLACE = "{text}"


class Prompt(Struct, frozen=True, forbid_unknown_fields=True):
    question: str  # holds TEXT_PLACE once
    answers: tuple[str, ...] = ()  # one for each level; digits if none are given
    opening: str = ""  # starts the reply when logits are read


class ChunkSpec(Struct, frozen=True):
    family: Family
    name: str
    start: str
    targets: tuple[str, ...]
    chunk_words: int
    pooling: Pooling
    sources: tuple[Source, ...] = ()
    prompts: dict[str, Prompt] = {}
    reading: Reading = "logits"
    text_field: str | None = None
    person_field: str | None = None  # with `development`, what decided its splits
    development: float = 0.0  # the share of training people that it held out
    chosen: dict[str, dict[str, float]] = {}  # by target, what the grid search picked


class SpeakerSpec(Struct, frozen=True):
    family: Literal["exdora"]
    name: str
    start: str
    head: Literal["utterance", "speaker"]
    chunk_words: int
    soft_tokens: int
    shots: int
    explanations: int  # for each demonstration
    generator: str  # which wrote them
    sources: tuple[Source, ...] = ()
