"""What the watcher knows about one of a program's values."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from . import links
from .links import Link, Links

Column = tuple[str, str]  # an input table's name, and one of its columns
Fact = dict[str, Any]  # plain data for the host, with its "type" and the "node" where it was seen
ALL: frozenset[Any] = frozenset({None})


@dataclass(frozen=True, eq=False)
class Trace:
    """Where a value's rows come from, and what has been done to them.

    Attributes:
        links: Works out the links. Few traces reach the answer, so it is called late or never.
        size: How many rows the links number, or None if the value's rows can't be told apart.
        index: The value's index when it was traced, which shows a change made in place.
        columns: For a table, the input columns that each of its own was made from.
        made_from: For anything else, the input columns that it was made from.
        selected_at: For a column, the node that took it from its table.
        repeated: The tables whose rows a join has repeated, each with the join's facts.
        groups: For grouped rows, the pandas object that groups them, and the node that made it.
        means_at: For the averages of groups, the node that made the groups.
        sorted_by: The values that the rows are in the order of, as a DataFrame.
        is_ordered: Whether the program chose the order of the rows.
        is_whole: Whether each part of it draws on all its rows, as a summary or one row does.
        mixed: The columns in which a row's value draws on other rows, as a running total or a
            share does. None stands for all of it.
        is_cut: Whether rows were left out after that, so that the links lack some.
        doubt: Why the links may include rows that have no part in the value.
    """

    links: Callable[[], Links]
    steps: tuple[Fact, ...] = ()
    size: int | None = None
    index: Any = None
    columns: dict[Any, frozenset[Column]] = field(default_factory=dict)
    made_from: frozenset[Column] = frozenset()
    selected_at: int | None = None
    repeated: dict[str, Fact] = field(default_factory=dict)
    groups: tuple[Any, int] | None = None
    means_at: int | None = None
    sorted_by: Any = None
    is_ordered: bool = False
    is_whole: bool = False
    mixed: frozenset[Any] = frozenset()
    is_cut: bool = False
    doubt: str | None = None

    def but(self, **changes: Any) -> "Trace":
        return dataclasses.replace(self, **changes)

    def after(self, type: str, node: int | None, **facts: Any) -> "Trace":
        """The same, with one more step of its lineage."""
        step = {"type": type, "node": node, **facts}
        return self.but(steps=(*self.steps, step))

    def taking(self, positions: Any) -> "Trace":
        """The trace of these of its rows. With None, which they are is not known."""
        if positions is None or self.size is None:
            return self.but(size=None, sorted_by=None, doubt=self.doubt or "selection")
        return self.but(
            links=functools.cache(lambda: links.taken(self.links(), positions)),
            size=len(positions),
            is_cut=bool(self.mixed) and (self.is_cut or len(positions) < self.size),
            sorted_by=None if self.sorted_by is None else self.sorted_by.iloc[positions],
        )

    def column(self, label: Any, node: int | None) -> "Trace":
        """The trace of one of its columns."""
        mixed = ALL if self.mixed & {label, None} else frozenset()
        return self.but(columns={}, made_from=self.origins(label), selected_at=node, mixed=mixed)

    def origins(self, labels: Any = None) -> frozenset[Column]:
        """The input columns behind some of its own, or behind all of it."""
        if labels is None or not self.columns:
            return self.made_from.union(*self.columns.values())
        wanted = labels if isinstance(labels, list) else [labels]
        known = (self.columns.get(each, ()) for each in wanted if isinstance(each, str | int))
        return frozenset().union(*known)

    @property
    def table(self) -> str:
        """The input table that its rows started as."""
        return next((str(step["table"]) for step in self.steps if step["type"] == "input"), "")


@dataclass(frozen=True, slots=True)
class Operation:
    """One call, subscript or operator of the program, just after it ran.

    Attributes:
        name: The method, function or attribute; or "[]", ".loc[]", ".iloc[]", or an operator.
        operands: By "self", a position or a keyword. Those of an operator are 0 and 1.
        traces: The traces of those operands that have one.
        note: Passes a fact to the host.
    """

    node: int
    name: str
    operands: dict[Any, Any]
    traces: dict[Any, Trace]
    result: Any
    note: Callable[..., None]

    def argument(self, position: int, keyword: str, default: Any = None) -> Any:
        return self.operands.get(position, self.operands.get(keyword, default))


def of_input(name: str, frame: pd.DataFrame) -> Trace:
    size = len(frame)
    trace = Trace(
        links=functools.cache(lambda: {name: Link(None, np.arange(size))}),
        size=size,
        index=frame.index,
        columns={label: frozenset({(name, str(label))}) for label in frame.columns},
    )
    return trace.after("input", None, table=name, rows_in=size, rows_out=size)


def merged(traces: Sequence[Trace], *, size: int | None = None) -> Trace:
    """The trace of a value that was made from several. With `size`, row by row."""
    steps = {id(step): step for trace in traces for step in trace.steps}
    sources = list({id(trace.links): trace.links for trace in traces}.values())
    return Trace(
        links=sources[0]
        if len(sources) == 1
        else functools.cache(lambda: links.combined(each() for each in sources)),
        steps=tuple(steps.values()),
        size=size,
        made_from=frozenset().union(*(trace.origins() for trace in traces)),
        selected_at=next((t.selected_at for t in traces if t.selected_at is not None), None),
        repeated={name: join for trace in traces for name, join in trace.repeated.items()},
        is_whole=size is None and all(trace.is_whole for trace in traces),
        mixed=frozenset().union(*(trace.mixed for trace in traces)),
        is_cut=any(trace.mixed and trace.is_cut for trace in traces),
        doubt=next((trace.doubt for trace in traces if trace.doubt), None),
    )


def is_pandas(value: Any) -> bool:
    return isinstance(value, pd.DataFrame | pd.Series)


def cell_text(value: Any) -> Any:
    """A cell as a number or a short text, for a fact."""
    if isinstance(value, tuple):
        return ", ".join(str(cell_text(each)) for each in value)
    if isinstance(value, int | float | np.integer | np.floating) and np.isfinite(float(value)):
        return int(value) if value == int(value) else round(float(value), 6)
    return "(blank)" if pd.isna(value) is True else str(value)[:60]
