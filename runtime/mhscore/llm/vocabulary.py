"""Turn a conversation into tokens through the model's own chat template. What a message says is only ever text."""

import ctypes
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import jinja2

from mhscore.errors import MhscoreError
from mhscore.llm.library import Jinja2ChatFormatter, llama

_PLACE = "MESSAGE-GOES-HERE"
_LONGEST_TOKEN = 256


class Vocabulary:
    def __init__(self, model: Any) -> None:
        self.native = llama.llama_model_get_vocab(model)
        self.size: int = llama.llama_vocab_n_tokens(self.native)
        if not (template := llama.llama_model_chat_template(model, None)):
            raise MhscoreError("The language model has no chat template; use an instruction-tuned one.")
        end, start = llama.llama_vocab_eos(self.native), llama.llama_vocab_bos(self.native)
        marks = [llama.llama_vocab_get_text(self.native, token).decode() if token >= 0 else "" for token in (end, start)]
        self._template = template.decode(), marks[0], marks[1]
        self._frames: dict[int, list[list[int]]] = {}

    def tokens(self, text: str, controls: bool = False) -> list[int]:
        raw = text.encode()
        found = (llama.llama_token * (len(raw) + 2))()
        return list(found[: llama.llama_tokenize(self.native, raw, len(raw), found, len(found), False, controls)])

    def text(self, tokens: Sequence[int]) -> str:
        """Token by token, since llama_detokenize would trim the space that joins a reply to its opening."""
        buffer, raw = ctypes.create_string_buffer(_LONGEST_TOKEN), b""
        for token in tokens:
            size = llama.llama_token_to_piece(self.native, token, buffer, len(buffer), 0, False)
            raw += buffer.raw[:size]
        return raw.decode(errors="replace")

    def first_token(self, continuation: str) -> int:
        """Alone, some vocabularies would put a space before it."""
        return self.tokens(f"a:{continuation}")[len(self.tokens("a:"))]

    def ends_reply(self, token: int) -> bool:
        return bool(llama.llama_vocab_is_eog(self.native, token))

    def chat(self, turns: Sequence[str], opening: str = "") -> list[int]:
        """`turns` alternate, from the user to the user. `opening` starts the reply for the model."""
        frame, *frames = self.frame(len(turns))
        tokens = [*frame]
        for turn, frame in zip(turns, frames, strict=True):
            tokens += self.tokens(turn) + frame
        return tokens + self.tokens(opening)

    def frame(self, turns: int) -> list[list[int]]:
        """The template is filled with stand-ins, so control tokens are read from it alone."""
        if turns not in self._frames:
            messages: Any = [{"role": role, "content": _PLACE} for role, _ in zip(cycle(("user", "assistant")), range(turns))]
            try:
                pieces = Jinja2ChatFormatter(*self._template)(messages=messages, enable_thinking=False).prompt.split(_PLACE)
            except (jinja2.TemplateError, ValueError):
                pieces = []
            if len(pieces) != turns + 1:
                raise MhscoreError("The language model's chat template cannot hold a plain conversation; use another model.")
            self._frames[turns] = [self.tokens(piece, controls=True) for piece in pieces]
        return self._frames[turns]
