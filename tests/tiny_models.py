"""Tiny real models with random weights, and invented labelled text that they can learn in a second."""

import random
from pathlib import Path

import torch
import transformers
from click.testing import CliRunner
from huggingface_hub import snapshot_download

from mhscore.bundle import STARTER
from mhscore_cli.main import main

CALM = ("lovely", "garden", "sunny", "holiday", "laughing", "rested")
TENSE = ("deadline", "pressure", "debts", "exhausted", "overtime", "arguing")
_FILLER = ("the", "week", "was", "all", "and", "my", "day", "at", "home", "with")


def invented(count, seed=0):
    """Pairs of a text and whether it is stressed."""
    rng = random.Random(seed)
    words = (rng.choices((CALM, TENSE)[at % 2], k=5) + rng.choices(_FILLER, k=4) for at in range(count))
    return [(" ".join(rng.sample(own, len(own))) + ".", at % 2) for at, own in enumerate(words)]


def invoke(*arguments, status=0):
    """In this process, so that torch is imported once."""
    done = CliRunner().invoke(main, [*map(str, arguments)])
    assert done.exit_code == status, done.output
    return done


def tiny_encoder(folder, kind="bert"):
    torch.manual_seed(0)
    if kind == "xlnet":
        pieces = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "▁", *"abcdefghijklmnopqrstuvwxyz.,"]
        vocabulary = [(piece, -5.0) for piece in pieces] + [(f"▁{word}", -1.0) for word in (*CALM, *TENSE, *_FILLER)]
        tokenizer = transformers.XLNetTokenizer(vocab=vocabulary)
        config = transformers.XLNetConfig(vocab_size=len(tokenizer), d_model=32, n_layer=1, n_head=2, d_inner=64, d_head=16)
    else:
        tokens = {"cls_token": "[CLS]", "sep_token": "[SEP]", "unk_token": "[UNK]"}
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(STARTER / "tokenizer.json"), **tokens)
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
        sizes |= {"hidden_dim": 64} if kind == "distilbert" else {"intermediate_size": 64, "hidden_dropout_prob": 0.02}
        config = transformers.AutoConfig.for_model(kind, vocab_size=30522, pad_token_id=0, initializer_range=0.2, **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def smollm():
    return Path(snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["*.json", "model.safetensors"]))


def tiny_language_model(folder, kind="llama"):
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "head_dim": 32, "initializer_range": 0.2}
    sizes |= {"num_attention_heads": 2, "num_key_value_heads": 1, "max_position_embeddings": 4096}
    model = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model(kind, vocab_size=49152, **sizes))
    model.save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(smollm()).save_pretrained(folder)
    return model
