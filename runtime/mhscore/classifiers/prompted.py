"""A GGUF model that is asked about each chunk. Importing this needs the `llm` extra."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import numpy as np

from mhscore.classifiers.chunks import Tokens
from mhscore.classifiers.replies import parse_reply
from mhscore.classifiers.spec import TEXT_PLACE, Prompt
from mhscore.encoder import Floats
from mhscore.llm.engine import LanguageModel

_REPLY_TOKENS = 24


class PromptedModel:
    def __init__(self, file: Path, prompts: Sequence[Prompt], threads: int, on_gpu: bool) -> None:
        self._model = LanguageModel(file, threads, on_gpu)
        self._prompts, self._lock = prompts, Lock()
        self.reads_replies = False

    def tokenise(self, text: str) -> Tokens:
        return self._model.vocabulary.tokens(text)

    def probabilities(self, chunks: Sequence[Tokens]) -> list[Floats]:
        with self._lock:
            return [self._ask(prompt, chunks) for prompt in self._prompts]

    def _ask(self, prompt: Prompt, chunks: Sequence[Tokens]) -> Floats:
        """Each chunk follows the cached question alone, so that its neighbours cannot change how it is rounded."""
        (head, tail), (before, after) = self._model.vocabulary.frame(1), map(self.tokenise, prompt.question.split(TEXT_PLACE))
        opening, rows = self.tokenise(prompt.opening), []
        self._model.forget()
        for chunk in chunks:
            self._model.keep_only(head + before)
            asked, level = head + before + chunk + after + tail, None
            if self.reads_replies:
                level = parse_reply(self._model.generate([asked], _REPLY_TOKENS)[0].text, prompt.answers)
            # A refusal must not pass for the lowest level, so its logits are read instead.
            read = level is None
            rows.append(self._model.choose([asked + opening], prompt.answers)[0] if read else np.eye(len(prompt.answers))[level])
        return np.array(rows, np.float32)
