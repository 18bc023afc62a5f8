"""A Llama-family checkpoint to a CTranslate2 model with int8 weights, without torch."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, RotaryScalingType, TransformerDecoderModelSpec
from scipy.linalg import hadamard
from tokenizers import Tokenizer

from swapjudge.errors import SettingsError
from swapjudge.judges.local.checkpoint import Checkpoint, Tensor

ROTATED_TOGETHER = 256
FAMILY = ("llama", "mistral", "qwen2")
ROPE_SCALING = {
    "default": None,
    "linear": RotaryScalingType.Linear,
    "llama3": RotaryScalingType.Llama3,
}


def convert(
    source: Path, target: Path, track: Callable[[Sequence[Any]], Iterable[Any]] = iter
) -> None:
    """Write the model's files into `target`. `track` wraps the layers, to show progress."""
    checkpoint = Checkpoint(source)
    config = checkpoint.config
    check_config(config)
    spec = _empty_spec(config)
    _fill_ends(spec.decoder, checkpoint)
    for number, layer in enumerate(track(spec.decoder.layer)):
        _fill_layer(layer, checkpoint, f"model.layers.{number}")
    if left := sorted(name for name in checkpoint.unread if not name.endswith("inv_freq")):
        raise SettingsError(f"the tensor {left[0]} has no place in a Llama model")
    _set_vocabulary(spec, Tokenizer.from_file(str(source / "tokenizer.json")))
    spec.validate()
    spec.save(str(target))


def check_config(config: Mapping[str, Any]) -> None:
    """Refuse a model whose conversion would compute something else than the original."""
    for setting, value, supported in (
        ("model_type", config.get("model_type"), FAMILY),
        ("hidden_act", config.get("hidden_act", "silu"), ("silu",)),
        ("rope_type", _rope(config)["rope_type"], tuple(ROPE_SCALING)),
        ("partial_rotary_factor", _rope(config)["partial_rotary_factor"], (1,)),
        ("rope_interleaved", config.get("rope_interleaved", False), (False,)),
        ("quantization_config", config.get("quantization_config"), (None,)),
    ):
        if value not in supported:
            raise SettingsError(
                f"its {setting} is {value!r}, and only {', '.join(map(repr, supported))} "
                "can be converted"
            )


def context_length(config: Mapping[str, Any]) -> int:
    """Sliding windows are not converted: they change nothing in a prompt that fits into one."""
    window = config.get("use_sliding_window", True) and config.get("sliding_window")
    return int(min(config["max_position_embeddings"], window or np.inf))


def _rope(config: Mapping[str, Any]) -> dict[str, Any]:
    given = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return {
        "rope_type": given.get("type", "default"),
        "rope_theta": config.get("rope_theta", 10_000),
        "partial_rotary_factor": config.get("partial_rotary_factor", 1),
        **given,
    }


def _empty_spec(config: Mapping[str, Any]) -> Any:
    rope = _rope(config)
    heads = config["num_attention_heads"]
    spec = TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        heads,
        num_heads_kv=config.get("num_key_value_heads") or heads,
        head_dim=config.get("head_dim"),
        activation=Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,  # the whole head
        rotary_interleave=False,
        rotary_base=rope["rope_theta"],
        rotary_scaling_type=ROPE_SCALING[rope["rope_type"]],
        rotary_scaling_factor=rope.get("factor", 1),
        original_max_position_embeddings=rope.get("original_max_position_embeddings", 0),
    )
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]
    spec.decoder.scale_embeddings = False
    if rope["rope_type"] == "llama3":
        for layer in spec.decoder.layer:
            layer.self_attention.rotary_low_freq_factor = float(rope["low_freq_factor"])
            layer.self_attention.rotary_high_freq_factor = float(rope["high_freq_factor"])
    return spec


