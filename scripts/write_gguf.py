"""Write a SmolLM2 checkpoint as the GGUF file that llama.cpp reads, without torch."""

from pathlib import Path

import gguf
import numpy as np

from swapjudge.judges.local.checkpoint import Checkpoint, read_json


def write_gguf(source: Path, target: Path) -> None:
    checkpoint = Checkpoint(source)
    writer = gguf.GGUFWriter(target, "llama")
    _add_shape(writer, checkpoint.config)
    _add_tokenizer(writer, source, checkpoint.config)
    _add_tensors(writer, checkpoint)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict) -> None:
    tokenizer = read_json(source / "tokenizer.json")
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json(source / "tokenizer_config.json")["chat_template"])


def _add_tensors(writer: gguf.GGUFWriter, checkpoint: Checkpoint) -> None:
    config = checkpoint.config
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for name in sorted(checkpoint.unread):
        values = checkpoint.read(name)
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # ggml rotates neighbouring channels; the checkpoint, the two halves of a head.
            halves = values.reshape(-1, 2, half_head, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        stored = values.astype(np.float16) if values.ndim == 2 else values
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), stored)
