"""A language model in torch, read at the first token of its answer. LoRA learns through it, and a GGUF file must match it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from torch import Tensor, nn

from mhscore.classifiers.chunks import Tokens
from mhscore.classifiers.spec import TEXT_PLACE, Prompt
from mhscore.encoder import Floats
from mhscore.errors import MhscoreError
from mhscore_train.model import best_device, half_precision
from mhscore_train.screening.loop import inferred, padded
from mhscore_train.screening.pretrained import pretrained


class AnsweringModel(nn.Module):
    def __init__(self, name: str, prompts: Mapping[str, Prompt], adapter: Path | None = None, to_train: bool = False) -> None:
        super().__init__()
        # As a reference on a CPU it is exact; otherwise its frozen weights may as well be 16-bit.
        half = half_precision(best_device()) if to_train or best_device().type == "cuda" else None
        self.model, self._tokenizer = pretrained(transformers.AutoModelForCausalLM, name, dtype=half or torch.float32)
        if not isinstance(self._tokenizer.chat_template, str):
            raise MhscoreError(f"{name} has no chat template; use an instruction-tuned model.")
        if adapter:
            self.model = peft.PeftModel.from_pretrained(self.model, adapter, local_files_only=True)
        self._frames = [self._frame(prompt) for prompt in prompts.values()]
        self.to(best_device()).eval()

    def add_adapter(self, rank: int, frozen_layers: int) -> None:
        if not (layers := [*range(frozen_layers, self.model.config.num_hidden_layers)]):
            raise MhscoreError("frozen_layers leaves no layer to adapt.")
        projections = [f"{part}_proj" for part in ("q", "k", "v", "o", "gate", "up", "down")]
        config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=projections, layers_to_transform=layers)
        self.model = peft.get_peft_model(self.model, config)

    def tokenise(self, text: str) -> Tokens:
        return list(self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True))

    def forward(self, chunks: Sequence[Tokens]) -> list[Tensor]:
        """Only the answers' rows of the output layer are computed."""
        logits = []
        for before, after, answers in self._frames:
            ids, mask = padded([before + chunk + after for chunk in chunks], 0)
            # No mask is needed, since no token attends to the padding after it.
            states = self.model.get_decoder()(input_ids=ids, use_cache=False).last_hidden_state
            last = states[torch.arange(len(ids)), mask.sum(1) - 1]
            with torch.autocast(last.device.type, enabled=False):
                logits.append(last.float() @ self.model.get_output_embeddings().weight[answers].float().T)
        return logits

    def probabilities(self, chunks: Sequence[Tokens]) -> list[Floats]:
        return inferred(lambda batch: [logits.softmax(-1) for logits in self(batch)], chunks)

    def _frame(self, prompt: Prompt) -> tuple[Tokens, Tokens, Tokens]:
        """The tokens before a chunk, those after it, and each answer's first."""
        message = [{"role": "user", "content": TEXT_PLACE}]
        chat: Any = self._tokenizer.apply_chat_template(
            message, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        head, tail = (self._tokenizer.encode(part, add_special_tokens=False) for part in chat.split(TEXT_PLACE))
        before, after = map(self.tokenise, prompt.question.split(TEXT_PLACE))
        answers = [self.tokenise(f"a:{answer}")[len(self.tokenise("a:"))] for answer in prompt.answers]
        if len(set(answers)) < len(answers):
            raise MhscoreError("This language model's vocabulary does not tell the answers apart; give others in the prompt.")
        return head + before, after + tail + self.tokenise(prompt.opening), answers
