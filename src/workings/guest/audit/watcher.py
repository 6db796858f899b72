"""Follows the input tables' rows through a program, and notes what probes want to know.

The host wraps each of the program's operands in `operand` and each operation in `result`, both of
which give back what they get. So the program runs as it did, and its own calls stay in its frames.
"""

import collections
import functools
import types
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from . import operations
from .traces import Fact, Operation, Trace, is_pandas, merged, of_input

_MOST_RUNS_OF_A_NODE = 100  # after that it is in a loop over rows, which `loop` follows as a whole
_MOST_STEPS, _MOST_FACTS = 60, 200
_NEVER_TRACED = (types.ModuleType, types.FunctionType, type, type(None))


class Watcher:
    """One for each watched run."""

    def __init__(self, tables: dict[str, Any], nouns: Iterable[str]) -> None:
        self._nouns = frozenset(nouns)
        self._traces: dict[int, tuple[Any, Trace]] = {}  # the value is kept so that its id is too
        self._operands: dict[int, dict[Any, Any]] = collections.defaultdict(dict)
        self._runs: collections.Counter[int] = collections.Counter()
        self._facts: dict[tuple[Any, ...], Fact] = {}
        self._loops: dict[int, _Loop] = {}
        self._table_operations = 0
        self._table_operations_before: dict[int, int] = {}
        self._outputs: list[Trace] = []
        self._printed: list[Trace] = []
        self._doubt: str | None = None
        for name, frame in tables.items():
            self._remember(frame, of_input(name, frame))

    def __getitem__(self, key: Any) -> Any:
        """Turns `[1:3]` into an object, so that it can be an operand."""
        return key

    def operand(self, node: int, place: Any, value: Any) -> Any:
        self._operands[node][place] = value
        return value

    def result(self, node: int, name: str, value: Any) -> Any:
        self._runs[node] += 1
        if self._runs[node] <= _MOST_RUNS_OF_A_NODE:
            self._follow(node, name, self._operands.pop(node, {}), value)
        elif isinstance(value, pd.DataFrame):
            self._doubt = "loop"
        return value

    def is_watching(self, node: int) -> bool:
        """Whether a loop's or function's body is still worth watching, which slows it tenfold."""
        self._runs[node] = runs = self._runs[node] + 1
        if runs == 1:
            self._table_operations_before[node] = self._table_operations
        return (
            runs <= _MOST_RUNS_OF_A_NODE
            or self._table_operations > self._table_operations_before[node]
        )

    def store(self, node: int, container: Any, key: Any, value: Any) -> Any:
        """`container[key] = value` is about to happen."""
        self._runs[node] += 1
        trace = self._look_up(value) if self._runs[node] <= _MOST_RUNS_OF_A_NODE else None
        own = self._look_up(container) if trace else None
        if trace and own and isinstance(container, pd.DataFrame) and isinstance(key, str):
            both = merged([own, trace], size=own.size) if trace.size == own.size else own
            columns = {**own.columns, key: trace.origins()}
            mixed = own.mixed | {key} if trace.mixed else own.mixed
            own = own.but(links=both.links, steps=both.steps, columns=columns, mixed=mixed)
            self._remember(container, own)
        elif trace and not is_pandas(container):
            self._remember(container, merged([own, trace] if own else [trace]))
        return value

    def unpack(self, value: Any) -> Any:
        """`a, b = value` is about to happen."""
        trace = self._look_up(value)
        if trace is None or not isinstance(value, tuple | list):
            return value
        for item in value:
            self._remember(item, self._look_up(item) or merged([trace]))
        return value

    def loop(self, node: int, items: Any) -> Any:
        """Go through items, remembering which are rows. `hit` marks the current one as counted."""
        trace = self._look_up(items)
        if trace is None:
            self._loops.pop(node, None)
            return items
        if trace.groups or isinstance(items, pd.DataFrame):  # its items are groups, or columns
            trace = trace.but(size=None, groups=None)
        self._loops[node] = loop = _Loop(trace)
        return loop.over(items)

    def hit(self, node: int, name: str, value: Any = None) -> Any:
        """The loop's current item goes into the variable `name`."""
        if loop := self._loops.get(node):
            loop.hits[name][loop.position] = None
        return value

    def hit_if(self, node: int, name: str, value: Any) -> Any:
        """The same in a sum, which counts only the tests that hold."""
        return value if value is False or value is np.False_ else self.hit(node, name, value)

    def made_by_loop(self, node: int, name: str, value: Any) -> Any:
        """A loop has built this value. A generator's is still to run, so its trace comes later."""
        if loop := self._loops.get(node):
            if isinstance(value, types.GeneratorType):
                loop.generator = value
            else:
                self._remember(value, self._after_loop(node, name, value))
        return value

    def report(self, value: Any) -> dict[str, Any]:
        """What the host gets: the facts, and the steps and rows behind the program's value."""
        own = self._look_up(value)
        traces = [own] if own else self._printed or self._outputs
        report: dict[str, Any] = {"facts": list(self._facts.values()), "steps": [], "rows": {}}
        if not traces:
            return report | {"doubt": "untraced"}
        trace = merged(traces)
        report["steps"] = list(trace.steps[:_MOST_STEPS])
        report["rows"] = {
            table: np.packbits(np.bincount(link.distinct_sources) > 0).tobytes().hex()
            for table, link in trace.links().items()
        }
        is_a_guess = not (own or self._printed)
        lacks_rows = trace.mixed and trace.is_cut
        doubts = (trace.doubt, self._doubt, is_a_guess and "untraced", lacks_rows and "mixed")
        return report | {"doubt": next(filter(None, doubts), None)}

    def _follow(self, node: int, name: str, operands: dict[Any, Any], value: Any) -> None:
        traces = {p: trace for p, each in operands.items() if (trace := self._look_up(each))}
        if not traces:
            return
        if name == "print":
            self._printed += traces.values()
            return
        self._table_operations += any(is_pandas(operands[place]) for place in traces)
        if name == "own function":  # its body was watched, and may have used any part of a table
            if id(value) not in self._traces:
                given = merged(list(traces.values()))
                has_rows = any(trace.size is not None for trace in traces.values())
                self._remember(value, given.taking(None) if has_rows else given)
            return
        if value is None:  # a method that changes its object, such as `append`
            value = operands.get("self")
        note = functools.partial(self._note, node)
        operation = Operation(node, name, operands, traces, value, note)
        try:
            trace = operations.trace_of(operation, self._nouns, self._look_up)
        except Exception:  # an idiom that isn't known here must not stop the program
            trace = merged(list(traces.values())).taking(None)
        self._remember(value, trace)
        if trace.size is None and not (trace.groups or isinstance(value, pd.DataFrame)):
            self._outputs.append(trace)

    def _after_loop(self, node: int, name: str, value: Any) -> Trace:
        loop = self._loops[node]
        trace, seen, hits = loop.trace, loop.position + 1, list(loop.hits[name])
        if trace.size is not None and trace.size >= seen:
            trace = trace.taking(np.array(hits, dtype=np.intp))
            trace = trace.after("loop", node, rows_in=loop.trace.size, rows_out=len(hits))
            if not name and isinstance(value, dict) and len(value) < len(hits):
                self._note(node, "unordered", table=trace.table, rows=len(hits), keys=len(value))
        elif len(hits) < seen:
            trace = trace.taking(None)
        is_aligned = isinstance(value, types.GeneratorType) or (
            isinstance(value, list | dict) and len(value) == trace.size
        )
        inside = None if isinstance(value, int) else self._traces.get(id(value))
        if inside:
            return merged([trace, inside[1]])
        self._outputs.append(merged([trace]))
        return merged([trace], size=trace.size if is_aligned else None)

    def _note(self, node: int, type: str, **facts: Any) -> None:
        if len(self._facts) < _MOST_FACTS:
            key = (node, type, facts.get("column"), facts.get("operand"))
            self._facts.setdefault(key, {"type": type, "node": node, **facts})

    def _remember(self, value: Any, trace: Trace) -> None:
        if _is_shared(value) and (equal := self._look_up(value)):
            trace = merged([equal, trace])
        if not isinstance(value, _NEVER_TRACED):
            index = value.index if is_pandas(value) else None
            self._traces[id(value)] = value, trace.but(index=index)

    def _look_up(self, value: Any) -> Trace | None:
        if isinstance(value, types.GeneratorType):
            for node, loop in self._loops.items():
                if loop.generator is value:
                    return self._after_loop(node, "", value)
        found = self._traces.get(id(value))
        return found[1] if found else None


class _Loop:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.position = -1
        self.hits: dict[str, dict[int, None]] = collections.defaultdict(dict)  # ordered sets
        self.generator: Any = None

    def over(self, items: Iterable[Any]) -> Iterator[Any]:
        for self.position, item in enumerate(items):
            yield item


def _is_shared(value: Any) -> bool:
    """Python has one object for each small number, so two equal counts can't be told apart."""
    return isinstance(value, bool | np.bool_) or (type(value) is int and -5 <= value <= 256)


def watch(names: dict[str, Any], tables: list[str], nouns: list[str]) -> None:
    """Give a program's globals the watcher that its instrumented code calls."""
    names["_watcher"] = Watcher({name: names[name] for name in tables}, nouns)
