"""JSON and JSON Lines."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from workings.core.errors import UsageError
from workings.tables.cells import Native, column_of, tidy
from workings.tables.layout.grid import Grid, named
from workings.tables.layout.sheet import Sheet
from workings.tables.options import Options
from workings.tables.readers.encoding import detect_encoding, error_handler, undecodable
from workings.tables.readers.source import MB, NoDataError, Source, check_shape, too_large
from workings.tables.table import Account, listed, quoted

_MAX_DEPTH = 8
_JSON_COST = 4  # parsed JSON takes far more memory than CSV of the same size
_SPACE = re.compile(r"(?:\s|//[^\n]*|```\w*)*")


class Document:
    """A parsed file. `parts` names the lists of records in it; "" is the whole."""

    noun = "list"
    hidden: frozenset[str] = frozenset()

    def __init__(self, source: Source, options: Options, account: Account) -> None:
        self._options, self._repeated = options, dict[str, None]()
        limit = options.max_file_mb / _JSON_COST
        with source.open() as file:
            if file.seek(0, io.SEEK_END) > limit * MB:
                raise too_large(f"it is over {limit:,g} MB of JSON")
        account.briefs.append("JSON")
        encoding = detect_encoding(source, options, account)
        try:
            with io.TextIOWrapper(source.open(), encoding, error_handler(options)) as file:
                values = list(self._values(file.read().lstrip("\ufeff")))
        except UnicodeError as error:
            raise undecodable(error) from error
        is_lines = source.path.suffix.lower() in (".jsonl", ".ndjson")
        is_one = len(values) == 1 and not (is_lines and isinstance(values[0], dict))
        self._whole = values[0] if is_one else values
        self._found = dict(_tables(self._whole, "", 0)) or {"": ("object", [self._whole])}
        self.parts = list(self._found)

    def cells(self, part: str, account: Account) -> Sheet | Grid:
        account.unit = "record"
        account.detected["json"], items = self._found[part]
        if part:
            account.briefs.append(f"list {quoted(part)}")
            if others := [key for key in self._whole if not f"{part}.".startswith(f"{key}.")]:
                account.note("Set aside what is beside the records", cells=others)
        if self._repeated:
            fact = "Where a key is repeated in an object, its last value was kept"
            account.note(fact, cells=list(self._repeated), warns=True)
        if not items:
            raise NoDataError
        if all(isinstance(item, list) for item in items):
            return Sheet.of([list(map(_text, item)) for item in items], self._options)
        return _records(items, self._options, account)

    def _values(self, text: str) -> Iterator[Any]:
        decoder = json.JSONDecoder(
            parse_float=Native, parse_int=Native, parse_constant=str, object_pairs_hook=self._object
        )
        at = 0
        while (at := _after_space(text, at)) < len(text):
            try:
                value, at = decoder.raw_decode(text, at)
            except json.JSONDecodeError as error:
                extra_comma = re.search(
                    r",\s*[\]}]$", text[max(error.pos - 200, 0) : error.pos + 1]
                )
                why = "a comma after the last item" if extra_comma else error.msg.lower()
                raise UsageError(
                    f"it is not valid JSON at line {error.lineno}, column {error.colno}: {why}. "
                    "Mend that, or export it again."
                ) from error
            except RecursionError:
                raise UsageError("it is nested too deeply to be a table. Flatten it.") from None
            yield value

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            self._repeated |= {key: None for key, value in pairs if found[key] != value}
        return found


def _after_space(text: str, at: int) -> int:
    found = _SPACE.match(text, at)
    return found.end() if found else at


def _tables(value: Any, path: str, depth: int) -> Iterator[tuple[str, tuple[str, list[Any]]]]:
    """Each list of rows in a value, by its path, with the name of its layout."""
    if isinstance(value, list):
        if not path or (value and isinstance(value[0], dict | list)):
            yield path, ("records", value)
    elif isinstance(value, dict) and value and depth < _MAX_DEPTH:
        if (rows := _laid_out(value)) is not None:
            yield path, rows
        else:
            for key, inner in value.items():
                yield from _tables(inner, f"{path}.{key}" if path else key, depth + 1)


def _laid_out(value: dict[str, Any]) -> tuple[str, list[Any]] | None:
    """The records of an object that holds names and rows, columns, or records by their keys."""
    names: Any = value.get("columns")
    rows: Any = value.get("data", value.get("rows"))
    is_split = _is_flat(names, list) and isinstance(rows, list) and bool(names)
    if is_split and all(isinstance(row, list) and len(row) == len(names) for row in rows):
        return "records", [dict(zip(map(_text, names), row, strict=True)) for row in rows]
    parts = list(value.values())
    if all(_is_flat(part, list) for part in parts) and len(set(map(len, parts))) == 1:
        return "columns", [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if len(parts) > 1 and all(_is_flat(part, dict) for part in parts):
        if all(key.isdigit() for key in parts[0]) and all(
            p.keys() == parts[0].keys() for p in parts
        ):
            return "columns", [
                {name: part[key] for name, part in value.items()} for key in parts[0]
            ]
        if all(part.keys() & parts[0].keys() for part in parts):
            label = "key" if all("key" not in part for part in parts) else "_key"
            return "keyed", [{label: key} | part for key, part in value.items()]
    return None


def _is_flat(value: Any, kind: type[list[Any]] | type[dict[str, Any]]) -> bool:
    if not isinstance(value, kind):
        return False
    items = value.values() if isinstance(value, dict) else value
    return not any(isinstance(item, dict | list) for item in items)


def _records(items: list[Any], options: Options, account: Account) -> Grid:
    columns: dict[tuple[str, ...], list[str]] = {}
    lists: dict[str, None] = {}

    def add(row: int, record: dict[str, Any], path: tuple[str, ...]) -> None:
        for key, value in record.items():
            place = (*path, key)
            if isinstance(value, dict) and len(place) < _MAX_DEPTH:
                add(row, value, place)
                continue
            if place not in columns:
                check_shape(len(items), len(columns) + 1, options.max_file_mb / _JSON_COST)
                columns[place] = [""] * len(items)
            if isinstance(value, dict | list):
                lists[".".join(place)] = None
            columns[place][row] = _text(value)

    for row, item in enumerate(items):
        add(row, item if isinstance(item, dict) else {"value": item}, ())
    parents = {place[:depth] for place in columns for depth in range(1, len(place))}
    kept = {place: cells for place, cells in columns.items() if place not in parents or any(cells)}
    if not kept:
        raise UsageError("its records are all empty. Export it again.")
    if parents:
        account.note("Nested objects became columns, with dots in their names")
    if lists:
        account.note(f"Lists were kept as JSON text in {listed(list(lists))}", matters=True)
    names = [_text(".".join(place)) for place in kept]
    lines = np.arange(1, len(items) + 1, dtype=np.int32)
    return named(Grid(names, [column_of(cells) for cells in kept.values()], lines), account)


def _text(value: Any) -> str:
    if type(value) is Native:
        return value
    if isinstance(value, str):  # an escape can spell half of a surrogate pair, or a NUL
        text = value if value.isascii() else value.encode(errors="replace").decode()
        return tidy(text.replace("\0", ""))
    try:
        return "" if value is None else _text(_as_json(value))
    except RecursionError:
        raise UsageError("it is nested too deeply to be a table. Flatten it.") from None


def _as_json(value: Any) -> str:
    """JSON again, with each number's own digits."""
    if isinstance(value, list):
        return f"[{', '.join(map(_as_json, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_json(k)}: {_as_json(v)}" for k, v in value.items()) + "}"
    return str(value) if type(value) is Native else json.dumps(value, ensure_ascii=False)
