"""The papers' models. A recipe, and then its checkpoint, names a family; this says which module trains and exports it."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

import msgspec

from mhscore import layout
from mhscore.errors import MhscoreError
from mhscore_cli import options

if TYPE_CHECKING:
    from mhscore.bundle import Bundle

_MODULES = {
    **dict.fromkeys(("encoder", "trees", "prompt", "lora"), "mhscore_cli.screening"),
    "exdora": "mhscore_cli.exdora",
}
_CHECK_TEXTS = 150


class Description(msgspec.Struct):
    family: str
    name: str


class Family(Protocol):
    def train(self, recipe: Path, data: Path | None, output: Path | None, overwrite: bool) -> Path:
        """Return the folder of a checkpoint whose `layout.CLASSIFIER_SPEC` holds at least a `Description`."""

    def export(
        self, checkpoint: Path, base: "Bundle", output: Path, check_texts: list[str], quantisation: str | None, overwrite: bool
    ) -> "Bundle":
        """`quantisation` names a GGUF type, or is None if nothing may be quantised."""


def family(name: object) -> Family:
    if not isinstance(name, str) or name not in _MODULES:
        raise MhscoreError(f"The family {name} is unknown; use one of {', '.join(_MODULES)}.")
    with options.needs_extra("export"):
        return cast(Family, import_module(_MODULES[name]))


def read_description(checkpoint: Path) -> Description:
    try:
        return msgspec.json.decode((checkpoint / layout.CLASSIFIER_SPEC).read_bytes(), type=Description)
    except msgspec.DecodeError as error:
        raise MhscoreError(f"{checkpoint} is not a finished checkpoint: {error}.") from None


def check_texts() -> list[str]:
    """Invented passages, on which a compiled classifier must agree with its checkpoint."""
    with options.needs_extra("export"):
        from mhscore_train.passages import load_passages
        from mhscore_train.recipe import BUILD

    passages = [example.text for example in load_passages(BUILD / "passages", ("dev",))]
    return passages[:: -(-len(passages) // _CHECK_TEXTS)]
