"""The code that runs ahead of a program. It follows from the inputs alone, so an export has it."""

import functools
import os
import re
import textwrap
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any, cast

from workings.core.answers import Input

POSTGRES_TOOL = "query_postgres"
ROWS_TOOL = "_query_rows"
DATABASE_FILES = {"sqlite": "db.sqlite", "duckdb": "db.duckdb"}
GIVEN_NAMES = ("round_money", "as_decimal", "query")

_MENTION = re.compile(r"\b(round_money|as_decimal)\b|(?<![.\w])query\b")
_GUEST_IMPORT = re.compile(r"^from workings\.guest\.sql\.(\w+) import (\w+) as (\w+)\n", re.M)
_MOST_FLOAT_PLACES = 6  # a column with more holds measurements, which are better as floats
_MOST_DIGITS = 38


def prelude(inputs: Sequence[Input], language: str) -> str:
    """The functions that a Python program is given, or the views that SQL is."""
    if language == "sql":
        views = [*_views_in_place(inputs), *_decimal_views(inputs)]
        return "".join(f"{view};\n" for view in views)
    if language == "python" and gives_rows(inputs):
        send = POSTGRES_TOOL if engine_of(inputs) == "postgresql" else ROWS_TOOL
        has_data = any(each.kind == "table" or "engine" in each.details for each in inputs)
        return prelude_source("rows") + f"\n\nquery = _rows_query({send})\n" * has_data
    query = _query(inputs)
    if language != "python" or not (query or any(each.kind != "file" for each in inputs)):
        return ""
    return "\n\n".join(
        [
            prelude_source("money"),
            *([prelude_source("queries"), f"query = {query}\n"] * bool(query)),
        ]
    )


def gives_rows(inputs: Sequence[Input]) -> bool:
    """Whether these were opened for a sandbox with no pandas, where `query` gives plain rows."""
    return any(each.details.get("python") == "rows" for each in inputs)


def mark_as_rows(record: Input) -> None:
    """A record keeps this, so that its programs find the same `query` wherever they run again."""
    cast(dict[str, Any], record.details)["python"] = "rows"


def needs_prelude(code: str, language: str) -> bool:
    """Whether a program could tell that it was missing."""
    return language == "sql" or bool(_MENTION.search(code))


def frames_for_sql(inputs: Sequence[Input], frames: Mapping[str, Any]) -> dict[str, Any]:
    """The frames under the names, and with the types, that the prelude's views expect."""
    ready = dict(frames)
    for each in inputs:
        if each.name not in frames:
            continue
        frame = frames[each.name]
        # Numbers too long for a float go as text, as DuckDB would guess their type from a sample.
        for column in _columns(each):
            name = column["name"]
            if column["kind"] in ("integer", "decimal") and frame[name].dtype == object:
                frame = frame.assign(**{name: frame[name].map(str, na_action="ignore")})
        del ready[each.name]
        ready[_raw_name(each) if _casts(inputs, each) else each.name] = frame
    return ready


def engine_of(inputs: Sequence[Input]) -> str | None:
    """What answers queries: the database's engine, or DuckDB for tables too large for memory."""
    engines = [str(each.details.get("engine")) for each in inputs if each.kind == "database"]
    return engines[0] if engines else "duckdb" if _views_in_place(inputs) else None


@functools.cache
def prelude_source(name: str) -> str:
    """The text of one of the prelude files beside this one."""
    file = resources.files(__package__) / f"{name}.py"
    return with_prelude_inlined(file.read_text(encoding="utf-8"))


def with_prelude_inlined(source: str) -> str:
    """Source that needs no Workings: each import from `guest.sql` is replaced by that file's text.

    The text goes inside a function, so that its other names stay out of the program's way.
    """

    def inlined(line: re.Match[str]) -> str:
        module, name, alias = line.groups()
        text = (resources.files("workings.guest.sql") / f"{module}.py").read_text(encoding="utf-8")
        body = textwrap.indent(f"{text}\nreturn {name}\n", "    ")
        return f"\ndef {alias}():\n{body}\n\n{alias} = {alias}()\n"

    return _GUEST_IMPORT.sub(inlined, source)


