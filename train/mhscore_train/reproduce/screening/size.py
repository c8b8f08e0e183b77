"""The scale of a reproduction: which models, and how much of each corpus."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from mhscore.errors import MhscoreError
from mhscore_train.recipe import BUILD, Count, decode_recipe
from mhscore_train.screening.recipe import Data, Grid, Training

Model = Literal["bert", "distilbert", "roberta", "distilroberta", "xlnet", "xgboost", "prompt", "lora", "augmented", "strongest"]
PartName = Literal[
    "item_encoders",
    "item_trees",
    "item_prompts",
    "phq4_encoder",
    "phq4_prompt",
    "phq4_lora",
    "depression_augmented",
    "stress_augmented",
    "stress_encoders",
    "stress_trees",
    "stress_prompt",
    "stress_lora",
    "stress_strongest",
    "reddit",
]


class Part(Struct, frozen=True, forbid_unknown_fields=True):
    """The sections of a recipe, for one group of runs."""

    data: Data = Data()
    training: Training = Training()
    grid: Grid = Grid()
    test_people: Count | None = None
    synthetic: dict[str, Count] = {}  # how many texts stand for each of the paper's amounts


class Size(Struct, frozen=True, forbid_unknown_fields=True):
    start: dict[Model, str]  # a model that is left out is not run
    part: dict[PartName, Part] = {}


def load_size(name: str) -> Size:
    path = Path(name) if Path(name).is_file() else BUILD / "screening" / "sizes" / f"{name}.toml"
    if not path.is_file():
        raise MhscoreError(f"The size {name} is neither a file, two-cores nor paper.")
    return decode_recipe(path, Size)
