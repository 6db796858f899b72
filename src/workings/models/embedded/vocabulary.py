"""Copying a Hugging Face tokenizer and its chat template into a GGUF file."""

import datetime
import json
import re
from pathlib import Path
from typing import Any

import gguf

from workings.models.embedded.folders import read_json

_TEMPLATE_DATE = datetime.date(2025, 7, 8)


def add_vocabulary(
    writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], size: int
) -> None:
    """Describe the tokenizer in `folder`, padded to the `size` rows of the model's embedding."""
    tokenizer = read_json(folder / "tokenizer.json")
    if tokenizer.get("model", {}).get("type") != "BPE":
        raise ValueError("it has no tokenizer.json of the BPE kind")
    added = {token["id"]: token for token in tokenizer.get("added_tokens") or ()}
    ids = tokenizer["model"]["vocab"] | {token["content"]: at for at, token in added.items()}
    if max(ids.values()) >= size:
        raise ValueError("its tokenizer has more tokens than its weights have")
    texts = {at: text for text, at in ids.items()}
    tokens = [texts.get(at, f"[PAD{at}]") for at in range(size)]
    merges = [
        merge.split(" ") if isinstance(merge, str) else merge
        for merge in tokenizer["model"]["merges"]
    ]
    pieces = bool(tokenizer["model"].get("byte_fallback"))
    writer.add_vocab_size(size)
    writer.add_token_list(tokens)
    writer.add_token_types([_kind(texts.get(at), added.get(at), pieces) for at in range(size)])
    if pieces:  # SentencePiece, which llama.cpp merges by score
        ranks = {"".join(pair): rank for rank, pair in reversed(list(enumerate(merges)))}
        writer.add_tokenizer_model("llama")
        writer.add_token_scores([-float(ranks.get(token, len(merges))) for token in tokens])
    else:
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(_splitting_rule(tokenizer.get("pre_tokenizer") or {}))
        writer.add_token_merges([" ".join(pair) for pair in merges])
    settings = read_json(folder / "special_tokens_map.json")
    settings |= read_json(folder / "tokenizer_config.json")
    _add_special_tokens(writer, settings, config, ids)
    writer.add_add_bos_token('"SpecialToken"' in json.dumps(tokenizer.get("post_processor")))
    if template := _chat_template(folder, settings):
        writer.add_chat_template(_with_fixed_date(template))


def _with_fixed_date(template: str) -> str:
    """A template that states today's date would change answers and spoil the prompt cache daily."""
    calls = r"""strftime_now\(\s*(["'])(.*?)\1\s*\)"""
    return re.sub(calls, lambda call: json.dumps(_TEMPLATE_DATE.strftime(call[2])), template)


def _kind(text: str | None, added: dict[str, Any] | None, pieces: bool) -> gguf.TokenType:
    if text is None:
        return gguf.TokenType.UNUSED
    if pieces and re.fullmatch("<0x[0-9A-F]{2}>", text):
        return gguf.TokenType.BYTE
    if added:
        return gguf.TokenType.CONTROL if added.get("special") else gguf.TokenType.USER_DEFINED
    return gguf.TokenType.NORMAL


def _splitting_rule(splitter: dict[str, Any]) -> str:
    """llama.cpp's name for the way that text is cut into words."""
    steps = splitter.get("pretokenizers", [splitter])
    kinds = [step.get("type") for step in steps]
    if kinds == ["ByteLevel"]:
        return "gpt-2"
    if kinds == ["Digits", "ByteLevel"]:
        return "smollm"
    if kinds == ["Split", "ByteLevel"] and r"|\p{N}{1,3}|" in steps[0]["pattern"].get("Regex", ""):
        return "llama-bpe"
    if kinds == ["Split", "ByteLevel"] and r"\p{L}+|\p{N}|" in steps[0]["pattern"].get("Regex", ""):
        return "qwen2"
    raise ValueError("its tokenizer splits words in a way that is not supported")


def _add_special_tokens(
    writer: gguf.GGUFWriter, settings: dict[str, Any], config: dict[str, Any], ids: dict[str, int]
) -> None:
    adders = {
        "bos": writer.add_bos_token_id,
        "eos": writer.add_eos_token_id,
        "unk": writer.add_unk_token_id,
    }
    for role, add in adders.items():
        token = settings.get(f"{role}_token")
        text = token["content"] if isinstance(token, dict) else token
        number = ids.get(text or "", config.get(f"{role}_token_id"))
        if isinstance(number, list):
            number = number[0]
        if number is not None:
            add(number)


def _chat_template(folder: Path, settings: dict[str, Any]) -> str | None:
    if (file := folder / "chat_template.jinja").is_file():
        return file.read_text(encoding="utf-8")
    template = settings.get("chat_template")
    if isinstance(template, list):
        return {each["name"]: each["template"] for each in template}.get("default")
    return template