def alias_of(file_name: str) -> str:
    """The name under which SQL finds a database file, as in `guest/languages/sql.py`."""
    stem = re.sub(r"\W", "_", os.path.splitext(file_name)[0])
    return f"{stem}_" if stem.lower() in ("main", "temp", "memory", "system") else stem


def quoted_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _query(inputs: Sequence[Input]) -> str:
    """Databases of one engine share a connection. Those of another are asked by their name."""
    further: dict[str, dict[str, str]] = {}
    for each in inputs:
        if each.kind == "file" and (kind := each.details.get("engine")):
            further.setdefault(kind, {})[alias_of(each.name)] = each.name
    engine = engine_of(inputs) or next(iter(further), None)
    if engine is None:
        return ""
    own = _connection(engine, inputs, further.pop(engine, {}))
    others = (
        f"({list(files)!r}, {_connection(kind, (), files)})" for kind, files in further.items()
    )
    return f"_by_database({own}, [{', '.join(others)}])" if further else own


def _connection(engine: str, inputs: Sequence[Input], further: Mapping[str, str]) -> str:
    if engine == "postgresql":
        return f"_postgres_query({POSTGRES_TOOL})"
    has_own = any(each.kind == "database" for each in inputs)
    files = ({"db": DATABASE_FILES[engine]} if has_own else {}) | dict(further)
    if engine == "sqlite":
        attached = f", {files!r}" * bool(further)
        return f"_sqlite_query({next(iter(files.values()))!r}{attached})"
    statements, aliases = _views_in_place(inputs), []
    for alias, name in files.items():
        aliases.append(alias if name == DATABASE_FILES[engine] else quoted_name(alias))
        path = name.replace("'", "''")
        statements.append(f"ATTACH '{path}' AS {aliases[-1]} (READ_ONLY)")
    if aliases:
        statements.append(f"SET search_path = 'memory.main,{'.main,'.join(aliases)}.main'")
    return f"_duckdb_query({statements!r})"


def _views_in_place(inputs: Sequence[Input]) -> list[str]:
    return [str(each.details["view"]) for each in inputs if "view" in each.details]


def _decimal_views(inputs: Sequence[Input]) -> list[str]:
    return [
        f"CREATE VIEW {quoted_name(each.name)} AS "
        f"SELECT * REPLACE ({', '.join(casts)}) FROM {quoted_name(_raw_name(each))}"
        for each in inputs
        if (casts := _casts(inputs, each))
    ]


def _casts(inputs: Sequence[Input], table: Input) -> list[str]:
    if "view" in table.details or engine_of(inputs) in ("sqlite", "postgresql"):
        return []
    names = [column["name"].lower() for column in _columns(table)]  # as SQL sees them
    return [
        f"CAST({quoted_name(column['name'])} AS {kind}) AS {quoted_name(column['name'])}"
        for column in _columns(table)
        if (kind := _sql_type(column)) and names.count(column["name"].lower()) == 1
    ]


def _sql_type(column: Mapping[str, Any]) -> str | None:
    if column["kind"] not in ("integer", "decimal"):
        return None
    size = max(abs(float(column["low"])), abs(float(column["high"])))
    if column["kind"] == "integer":
        return None if size < 1e18 else "HUGEINT" if size < 1e38 else "DOUBLE"
    places = column["places"]
    if places is None or size * 10**places >= 10**_MOST_DIGITS:
        return "DOUBLE"
    if places > _MOST_FLOAT_PLACES and size * 10**places < 1e15:
        return "DOUBLE"
    return f"DECIMAL({_MOST_DIGITS}, {int(places)})"


def _columns(table: Input) -> list[dict[str, Any]]:
    return list(table.details.get("profile", {}).get("columns", ()))


def _raw_name(table: Input) -> str:
    return f"_{table.name}_as_read"
