"""Add a language model, the knowledge chosen for it and its demonstration retriever to a copy of a bundle."""

import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from mhscore import layout
from mhscore.backends.sessions import first_line
from mhscore.bundle import Bundle, KnowledgeComponent, LanguageModelComponent, RetrieverComponent, new_bundle, write_manifest
from mhscore.encoder import Floats
from mhscore.errors import MhscoreError, UsageError
from mhscore.explain.demonstrations import Library
from mhscore.llm.engine import LanguageModel, load_model
from mhscore.people.knowledge import LabelledPerson, generate_knowledge, select_knowledge, write_knowledge
from mhscore.scorer import usable_cores
from mhscore_export.gguf_file import ELSEWHERE, quantise_gguf, refuse_unsupported, write_gguf
from mhscore_export.retriever import write_retriever

MOST_DIVERGENCE = 0.25  # mean Kullback-Leibler divergence of the next token, in nats
_OwnComponent = LanguageModelComponent | KnowledgeComponent | RetrieverComponent
_CHECK_TEXTS = (
    "Seen on 12/03/2024, BP 128/76. She says she's been low for 6 weeks and doesn't sleep; no thoughts of suicide.",
    "I can't keep up at work any more.\n\nMy sister thinks that I should talk to somebody about the café and the debts.",
)


@dataclass(frozen=True)
class Source:
    path: Path  # a Hugging Face folder or name, or a GGUF file that is taken as it is
    adapter: Path | None = None
    quantisation: str = "Q4_K_M"


@dataclass(frozen=True)
class Selection:
    people: Sequence[LabelledPerson]
    described: str
    candidates: int


Teach = Callable[[LanguageModel], tuple[Library, Floats, Floats]]


def add_language_model(
    source: Source, base: Bundle, selection: Selection, target: Path, overwrite: bool = False, teach: Teach | None = None
) -> Bundle:
    """Nothing is left at `target` unless the quantised model agrees with the original."""
    with new_bundle(target, overwrite) as folder:
        for name in base.manifest.files.keys() - {
            layout.LANGUAGE_MODEL,
            layout.KNOWLEDGE,
            layout.RETRIEVER,
            layout.DEMONSTRATIONS,
        }:
            shutil.copyfile(base.folder / name, folder / name)
        file = folder / layout.LANGUAGE_MODEL
        parity: dict[str, float] = {}
        if source.path.is_file():
            if source.adapter:
                raise UsageError("An adapter can be merged into a Hugging Face folder, but not into a GGUF file.")
            compiled = LanguageModel(source.path, usable_cores())
            shutil.copyfile(source.path, file)
        else:
            compiled, parity = _converted(source, file)
        candidates = generate_knowledge(compiled, selection.candidates)
        write_knowledge(folder / layout.KNOWLEDGE, select_knowledge(compiled, candidates, selection.people))
        components = (
            *(one for one in base.manifest.components if not isinstance(one, _OwnComponent)),
            LanguageModelComponent(layout.LANGUAGE_MODEL, os.path.basename(os.path.abspath(source.path)), parity),
            KnowledgeComponent(layout.KNOWLEDGE, selection.described),
            *([write_retriever(folder, *teach(compiled))] if teach else []),
        )
        # The encoder is unchanged, so marks made on the base bundle's scores still hold.
        origins = (*base.manifest.calibrated_from, base.id)
        write_manifest(folder, replace(base.manifest, components=components, calibrated_from=origins))
    return Bundle.open(target)


def add_retriever(base: Bundle, teach: Teach, target: Path, overwrite: bool = False) -> Bundle:
    """For a bundle that has a language model already. Its knowledge stays as it was chosen."""
    with new_bundle(target, overwrite) as folder:
        for name in base.manifest.files:
            shutil.copyfile(base.folder / name, folder / name)
        retriever = write_retriever(folder, *teach(load_model(base, usable_cores(), on_gpu=True)))
        components = (*(one for one in base.manifest.components if not isinstance(one, RetrieverComponent)), retriever)
        origins = (*base.manifest.calibrated_from, base.id)
        write_manifest(folder, replace(base.manifest, components=components, calibrated_from=origins))
    return Bundle.open(target)


def convert(source: Source, file: Path) -> tuple[Any, Any]:
    """Write the GGUF file, and return the model and tokenizer that it was made from."""
    model, tokenizer = _original(source)
    unquantised = file.with_suffix(".f16")
    write_gguf(model, tokenizer, unquantised)
    quantise_gguf(unquantised, file, source.quantisation)
    unquantised.unlink()
    return model, tokenizer


def _converted(source: Source, file: Path) -> tuple[LanguageModel, dict[str, float]]:
    model, tokenizer = convert(source, file)
    compiled = LanguageModel(file, usable_cores())
    return compiled, check_language_model(compiled, model, tokenizer)


def _original(source: Source) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(source.path)
        refuse_unsupported(transformers.AutoConfig.from_pretrained(source.path), tokenizer)
        # In bfloat16, merging would round much of an adapter away.
        model: Any = transformers.AutoModelForCausalLM.from_pretrained(source.path, dtype="float32" if source.adapter else "auto")
        if source.adapter:
            import peft

            model = peft.PeftModel.from_pretrained(model, source.adapter, local_files_only=True).merge_and_unload()
    except (OSError, ValueError, RuntimeError) as error:
        raise MhscoreError(f"Cannot load the language model: {first_line(error)}") from None
    return model.eval(), tokenizer


@torch.no_grad()
def check_language_model(compiled: LanguageModel, original: Any, tokenizer: Any) -> dict[str, float]:
    divergences, agreed = [], []
    for text in _CHECK_TEXTS:
        if compiled.vocabulary.tokens(text) != tokenizer.encode(text, add_special_tokens=False):
            raise MhscoreError(f"The converted model is refused, since it reads text as other tokens; {ELSEWHERE}.")
        tokens, own = compiled.vocabulary.chat([text]), len(compiled.vocabulary.tokens(text))
        expected = original(torch.tensor([tokens])).logits[0, -own:].float().log_softmax(-1)
        prefixes = [tokens[:end] for end in range(len(tokens) - own + 1, len(tokens) + 1)]
        actual = torch.from_numpy(np.stack([*compiled.next_logits(prefixes)])).log_softmax(-1)
        divergences += (expected.exp() * (expected - actual)).sum(-1).tolist()
        agreed += (expected.argmax(-1) == actual.argmax(-1)).tolist()
    divergence = float(np.mean(divergences))
    if not divergence <= MOST_DIVERGENCE:
        raise MhscoreError(
            f"The converted model is refused: its predictions diverge from the original's by {divergence:.2f} "
            f"({MOST_DIVERGENCE} allowed); try --quantisation Q8_0."
        )
    return {"tokens": len(agreed), "divergence": round(divergence, 4), "top_token_agreement": round(float(np.mean(agreed)), 4)}
