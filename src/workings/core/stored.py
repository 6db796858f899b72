"""The one JSON form of steps, runs and answers, which records, logs and the service share."""

import functools
from collections.abc import Callable
from datetime import date
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from workings.core.errors import UsageError

# Raise it, and add a migration, when a change would stop an older file from opening whole.
STEPS_VERSION = 1

T = TypeVar("T")


_adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def to_json(record: Any) -> Any:
    """Return a frozen record, such as a step or an answer, as strict JSON data."""
    return _as_json(_adapter(type(record)).dump_python(record))


def from_json(kind: type[T] | Any, data: Any) -> T:
    """Build a record of `kind` from untrusted JSON data.

    Raises:
        UsageError: The data has another shape. The message says where.
    """
    try:
        record: T = _adapter(kind).validate_python(data)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(str(part) for part in first["loc"]) or "the top level"
        raise UsageError(f"{place}: {first['msg']}") from None
    return record


def json_schema(kind: Any) -> dict[str, Any]:
    """Return the JSON Schema of what `to_json` writes for a record of `kind`."""
    return _adapter(kind).json_schema()


def _as_json(data: Any) -> Any:
    # Pydantic's own JSON mode refuses the lone surrogates that a program can put in its value.
    match data:
        case dict():
            return {key: _as_json(item) for key, item in data.items()}
        case list() | tuple():
            return [_as_json(item) for item in data]
        case date():
            return data.isoformat()
    return data


def refuse_newer(version: Any, newest: int) -> None:
    """Raise, in words that follow the file's name, if a later release wrote it."""
    if type(version) is int and version > newest:
        raise UsageError(
            f"the file has version {version}, from a newer Workings, and this one reads up to "
            f"version {newest}. Upgrade Workings."
        )
