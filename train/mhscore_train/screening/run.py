"""Recipe and labelled data to checkpoint, and a checkpoint back to a classifier."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
import torch
from msgspec.structs import replace

from mhscore import layout
from mhscore.classifiers.chunked import ChunkClassifier, ChunkModel
from mhscore.classifiers.chunks import Tokenise, chunks
from mhscore.classifiers.spec import ChunkSpec
from mhscore.errors import MhscoreError, UsageError
from mhscore.private_files import replacing
from mhscore.spec import Source
from mhscore_train.loop import STATE
from mhscore_train.run import refuse_finished
from mhscore_train.screening.encoder import ChunkEncoder
from mhscore_train.screening.loop import UNLABELLED, Chunk, fit
from mhscore_train.screening.pretrained import check_start
from mhscore_train.screening.prompts import load_prompts
from mhscore_train.screening.recipe import Recipe
from mhscore_train.screening.samples import Dataset, Sample, training_samples
from mhscore_train.screening.synthetic import CREDIT, read_synthetic


def fingerprint(recipe: Recipe, samples: Sequence[Sample]) -> str:
    return hashlib.sha256(msgspec.json.encode([recipe, samples], order="sorted")).hexdigest()


def material(recipe: Recipe, dataset: Dataset | None) -> tuple[Recipe, list[Sample], tuple[Source, ...]]:
    """The recipe with its targets settled, and what it learns from. Every check of the labels happens here."""
    if recipe.family == "prompt":
        return replace(recipe, targets=tuple(load_prompts(recipe.prompts, recipe.targets))), [], ()
    if not dataset:
        raise UsageError(f"The recipe {recipe.name} needs --data: a labelled file, or a corpus's folder.")
    dataset = dataset.with_development(recipe.data.development)
    recipe = replace(recipe, targets=recipe.targets or dataset.targets)
    samples = training_samples(dataset, recipe.targets, recipe.data.people, recipe.seed)
    added = read_synthetic([Path(name) for name in recipe.data.synthetic], dataset, recipe.targets)
    sources = [Source(dataset.name, dataset.credit, len(samples)), Source("synthetic", CREDIT, len(added))]
    return recipe, samples + added, tuple(source for source in sources if source.records)


def train(recipe: Recipe, dataset: Dataset | None, folder: Path, overwrite: bool = False) -> ChunkSpec:
    refuse_finished(folder, overwrite)
    recipe, samples, sources = material(recipe, dataset)
    prompts = load_prompts(recipe.prompts, recipe.targets) if recipe.family in ("prompt", "lora") else {}
    start = str(Path(recipe.start).absolute()) if Path(recipe.start).exists() else recipe.start
    spec = ChunkSpec(recipe.family, recipe.name, start, recipe.targets, recipe.data.chunk_words, recipe.data.pooling, sources)
    spec = replace(spec, prompts=prompts, reading=recipe.reading, development=recipe.data.development)
    spec = replace(spec, text_field=recipe.data.text_field, person_field=recipe.data.person_field)
    if recipe.family != "prompt":
        check_start(start)  # before anything is replaced

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in (layout.CLASSIFIER_SPEC, layout.SPEC, STATE) if overwrite else ():
        (folder / name).unlink(missing_ok=True)
    torch.manual_seed(recipe.seed)
    run = fingerprint(recipe, samples)
    if recipe.family == "encoder":
        encoder = ChunkEncoder.start(start, recipe.targets, folder)
        encoder.freeze(recipe.training.frozen_layers)
        fit(encoder, _chunks(samples, recipe, encoder.tokenise), recipe, folder, run)
        encoder.save(folder)
    elif recipe.family == "trees":
        from mhscore_train.screening.trees import grow

        embedder = ChunkEncoder.start(start, (), folder)
        spec = replace(spec, chosen=grow(embedder, _chunks(samples, recipe, embedder.tokenise), recipe, folder, run))
        embedder.save(folder)
    elif recipe.family == "lora":
        from mhscore_train.screening.answering import AnsweringModel

        answering = AnsweringModel(start, prompts, to_train=True)
        answering.add_adapter(recipe.training.rank, recipe.training.frozen_layers)
        fit(answering, _chunks(samples, recipe, answering.tokenise), recipe, folder, run)
        answering.model.save_pretrained(folder, save_embedding_layers=False)
    with replacing(folder / layout.CLASSIFIER_SPEC) as file:
        file.write(msgspec.json.format(msgspec.json.encode(spec)))
    (folder / STATE).unlink(missing_ok=True)
    return spec


def _chunks(samples: Sequence[Sample], recipe: Recipe, tokenise: Tokenise) -> list[Chunk]:
    """Each chunk takes its text's labels."""
    return [
        Chunk(tokens, sample.person, [sample.labels.get(target, UNLABELLED) for target in recipe.targets])
        for sample in samples
        for _, tokens in [*chunks(sample.text, recipe.data.chunk_words, tokenise)][: recipe.data.first_chunks]
    ]


def read_spec(checkpoint: Path) -> ChunkSpec:
    try:
        return msgspec.json.decode((checkpoint / layout.CLASSIFIER_SPEC).read_bytes(), type=ChunkSpec)
    except (OSError, msgspec.DecodeError) as error:
        raise MhscoreError(f"{checkpoint} is not a finished checkpoint: {error}.") from None


def uncompiled(checkpoint: Path) -> ChunkClassifier | None:
    """The checkpoint run by the libraries that trained it. A ready-made GGUF file has no such form."""
    spec = read_spec(checkpoint)
    model: ChunkModel
    if spec.family == "encoder":
        model = ChunkEncoder.load(checkpoint, spec.targets)
    elif spec.family == "trees":
        from mhscore_train.screening.trees import BoostedModel

        model = BoostedModel(checkpoint, spec.targets)
    elif Path(spec.start).is_file():
        return None
    else:
        from mhscore_train.screening.answering import AnsweringModel

        model = AnsweringModel(spec.start, spec.prompts, checkpoint if spec.family == "lora" else None)
    return ChunkClassifier(spec, model)
