"""Recipe to checkpoint, and a checkpoint back to a model."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec
import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from mhscore import layout
from mhscore.classifiers.chunks import tokeniser
from mhscore.classifiers.speaker_aware import SpeakerAwareClassifier
from mhscore.classifiers.spec import SpeakerSpec
from mhscore.classifiers.utterances import Utterance
from mhscore.errors import MhscoreError
from mhscore.spec import Source
from mhscore_train.exdora.backbone import Backbone, Inputs
from mhscore_train.exdora.explained import Generator, stored
from mhscore_train.exdora.model import Classifier, Compiled
from mhscore_train.exdora.recipe import Recipe
from mhscore_train.exdora.trainer import Trainer
from mhscore_train.exdora.tuning import Condition, Tuner

_WORK = "unfinished"
_CREDITS = {
    "meld": "Poria et al., 2019; research only",
    "annomi": "Wu et al., 2022; research only",
    "rsdd": "Yates et al., 2017; under agreement",
    "erisk": "Losada and Crestani, 2016; under agreement",
    "ltedi2022": "Kayalvizhi and Thenmozhi, 2022; research only",
    "depseverity": "Naseem et al., 2022; research only",
    "goemotions": "Demszky et al., 2020; CC BY 4.0",
    "passages": "Invented for this project; model-written and model-labelled",
}


def train(recipe: Recipe, data: Path | None, folder: Path, overwrite: bool = False) -> tuple[Trainer, Tuner]:
    if (folder / layout.MANIFEST).exists() or (folder / layout.SPEC).exists():
        raise MhscoreError(f"{folder} holds another kind of model; name another folder for the checkpoint.")
    if (folder / layout.CLASSIFIER_SPEC).exists() and not (folder / _WORK).exists() and not overwrite:
        raise MhscoreError(f"{folder} holds a finished checkpoint; pass --overwrite to replace it.")
    generator = Generator(recipe.generator, folder / _WORK) if recipe.generator else None
    trainer = Trainer(recipe, data, folder / _WORK)
    explained, condition = generator.explained() if generator else stored(), Condition(recipe.shots, recipe.explanations)
    tuner = trainer.tuned(recipe.soft_tokens, [explained], [condition])

    compiled = Compiled(tuner.model, tuner.bank(condition), recipe.shots, recipe.head)
    save_file({name: weight.cpu().contiguous() for name, weight in compiled.state_dict().items()}, folder / layout.WEIGHTS)
    trainer.config.to_json_file(folder / layout.CONFIG)
    shutil.copyfile(trainer.folder / layout.TOKENIZER, folder / layout.TOKENIZER)
    (folder / layout.CLASSIFIER_SPEC).write_bytes(msgspec.json.format(msgspec.json.encode(_spec(trainer, explained.generator))))
    shutil.rmtree(trainer.folder)
    return trainer, tuner


def _spec(trainer: Trainer, generator: str) -> SpeakerSpec:
    recipe, counts = trainer.recipe, {name: len(dialogues) for name, dialogues in trainer.dialogues.items()}
    counts |= {name: sum(one.split == "train" for one in authors) for name, authors in trainer.writers.by_corpus.items()}
    return SpeakerSpec(
        family=recipe.family,
        name=recipe.name,
        start=Path(recipe.start).name if Path(recipe.start).exists() else recipe.start,
        head=recipe.head,
        chunk_words=recipe.words,
        soft_tokens=recipe.soft_tokens,
        shots=recipe.shots,
        explanations=recipe.explanations,
        generator=generator,
        sources=tuple(Source(name, _CREDITS[name], count) for name, count in counts.items()),
    )


def uncompiled(folder: Path) -> tuple[Compiled, SpeakerAwareClassifier]:
    """The checkpoint's module on the CPU, and a classifier that runs it."""
    try:
        spec = msgspec.json.decode((folder / layout.CLASSIFIER_SPEC).read_bytes(), type=SpeakerSpec)
        weights = load_file(folder / layout.WEIGHTS)
        encoder = transformers.AutoModel.from_config(transformers.AutoConfig.from_pretrained(folder))
        classifier = Classifier(Backbone(encoder, 0, spec.soft_tokens), weights["bank"].shape[1])
        module = Compiled(classifier, weights["bank"], spec.shots, spec.head).cpu().eval()
        module.load_state_dict(weights)
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError):
        raise MhscoreError(f"{folder} is not a finished checkpoint; train it again.") from None

    @torch.no_grad()
    def read(said: Sequence[Utterance]) -> list[float]:
        return list(module(*(one.cpu() for one in Inputs.of(said))).tolist())

    return module, SpeakerAwareClassifier(spec, tokeniser(folder / layout.TOKENIZER), read)
