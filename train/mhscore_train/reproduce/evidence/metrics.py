"""The shared task's metrics, for one person."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
import transformers

from mhscore.backends.sessions import first_line
from mhscore.encoder import Floats
from mhscore.errors import MhscoreError
from mhscore.explain.ranking import unit
from mhscore.people.similarity import bert_score
from mhscore_train.labelled_people import sentences
from mhscore_train.model import autocast, best_device

_PAIRS_A_CALL = 16


def _load(kind: Any, name: str, **options: Any) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.AutoTokenizer.from_pretrained(name), kind.from_pretrained(name, **options).to(best_device()).eval()
    except (OSError, ValueError) as error:
        raise MhscoreError(f"Cannot load {name}: {first_line(error)}") from None


class SpanJudge:
    def __init__(self, name: str, layer: int) -> None:
        self._tokenizer, self._model = _load(transformers.AutoModel, name, num_hidden_layers=layer)
        self._vectors = cache(self._token_vectors)

    def judge(self, gold: Sequence[str], found: Sequence[str]) -> tuple[float, float, float]:
        """Recall, precision and weighted recall. Finding nothing scores zero."""
        if not found:
            return 0.0, 0.0, 0.0
        scores = np.array([[bert_score(self._vectors(ours), self._vectors(span)) for ours in found] for span in gold])
        recall, precision = float(scores.max(1).mean()), float(scores.max(0).mean())
        wanted, given = (len(" ".join(spans).split()) for spans in (gold, found))
        return recall, precision, recall * min(1, wanted / given)

    @torch.no_grad()
    def _token_vectors(self, text: str) -> Floats:
        inputs = self._tokenizer(text, truncation=True, max_length=512, return_tensors="pt").to(self._model.device)
        with autocast(self._model.device):
            return unit(self._model(**inputs).last_hidden_state[0, 1:-1].float().cpu().numpy())


class SummaryJudge:
    def __init__(self, name: str) -> None:
        self._tokenizer, self._model = _load(transformers.AutoModelForSequenceClassification, name)
        labels = {label.lower(): number for number, label in self._model.config.id2label.items()}
        if "contradiction" not in labels:
            raise MhscoreError(f"{name} is not an inference model: it has no contradiction label.")
        self._contradiction = labels["contradiction"]
        self._known: dict[tuple[str, str], float] = {}

    def judge(self, gold: str, found: str) -> tuple[float, float]:
        """Consistency and maximum contradiction, with each gold sentence as a premise."""
        pairs = [[(premise, claim) for premise in sentences(gold)] for claim in sentences(found)]
        self._learn(list(dict.fromkeys(pair for row in pairs for pair in row if pair not in self._known)))
        contradictions = np.array([[self._known[pair] for pair in row] for row in pairs])
        return 1 - float(contradictions.mean()), float(contradictions.max(1).mean())

    @torch.no_grad()
    def _learn(self, pairs: list[tuple[str, str]]) -> None:
        for start in range(0, len(pairs), _PAIRS_A_CALL):
            batch = pairs[start : start + _PAIRS_A_CALL]
            inputs = self._tokenizer(batch, padding=True, truncation=True, max_length=512, return_tensors="pt")
            with autocast(self._model.device):
                logits = self._model(**inputs.to(self._model.device)).logits
            self._known.update(zip(batch, logits.float().softmax(-1)[:, self._contradiction].tolist(), strict=True))
