from types import SimpleNamespace

import numpy as np
import pytest
from ctranslate2 import Generator
from local.llama_reference import next_logits
from local.tiny_llama import write_checkpoint
from safetensors.numpy import save_file
from tokenizers import Tokenizer

from swapjudge.errors import SettingsError
from swapjudge.judges.local.convert import _quantise, context_length, convert

LLAMA3 = {
    "rope_type": "llama3",
    "factor": 8,
    "low_freq_factor": 1,
    "high_freq_factor": 4,
    "original_max_position_embeddings": 32,
}
KINDS = {
    "plain": {},
    "grouped queries": {"num_key_value_heads": 2},
    "tied embeddings": {"tie_word_embeddings": True},
    "shards": {"shards": 3},
    "wide heads": {"head_dim": 32},
    "large epsilon": {"rms_norm_eps": 0.01},
    "biases": {"biased": ("_proj",)},
    "qwen2": {"model_type": "qwen2", "biased": ("q_proj", "k_proj", "v_proj")},
    "linear rope": {"rope_scaling": {"type": "linear", "factor": 4}},
    "llama3 rope": {"rope_scaling": LLAMA3},
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_converted_model_computes_what_the_checkpoint_does(tmp_path, kind):
    config, weights = write_checkpoint(tmp_path / "source", **KINDS[kind])
    convert(tmp_path / "source", tmp_path)
    text = Tokenizer.from_file(str(tmp_path / "source/tokenizer.json")).encode(
        "Pack my box with five dozen liquor jugs, and then be quick."
    )
    logits = Generator(str(tmp_path), compute_type="float32").forward_batch([text.tokens])
    expected = next_logits(config, weights.get, text.ids)
    error = np.asarray(logits)[0, -1] - expected
    assert np.linalg.norm(error) < 0.05 * np.linalg.norm(expected)


def test_no_two_neighbouring_weights_can_overflow_16_bits():
    original, layer = (
        np.random.default_rng(0).normal(size=(500, 96)).astype("f4"),
        SimpleNamespace(),
    )
    _quantise(layer, original.copy())
    neighbours = layer.weight.reshape(-1, 2).sum(axis=1, dtype=int)
    assert 120 * 255 < np.abs(neighbours).max() * 255 < 2**15
    assert layer.weight / layer.weight_scale[:, None] == pytest.approx(original, abs=0.03)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model_type": "gemma"}, "model_type is 'gemma'"),
        ({"hidden_act": "gelu"}, "hidden_act is 'gelu'"),
        ({"rope_scaling": {"type": "yarn"}}, "rope_type is 'yarn'"),
        ({"rope_parameters": {"rope_type": "dynamic"}}, "rope_type is 'dynamic'"),
        ({"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ({"quantization_config": {"bits": 4}}, "quantization_config"),
    ],
)
def test_what_would_not_convert_faithfully_is_refused(tmp_path, changes, cause):
    write_checkpoint(tmp_path, **changes)
    with pytest.raises(SettingsError, match=cause):
        convert(tmp_path, tmp_path)


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("model.layers.0.self_attn.q_norm.weight", np.ones(4, "f4"), "q_norm.weight has no place"),
        ("model.norm.weight", np.ones(96, "i1"), "model.norm.weight is I8"),
        ("lm_head.weight", None, "lacks the tensor lm_head.weight"),
    ],
)
def test_a_strange_or_missing_tensor_is_named(tmp_path, name, values, cause):
    _, weights = write_checkpoint(tmp_path)
    weights[name] = values
    save_file({k: v for k, v in weights.items() if v is not None}, tmp_path / "model.safetensors")
    with pytest.raises(SettingsError, match=cause):
        convert(tmp_path, tmp_path)


@pytest.mark.parametrize("kept", [0, 20, 50_000])
def test_a_half_copied_checkpoint_is_refused(checkpoint, kept):
    file = checkpoint / "model.safetensors"
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(SettingsError, match="cut short"):
        convert(checkpoint, checkpoint)


def test_a_sliding_window_in_use_limits_the_context():
    config = {"max_position_embeddings": 900, "sliding_window": 300}
    assert context_length(config) == 300
    assert context_length(config | {"use_sliding_window": False}) == 900
