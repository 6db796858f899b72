"""Turning a folder of safetensors into one quantised GGUF file, without PyTorch."""

import asyncio
import json
import math
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from workings.core.download import disk_errors, progress, require_space
from workings.core.errors import UsageError
from workings.models.embedded.folders import CONVERTIBLE, read_config, weight_files
from workings.models.embedded.machine import thread_count
from workings.models.embedded.quantise import quantise, tensor_type
from workings.models.embedded.vocabulary import add_vocabulary

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_ROWS_AT_ONCE = 64  # as floats, they stay in the CPU's cache


@dataclass(frozen=True, slots=True)
class _Tensor:
    name: str
    file: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]
    kind: gguf.GGMLQuantizationType

    @property
    def size(self) -> int:
        """Its bytes in the GGUF file."""
        return math.prod(gguf.quant_shape_to_byte_shape(self.shape, self.kind))


async def convert(folder: Path, target: Path, label: str, quantisation: str) -> None:
    """Write the model in `folder` to `target`, which appears only when it is whole.

    Only one tensor is in memory at a time.

    Raises:
        UsageError: The folder holds another architecture, or is damaged.
        UnavailableError: The disk is full.
    """
    config = read_config(folder, label)
    partial = target.with_name("converting.partial")
    writer = gguf.GGUFWriter(partial, CONVERTIBLE[config["model_type"]])
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
    try:
        tensors = _list_tensors(folder, config, quantisation)
        await asyncio.to_thread(_describe, writer, folder, config, tensors)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise UsageError(f"Can't convert {label}: {cause}. Use a GGUF file of it.") from error
    try:
        with disk_errors(target.parent):
            await _write(writer, tensors, config, label, target.parent)
            partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


async def _write(
    writer: gguf.GGUFWriter, tensors: list[_Tensor], config: dict[str, Any], label: str, to: Path
) -> None:
    total = sum(tensor.size for tensor in tensors)
    require_space(to, total)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        with progress(f"Converting {label} for llama.cpp, once", total) as advance:
            for tensor in tensors:
                writer.write_tensor_data(await asyncio.to_thread(_converted, tensor, config))
                advance(tensor.size)
        if (factors := _rope_factors(config)) is not None:
            writer.write_tensor_data(factors)
    finally:
        writer.close()


def _list_tensors(folder: Path, config: dict[str, Any], quantisation: str) -> list[_Tensor]:
    architecture = gguf.MODEL_ARCH[CONVERTIBLE[config["model_type"]].upper()]
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    tensors = []
    for file in weight_files(folder):
        start, header = _read_header(file)
        for key, entry in header.items():
            tied = key == "lm_head.weight" and config.get("tie_word_embeddings")
            if tied or key == "__metadata__" or key.endswith(".inv_freq"):
                continue
            name = names.get_name(key, try_suffixes=(".weight", ".bias"))
            if name is None or entry["dtype"] not in _STORED_AS:
                raise ValueError(f"{key} ({entry['dtype']}) is not a plain Llama or Qwen weight")
            offset, shape = start + entry["data_offsets"][0], tuple(entry["shape"])
            size = math.prod(shape) * np.dtype(_STORED_AS[entry["dtype"]]).itemsize
            if offset + size > file.stat().st_size:
                raise ValueError(f"{file.name} is cut short")
            kind = tensor_type(name, shape, quantisation, config["num_hidden_layers"])
            tensors.append(_Tensor(name, file, offset, entry["dtype"], shape, kind))
    return tensors


def _read_header(file: Path) -> tuple[int, dict[str, Any]]:
    with file.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        if not 0 < length <= min(file.stat().st_size, 10**8):
            raise ValueError(f"{file.name} is not a safetensors file")
        return 8 + length, json.loads(stream.read(length))


def _describe(
    writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], tensors: list[_Tensor]
) -> None:
    rope, head = _rope(config), _head_size(config)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config.get("max_position_embeddings", 2048))
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config.get("num_key_value_heads") or config["num_attention_heads"])
    writer.add_key_length(head)
    writer.add_value_length(head)
    writer.add_rope_dimension_count(head)
    writer.add_rope_freq_base(float(rope["rope_theta"]))
    writer.add_layer_norm_rms_eps(config.get("rms_norm_eps", 1e-6))
    if rope["rope_type"] == "linear":
        writer.add_rope_scaling_type(gguf.RopeScalingType.LINEAR)
        writer.add_rope_scaling_factor(rope["factor"])
    elif rope["rope_type"] not in ("default", "llama3"):
        raise ValueError(f"its position scaling, {rope['rope_type']}, is not supported")
    if config.get("no_rope_layer_interval", 4) != 4:  # llama.cpp takes that for granted
        raise ValueError("only every fourth layer may go without positions")
    rows = {tensor.name: tensor.shape[0] for tensor in tensors}
    add_vocabulary(writer, folder, config, size=rows["token_embd.weight"])
    for each in tensors:
        writer.add_tensor_info(each.name, each.shape, np.dtype("f4"), each.size, each.kind)
    if (factors := _rope_factors(config)) is not None:
        writer.add_tensor_info("rope_freqs.weight", factors.shape, factors.dtype, factors.nbytes)


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    """The position settings, which Transformers 5 moved under one key."""
    given = config.get("rope_parameters") or config.get("rope_scaling") or {}
    theta = config.get("rope_theta") or 10_000
    return {"rope_theta": theta, "rope_type": given.get("type", "default"), **given}


def _rope_factors(config: dict[str, Any]) -> NDArray[np.float32] | None:
    """How much Llama 3 slows each rotation: the slow ones fully, the fast ones not at all."""
    rope, head = _rope(config), _head_size(config)
    if rope["rope_type"] != "llama3":
        return None
    wavelengths = 2 * math.pi * rope["rope_theta"] ** (np.arange(0, head, 2) / head)
    turns = rope["original_max_position_embeddings"] / wavelengths
    low, high = rope["low_freq_factor"], rope["high_freq_factor"]
    kept = np.clip((turns - low) / (high - low), 0, 1)
    return np.asarray(1 / ((1 - kept) / rope["factor"] + kept), dtype=np.float32)


def _converted(tensor: _Tensor, config: dict[str, Any]) -> NDArray[np.uint8]:
    raw = np.memmap(tensor.file, _STORED_AS[tensor.dtype], "r", tensor.offset, tensor.shape)
    weights = np.asarray(raw)
    rotates_pairs = CONVERTIBLE[config["model_type"]] in ("llama", "smollm3")
    if rotates_pairs and re.search(r"\.attn_[qk]\.", tensor.name):
        # Transformers rotates a head's two halves, and llama.cpp its neighbouring pairs.
        halves = weights.reshape(-1, 2, _head_size(config) // 2, *tensor.shape[1:])
        weights = halves.swapaxes(1, 2).reshape(tensor.shape)
    rows = np.atleast_2d(weights)
    packed = np.empty((len(rows), tensor.size // len(rows)), np.uint8)

    def pack(start: int) -> None:
        piece = slice(start, start + _ROWS_AT_ONCE)
        packed[piece] = quantise(_as_floats(rows[piece]), tensor.kind)

    with ThreadPoolExecutor(thread_count()) as pool:
        list(pool.map(pack, range(0, len(rows), _ROWS_AT_ONCE)))
    return packed


def _as_floats(weights: NDArray[Any]) -> NDArray[np.float32]:
    if weights.dtype.kind == "u":  # bfloat16 is the upper half of a float32
        return (weights.astype(np.uint32) << 16).view(np.float32)
    return weights.astype(np.float32)
