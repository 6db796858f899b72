"""Which names of a JSON file's tables and columns may be data, as customers' names are.

A key is taken for a field's name only on evidence. Any other is withheld when values are hidden.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from workings.inputs.tables import InputTable

_FIELD = re.compile(r"_?[a-z]+(?:[A-Z_][a-z]+|[A-Z]{2,}|_?\d)*")  # amount, due_date, userId


@dataclass(frozen=True, slots=True)
class Withheld:
    """What a model must not be told of one table.

    Attributes:
        prefix: If its name ends in a key, the part before that.
    """

    columns: frozenset[str] = frozenset()
    prefix: str | None = None


def withheld_names(table: InputTable, among: Sequence[InputTable]) -> Withheld:
    """Judge one of a question's tables."""
    layout = table.table.options.get("detected", {}).get("json")
    if not layout:
        return Withheld()
    columns = table.profile.columns[1:] if layout == "keyed" else table.profile.columns
    # For each object in a record, by its path: each key's kinds of value, and how often it occurs.
    objects: dict[tuple[str, ...], dict[str, tuple[str, int]]] = {}
    for column in columns:
        path, filled = tuple(column.name.split(".")), table.profile.rows - column.missing
        for depth, key in enumerate(path):
            kind = column.kind.replace("integer", "decimal") if depth == len(path) - 1 else "object"
            keys = objects.setdefault(path[:depth], {})
            keys[key] = kind, max(filled, keys.get(key, ("", 0))[1])
    fields = {
        path: _fields(keys, table.profile.rows, layout, is_nested=bool(path))
        for path, keys in objects.items()
    }

    def is_field(name: str) -> bool:
        path = tuple(name.split("."))
        return all(key in fields[path[:depth]] for depth, key in enumerate(path))

    hidden = frozenset(column.name for column in columns if not is_field(column.name))
    return Withheld(hidden, _prefix(table, among))


def _fields(
    keys: dict[str, tuple[str, int]], rows: int, layout: str, *, is_nested: bool
) -> set[str]:
    """Fields recur in every record, hold different kinds of value, and are spelt like variables."""
    spelt = {key for key in keys if _FIELD.fullmatch(key)}
    usual = {key for key, (_, filled) in keys.items() if rows > 1 and 2 * filled > rows}
    always = {key for key, (_, filled) in keys.items() if filled == rows}
    is_mixed = len({keys[key][0] for key in usual} - {"empty"}) > 1
    if layout == "object":
        return set()
    if layout == "columns":
        return spelt if is_mixed else set()
    if layout == "records" and not is_nested:  # like the header of a CSV file
        is_even = usual == set(keys) or is_mixed
        return (usual if is_even else set()) | (spelt if always & spelt else set())
    if is_mixed:
        return usual | spelt
    return spelt if spelt == usual == set(keys) else set()


def _prefix(table: InputTable, among: Sequence[InputTable]) -> str | None:
    """Lists of like records under several keys are one collection, split by a value."""
    from workings.tables import table_name

    def names(each: InputTable) -> set[str]:
        return {column.name for column in each.profile.columns}

    name, key = table.input.name, str(table.table.options.get("carried", {}).get("sheet") or "")
    spelt = table_name(f"x {key}")[1:].lower()
    others = [
        each for each in among if each is not table and each.input.sha256 == table.input.sha256
    ]
    has_twin = any(2 * len(names(table) & names(each)) > len(names(table)) for each in others)
    if not key or (all(map(_FIELD.fullmatch, key.split("."))) and not has_twin):
        return None
    if not others and spelt not in f"_{name}".lower():
        return None
    return name[: max(name.lower().find(spelt[:4]), -1) + 1]
