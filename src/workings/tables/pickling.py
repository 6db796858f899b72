"""Packing a frame for its way into the sandbox. Nothing that comes out is ever unpickled."""

import io
import pickle
from typing import Any

import numpy as np
import pandas as pd

from workings.tables.readers.source import release_memory

_LONG = 10_000


def pickled(frame: pd.DataFrame) -> bytes:
    """What `pickle.loads` turns back into the frame, with NumPy and pandas alone."""
    file = io.BytesIO()
    _Pickler(file, protocol=5).dump(frame)
    release_memory(frame)
    return file.getvalue()


class _Call:
    """Unpickles as the result of a call."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


class _Pickler(pickle.Pickler):
    """Writes a long column of distinct strings as one string, which is several times quicker."""

    def reducer_override(self, obj: Any) -> Any:
        is_column = type(obj) is np.ndarray and obj.dtype.kind == "O" and obj.ndim == 1
        if not is_column or len(obj) < _LONG:
            return NotImplemented
        sample = obj[:: len(obj) // 2000]
        if len(set(map(id, sample))) < len(sample) * 0.9 or set(map(type, obj)) != {str}:
            return NotImplemented
        text = "\0".join(obj.tolist())
        if text.count("\0") >= len(obj):
            return NotImplemented
        return np.fromiter, (_Call(str.split, text, "\0"), object, len(obj))
