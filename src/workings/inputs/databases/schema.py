"""What a database holds, learnt through queries that run wherever its SQL does."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from workings.inputs.prelude.builder import quoted_name

Fetch: TypeAlias = Callable[[str], list[list[Any]]]

_SAMPLE_ROWS = 5000
_MOST_VALUES = 50
_LONGEST_VALUE = 100
_MOST_SAMPLED_TABLES = 60
_MOST_SAMPLED_COLUMNS = 40
_SAMPLING_SECONDS = 5
_ONLY_PYTHON_OBJECTS = ("id", "type", "date", "time")  # to these as names of tables
_NOT_TEXT = ("int", "dec", "num", "real", "floa", "doub", "blob", "byte", "bool", "[", "struct")

# Each gives a row for a column: its table's schema if that must be named, the table, the column,
# its type, and what it refers to.
_COLUMNS = {
    "sqlite": """
        SELECT '', '{table}', c.name, c.type,
            (SELECT "table" || coalesce('.' || "to", '') FROM pragma_foreign_key_list('{table}')
             WHERE "from" = c.name)
        FROM pragma_table_xinfo('{table}') AS c WHERE c.hidden != 1 ORDER BY c.cid""",
    "duckdb": """
        SELECT CASE c.schema_name WHEN 'main' THEN '' ELSE c.schema_name END,
            c.table_name, c.column_name, c.data_type,
            (SELECT min(k.referenced_table || '.' || k.referenced_column_names[
                 list_position(k.constraint_column_names, c.column_name)])
             FROM duckdb_constraints() AS k
             WHERE k.table_oid = c.table_oid AND k.constraint_type = 'FOREIGN KEY')
        FROM duckdb_columns() AS c WHERE c.database_name = 'db' AND NOT c.internal
        ORDER BY 1, 2, c.column_index""",
    "postgresql": """
        SELECT CASE WHEN pg_table_is_visible(t.oid) THEN '' ELSE s.nspname END,
            t.relname, c.attname, format_type(c.atttypid, c.atttypmod),
            (SELECT min(k.confrelid::regclass::text || '.' || o.attname)
             FROM pg_constraint AS k JOIN pg_attribute AS o ON o.attrelid = k.confrelid
                 AND o.attnum = k.confkey[array_position(k.conkey, c.attnum)]
             WHERE k.conrelid = t.oid AND k.contype = 'f')
        FROM pg_class AS t JOIN pg_namespace AS s ON s.oid = t.relnamespace
            JOIN pg_attribute AS c ON c.attrelid = t.oid AND c.attnum > 0 AND NOT c.attisdropped
        WHERE t.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT t.relispartition
            AND s.nspname <> 'information_schema' AND s.nspname !~ '^pg_'
            AND has_schema_privilege(s.oid, 'USAGE')
            AND has_column_privilege(t.oid, c.attnum, 'SELECT')
        ORDER BY 1, 2, c.attnum""",
}
_SQLITE_TABLES = """
    SELECT name, type FROM sqlite_master
    WHERE type IN ('table', 'view') AND substr(name, 1, 7) != 'sqlite_' ORDER BY name"""


class QueryError(Exception):
    """A query failed. The message is the database's, and holds no credential."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Column:
    """A column of a database.

    Attributes:
        values: Of a text column, those seen in its first rows; just one if they are many.
        complete: Whether those are all that it holds.
        refers_to: What it is a foreign key to.
    """

    name: str
    type: str
    values: tuple[str, ...] = ()
    complete: bool = False
    refers_to: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Relation:
    """A table or view, named as SQL must write it. `rows` is None if they were not all counted."""

    name: str
    columns: tuple[Column, ...]
    rows: int | None = None


class Schema(NamedTuple):
    """A database's tables. It is not whole if a look at one failed, or there was no time for it."""

    relations: tuple[Relation, ...]
    is_whole: bool


