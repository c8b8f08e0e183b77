"""Explanations that a language model writes for the demonstrations, once, and the ways of choosing among them."""

import hashlib
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np
import torch
import transformers
from tqdm import tqdm

from mhscore.bundle import Bundle, LanguageModelComponent
from mhscore.encoder import Floats
from mhscore.explain import prompts, wording
from mhscore.explain.demonstrations import Demonstration, Library, Retriever, text_vectors
from mhscore.explain.ranking import rank, relevance, unit
from mhscore.private_files import replacing
from mhscore.scorer import Scorer
from mhscore_train.model import best_device
from mhscore_train.recipe import BUILD
from mhscore_train.screening.pretrained import pretrained

if TYPE_CHECKING:
    from mhscore.llm.engine import LanguageModel

STORED = BUILD / "exdora" / "explained.json"
_SHOTS = 2
_TEXTS_A_CALL = 5  # their candidates fill the engine's sequences


class Drafted(msgspec.Struct, frozen=True):
    """A text's candidate explanations in the order generated, with the demonstrations that led to them."""

    text: str
    topic: str
    shots: list[str]
    drafts: list[str]


class Explained(msgspec.Struct, frozen=True):
    generator: str
    library: Library
    drafted: dict[int, Drafted]  # for the demonstrations of depression, and of nothing


class Case(NamedTuple):
    text: str
    topic: str
    present: bool


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:16]


def stored() -> Explained:
    return msgspec.json.decode(STORED.read_bytes(), type=Explained)


class Generator:
    """A language model's bundle. What it writes is kept in `folder`, so nothing is written twice."""

    def __init__(self, bundle: str, folder: Path) -> None:
        self.scorer = Scorer(Bundle.open(bundle), "cpu")
        self.retriever = Retriever(self.scorer.bundle)
        component = self.scorer.bundle.component(LanguageModelComponent)
        self.name = component.name if component else bundle
        self._folder = folder

    @cached_property
    def _model(self) -> "LanguageModel":
        from mhscore.llm.engine import load_model

        return load_model(self.scorer.bundle, self.scorer.threads, on_gpu=True)

    def explained(self) -> Explained:
        library = self.retriever.library
        chosen = {at: one for at, one in enumerate(library.demonstrations) if one.signal in ("depression", None)}
        drafted = self.drafted([Case(one.text, "depression", bool(one.signal)) for one in chosen.values()])
        return Explained(self.name, library, dict(zip(chosen, drafted, strict=True)))

    def drafted(self, cases: Sequence[Case]) -> list[Drafted]:
        ranked = self.retriever.ranked(text_vectors(self.scorer.pipeline, [case.text for case in cases]))
        requests = [_request(case, best_first) for case, best_first in zip(cases, ranked, strict=True)]
        starts = tqdm(range(0, len(cases), _TEXTS_A_CALL), "Writing explanations", leave=False, disable=None)
        texts = iter([text for start in starts for text in self._written(requests[start : start + _TEXTS_A_CALL])])
        return [
            Drafted(
                case.text,
                case.topic,
                [one.text for one in asked.demonstrations],
                [next(texts) for _ in range(prompts.CANDIDATES)],
            )
            for case, asked in zip(cases, requests, strict=True)
        ]

    def _written(self, requests: Sequence[prompts.Request]) -> list[str]:
        path = self._folder / f"written-{digest(self.scorer.bundle.sha256, requests)}.json"
        if not path.exists():
            replies = prompts.write(self._model, [one for one in requests for _ in range(prompts.CANDIDATES)])
            with replacing(path) as file:
                file.write(msgspec.json.encode(replies))
        return msgspec.json.decode(path.read_bytes(), type=list[str])


def _request(case: Case, best_first: Sequence[Demonstration]) -> prompts.Request:
    shots = [one for one in best_first if bool(one.signal) == case.present and one.text != case.text][:_SHOTS]
    return prompts.Request(case.text, case.topic if case.present else f"no {case.topic}", shots)


class Ranker:
    """Ranks with a sentence-transformers model, as the paper does."""

    def __init__(self, name: str) -> None:
        model, self._tokenizer = pretrained(transformers.AutoModel, name)
        self._model = model.to(best_device()).eval()
        self._vector = cache(self._mean_state)

    def ranked(self, one: Drafted, as_generated: bool = False) -> list[str]:
        drafts, shots, criteria = map(self._vectors, (one.drafts, one.shots, wording.TOPICS[one.topic].criteria))
        relevances = relevance(drafts, self._vector(one.text), shots, criteria)
        return [one.drafts[at] for at, _ in rank(drafts, relevances, as_generated)]

    def _vectors(self, texts: Sequence[str]) -> Floats:
        return np.stack([self._vector(text) for text in texts])

    @torch.no_grad()
    def _mean_state(self, text: str) -> Floats:
        inputs = self._tokenizer(text, truncation=True, max_length=512, return_tensors="pt").to(self._model.device)
        return unit(self._model(**inputs).last_hidden_state[0].mean(0).cpu().numpy())
