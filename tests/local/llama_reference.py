"""Llama's forward pass in plain numpy, to check the conversion against."""

import numpy as np


def rotate(x, config):
    positions, size = x.shape[1:]
    frequency = float(config["rope_theta"]) ** (-np.arange(0, size, 2) / size)
    scaling = config.get("rope_scaling") or {}
    slowed = frequency / scaling.get("factor", 1)
    if scaling.get("rope_type") == "llama3":
        turns = scaling["original_max_position_embeddings"] * frequency / (2 * np.pi)
        kept = np.interp(turns, [scaling["low_freq_factor"], scaling["high_freq_factor"]], [0, 1])
        slowed = kept * frequency + (1 - kept) * slowed
    turned = (x[..., : size // 2] + 1j * x[..., size // 2 :]) * np.exp(
        1j * np.outer(np.arange(positions), slowed)
    )
    return np.concatenate([turned.real, turned.imag], axis=-1).astype(np.float32)


def next_logits(config, weights, ids):
    """`weights` maps a tensor's name to its values, or to None if there is no such tensor."""

    def norm(x, name):
        mean_square = (x * x).mean(axis=-1, keepdims=True)
        return x / np.sqrt(mean_square + config["rms_norm_eps"]) * weights(f"{name}.weight")

    def linear(x, name):
        bias = weights(f"{name}.bias")
        return x @ weights(f"{name}.weight").T + (0 if bias is None else bias)

    def heads(x, count):
        split = x.reshape(len(ids), count, -1).transpose(1, 0, 2)
        return np.repeat(split, config["num_attention_heads"] // count, axis=0)

    x = weights("model.embed_tokens.weight")[ids]
    for number in range(config["num_hidden_layers"]):
        name = f"model.layers.{number}"
        h = norm(x, f"{name}.input_layernorm")
        q = heads(linear(h, f"{name}.self_attn.q_proj"), config["num_attention_heads"])
        k = heads(linear(h, f"{name}.self_attn.k_proj"), config["num_key_value_heads"])
        v = heads(linear(h, f"{name}.self_attn.v_proj"), config["num_key_value_heads"])
        scores = rotate(q, config) @ rotate(k, config).transpose(0, 2, 1) / q.shape[-1] ** 0.5
        scores = np.where(np.tri(len(ids), dtype=bool), scores, -np.inf)
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed = shares / shares.sum(axis=-1, keepdims=True) @ v
        x = x + linear(mixed.transpose(1, 0, 2).reshape(len(ids), -1), f"{name}.self_attn.o_proj")
        h = norm(x, f"{name}.post_attention_layernorm")
        gate = linear(h, f"{name}.mlp.gate_proj")
        gated = gate * (1 + np.tanh(gate / 2)) / 2 * linear(h, f"{name}.mlp.up_proj")
        x = x + linear(gated, f"{name}.mlp.down_proj")
    head = "model.embed_tokens" if config["tie_word_embeddings"] else "lm_head"
    return linear(norm(x[-1], "model.norm"), head)
