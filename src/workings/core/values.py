"""A program's value on the host: its JSON form, and its plain Python equivalent."""

import base64
import dataclasses
import enum
import json
import sys
from collections.abc import Callable, Set
from typing import Annotated, Any, TypeAlias

from workings.guest.codec.decoding import decode
from workings.guest.codec.digits import from_digits, to_digits
from workings.guest.codec.encoding import encode
from workings.guest.codec.placeholders import Opaque, Symbolic

__all__ = [
    "NOT_STORED",
    "Binary",
    "Opaque",
    "Symbolic",
    "Value",
    "decode",
    "encode",
    "from_digits",
    "identical",
    "is_frame",
    "is_series",
    "plain",
    "to_digits",
]


class _StoredAs:
    """Tells Pydantic how a field is stored, without importing Pydantic early."""

    def __init__(self, write: Callable[[Any], Any], read: Callable[[Any], Any]) -> None:
        self._write, self._read = write, read

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_after_validator_function(
            lambda data: self._read(data),
            core_schema.str_schema() if source is bytes else core_schema.any_schema(),
            serialization=core_schema.plain_serializer_function_ser_schema(
                lambda value: self._write(value)
            ),
        )


NOT_STORED = _StoredAs(lambda value: None, lambda data: None)  # for a field that lives in memory
Value: TypeAlias = Annotated[Any, _StoredAs(encode, decode)]
Binary: TypeAlias = Annotated[
    bytes, _StoredAs(lambda data: base64.b64encode(data).decode(), base64.b64decode)
]


def identical(first: Any, second: Any) -> bool:
    """Whether two values have the same types and digits throughout."""
    return json.dumps(encode(first)) == json.dumps(encode(second))


def is_frame(value: Any) -> bool:
    """Whether `value` is a DataFrame, without importing pandas."""
    return isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def is_series(value: Any) -> bool:
    """Whether `value` is a pandas Series, without importing pandas."""
    return isinstance(value, getattr(sys.modules.get("pandas"), "Series", ()))


def plain(value: Any) -> Any:
    """Replace NumPy's values and a caller's own types, at any depth, with built-in ones."""
    if type(value).__module__ == "numpy":
        return _plain_numpy(value)
    if type(value) in (list, tuple, set, frozenset):
        items = [plain(item) for item in value]
        lost_hash = isinstance(value, Set) and any(type(item) is dict for item in items)
        return items if lost_hash else type(value)(items)
    if type(value) is dict:
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if hasattr(value, "model_dump"):
        return plain(value.model_dump())
    if dataclasses.is_dataclass(value) and not isinstance(value, Symbolic | Opaque):
        return {each.name: plain(getattr(value, each.name)) for each in dataclasses.fields(value)}
    return value


def _plain_numpy(value: Any) -> Any:
    if value.dtype.name in ("float16", "float32"):
        return value.astype(str).astype(float).tolist()  # widening 0.1 would add false digits
    if value.dtype.kind not in "mM":
        return plain(value.tolist())
    if value.ndim:
        return [_plain_numpy(item) for item in value]
    # For nanoseconds, months and years past 9999, NumPy gives a bare count.
    if type(item := value.tolist()) is not int:
        return item
    if not value.dtype.name.endswith("[ns]"):
        return str(value)
    if item % 1000 == 0:
        return value.astype(value.dtype.name.replace("ns", "us")).tolist()
    import pandas

    return pandas.Timestamp(item) if value.dtype.kind == "M" else pandas.Timedelta(item)
