"""A recipe's two stages. Their state lies in one folder, named by what it depends on."""

from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import torch
import transformers

from mhscore import layout
from mhscore.classifiers.chunks import tokeniser
from mhscore_train.exdora.backbone import Backbone
from mhscore_train.exdora.conversations import Writers
from mhscore_train.exdora.explained import Explained, Ranker, digest
from mhscore_train.exdora.loop import optimise
from mhscore_train.exdora.recipe import Recipe
from mhscore_train.exdora.source import SourceModel, exchanges, load_dialogues
from mhscore_train.exdora.tuning import Condition, Tuner
from mhscore_train.screening.pretrained import pretrained

_MOST_TOKENS = 128  # of an utterance in training; only links and the like come near it


class Trainer:
    def __init__(self, recipe: Recipe, data: Path | None, folder: Path) -> None:
        self.recipe, self.folder = recipe, folder
        self.dialogues = load_dialogues(data, "train")
        self.writers = Writers(recipe, data)
        self.conversations = self.writers.for_training()
        self._exchanges = [*islice(exchanges(self.dialogues, recipe), recipe.source.conversations)]
        encoder, self._tokenizer = pretrained(transformers.AutoModel, recipe.start)
        self.config = encoder.config
        self.ranker = Ranker(recipe.similarity_model)
        for owned in (folder.parent, folder):
            owned.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._tokenizer.backend_tokenizer.save(str(folder / layout.TOKENIZER), pretty=False)
        tokenise = tokeniser(folder / layout.TOKENIZER)
        self.tokenise = cache(lambda text: tokenise(text)[:_MOST_TOKENS])

    def backbone(self, soft_tokens: int) -> Backbone:
        encoder, _ = pretrained(transformers.AutoModel, self.recipe.start)
        torch.manual_seed(self.recipe.seed)
        backbone = Backbone(encoder, self._tokenizer.mask_token_id, soft_tokens)
        # Frozen word vectors keep words that training never shows in line with their synonyms.
        backbone.embeddings.requires_grad_(False)
        return backbone

    def state(self, stage: str, *inputs: object) -> Path:
        return self.folder / f"{stage}-{digest(self.recipe.start, self.recipe.seed, *inputs)}.pt"

    def source_model(self, soft_tokens: int) -> SourceModel:
        model = SourceModel(self.backbone(soft_tokens), self.tokenise)
        optimise(model, self._exchanges, model.loss, self.recipe.source, self._source_state(soft_tokens))
        return model

    def tuned(self, soft_tokens: int, explained: Sequence[Explained], conditions: Sequence[Condition]) -> Tuner:
        tuner = Tuner(self.source_model(soft_tokens).backbone, self.tokenise, explained, self.ranker)
        inputs = self._source_state(soft_tokens).name, self.recipe.tuning, self.recipe.similarity_model, self.conversations
        tuner.fit(self.conversations, conditions, self.recipe.tuning, self.state("tuning", *inputs, explained, conditions))
        return tuner

    def _source_state(self, soft_tokens: int) -> Path:
        return self.state("source", soft_tokens, self.recipe.source, self._exchanges)
