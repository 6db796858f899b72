# DuckDB's Python client changes some values: a month becomes 30 days, an infinite date becomes
# 9999-12-31, and nanoseconds are dropped. Those cells are fetched again, as DuckDB's own text.
import datetime
import os
import re
from typing import Any

_ALWAYS_AT_RISK = re.compile(r"INTERVAL|_NS\b")
_TEXT, _TIMESTAMP, _ARRAY = "__text", "__timestamp", "__array"


def fetch_rows(
    connection: Any, statement: Any, parameters: Any, limit: int | None = None
) -> tuple[list[str], list[Any]]:
    """Run a statement in the run's time zone. Returns its columns' names and its first rows."""
    if zone := os.environ.get("WORKINGS_TIME_ZONE"):  # DuckDB reads TZ only when it is imported
        connection.execute("SET TimeZone = ?", [zone])
    result = connection.execute(statement, parameters)
    names = [column[0] for column in result.description or ()]
    types = [column[1] for column in result.description or ()]
    is_query = statement.type.name == "SELECT"
    if not (is_query and any(_ALWAYS_AT_RISK.search(str(kind)) for kind in types)):
        rows = result.fetchmany(limit) if limit else result.fetchall()
        dated = [n for n, kind in enumerate(types) if re.search("DATE|TIMESTAMP", str(kind))]
        if not (is_query and any(_may_be_infinite(row[n]) for row in rows for n in dated)):
            return names, rows
    result.abort()
    columns = ", ".join(_guarded(f"#{n}", kind) for n, kind in enumerate(types, 1))
    relation = connection.sql(statement, params=parameters).project(columns)
    return names, _unwrapped((relation.limit(limit) if limit else relation).fetchall())


def _may_be_infinite(cell: Any) -> bool:
    if isinstance(cell, datetime.date):
        return cell.year in (datetime.MINYEAR, datetime.MAXYEAR)
    if isinstance(cell, dict):
        cell = [*cell, *cell.values()]
    return isinstance(cell, list | tuple) and any(map(_may_be_infinite, cell))


def _guarded(value: str, kind: Any, depth: int = 0) -> str:
    """SQL for `value`, in which each part at risk carries its text when Python can't hold it."""
    if not re.search("INTERVAL|DATE|TIME", str(kind)):
        return value
    item = f"item_{depth}"
    if kind.id in ("list", "array"):
        inner = _guarded(item, kind.children[0][1], depth + 1)
        items = f"list_transform({value}, lambda {item}: {inner})"
        return items if kind.id == "list" else f"{{'{_ARRAY}': {items}}}"
    if kind.id == "map":
        inner = _guarded(f"{item}.value", kind.children[1][1], depth + 1)
        entry = f"{{'key': {item}.key, 'value': {inner}}}"
        return f"map_from_entries(list_transform(map_entries({value}), lambda {item}: {entry}))"
    if kind.id in ("struct", "tuple"):
        fields = {
            n: (name.replace("'", "''"), _guarded(f"struct_extract_at({value}, {n})", part, depth))
            for n, (name, part) in enumerate(kind.children, 1)
        }
        named = ", ".join(f"'{name}': {field}" for name, field in fields.values())
        unnamed = ", ".join(field for _, field in fields.values())
        whole = f"{{{named}}}" if fields[1][0] else f"row({unnamed})"
        return f"CASE WHEN {value} IS NOT NULL THEN {whole} END"
    if kind.id == "interval":
        is_lost = f"year({value}) OR month({value})"
    elif kind.id.endswith("_ns"):
        is_lost = rf"regexp_matches({value}::VARCHAR, 'infinity|\.\d{{7}}')"
    elif kind.id.startswith(("date", "timestamp")):
        is_lost = f"ends_with({value}::VARCHAR, 'infinity')"
    else:
        return value
    key = _TIMESTAMP if kind.id.startswith("timestamp") else _TEXT
    return f"{{'value': {value}, '{key}': CASE WHEN {is_lost} THEN {value}::VARCHAR END}}"


def _unwrapped(cell: Any) -> Any:
    if isinstance(cell, list | tuple):
        return type(cell)(map(_unwrapped, cell))
    if not isinstance(cell, dict):
        return cell
    if _ARRAY in cell:
        return None if cell[_ARRAY] is None else tuple(_unwrapped(cell[_ARRAY]))
    if _TEXT not in cell and _TIMESTAMP not in cell:
        return {key: _unwrapped(item) for key, item in cell.items()}
    if (text := cell.get(_TIMESTAMP)) and not text.endswith("infinity"):
        import pandas

        return pandas.Timestamp(text)
    return text or cell.get(_TEXT) or cell["value"]
