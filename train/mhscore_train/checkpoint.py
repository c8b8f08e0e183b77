"""Load a model from a pretrained encoder, a checkpoint or a bundle, and save one as a checkpoint."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import torch
import transformers
from safetensors.torch import load_file, save_file
from tokenizers import Regex, normalizers

from mhscore import layout
from mhscore.backends.sessions import first_line
from mhscore.bundle import STARTER, Bundle, read_spec
from mhscore.errors import MhscoreError
from mhscore.scheme import HEADS
from mhscore.spec import ModelSpec
from mhscore.windows import Windower, WindowSpec
from mhscore_train.model import SentenceModel, best_device
from mhscore_train.pruning import fit_shapes

# Vocabularies know no tick boxes, so a ticked and an empty one would read as the same unknown token.
_SYMBOLS = {"[☑☒✅🗹🗷⊠■◼]": "[x]", "[✓✔]": "x", "[☐□◻⬜]": "[ ]", "[’‘`´]": "'", "[“”]": '"', "[Ø∅ø](?= ?[A-Z]{2})": "no "}


@dataclass(frozen=True)
class Checkpoint:
    model: SentenceModel
    windower: Windower
    spec: ModelSpec

    def for_conversations(self) -> "Checkpoint":
        """The mask token marks a change of speaker, since no text can produce it."""
        tokenizer = self.windower.tokenizer
        if (mask := tokenizer.token_to_id("[MASK]") or tokenizer.token_to_id("<mask>")) is None:
            raise MhscoreError("Training on conversations needs an encoder whose tokenizer has a mask token.")
        window = replace(self.spec.window, turn_token=mask)
        return Checkpoint(self.model, Windower(tokenizer, window), replace(self.spec, window=window))

    def save(self, folder: Path) -> None:
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.model.state_dict().items()}
        weights["head.weight"] = self.model.head.folded().detach().cpu()
        del weights["head.shared"]
        save_file(weights, folder / layout.WEIGHTS)
        self.model.backbone.config.to_json_file(folder / layout.CONFIG)
        self.windower.tokenizer.save(str(folder / layout.TOKENIZER), pretty=False)
        (folder / layout.SPEC).write_bytes(msgspec.json.format(msgspec.json.encode(self.spec)))


def is_trained(start: str) -> bool:
    return start == "starter" or any((Path(start) / name).exists() for name in (layout.MANIFEST, layout.SPEC))


def load_checkpoint(start: str, to_train: bool = False) -> Checkpoint:
    """`start` is "starter", the folder of a bundle or checkpoint, or a Hugging Face model's name or folder."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    checkpoint = _trained(STARTER if start == "starter" else Path(start), to_train) if is_trained(start) else _pretrained(start)
    checkpoint.model.to(best_device())
    return checkpoint


def _backbone_options() -> dict[str, Any]:
    # On a CPU, plain attention trains these short windows faster than the fused kernel.
    return {"add_pooling_layer": False, "attn_implementation": "sdpa" if best_device().type == "cuda" else "eager"}


def _trained(folder: Path, to_train: bool) -> Checkpoint:
    spec = Bundle.open(folder).manifest.model if (folder / layout.MANIFEST).exists() else read_spec(folder)
    config = transformers.AutoConfig.from_pretrained(folder)
    model = SentenceModel(transformers.AutoModel.from_config(config, **_backbone_options()))
    weights = load_file(folder / layout.WEIGHTS)
    for name in [name for name, tensor in weights.items() if tensor.dtype == torch.int8]:
        steps = weights[name].float()
        if to_train and "embeddings" not in name:
            # Left exactly on the integer grid, small updates would all be rounded away by the next export.
            steps += torch.rand_like(steps) - 0.5
        weights[name] = steps * weights.pop(name + layout.SCALE)[:, None]
    fit_shapes(model, weights)
    model.load_state_dict({**weights, "head.shared": model.head.shared})
    return Checkpoint(model, Windower.from_file(folder / layout.TOKENIZER, spec.window), spec)


def _pretrained(name: str) -> Checkpoint:
    try:
        backbone = transformers.AutoModel.from_pretrained(name, attention_probs_dropout_prob=0.0, **_backbone_options())
        source = transformers.AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError, TypeError) as error:
        raise MhscoreError(f"Cannot start from {name}: {first_line(error)}") from None
    tokenizer = source.backend_tokenizer
    steps: list[Any] = [normalizers.Replace(Regex(symbols), text) for symbols, text in _SYMBOLS.items()]
    steps += [normalizers.NFKC(), *([tokenizer.normalizer] if tokenizer.normalizer else [])]
    if backbone.config.model_type == "roberta":  # its byte-level tokens include the space before a word
        steps += [normalizers.Replace(Regex(r"\s+"), " "), normalizers.Prepend(" ")]
    tokenizer.normalizer = normalizers.Sequence(steps)
    window = WindowSpec(source.cls_token_id, source.sep_token_id, source.unk_token_id)
    return Checkpoint(SentenceModel(backbone), Windower(tokenizer, window), ModelSpec(name, name, HEADS, window))
