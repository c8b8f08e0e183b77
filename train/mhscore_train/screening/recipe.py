"""The recipe of a model that judges chunks."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from mhscore.classifiers.pooling import Pooling
from mhscore.classifiers.protocol import TARGETS
from mhscore.classifiers.spec import Family, Reading
from mhscore_train.recipe import Count, Positive, decode_recipe, located


class _Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Data(_Section, frozen=True):
    chunk_words: Annotated[int, Meta(gt=0, le=400)] = 50
    pooling: Pooling = "mean"
    people: Count | None = None  # learn from this many, drawn by the seed
    first_chunks: Count | None = None  # learn from only the start of each text
    development: Annotated[float, Meta(ge=0, le=0.5)] = 0.1  # the share of people held out, if the data name none
    synthetic: tuple[str, ...] = ()  # files from `mhscore synthesise`
    text_field: str | None = None
    person_field: str | None = None


class Training(_Section, frozen=True):
    epochs: Count = 3
    learning_rate: Positive = 3e-5
    batch: Count = 16
    dropout: bool = True
    balanced: bool = False  # weigh each level alike, however rare
    frozen_layers: Annotated[int, Meta(ge=0)] = 0
    rank: Count = 16  # of a LoRA adapter


class Grid(_Section, frozen=True):
    trees: Annotated[tuple[Count, ...], Meta(min_length=1)] = (100, 200, 400)
    depth: Annotated[tuple[Count, ...], Meta(min_length=1)] = (3, 6)
    learning_rate: Annotated[tuple[Positive, ...], Meta(min_length=1)] = (0.05, 0.1)


class Recipe(_Section, frozen=True):
    family: Family
    name: Annotated[str, Meta(pattern=r"^[\w.-]+$")]
    start: str
    targets: tuple[str, ...] = ()  # or else all that the data, or the prompts, have
    seed: int = 0
    prompts: str = "direct"
    reading: Reading = "logits"
    data: Data = Data()
    training: Training = Training()
    grid: Grid = Grid()

    def __post_init__(self) -> None:
        if not set(self.targets) <= set(TARGETS) or len(set(self.targets)) < len(self.targets):
            raise ValueError(f"targets must be among {', '.join(TARGETS)}, each once")
        if self.reading == "reply" and self.family != "prompt":
            raise ValueError("only the prompt family reads replies")


def load_recipe(path: Path) -> Recipe:
    """Paths in a recipe start from its own folder."""
    recipe = decode_recipe(path, Recipe)
    data = replace(recipe.data, synthetic=tuple(str(path.parent / name) for name in recipe.data.synthetic))
    return replace(recipe, start=located(recipe.start, path.parent), prompts=located(recipe.prompts, path.parent), data=data)
