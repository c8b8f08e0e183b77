"""The classifier of ExDoRA, which reads each chunk with the turns before it and knows who said them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mhscore import layout
from mhscore.backends.sessions import open_session
from mhscore.classifiers.chunked import Replayed
from mhscore.classifiers.chunks import MOST_TOKENS, Tokenise, Tokens, chunks, tokeniser
from mhscore.classifiers.pooling import Pooling
from mhscore.classifiers.protocol import Judged
from mhscore.classifiers.spec import SpeakerSpec
from mhscore.classifiers.utterances import MOST_TURNS, Utterance, arrays, in_order
from mhscore.records import Turn
from mhscore.sentences import Span, split_sentences

_CONTEXT = 2  # chunks that a window repeats from the one before
_WINDOW_TOKENS = MOST_TOKENS  # of new text; attention costs the square of this

Read = Callable[[Sequence[Utterance]], list[float]]


class _Chunk(NamedTuple):
    turn: int
    span: Span
    tokens: Tokens


class SpeakerAwareClassifier(Replayed):
    targets = ("depression",)

    def __init__(self, spec: SpeakerSpec, tokenise: Tokenise, read: Read) -> None:
        self.spec, self._tokenise, self._read = spec, tokenise, read
        self.pooling: Pooling = "mean" if spec.head == "speaker" else "max"

    @classmethod
    def compiled(cls, spec: SpeakerSpec, folder: Path) -> "SpeakerAwareClassifier":
        session = open_session(folder / layout.CLASSIFIER_GRAPH)
        return cls(
            spec, tokeniser(folder / layout.CLASSIFIER_TOKENIZER), lambda said: session.run(None, arrays(said))[0].tolist()
        )

    def judge(self, conversations: Sequence[Sequence[Turn]]) -> list[list[Judged]]:
        return [[*self._judged(turns)] for turns in conversations]

    def _judged(self, turns: Sequence[Turn]) -> Iterator[Judged]:
        found = [_Chunk(number, *piece) for number, turn in enumerate(turns) for piece in self._pieces(turn.text)]
        for start, stop in _windows([len(chunk.tokens) for chunk in found]):
            window = found[max(start - _CONTEXT, 0) : stop]
            chances = self._read(in_order([one.tokens for one in window], [turns[one.turn].speaker for one in window]))
            for chunk, chance in zip(found[start:stop], chances[start - stop :], strict=True):
                yield Judged(chunk.turn, chunk.span, {"depression": (1 - chance, chance)})

    def _pieces(self, text: str) -> Iterator[tuple[Span, Tokens]]:
        for start, end in _packed(text, self.spec.chunk_words):
            for span, tokens in chunks(text[start:end], 2 * self.spec.chunk_words, self._tokenise):
                yield Span(start + span.start, start + span.end), tokens


def _packed(text: str, most_words: int) -> list[Span]:
    """Runs of whole sentences, where a question always keeps the sentence after it."""
    runs: list[Span] = []
    words = 0
    for span in split_sentences(text):
        own = len(text[span.start : span.end].split())
        if runs and (words + own <= most_words or text[runs[-1].end - 1] == "?"):
            runs[-1], words = Span(runs[-1].start, span.end), words + own
        else:
            runs.append(span)
            words = own
    return runs


def _windows(sizes: Sequence[int]) -> Iterator[tuple[int, int]]:
    start = tokens = 0
    for at, size in enumerate(sizes):
        if at > start and (at - start == MOST_TURNS - _CONTEXT or tokens + size > _WINDOW_TOKENS):
            yield start, at
            start, tokens = at, 0
        tokens += size
    if sizes:
        yield start, len(sizes)
