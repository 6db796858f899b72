"""Packing weights into fewer bits, with llama.cpp's own routines."""

import ctypes
import functools
import importlib
import re
from collections.abc import Callable

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type
from numpy.typing import NDArray

_WITHOUT_K_TYPES = {Type.Q4_K: Type.Q4_0, Type.Q6_K: Type.Q8_0}  # which `gguf` can't write


def tensor_type(name: str, shape: tuple[int, ...], quantisation: str, layers: int) -> Type:
    """How to store one tensor. At 4 bits, those that suffer most from rounding get 6."""
    wanted = Type[quantisation.removesuffix("_M")]
    if wanted != Type.Q8_0 and name in ("token_embd.weight", "output.weight"):
        wanted = Type.Q6_K
    elif wanted == Type.Q4_K and (found := re.match(r"blk\.(\d+)\.(attn_v|ffn_down)\.", name)):
        inner = int(found[1]) - layers // 8
        if inner < 0 or inner % 3 == 2 or int(found[1]) >= 7 * layers // 8:
            wanted = Type.Q6_K
    if not _quantize_chunk():
        wanted = _WITHOUT_K_TYPES.get(wanted, wanted)
    for kind in (wanted, Type.Q8_0) if len(shape) == 2 else ():
        if shape[1] % gguf.GGML_QUANT_SIZES[kind][0] == 0:  # a row holds whole blocks
            return kind
    return Type.F32


def quantise(rows: NDArray[np.float32], kind: Type) -> NDArray[np.uint8]:
    """Return the bytes of a matrix, as that type."""
    if kind == Type.F32 or not (routine := _quantize_chunk()):
        return gguf.quantize(rows, kind).view(np.uint8)
    packed = np.empty(gguf.quant_shape_to_byte_shape(rows.shape, kind), np.uint8)
    routine(kind, np.ascontiguousarray(rows).ctypes, packed.ctypes, 0, *rows.shape, None)
    return packed


@functools.cache
def _quantize_chunk() -> Callable[..., int] | None:
    """llama.cpp's routine, if this build of xllamacpp exports it, as the one for Linux does."""
    try:
        library = importlib.import_module("xllamacpp.xllamacpp").__file__
        routine = ctypes.CDLL(library).ggml_quantize_chunk
    except (ImportError, OSError, AttributeError):
        return None
    pointer, number = ctypes.c_void_p, ctypes.c_int64
    routine.argtypes = [ctypes.c_int, pointer, pointer, number, number, number, pointer]
    return routine
