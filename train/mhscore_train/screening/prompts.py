"""Prompt files: a table for each target, with its question."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from mhscore.classifiers.protocol import TARGETS
from mhscore.classifiers.spec import TEXT_PLACE, Prompt
from mhscore.errors import MhscoreError
from mhscore_train.recipe import BUILD, decode_recipe

_BUILT_IN = BUILD / "screening" / "prompts"


def load_prompts(name: str, targets: Sequence[str] = ()) -> dict[str, Prompt]:
    """`name` is a file or a built-in version. With no targets, return all that it has."""
    path = Path(name) if Path(name).is_file() else _BUILT_IN / f"{name}.toml"
    if not path.is_file():
        built_in = ", ".join(sorted(file.stem for file in _BUILT_IN.iterdir()))
        raise MhscoreError(f"{name} is neither a file nor a built-in set of prompts ({built_in}).")
    found, prompts = decode_recipe(path, dict[str, Prompt]), {}
    if not found or not found.keys() <= TARGETS.keys():
        raise MhscoreError(f"The prompts {name} must be tables named among {', '.join(TARGETS)}.")
    for target in targets or found:
        if not (prompt := found.get(target)):
            raise MhscoreError(f"The prompts {name} have no question for {target}; they have {', '.join(found)}.")
        levels = len(TARGETS[target])
        answers = prompt.answers or tuple(map(str, range(levels)))
        if prompt.question.count(TEXT_PLACE) != 1 or len(answers) != levels or not all(map(str.strip, answers)):
            raise MhscoreError(f"The prompt for {target} in {name} must hold {TEXT_PLACE} once, and have {levels} answers.")
        prompts[target] = replace(prompt, answers=answers)
    return prompts
