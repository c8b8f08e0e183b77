"""Train, compile and test one model at a time. Each step is kept under a name that says what it came from."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mhscore import layout
from mhscore.bundle import Bundle
from mhscore.classifiers.spec import Family, Reading
from mhscore.errors import MhscoreError
from mhscore.private_files import replacing
from mhscore_train.reproduce.screening.size import Model, Part, PartName, Size
from mhscore_train.screening import run
from mhscore_train.screening.measure import Measured, measure
from mhscore_train.screening.prompts import load_prompts
from mhscore_train.screening.recipe import Recipe
from mhscore_train.screening.samples import Dataset

Export = Callable[[Path, Path], Bundle]  # from a checkpoint to a bundle's folder
NOT_AT_THIS_SIZE = "Not run at this size."

_FAMILIES: dict[Model, Family] = {"xgboost": "trees", "prompt": "prompt", "lora": "lora"}


@dataclass(frozen=True)
class Job:
    name: str
    model: Model
    part: PartName
    prompts: str = "direct"
    reading: Reading = "logits"
    strategies: Sequence[str] = ()
    amount: str = ""  # of synthetic text for each strategy, as the paper counts it
    timed: bool = False  # and so its bundle is kept


class Runner:
    def __init__(self, size: Size, folder: Path, export: Export) -> None:
        self.size, self._folder, self._export = size, folder.absolute(), export
        self.failures: dict[str, str] = {}
        for name in ("results", "synthetic"):
            (folder / name).mkdir(mode=0o700, parents=True, exist_ok=True)

    def outcome(self, job: Job, dataset: Dataset, targets: Sequence[str]) -> Measured | str:
        """A model that cannot be had, or is refused, costs its own row alone."""
        part = self.size.part.get(job.part, Part())
        if job.model not in self.size.start or (job.strategies and job.amount not in part.synthetic):
            return NOT_AT_THIS_SIZE
        if job.name not in self.failures:
            try:
                return self._measured(job, part, dataset, tuple(targets))
            except MhscoreError as error:
                self.failures[job.name] = str(error)
        return "Failed; see the notes."

    def _measured(self, job: Job, part: Part, dataset: Dataset, targets: tuple[str, ...]) -> Measured:
        files = tuple(
            self._synthetic(strategy, part.synthetic[job.amount], part, dataset, targets[0]) for strategy in job.strategies
        )
        # Nothing is chosen on held-out people here, so none are held out.
        data = replace(part.data, development=0, synthetic=files)
        recipe = Recipe(_FAMILIES.get(job.model, "encoder"), job.name, self.size.start[job.model], targets)
        recipe = replace(recipe, prompts=job.prompts, reading=job.reading, data=data, training=part.training, grid=part.grid)
        name, tested = _name(recipe, dataset), dataset.part("test", part.test_people)
        result = self._folder / "results" / f"{name}-{_digest(tested)}.json"
        if not result.exists():
            bundle = self._bundle(name, replace(recipe, start=str(self._gguf)) if job.model == "prompt" else recipe, dataset)
            with replacing(result) as file:
                file.write(msgspec.json.encode(measure(bundle, tested, job.timed)))
            if not job.timed:
                shutil.rmtree(bundle.folder)
        return msgspec.json.decode(result.read_bytes(), type=Measured)

    def _bundle(self, name: str, recipe: Recipe, dataset: Dataset | None) -> Bundle:
        checkpoint, bundle = self._folder / "checkpoints" / name, self._folder / "bundles" / name
        if bundle.exists():
            return Bundle.open(bundle)
        if not (checkpoint / layout.CLASSIFIER_SPEC).exists():
            run.train(recipe, dataset, checkpoint)
        return self._export(checkpoint, bundle)

    @cached_property
    def _gguf(self) -> Path:
        """The language model, converted and checked once for every prompt and all synthetic text."""
        if "prompt" not in self.size.start:
            raise MhscoreError("Synthetic text needs the size's prompt model.")
        recipe = Recipe("prompt", "language-model", self.size.start["prompt"], ("stress",))
        return self._bundle(_name(recipe, None), recipe, None).verified(layout.CLASSIFIER_GGUF)

    def _synthetic(self, strategy: str, count: int, part: Part, dataset: Dataset, target: str) -> str:
        from mhscore_train.screening.strategies import Strategy
        from mhscore_train.screening.synthesise import synthesise

        model, shown = self.size.start.get("prompt", ""), dataset.part("train", part.data.people)
        path = self._folder / "synthetic" / f"{target}-{strategy}-{count}-{_digest([model, shown])}.jsonl"
        if not path.exists():
            synthesise(self._gguf, Path(model).name, Strategy(strategy, target, shown, 0), dataset.samples, count, path)
        return str(path)


def _name(recipe: Recipe, dataset: Dataset | None) -> str:
    key = run.fingerprint(*run.material(recipe, dataset)[:2])
    if recipe.family in ("prompt", "lora"):
        key = _digest([key, load_prompts(recipe.prompts, recipe.targets)])
    return f"{recipe.name}-{key[:8]}"


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:8]
