"""Teach the soft tokens and heads about depression, with demonstrations and their explanations in view."""

import random
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits

from mhscore.classifiers.chunks import Tokenise
from mhscore.classifiers.utterances import HIDDEN, Utterance, in_order
from mhscore_train.exdora.backbone import Backbone, Inputs
from mhscore_train.exdora.conversations import Conversation
from mhscore_train.exdora.explained import Explained, Ranker
from mhscore_train.exdora.loop import optimise
from mhscore_train.exdora.model import LABEL_WORDS, Classifier, by_speaker
from mhscore_train.exdora.recipe import Stage
from mhscore_train.model import best_device
from mhscore_train.retriever.towers import fit_towers

_EXPLANATION_TOKENS = 100


class Condition(NamedTuple):
    shots: int
    explanations: int = 0
    ranked: bool = True  # or as generated
    best_last: bool = False
    generator: int = 0


def utterances(conversation: Conversation, tokenise: Tokenise) -> list[Utterance]:
    turns = in_order([tokenise(one.text) for one in conversation.turns], [one.speaker for one in conversation.turns])
    newcomer = max(one.speaker for one in turns) + 1
    return [*turns, *(Utterance(tokenise(text), newcomer, len(turns)) for text in conversation.candidates)]


class Tuner:
    """Holds a classifier with what it is shown. The first generator's rankings teach its retriever."""

    def __init__(self, backbone: Backbone, tokenise: Tokenise, explained: Sequence[Explained], ranker: Ranker) -> None:
        self.tokenise, self._explained, self._ranker = tokenise, explained, ranker
        self.model = Classifier(backbone, len(explained[0].drafted)).to(best_device())
        self._bank = cache(self._read_demonstrations)
        self._relevances: dict[tuple[int, ...], Tensor] = {}
        library = explained[0].library
        with torch.no_grad():
            alone = (backbone.alone(Inputs.of([Utterance(tokenise(one.text), HIDDEN, 0)])) for one in library.demonstrations)
            vectors = torch.cat([*alone]).cpu().numpy()
            tower, keys = map(torch.from_numpy, fit_towers(vectors, library.rankings))
            self.model.tower.copy_(tower)
            self.model.keys.copy_(keys[[*explained[0].drafted]])
            table = backbone.embeddings.word_embeddings.weight
            self.model.verbalizer.weight.copy_(torch.stack([table[tokenise(" ".join(own))[1:-1]].mean(0) for own in LABEL_WORDS]))

    def bank(self, condition: Condition) -> Tensor:
        return self._bank(condition._replace(shots=0))

    def relevances(self, said: Sequence[Utterance]) -> Tensor:
        """They depend on nothing that is trained, so each utterance's are kept."""
        if new := {tuple(one.tokens): one for one in said if tuple(one.tokens) not in self._relevances}:
            with torch.no_grad():
                self._relevances.update(zip(new, self.model.relevances(Inputs.of([*new.values()])), strict=True))
        return torch.stack([self._relevances[tuple(one.tokens)] for one in said])

    def fit(self, conversations: Sequence[Conversation], conditions: Sequence[Condition], stage: Stage, state: Path) -> None:
        """Each conversation is read under one of the conditions."""
        for condition in conditions:
            self.bank(condition)  # in full precision
        items = [*zip(conversations, random.Random(0).choices(conditions, k=len(conversations)), strict=True)]
        optimise(self.model, items, lambda item: self._loss(*item), stage, state)

    def _loss(self, conversation: Conversation, condition: Condition) -> Tensor:
        model, said = self.model, utterances(conversation, self.tokenise)
        shown = model.shown(self.bank(condition), condition.shots)
        turns, speakers = model.forward(model.backbone.read(Inputs.of(said)), self.relevances(said), shown)
        labels, numbers = turns.new_tensor([one.depressed for one in conversation.turns]), [one.speaker for one in said]
        with torch.autocast(turns.device.type, enabled=False):
            speaker_loss = binary_cross_entropy(by_speaker(speakers.sigmoid(), numbers), by_speaker(labels, numbers))
            return binary_cross_entropy_with_logits(turns, labels) + speaker_loss

    @torch.no_grad()
    def _read_demonstrations(self, condition: Condition) -> Tensor:
        explained, read = self._explained[condition.generator], []
        for at, one in explained.drafted.items():
            chosen = (self._ranker.ranked(one) if condition.ranked else one.drafts)[: condition.explanations]
            label = LABEL_WORDS[bool(explained.library.demonstrations[at].signal)][0]
            read.append(self._slots((one.text, label, *(reversed(chosen) if condition.best_last else chosen))))
        return torch.stack(read, 1)

    def _slots(self, parts: Iterable[str]) -> Tensor:
        """The parts are read as one text, and each is then averaged into one vector a layer."""
        start, end = self.tokenise("")
        tokens = [self.tokenise(part or ".")[1:-1][:_EXPLANATION_TOKENS] for part in parts]
        states = self.model.backbone.layer_inputs(torch.tensor([start, *chain(*tokens), end], device=best_device()))
        return torch.stack(
            [states[:, first:last].mean(1) for first, last in pairwise(accumulate(map(len, tokens), initial=1))], 1
        )
