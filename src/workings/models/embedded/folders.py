"""Reading a model's folder as Transformers saves it."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from workings.core.errors import UsageError

SMALL_FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
    "model.safetensors.index.json",
)
# Transformers' name for each type of model that can be converted, and llama.cpp's.
CONVERTIBLE = {
    "llama": "llama",
    "mistral": "llama",
    "qwen2": "qwen2",
    "qwen3": "qwen3",
    "smollm3": "smollm3",
}
PROMPT_FILE = "workings-prompt.txt"  # what `workings train` taught the model to expect


def trained_prompt(model_name: str) -> Path | None:
    """The file of the prompt that `local:FOLDER` was trained on, if it has one."""
    provider, _, where = model_name.partition(":")
    file = Path(os.path.expanduser(where), PROMPT_FILE)
    return file if provider == "local" and where and os.path.isfile(file) else None


def read_json(path: Path) -> dict[str, Any]:
    """Return the object in a JSON file, or an empty one if there is no such file."""
    if not path.is_file():
        return {}
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"Can't read {path}: {error}. Save or download it again.") from error
    if not isinstance(data, dict):
        raise UsageError(f"{path} does not hold a JSON object. Save or download it again.")
    return data


def read_config(folder: Path, label: str) -> dict[str, Any]:
    """Return the model's configuration, if it is one that can be converted."""
    config = read_json(folder / "config.json")
    if not config and (folder / "adapter_config.json").is_file():
        raise UsageError(f"{label} holds only an adapter. Merge it into its base model first.")
    if not config and (folder / "training.json").is_file():
        raise UsageError(f"The run in {label} is not finished. Run its command again to resume it.")
    if not config:
        raise UsageError(f"{label} has neither a GGUF file nor a config.json. Check the name.")
    if str(config.get("model_type")) not in CONVERTIBLE:
        raise UsageError(
            f"{label} is a '{config.get('model_type')}' model, and only Llama, Qwen and SmolLM "
            "safetensors can be converted. Use a GGUF file or repository of it, of any type."
        )
    return config


def weight_files(folder: Path) -> list[Path]:
    """The safetensors files that make up the model. They need not exist yet."""
    whole = folder / "model.safetensors"
    shards = read_json(folder / "model.safetensors.index.json").get("weight_map")
    if whole.is_file() or not isinstance(shards, dict):
        return [whole]
    return sorted({folder / Path(str(name)).name for name in shards.values()})


def fingerprint(*files: Path) -> str:
    """A short text that changes when any of the files does."""
    states = [(str(file.resolve()), file.stat()) for file in files if file.is_file()]
    facts = [(name, state.st_size, state.st_mtime_ns) for name, state in states]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]
