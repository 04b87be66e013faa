"""Converting a SmolLM2 checkpoint (safetensors) to a Q8_0 GGUF, without PyTorch."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

WEIGHTS = "model.safetensors"
SETTINGS = ("config.json", "tokenizer.json", "tokenizer_config.json")


def read_tensors(path: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """Yield each bfloat16 tensor as float32."""
    raw = np.memmap(path, mode="r")
    (size,) = struct.unpack("<Q", raw[:8].tobytes())
    header = json.loads(raw[8 : 8 + size].tobytes())
    header.pop("__metadata__", None)
    for name, info in header.items():
        if info["dtype"] != "BF16":
            raise ValueError(f"{name} is {info['dtype']}; only BF16 is supported")
        start, end = (8 + size + offset for offset in info["data_offsets"])
        wide = raw[start:end].view(np.uint16).astype(np.uint32) << 16
        yield name, wide.view(np.float32).reshape(info["shape"])


def interleave_rope(weight: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """llama.cpp rotates adjacent pairs; the checkpoint stores each head as two halves."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def write_shape(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)


def write_tokenizer(out: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    settings = json.loads((folder / "tokenizer_config.json").read_text("utf-8"))
    vocab = tokenizer["model"]["vocab"]
    tokens = sorted(vocab, key=vocab.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    merges = [m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]]
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    out.add_token_merges(merges)
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(settings["chat_template"])


def write_weights(out: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    q8 = gguf.GGMLQuantizationType.Q8_0
    for name, weight in read_tensors(folder / WEIGHTS):
        if name.endswith("q_proj.weight"):
            weight = interleave_rope(weight, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weight = interleave_rope(weight, config["num_key_value_heads"])
        target = names.get_name(name, try_suffixes=(".weight",)) or name
        if weight.ndim == 1:
            out.add_tensor(target, weight)
        else:
            out.add_tensor(target, gguf.quantize(weight, q8), raw_dtype=q8)


def convert(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_text("utf-8"))
    out = gguf.GGUFWriter(target, "llama")
    out.add_name("SmolLM2")
    write_shape(out, config)
    write_tokenizer(out, folder, config)
    write_weights(out, folder, config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
