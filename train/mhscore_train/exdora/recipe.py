"""The recipe of a speaker-aware classifier, which also sizes the paper's reproduction."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from mhscore.classifiers.utterances import MOST_TURNS
from mhscore.explain.prompts import CANDIDATES
from mhscore_train.recipe import Count, Positive, decode_recipe, located

Loader = Literal["rsdd", "erisk", "ltedi2022", "depseverity", "goemotions", "passages"]
Turns = Annotated[int, Meta(ge=2, le=MOST_TURNS)]
Shots = Annotated[int, Meta(ge=0, le=10)]
SoftTokens = Annotated[int, Meta(gt=0, le=500)]


class Pool(Struct, frozen=True, forbid_unknown_fields=True):
    """Where the two kinds of speaker in a conversation come from."""

    depressed: Loader
    normal: Loader
    share: Positive = 1.0  # of the training conversations, against the other pools
    tested: bool = True

    @property
    def name(self) -> str:
        return " against ".join(dict.fromkeys((self.depressed, self.normal)))


class Stage(Struct, frozen=True, forbid_unknown_fields=True):
    conversations: Count
    batch: Count
    learning_rate: Positive  # of soft tokens, speaker embeddings and heads
    backbone_learning_rate: Positive = 3e-5  # wherever a backbone is not frozen


class Reproduction(Struct, frozen=True, forbid_unknown_fields=True):
    conversations: Count = 150  # for each pool and length
    other_soft_tokens: tuple[SoftTokens, ...] = ()  # each trains another model
    posts: Count = 100
    post_words: Annotated[int, Meta(gt=0, le=1000)] = 120
    other_similarity_models: tuple[str, ...] = (
        "sentence-transformers/all-mpnet-base-v2",
        "sentence-transformers/all-distilroberta-v1",
    )
    bert_score_model: str = "FacebookAI/roberta-large"
    bert_score_layer: Count = 17


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    family: Literal["exdora"]
    name: Annotated[str, Meta(pattern=r"^[\w.-]+$")]
    start: str
    pool: Annotated[list[Pool], Meta(min_length=1)]
    source: Stage
    tuning: Stage
    seed: int = 0
    soft_tokens: SoftTokens = 90
    shots: Shots = 5
    explanations: Annotated[int, Meta(ge=0, le=CANDIDATES)] = 2
    head: Literal["utterance", "speaker"] = "utterance"  # the one that a bundle uses
    words: Annotated[int, Meta(gt=0, le=100)] = 24  # in an utterance
    lengths: Annotated[tuple[Turns, ...], Meta(min_length=1)] = (5, 10, 15)
    similarity_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    generator: str = ""  # a language model's bundle, to write the demonstrations' explanations afresh
    reproduction: Reproduction = Reproduction()


def load_recipe(path: Path) -> Recipe:
    recipe = decode_recipe(path, Recipe)
    named = {field: getattr(recipe, field) for field in ("start", "similarity_model", "generator")}
    return structs.replace(recipe, **{field: located(name, path.parent) for field, name in named.items() if name})
