"""Whether an answer gives each of several named values, as DABench asks for them."""

import ast
import contextlib
import datetime
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from workings.core.text import excerpt
from workings.core.values import is_frame, is_series, plain
from workings.grading import Verdict

_TAGGED = re.compile(r"@(\w+)\[((?:[^\[\]]|\[[^\[\]]*\])*)\]")
_CLOSE = 1e-6  # labels are rounded as the question says, and the answer must be too


def grade_parts(
    value: Any, gold: Mapping[str, str], names: Sequence[str], tolerance: float | None
) -> Verdict:
    """Every labelled part must be right. `names` are those that were asked for, in order."""
    parts = _parts(value, names)
    for name, label in gold.items():
        if _key(name) not in parts:
            return Verdict("unequal", f"It gives no {name}.")
        if not _matches(found := parts[_key(name)], label, tolerance or 0):
            shown = (excerpt(str(each), 200) for each in (found, label))
            return Verdict("unequal", f"Its {name} is {', not '.join(shown)}.")
    return Verdict("equal", f"It has the right {', '.join(gold)}.")


def _parts(value: Any, names: Sequence[str]) -> dict[str, Any]:
    """By name where the answer uses the names, and otherwise in the order that was asked."""
    keys = [_key(name) for name in names]
    if is_frame(value):
        value = value.iloc[0] if len(value) == 1 else value.to_numpy()
    if is_series(value):
        value = dict(value.items()) if len(value) else []
    value = plain(value)
    if isinstance(value, str) and (tagged := _TAGGED.findall(value)):
        return {_key(name): text for name, text in tagged}
    if isinstance(value, dict):
        named = {_key(name): part for name, part in value.items()}
        if len(named) == len(keys):
            others = (part for name, part in named.items() if name not in keys)
            return {key: named[key] if key in named else next(others) for key in keys}
        if named.keys() & keys:
            return named
    if len(keys) == 1:
        return {keys[0]: value}
    is_in_order = isinstance(value, list | tuple) and len(value) == len(keys)
    return dict(zip(keys, value, strict=True)) if is_in_order else {}


def _key(name: Any) -> str:
    return re.sub(r"[\W_]+", "", str(name).lower())


def _matches(found: Any, label: Any, tolerance: float) -> bool:
    found, label = _literal(found), _literal(label)
    if isinstance(label, dict):
        return (
            isinstance(found, dict)
            and found.keys() == label.keys()
            and all(_matches(found[key], label[key], tolerance) for key in label)
        )
    if len(labels := _items(label)) != len(items := _items(found)):
        return False
    return all(_same(one, other, tolerance) for one, other in zip(items, labels, strict=True))


def _literal(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")) and len(value) < 100_000:
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(value.strip())
    return plain(value.to_dict() if is_series(value) else value)


def _items(value: Any) -> list[Any]:
    """A label writes a list with commas between its items."""
    if isinstance(value, list | tuple | set):
        return [item for each in value for item in _items(each)]
    return [x for x in value.split(",") if x.strip()] if isinstance(value, str) else [value]


def _same(found: Any, label: Any, tolerance: float) -> bool:
    if isinstance(found, datetime.datetime) and found.time() == datetime.time():
        found = found.date()
    with contextlib.suppress(ValueError, OverflowError):
        one, other = (str(each).strip().strip("\"'").casefold() for each in (found, label))
        return one == other or math.isclose(
            float(one), float(other), rel_tol=tolerance, abs_tol=_CLOSE
        )
    return False
