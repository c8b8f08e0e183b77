"""Pack sentences into overlapping windows. Each sentence is scored in exactly one, and nothing is truncated."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from mhscore.records import Turn
from mhscore.sentences import Span, has_line_break, split_sentences

MAX_SENTENCE_TOKENS = 160
_WORDS_REMEMBERED = 50_000
_LONGEST_WORD_REMEMBERED = 40


@dataclass(frozen=True)
class WindowSpec:
    start_token: int
    end_token: int
    unknown_token: int
    body: int = 128
    before: int = 32
    after: int = 10
    turn_token: int | None = None  # marks a change of speaker, in a model that was trained on conversations

    @property
    def longest(self) -> int:
        """The most tokens that a window can hold."""
        return (
            max(self.body + self.before, MAX_SENTENCE_TOKENS + 1) + 2 * self.before + self.after + 2 + 2 * bool(self.turn_token)
        )


@dataclass(frozen=True)
class Window:
    """Token ids, in which the i-th scored sentence runs from `bounds[i]` to `bounds[i + 1]`."""

    ids: list[int]
    bounds: list[int]

    def pooling(self) -> NDArray[np.float32]:
        """The sentences-by-tokens matrix that averages each sentence's tokens."""
        matrix = np.zeros((len(self.bounds) - 1, len(self.ids)), np.float32)
        for row, (start, end) in enumerate(pairwise(self.bounds)):
            matrix[row, start:end] = 1 / (end - start)
        return matrix


class _WordTokens(dict[str, list[int]]):
    """Token ids by word, since looking a word up is many times quicker than tokenising it again."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer

    def __missing__(self, word: str) -> list[int]:
        if len(self) >= _WORDS_REMEMBERED:
            self.clear()
        ids: list[int] = self._tokenizer.encode(word, add_special_tokens=False).ids
        if len(word) <= _LONGEST_WORD_REMEMBERED:
            self[word] = ids
        return ids


class Windower:
    def __init__(self, tokenizer: Tokenizer, spec: WindowSpec) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        # "[SEP]" inside a note is ordinary text.
        tokenizer.encode_special_tokens = True
        self.tokenizer = tokenizer
        self.spec = spec
        self._words = _WordTokens(tokenizer)

    @classmethod
    def from_file(cls, tokenizer: Path, spec: WindowSpec) -> "Windower":
        return cls(Tokenizer.from_file(str(tokenizer)), spec)

    def token_ids(self, sentence: str) -> list[int]:
        """In plain ASCII, no token crosses a space or depends on the words beside it."""
        if sentence.isascii() and sentence.isprintable():
            return list(chain.from_iterable(map(self._words.__getitem__, sentence.split())))
        ids: list[int] = self.tokenizer.encode(sentence, add_special_tokens=False).ids
        return ids

    def sentences(self, text: str) -> tuple[list[Span], list[list[int]]]:
        """Return each sentence's span and its token ids, of which there is at least one."""
        spans: list[Span] = []
        tokens: list[list[int]] = []
        pending = split_sentences(text)[::-1]
        while pending:
            start, end = span = pending.pop()
            ids = self.token_ids(text[start:end]) or [self.spec.unknown_token]
            if len(ids) > MAX_SENTENCE_TOKENS and end - start > 1:
                space = text.rfind(" ", start + 1, (start + end) // 2)
                middle = space if space > 0 else (start + end) // 2
                pending += [Span(middle, end), Span(start, middle)]
                continue
            # Tokenizers drop line breaks, yet on a form they are all that parts one item from the next.
            if pending and text[end - 1] not in ".!?" and has_line_break(text[end : pending[-1].start]):
                ids.append(self.spec.end_token)
            spans.append(span)
            tokens.append(ids)
        return spans, tokens

    def conversation(self, turns: Sequence[Turn]) -> tuple[list[int], list[Span], list[list[int]]]:
        """Return each sentence's turn, its span within that turn, and its token ids. Names never reach the model."""
        assert self.spec.turn_token is not None
        places: list[int] = []
        spans: list[Span] = []
        tokens: list[list[int]] = []
        previous = None
        for index, (speaker, text, _) in enumerate(turns):
            own_spans, own_tokens = self.sentences(text)
            if not own_spans:
                continue
            if speaker is None or speaker != previous:
                own_tokens[0].insert(0, self.spec.turn_token)
            elif turns[places[-1]].text[spans[-1].end - 1] not in ".!?":
                tokens[-1].append(self.spec.end_token)
            previous = speaker
            places += [index] * len(own_spans)
            spans += own_spans
            tokens += own_tokens
        return places, spans, tokens

    def windows(self, tokens: Sequence[list[int]]) -> list[Window]:
        ids = list(chain.from_iterable(tokens))
        edges = list(accumulate(map(len, tokens), initial=0))
        windows = []
        first = 0
        while first < len(tokens):
            last = first + 1
            # A short tail joins this window: one of its own would be mostly overlap.
            room = self.spec.body + (self.spec.before if len(ids) - edges[first] <= self.spec.body + self.spec.before else 0)
            while last < len(tokens) and edges[last + 1] - edges[first] <= room:
                last += 1
            windows.append(self._window(ids, edges, first, last))
            first = last
        return windows

    def _window(self, ids: list[int], edges: list[int], first: int, last: int) -> Window:
        """Add context: whole sentences before, so an answer keeps its question, and a short answer after."""
        spoken = ids[0] == self.spec.turn_token
        # In a group, other people's answers may lie between a short answer and its question.
        reach = self.spec.before * (1 + (spoken and edges[first + 1] - edges[first] <= self.spec.after))
        lead = max(first - 1, 0)
        while lead > 0 and edges[first] - edges[lead - 1] <= reach:
            lead -= 1
        start = max(edges[lead], edges[first] - 2 * self.spec.before)
        answered = last + 1 < len(edges) and edges[last + 1] - edges[last] <= self.spec.after
        stop = edges[last + answered]
        # Without a mark, the middle of a long turn would be read as a note about the patient.
        opening = [self.spec.start_token, *([ids[0]] if spoken and ids[start] != ids[0] else [])]
        bounds = [edge - start + len(opening) for edge in edges[first : last + 1]]
        return Window([*opening, *ids[start:stop], self.spec.end_token], bounds)
