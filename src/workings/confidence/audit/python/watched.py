"""What the Python probes are given: the script, its tables, and what was seen while it ran."""

import ast
import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from workings.confidence.audit.python.script import Script
from workings.confidence.audit.vocabulary import entity_of, is_identifier, names_for
from workings.confidence.audit.words import Wording
from workings.inputs import InputTable
from workings.tables import ColumnProfile

Fact = dict[str, Any]
_FLAGS = ({"yes", "no"}, {"y", "n"}, {"true", "false"})  # in each, the later word says yes


@dataclass(frozen=True)
class Watched:
    """A script after its watched run.

    Attributes:
        tables: The tables that it names.
        report: What `guest/audit/watcher.py` sent. Empty if the run could not be watched.
    """

    script: Script
    wording: Wording
    tables: tuple[InputTable, ...]
    report: dict[str, Any] = field(default_factory=dict)

    def facts(self, type: str) -> Iterator[tuple[Fact, Any]]:
        """The facts of one type, each with its node."""
        for fact in self.report.get("facts", ()):
            if fact["type"] == type:
                yield fact, self.node(fact["node"])

    def steps(self, *types: str) -> list[Fact]:
        """The steps of these types that lead to the value."""
        return [step for step in self.report.get("steps", ()) if step["type"] in types]

    def node(self, number: int) -> ast.AST:
        return self.script.nodes[number]

    def columns(self, *kinds: str) -> Iterator[tuple[InputTable, ColumnProfile]]:
        """The columns of these kinds that the script names."""
        for table in self.tables:
            yield from ((table, column) for column in self.named_in(table, *kinds))

    def named_in(self, table: InputTable, *kinds: str) -> list[ColumnProfile]:
        return [c for c in columns_of(table, *kinds) if c.name in self.script.words]

    def rows_behind(self, table: InputTable) -> Any:
        """The positions of a table's rows that the value comes from, or None if not known."""
        return self._positions.get(table.input.name)

    def rows_in_play(self, table: InputTable, *columns: str) -> Any:
        """Some columns of the rows behind the value; of all the rows, if those aren't known."""
        rows, frame = self.rows_behind(table), table.frame[list(columns)]
        return frame if rows is None or len(rows) == len(frame) else frame.iloc[rows]

    @functools.cached_property
    def adds_up(self) -> bool:
        """Whether the script adds up or averages anything."""
        has_running_total = any(isinstance(node, ast.AugAssign) for node in self.script.nodes)
        adding = {"sum", "fsum", "nansum", "cumsum", "mean", "average", "dot", "pivot_table"}
        return has_running_total or not adding.isdisjoint(self.script.words)

    @functools.cached_property
    def counted_columns(self) -> list[str]:
        """The columns that name what the question counts, as `customer_id` does customers."""
        if self.wording.counts_every_row:
            return []
        nouns = {each for noun in self.wording.counted[:1] for each in names_for(noun)}
        return [
            column.name
            for table in self.tables
            for column in columns_of(table, "integer", "text", "decimal")
            if entity_of(column.name) in nouns
            and (column.kind == "text" or is_identifier(column.name))
            and not yes_of(column)  # `student` then says whether, and not who
        ]

    @functools.cached_property
    def _positions(self) -> dict[str, Any]:
        packed = {} if self.report.get("doubt") else self.report.get("rows", {})
        return {
            name: np.flatnonzero(np.unpackbits(np.frombuffer(bytes.fromhex(bits), np.uint8)))
            for name, bits in packed.items()
        }


def columns_of(table: InputTable, *kinds: str) -> list[ColumnProfile]:
    """A table's columns of these kinds, or all of them."""
    return [
        column
        for column in table.profile.columns
        if (column.kind in kinds or not kinds) and column.name in table.frame.columns
    ]


def yes_of(column: ColumnProfile) -> str | None:
    """How a column of only yes and no writes its yes. None for any other column."""
    values = {each.casefold(): each for each in column.categories or () if isinstance(each, str)}
    return values[max(values)] if values.keys() in _FLAGS else None


def column_text(table: InputTable, column: str) -> str:
    """A column as a program would write it."""
    return f"{table.input.name}[{column!r}]"
