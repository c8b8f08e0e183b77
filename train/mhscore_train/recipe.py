"""A TOML recipe: what to start from, what to learn from, and how."""

from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from mhscore.errors import MhscoreError

BUILD = Path(__file__).with_name("build")

Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(gt=0)]
Count = Annotated[int, Meta(gt=0)]
Kind = TypeVar("Kind")


class Corpus(Struct, frozen=True, forbid_unknown_fields=True):
    loader: str
    path: str = ""
    credit: str = ""
    tags: str = ""  # sentence labels kept apart from the text
    share: Positive = 1.0  # how often each record is seen in an epoch
    least_tokens: int = 0  # raises `share` until an epoch holds this many
    quiet_share: Share = 1.0  # multiplies `share` for text that has no finding
    label_weight: Annotated[float, Meta(ge=0)] = 1.0  # of whole-record labels, against sentence labels
    untagged: Annotated[int, Meta(ge=0)] | None = None  # at most this many records that lack sentence labels
    filler: bool = False  # its quiet sentences may surround other passages
    spoken: bool = False  # recast its passages as conversations
    text_field: str | None = None
    person_field: str | None = None


class Training(Struct, frozen=True, forbid_unknown_fields=True):
    epochs: Count = 3
    learning_rate: Positive = 5e-5
    head_learning_rate: Positive = 1e-3
    batch_tokens: Count = 2048
    surround: Share = 0.25
    combine: Share = 0.12
    reword: Share = 0.3
    teacher_weight: Share = 0.5
    teacher_vector_weight: Annotated[float, Meta(ge=0)] = 4.0
    keep: Annotated[float, Meta(gt=0, le=1)] = 1.0  # the share of the encoder's work that pruning leaves
    anchor: bool = False  # go on reading plain text as the starting model does
    save_every: Count = 300

    @property
    def has_original(self) -> bool:
        return self.anchor or self.keep < 1


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(pattern=r"^[\w.-]+$")]
    start: str
    corpus: Annotated[list[Corpus], Meta(min_length=1)]
    seed: int = 0
    teacher: str = ""
    training: Training = Training()
    thresholds: dict[str, float] = {}


def find_recipe(name: str) -> Path:
    """A recipe file, or the built-in recipe of that name."""
    built_in = {path.stem: path for pattern in ("*.toml", "*/*.toml") for path in BUILD.glob(pattern)}
    if not Path(name).is_file() and name not in built_in:
        raise MhscoreError(f"{name} is neither a file nor a built-in recipe ({', '.join(sorted(built_in))}).")
    return Path(name) if Path(name).is_file() else built_in[name]


def decode_recipe(path: Path, kind: type[Kind]) -> Kind:
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise MhscoreError(f"The recipe {path} is not valid: {error}.") from None


def load_recipe(name: str) -> tuple[Recipe, Path]:
    """Return a recipe with the folder that its paths start from."""
    path = find_recipe(name)
    return decode_recipe(path, Recipe), path.parent


def located(name: str, recipe_folder: Path) -> str:
    """A path from the recipe's folder, if there is one; otherwise a name."""
    return str((recipe_folder / name).absolute()) if name != "starter" and (recipe_folder / name).exists() else name