def read_schema(engine: str, fetch: Fetch) -> Schema:
    """List the tables that can be read, and look at the first rows of as many as time allows."""
    columns: dict[str, list[Column]] = {}
    for schema, table, name, kind, refers_to in _column_rows(engine, fetch):
        path = [*(["db"] if schema and engine == "duckdb" else []), *filter(None, [schema]), table]
        columns.setdefault(".".join(sql_name(str(part), engine) for part in path), []).append(
            Column(name=str(name), type=str(kind), refers_to=str(refers_to) if refers_to else None)
        )
    relations = [Relation(name=name, columns=tuple(each)) for name, each in columns.items()]
    deadline = time.monotonic() + _SAMPLING_SECONDS
    is_whole = True
    for n, relation in enumerate(relations[:_MOST_SAMPLED_TABLES]):
        if time.monotonic() < deadline and (sampled := _sampled(relation, fetch)):
            relations[n] = sampled
        else:
            is_whole = False
    return Schema(tuple(relations), is_whole)


def sql_name(name: str, engine: str) -> str:
    """A name, in quotes only if it needs them."""
    from workings.tables import table_name

    keeps_case = engine != "postgresql" or name == name.lower()
    is_plain = table_name(name) == name or name.lower() in _ONLY_PYTHON_OBJECTS
    return name if is_plain and keeps_case else quoted_name(name)


def _column_rows(engine: str, fetch: Fetch) -> list[list[Any]]:
    if engine != "sqlite":
        return fetch(_COLUMNS[engine])
    rows = []
    for name, _ in fetch(_SQLITE_TABLES):
        try:
            rows += fetch(_COLUMNS[engine].replace("{table}", str(name).replace("'", "''")))
        except QueryError:
            continue  # a broken view, or a table that needs an extension, spoils no other
    return rows


def _sampled(relation: Relation, fetch: Fetch) -> Relation | None:
    texts = [column for column in relation.columns if _may_be_text(column)][:_MOST_SAMPLED_COLUMNS]
    cells = [
        f"substr(CAST({quoted_name(column.name)} AS TEXT), 1, {_LONGEST_VALUE + 1}) AS c{n}"
        for n, column in enumerate(texts)
    ]
    parts = [
        "SELECT -1 AS n, CAST(count(*) AS TEXT) AS v FROM first_rows",
        *(
            f"SELECT * FROM (SELECT {n}, c{n} FROM first_rows WHERE c{n} IS NOT NULL GROUP BY 2 "
            f"ORDER BY count(*) DESC, 2 LIMIT {_MOST_VALUES + 1}) AS s{n}"
            for n in range(len(texts))
        ),
    ]
    first = f"SELECT {', '.join(cells) or '1 AS one'} FROM {relation.name} LIMIT {_SAMPLE_ROWS + 1}"
    try:
        found = fetch(f"WITH first_rows AS ({first}) {' UNION ALL '.join(parts)}")
    except QueryError:
        return None
    rows = next(int(value) for n, value in found if n == -1)
    seen = {
        column.name: _with_values(column, [str(v) for at, v in found if at == n], rows)
        for n, column in enumerate(texts)
    }
    return Relation(
        name=relation.name,
        columns=tuple(seen.get(column.name, column) for column in relation.columns),
        rows=rows if rows <= _SAMPLE_ROWS else None,
    )


def _may_be_text(column: Column) -> bool:
    kind = column.type.lower()
    return kind.startswith("enum") or not any(word in kind for word in _NOT_TEXT)


def _with_values(column: Column, values: list[str], rows: int) -> Column:
    is_date = column.type.lower().startswith(("date", "time"))
    if is_date or len(values) > _MOST_VALUES or any(len(v) > _LONGEST_VALUE for v in values):
        return replace(column, values=tuple(value[:40] for value in values[:1]))
    return replace(column, values=tuple(values), complete=rows <= _SAMPLE_ROWS)
