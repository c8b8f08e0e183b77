"""The tasks that the backbone and its soft tokens learn first: which reply comes next, and who says it."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mhscore.classifiers.chunks import Tokenise
from mhscore.classifiers.utterances import HIDDEN, Utterance, in_order
from mhscore.errors import MhscoreError
from mhscore_train.examples import Split, split_of
from mhscore_train.exdora.authors import corpus_folder
from mhscore_train.exdora.backbone import Backbone, Inputs, head
from mhscore_train.exdora.recipe import Recipe
from mhscore_train.reproduce.evidence.corpora import table_rows

REPLIES = 5
Dialogue = list[tuple[str, str]]  # speaker and text


class Exchange(NamedTuple):
    turns: Dialogue
    replies: list[str]  # the first is the true one
    speaker: str  # of the true reply, who has spoken before


def load_dialogues(data: Path | None, split: Split) -> dict[str, list[Dialogue]]:
    meld = corpus_folder(data, "meld") / f"{split}_sent_emo.csv"
    annomi = corpus_folder(data, "annomi") / "AnnoMI-simple.csv"
    sessions = _grouped(annomi, "transcript_id", "utterance_id", "interlocutor", "utterance_text")
    return {
        "meld": [*_grouped(meld, "Dialogue_ID", "Utterance_ID", "Speaker", "Utterance").values()],
        "annomi": [turns for name, turns in sessions.items() if split_of(f"annomi {name}") == split],
    }


def _grouped(path: Path, dialogue: str, order: str, speaker: str, text: str) -> dict[str, Dialogue]:
    found: dict[str, Dialogue] = {}
    for row in sorted(table_rows(path, dialogue, order, speaker, text), key=lambda row: int(row[order])):
        found.setdefault(row[dialogue], []).append((row[speaker], row[text]))
    return found


def exchanges(corpora: dict[str, list[Dialogue]], recipe: Recipe) -> Iterator[Exchange]:
    """Without end, from each corpus in turn. False replies come from the same corpus."""
    rng = random.Random(recipe.seed)
    places = [[(one, at) for one in own for at in range(2, len(one)) if _returns(one, at)] for own in corpora.values()]
    if not all(places):
        raise MhscoreError("meld and annomi must each hold dialogues of three turns or more, for training and for testing.")

    def cut(text: str) -> str:
        return " ".join(text.split()[: recipe.words])

    while True:
        for own in places:
            drawn = rng.choices(own, k=REPLIES)
            dialogue, at = drawn[0]
            turns = [(speaker, cut(text)) for speaker, text in dialogue[max(at - rng.choice(recipe.lengths), 0) : at]]
            if dialogue[at][0] in dict(turns):
                yield Exchange(turns, [cut(one[place][1]) for one, place in drawn], dialogue[at][0])


def _returns(dialogue: Dialogue, at: int) -> bool:
    return dialogue[at][0] in dict(dialogue[:at])


class SourceModel(nn.Module):
    def __init__(self, backbone: Backbone, tokenise: Tokenise) -> None:
        super().__init__()
        self.backbone = backbone
        self.reply, self.speaker = head(backbone.width), head(backbone.width)
        self._tokenise = tokenise

    def forward(self, exchange: Exchange) -> tuple[Tensor, Tensor]:
        """Log probabilities of each reply being next, and of each turn sharing the true reply's speaker."""
        speakers, texts = zip(*exchange.turns, strict=True)
        turns = in_order([self._tokenise(text) for text in texts], speakers)
        replies = [Utterance(self._tokenise(text), HIDDEN, len(turns)) for text in exchange.replies]
        earlier, offered = self.backbone.read(Inputs.of([*turns, *replies])).means.split([len(turns), len(replies)])
        return _match(self.reply, offered, earlier[-1]), _match(self.speaker, earlier, offered[0])

    def loss(self, exchange: Exchange) -> Tensor:
        replies, turns = self.forward(exchange)
        return -replies[0] - turns[_same_speaker(exchange)].logsumexp(0)

    @torch.no_grad()
    def is_right(self, exchange: Exchange) -> tuple[bool, bool]:
        replies, turns = self.forward(exchange)
        return int(replies.argmax()) == 0, int(turns.argmax()) in _same_speaker(exchange)


def _same_speaker(exchange: Exchange) -> list[int]:
    return [at for at, (speaker, _) in enumerate(exchange.turns) if speaker == exchange.speaker]


def _match(transform: nn.Module, rows: Tensor, vector: Tensor) -> Tensor:
    scores: Tensor = (transform(rows).float() * transform(vector).float()).sum(-1) / len(vector) ** 0.5
    return scores.log_softmax(0)
