"""A tiny random Llama, saved as Transformers would, which llama.cpp really loads and runs."""

import json

import numpy as np

TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
_VISIBLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_TOKENS = [*_SPECIAL, *map(chr, _VISIBLE), *map(chr, range(256, 324)), "ab"]
_CONFIG = {
    "model_type": "llama",
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 8192,
    "rms_norm_eps": 1e-5,
    "vocab_size": len(_TOKENS),
}


def save_tiny_model(
    folder, *, dtype="F32", shards=1, new_layout=False, seed=0, template=TEMPLATE, **config
):
    folder.mkdir(parents=True, exist_ok=True)
    rope = {"rope_theta": 500.0}
    rope = {"rope_parameters": {"rope_type": "default", **rope}} if new_layout else rope
    settings = {"bos_token": "<|im_start|>", "eos_token": "<|im_end|>"}
    if new_layout:
        (folder / "chat_template.jinja").write_text(template)
    else:
        settings["chat_template"] = template
    tokenizer = {
        "added_tokens": [{"id": n, "content": t, "special": True} for n, t in enumerate(_SPECIAL)],
        "pre_tokenizer": {"type": "ByteLevel"},
        "model": {
            "type": "BPE",
            "vocab": {token: number for number, token in enumerate(_TOKENS)},
            "merges": [["a", "b"] if new_layout else "a b"],
        },
    }
    (folder / "config.json").write_text(json.dumps(_CONFIG | rope | config))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    weights = _weights(seed, _CONFIG | config)
    if config.get("tie_word_embeddings"):
        del weights["lm_head.weight"]
    files = [f"model-{n + 1:05}-of-{shards:05}.safetensors" for n in range(shards)]
    files = files if shards > 1 else ["model.safetensors"]
    places = {name: files[number % shards] for number, name in enumerate(weights)}
    if shards > 1:
        (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    for file in files:
        _save(folder / file, {n: w for n, w in weights.items() if places[n] == file}, dtype)
    return folder


def _weights(seed, config):
    random = np.random.default_rng(seed)
    width, inner = config["hidden_size"], config["intermediate_size"]
    shapes = dict.fromkeys(("model.embed_tokens", "lm_head"), (len(_TOKENS), width))
    norms = ["model.norm"]
    for layer in (f"model.layers.{number}" for number in range(config["num_hidden_layers"])):
        norms += [f"{layer}.input_layernorm", f"{layer}.post_attention_layernorm"]
        for x in "qkvo":
            shapes[f"{layer}.self_attn.{x}_proj"] = (width // 2 if x in "kv" else width, width)
        shapes |= {f"{layer}.mlp.{x}_proj": (inner, width) for x in ("gate", "up")}
        shapes[f"{layer}.mlp.down_proj"] = (width, inner)
    # Multiples of 1/512 up to 127, with one 127 in each block, are exact in every type and in Q8_0.
    weights = {name: random.integers(-127, 128, shape) / 512 for name, shape in shapes.items()}
    for matrix in weights.values():
        matrix[:, ::32] = np.copysign(127 / 512, matrix[:, ::32])
    for name in ("model.embed_tokens", "lm_head"):  # so that it writes letters, and never ends
        weights[name][[not (token.isascii() and token.isalpha()) for token in _TOKENS]] /= 64
    weights |= {name: np.ones(width) for name in norms}
    return {f"{name}.weight": matrix.astype("<f4") for name, matrix in weights.items()}


def _save(path, weights, dtype):
    header, body = {"__metadata__": {"format": "pt"}}, b""
    for name, matrix in weights.items():
        upper_half = (matrix.view("<u4") >> 16).astype("<u2")
        data = {"F32": matrix, "F16": matrix.astype("<f2"), "BF16": upper_half}[dtype].tobytes()
        offsets = [len(body), len(body) + len(data)]
        header[name] = {"dtype": dtype, "shape": matrix.shape, "data_offsets": offsets}
        body += data
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + body)