def _fill_ends(decoder: Any, checkpoint: Checkpoint) -> None:
    tied = checkpoint.config.get("tie_word_embeddings") and "lm_head.weight" not in checkpoint
    _quantise(decoder.embeddings, _rotated(checkpoint.read("model.embed_tokens.weight")))
    gain = _take_gain(decoder.layer_norm, checkpoint, "model.norm")
    _fill_input(decoder.projection, checkpoint, gain, "model.embed_tokens" if tied else "lm_head")


def _fill_layer(layer: Any, checkpoint: Checkpoint, name: str) -> None:
    attention, ffn = layer.self_attention, layer.ffn
    gain = _take_gain(attention.layer_norm, checkpoint, f"{name}.input_layernorm")
    query_key_value = (f"{name}.self_attn.{part}_proj" for part in "qkv")
    _fill_input(attention.linear[0], checkpoint, gain, *query_key_value)
    _fill_output(attention.linear[1], checkpoint, f"{name}.self_attn.o_proj")
    gain = _take_gain(ffn.layer_norm, checkpoint, f"{name}.post_attention_layernorm")
    _fill_input(ffn.linear_0, checkpoint, gain, f"{name}.mlp.gate_proj")
    _fill_input(ffn.linear_0_noact, checkpoint, gain, f"{name}.mlp.up_proj")
    _fill_output(ffn.linear_1, checkpoint, f"{name}.mlp.down_proj")


def _take_gain(norm: Any, checkpoint: Checkpoint, name: str) -> Tensor:
    """Without its gain, which moves into the next weights, RMS norm commutes with a rotation."""
    gain = checkpoint.read(f"{name}.weight")
    norm.gamma = np.ones_like(gain)
    return gain


def _fill_input(linear: Any, checkpoint: Checkpoint, gain: Tensor, *names: str) -> None:
    """Projections that read the hidden state, fused into one."""
    weight = np.concatenate([checkpoint.read(f"{name}.weight") for name in names])
    weight *= gain
    _quantise(linear, _rotated(weight))
    if f"{names[0]}.bias" in checkpoint:
        linear.bias = np.concatenate([checkpoint.read(f"{name}.bias") for name in names])


def _fill_output(linear: Any, checkpoint: Checkpoint, name: str) -> None:
    """A projection that adds to the hidden state."""
    _quantise(linear, _rotated(checkpoint.read(f"{name}.weight").T).T)
    if f"{name}.bias" in checkpoint:
        linear.bias = _rotated(checkpoint.read(f"{name}.bias"))


def _rotated(values: Tensor) -> Tensor:
    """Rotate the last axis, block by block, with a Hadamard matrix.

    A few channels of the hidden state dwarf the others, and int8 would round those others away.
    Rotating the whole model spreads the large ones out, and changes nothing in exact arithmetic.
    """
    size = math.gcd(values.shape[-1], ROTATED_TOGETHER)
    rotation = (hadamard(size) / math.sqrt(size)).astype(np.float32)
    return (values.reshape(-1, size) @ rotation).reshape(values.shape)


def _quantise(layer: Any, weight: Tensor) -> None:
    """CTranslate2 would do this itself, but only once it held the whole model in float32.

    x86 processors without VNNI add the products of two neighbouring weights in 16 bits, and clip
    what overflows. That cannot happen if the sum of the two weights fits in 8 bits as well.
    """
    neighbours = weight[:, :-1:2] + weight[:, 1::2]
    largest = np.maximum(np.abs(weight).max(axis=1), np.abs(neighbours).max(axis=1))
    layer.weight_scale = 127 / np.maximum(largest, np.float32(1e-30))
    weight *= layer.weight_scale[:, None]
    layer.weight = np.rint(weight, out=weight).astype(np.int8)


def _set_vocabulary(spec: Any, tokenizer: Tokenizer) -> None:
    size = spec.get_vocabulary_size()
    tokens = [tokenizer.id_to_token(number) or f"<unused {number}>" for number in range(size)]
    spec.register_vocabulary(tokens)
    # Nothing is generated, but CTranslate2 wants these three in the vocabulary.
    spec.config.bos_token = spec.config.eos_token = spec.config.unk_token = tokens[0]
