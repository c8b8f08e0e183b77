"""Write a Llama or Qwen model with a byte-level vocabulary as GGUF. llama.cpp's own converter is in no wheel."""

import ctypes
import json
from pathlib import Path
from typing import Any

import gguf
import torch

from mhscore.errors import MhscoreError
from mhscore.llm.library import llama
from mhscore.scorer import usable_cores

_ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "qwen2": gguf.MODEL_ARCH.QWEN2, "qwen3": gguf.MODEL_ARCH.QWEN3}
ELSEWHERE = "convert it with llama.cpp's convert_hf_to_gguf.py, and export the .gguf file"


def refuse_unsupported(config: Any, tokenizer: Any) -> None:
    if config.model_type not in _ARCHITECTURES:
        raise MhscoreError(f"A {config.model_type} model cannot be converted here; {ELSEWHERE}.")
    if config.rope_parameters["rope_type"] != "default" or "ByteLevel" not in str(tokenizer.backend_tokenizer.pre_tokenizer):
        raise MhscoreError(f"This model's scaled positions or vocabulary cannot be converted here; {ELSEWHERE}.")
    if not isinstance(tokenizer.chat_template, str):
        raise MhscoreError("The language model has no chat template; use an instruction-tuned one.")


def write_gguf(model: Any, tokenizer: Any, path: Path) -> None:
    config, architecture = model.config, _ARCHITECTURES[model.config.model_type]
    writer = gguf.GGUFWriter(path, gguf.MODEL_ARCH_NAMES[architecture])
    head_width = model.model.layers[0].self_attn.head_dim
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_key_length(head_width)
    writer.add_value_length(head_width)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    _add_vocabulary(writer, config, tokenizer)

    names = gguf.get_tensor_name_map(architecture, config.num_hidden_layers)
    for name, parameter in model.named_parameters():  # tied weights come once
        tensor = parameter.detach().to(torch.float16 if parameter.ndim == 2 else torch.float32)
        if config.model_type == "llama" and (".q_proj." in name or ".k_proj." in name):
            # transformers rotates a head's two halves against each other; llama.cpp's Llama rotates neighbouring pairs.
            tensor = tensor.unflatten(0, (-1, 2, head_width // 2)).transpose(1, 2).reshape(tensor.shape)
        writer.add_tensor(str(names.get_name(name, try_suffixes=(".weight", ".bias"))), tensor.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def quantise_gguf(source: Path, target: Path, kind: str) -> None:
    options = llama.llama_model_quantize_default_params()
    options.ftype, options.nthread = getattr(llama, f"LLAMA_FTYPE_MOSTLY_{kind}"), usable_cores()
    if llama.llama_model_quantize(bytes(source), bytes(target), ctypes.byref(options)):
        raise MhscoreError(f"llama.cpp could not quantise the model to {kind}; check that the disk has room.")


def _add_vocabulary(writer: gguf.GGUFWriter, config: Any, tokenizer: Any) -> None:
    described = json.loads(tokenizer.backend_tokenizer.to_str())
    spelling = {number: token for token, number in tokenizer.get_vocab().items()}
    added = {token["id"] for token in described["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_word_splitter(config, described))
    writer.add_token_list([spelling.get(number, f"[UNUSED{number}]") for number in range(config.vocab_size)])
    # Every added token counts as a control token, so that none can be reached from a note's text.
    writer.add_token_types(
        [kinds.CONTROL if n in added else kinds.NORMAL if n in spelling else kinds.UNUSED for n in range(config.vocab_size)]
    )
    writer.add_token_merges([" ".join(pair) for pair in described["model"]["merges"]])
    writer.add_eos_token_id(tokenizer.eos_token_id)
    if tokenizer.bos_token_id is not None:
        writer.add_bos_token_id(tokenizer.bos_token_id)
    writer.add_add_bos_token(False)  # the template adds it where it is wanted
    writer.add_chat_template(tokenizer.chat_template)


def _word_splitter(config: Any, described: dict[str, Any]) -> str:
    """llama.cpp's name for how text is cut before merging. The parity check catches a wrong one."""
    steps = json.dumps(described["pre_tokenizer"])
    if '"Split"' in steps:
        return "llama-bpe" if config.model_type == "llama" else "qwen2"
    return "smollm" if '"Digits"' in steps else "gpt-2"
