"""Checkpoints with random weights, small enough to make in a test."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from swapjudge.calls import Question, ReplyForm

CONFIG = {
    "model_type": "llama",
    "hidden_size": 96,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 4,
    "max_position_embeddings": 256,
    "rms_norm_eps": 1e-5,
    "rope_theta": 500,
    "tie_word_embeddings": False,
}
TEMPLATE = (
    "{{ bos_token }}{% for turn in messages %}"
    "{{ turn.role }}: {{ turn.content | trim }}{{ '<' + 'end>' }}{% endfor %}assistant:"
)
VOCABULARY_SIZE = 264  # a few more than the tokenizer knows, as is common


def question(text="Which?", *, labels=("A", "B"), opening=""):
    form = ReplyForm(labels=labels, opening=opening)
    return Question([{"role": "user", "content": text}], form, text, ["", ""])


def write_checkpoint(folder, *, shards=1, biased=(), seed=0, **changes):
    folder.mkdir(exist_ok=True)
    config = CONFIG | changes
    weights = _weights(config, biased, np.random.default_rng(seed))
    names = ["model"] if shards == 1 else [f"model-{number}" for number in range(shards)]
    files = {tensor: f"{names[at % shards]}.safetensors" for at, tensor in enumerate(weights)}
    for file in set(files.values()):
        save_file({name: weights[name] for name in files if files[name] == file}, folder / file)
    if shards > 1:
        (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    (folder / "config.json").write_text(json.dumps(config))
    write_tokenizer(folder)
    return config, weights


def write_tokenizer(folder, template=TEMPLATE):
    tokens = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "ĠA", "ĠB"]
    merges = [("Ġ", "A"), ("Ġ", "B")]
    tokenizer = Tokenizer(models.BPE({token: at for at, token in enumerate(tokens)}, merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.add_special_tokens(["<start>", "<end>"])
    tokenizer.save(str(folder / "tokenizer.json"))
    settings = {"chat_template": template, "bos_token": {"content": "<start>"}}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))


def _weights(config, biased, random):
    hidden, inner = config["hidden_size"], config["intermediate_size"]
    head = config.get("head_dim", hidden // config["num_attention_heads"])
    queries, keys = head * config["num_attention_heads"], head * config["num_key_value_heads"]
    shapes = {"model.embed_tokens": (VOCABULARY_SIZE, hidden), "model.norm": (hidden,)}
    if not config["tie_word_embeddings"]:
        shapes["lm_head"] = (VOCABULARY_SIZE, hidden)
    layer = {
        "input_layernorm": (hidden,),
        "post_attention_layernorm": (hidden,),
        "self_attn.q_proj": (queries, hidden),
        "self_attn.k_proj": (keys, hidden),
        "self_attn.v_proj": (keys, hidden),
        "self_attn.o_proj": (hidden, queries),
        "mlp.gate_proj": (inner, hidden),
        "mlp.up_proj": (inner, hidden),
        "mlp.down_proj": (hidden, inner),
    }
    for number in range(config["num_hidden_layers"]):
        shapes |= {f"model.layers.{number}.{name}": shape for name, shape in layer.items()}
    weights = {}
    for name, shape in shapes.items():
        mean, spread = (1, 0.3) if len(shape) == 1 else (0, shape[1] ** -0.5)
        weights[f"{name}.weight"] = random.normal(mean, spread, shape).astype(np.float32)
        if name.endswith(biased):
            weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0]).astype(np.float32)
    return weights
