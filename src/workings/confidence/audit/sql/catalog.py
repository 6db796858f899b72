"""What is known of the tables before any query runs: their columns, types and keys."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from workings.confidence.audit.vocabulary import entity_of, is_identifier, singular, words_of
from workings.inputs import InputTable, Relation

_MOST_HOPS = 4
_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d|$)")
_KINDS = {
    r"interval|\[|struct|point": "other",
    "date|timestamp": "date",
    "int|serial": "integer",
    "dec|num|real|floa|doub|money": "decimal",
    "char|text|clob|string|enum": "text",
}


@dataclass(eq=False, slots=True)
class Column:
    """A column of a table.

    Attributes:
        kind: `integer`, `decimal`, `text`, `date` or `other`.
        values: Some of its texts. With `complete`, all of them.
        refers_to: The key that it is declared to refer to, or that its name points to.
    """

    table: "Table" = field(repr=False)
    name: str
    kind: str
    values: tuple[str, ...] = ()
    complete: bool = False
    may_be_blank: bool = True
    refers_to: "Column | None" = field(default=None, repr=False)
    is_declared: bool = False
    is_referred_to: bool = False
    is_declared_key: bool = False

    @property
    def is_amount(self) -> bool:
        is_key = is_identifier(self.name) or self.refers_to or self.is_referred_to
        return self.kind in ("integer", "decimal") and not is_key

    @property
    def root(self) -> "Column":
        """The key at the end of its references. Columns with one root may be joined."""
        column = self
        for _ in range(_MOST_HOPS):
            column = column.refers_to or column
        return column

    def __str__(self) -> str:
        return f"{self.table.name}.{self.name}"


@dataclass(eq=False, slots=True)
class Table:
    """A table of a database, or with `file` one that was read. `sql` is its name in a query."""

    name: str
    sql: str
    rows: int | None
    file: InputTable | None = None
    columns: list[Column] = field(default_factory=list)

    @property
    def key(self) -> Column | None:
        """The column that identifies its rows, going by names and references."""
        nouns = ("", *map(singular, words_of(self.name)))
        own = (c for c in self.columns if is_identifier(c.name) and entity_of(c.name) in nouns)
        referred_to = (column for column in self.columns if column.is_referred_to)
        return next((c for c in (*own, *referred_to) if c.is_referred_to or not c.refers_to), None)

    def column(self, name: str) -> Column | None:
        return next((each for each in self.columns if each.name.lower() == name.lower()), None)

    def of_kind(self, kind: str) -> list[Column]:
        return [column for column in self.columns if column.kind == kind]


class Catalog:
    """The tables that a query can name."""

    def __init__(self, files: Iterable[InputTable], relations: Iterable[Relation]) -> None:
        stored = [(each, _stored_table(each)) for each in relations]
        self.tables = [*map(_file_table, files), *(table for _, table in stored)]
        self._by_name = {table.name.lower(): table for table in reversed(self.tables)}
        for relation, table in stored:
            for declared, column in zip(relation.columns, table.columns, strict=True):
                column.refers_to = self._target(declared.refers_to or "")
                column.is_declared = column.refers_to is not None
        self._infer_references()
        for column in self.references():
            assert column.refers_to
            column.refers_to.is_referred_to = True
            column.refers_to.is_declared_key |= column.is_declared

    def table(self, name: str, schema: str = "") -> Table | None:
        found = (self._by_name.get(each.lower()) for each in (f"{schema}.{name}", name))
        return next(filter(None, found), None)

    def references(self) -> Iterator[Column]:
        return (column for table in self.tables for column in table.columns if column.refers_to)

    def path(self, start: Table, end: Table) -> list[tuple[Column, Column]]:
        """The shortest chain of references between two tables, as pairs of columns to match."""
        pairs = [(column, column.refers_to) for column in self.references() if column.refers_to]
        pairs += [(key, column) for column, key in pairs]
        queue: deque[tuple[Table, list[tuple[Column, Column]]]] = deque([(start, [])])
        seen = {start}
        while queue:
            table, path = queue.popleft()
            if table is end:
                return path
            for near, far in pairs:
                if near.table is table and far.table not in seen and len(path) < _MOST_HOPS:
                    seen.add(far.table)
                    queue.append((far.table, [*path, (near, far)]))
        return []

    def _target(self, reference: str) -> Column | None:
        reference = reference.replace('"', "")
        name, _, column = reference.rpartition(".")
        if table := self.table(name):
            return table.column(column)
        table = self.table(reference)  # SQLite may leave the key unnamed
        return table.key if table else None

    def _infer_references(self) -> None:
        """`customer_id` refers to `customers.customer_id`, or to `customers.id`."""
        keys = {}
        for table in self.tables:
            key, noun = table.key, "".join(map(singular, words_of(table.name)))
            if key and entity_of(key.name) in ("", noun):
                spelt = "".join(words_of(key.name))
                keys[spelt if entity_of(key.name) else noun + spelt] = key
        for column in (column for table in self.tables for column in table.columns):
            key = keys.get("".join(words_of(column.name)))
            if key and key.table is not column.table and not column.refers_to:
                column.refers_to = key


def _file_table(file: InputTable) -> Table:
    profile, name = file.profile, file.input.name
    is_whole = file.frame is not None and not profile.sampled
    table = Table(name, name, profile.rows if is_whole else None, file)
    table.columns = [
        Column(
            table,
            each.name,
            each.kind if each.kind in _KINDS.values() else "other",
            values=each.categories or _first_texts(file, each.name, each.kind),
            complete=is_whole and bool(each.categories),
            may_be_blank=bool(each.missing) or not is_whole,
        )
        for each in profile.columns
    ]
    return table


def _first_texts(file: InputTable, name: str, kind: str) -> tuple[str, ...]:
    if kind != "text" or file.frame is None or name not in file.frame:
        return ()
    return tuple(map(str, file.frame[name].head(50).dropna()))


def _stored_table(relation: Relation) -> Table:
    name = relation.name.replace('"', "").removeprefix("db.")
    table = Table(name, relation.name, relation.rows)
    for each in relation.columns:
        kinds = (kind for sign, kind in _KINDS.items() if re.search(sign, each.type.lower()))
        kind = next(kinds, "other")
        if each.values and all(_ISO_DATE.match(value) for value in each.values):
            kind = "date"
        table.columns.append(Column(table, each.name, kind, each.values, each.complete))
    return table
