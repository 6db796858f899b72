"""The watcher's steps in words, and the rows behind the value."""

import ast
import collections
import copy
from typing import Any

from workings.confidence.audit.python.script import called_name, receiver
from workings.confidence.audit.python.watched import Fact, Watched
from workings.confidence.audit.source_rows import rows_at
from workings.confidence.audit.vocabulary import counted
from workings.core.lineage import LineageStep, Provenance
from workings.core.text import printable

_FUNCTIONS = {
    **dict.fromkeys(("sum", "fsum", "nansum"), "sum"),
    **dict.fromkeys(("mean", "fmean", "nanmean", "average"), "average"),
    **dict.fromkeys(("std", "stdev"), "standard deviation"),
    **dict.fromkeys(("idxmax", "argmax", "max"), "highest"),
    **dict.fromkeys(("idxmin", "argmin", "min"), "lowest"),
    **dict.fromkeys(("size", "count"), "count"),
    **dict.fromkeys(("agg", "aggregate", "describe"), "summary"),
    "nunique": "count of different values",
    "unique": "different values",
    "corr": "correlation",
    "var": "variance",
    "mode": "commonest",
}
_FIXED = {
    "dropna": "without blanks",
    "drop_duplicates": "without repeats",
    "drop": "some dropped",
    "head": "the first",
    "tail": "the last",
    "nlargest": "the largest",
    "nsmallest": "the smallest",
    "sample": "a random sample",
    "concat": "stacked with more rows",
    "pivot": "laid out as a pivot table",
}
_UNKNOWN = {
    "selection": "The program picks from a result whose rows can't be traced to the input.",
    "loop": "The program builds tables in a long loop, which is not followed.",
    "mixed": "The program picks from running totals, changes or shares, which draw on other rows.",
    "untraced": "The program's way from the data to its value could not be followed.",
}
_MOST_CHARACTERS = 100
_MOST_RUNS_TOLD = 4  # a step that runs more often is inside a loop


def provenance_of(watched: Watched) -> Provenance:
    report, script = watched.report, watched.script
    told = _told(report["steps"])
    steps = tuple(
        LineageStep(
            description=printable(_branching(step, told[:n]) + _described(watched, step)),
            line=None if step["node"] is None else script.line(watched.node(step["node"])),
            rows_in=_count(step["rows_in"]),
            rows_out=_count(step["rows_out"]),
        )
        for n, step in enumerate(told)
    )
    if report["doubt"]:
        return Provenance(steps=steps, unknown=_UNKNOWN[report["doubt"]])
    found = ((table, watched.rows_behind(table)) for table in watched.tables)
    rows = tuple(rows_at(table, positions) for table, positions in found if positions is not None)
    return Provenance(steps=steps, rows=rows)


def condition_of(watched: Watched, node: ast.AST) -> str:
    """A filter's condition, with less of pandas' punctuation: `status == 'paid' and total > 5`."""
    match node:
        case ast.Subscript(slice=ast.Tuple([test, _]) | test):
            pass
        case ast.Call(ast.Attribute(attr="query"), [ast.Constant(str(text)), *_]):
            return _short(text)
        case ast.Call(ast.Attribute(test, "sum"), []) | ast.Call(args=[test, *_]):
            pass
        case _:
            return "its test holds"
    return _readable(watched, watched.script.definition(test))


def _readable(watched: Watched, expression: ast.expr) -> str:
    columns = {str(column) for table in watched.tables for column in table.frame.columns}
    columns |= watched.script.texts  # which has the names of the columns that it makes
    return _short(_text(_WithoutPandas(columns).visit(copy.deepcopy(expression))))


def _text(node: ast.expr) -> str:
    """As `ast.unparse`, which would put brackets round the later tests of a chain."""
    if not isinstance(node, ast.BoolOp):
        return ast.unparse(node)
    parts = (f"({_text(v)})" if isinstance(v, ast.BoolOp) else _text(v) for v in node.values)
    return (" and " if isinstance(node.op, ast.And) else " or ").join(parts)


class _WithoutPandas(ast.NodeTransformer):
    """Names columns bare, and writes `&`, `|`, `~` and `isin` as words."""

    def __init__(self, columns: set[str]) -> None:
        self._columns = columns

    def visit(self, node: ast.AST) -> Any:
        match node := self.generic_visit(node):
            case ast.Subscript(ast.Name(), ast.Constant(str(column))):
                return ast.Name(column)
            case ast.Attribute(ast.Name(name), column) if {name, column} & self._columns == {
                column
            }:
                return ast.Name(column)
            case ast.Attribute(values, "dt" | "str"):
                return values
            case ast.BinOp(left, ast.BitAnd() | ast.BitOr() as joiner, right):
                word = ast.And() if isinstance(joiner, ast.BitAnd) else ast.Or()
                is_a_chain = isinstance(left, ast.BoolOp) and type(left.op) is type(word)
                return ast.BoolOp(
                    word, [*getattr(left, "values", ()), right] if is_a_chain else [left, right]
                )
            case ast.UnaryOp(ast.Invert(), ast.Compare(values, [ast.In()], among)):
                return ast.Compare(values, [ast.NotIn()], among)
            case ast.UnaryOp(ast.Invert(), test):
                return ast.UnaryOp(ast.Not(), test)
            case ast.Call(ast.Attribute(values, "isin"), [among]):
                return ast.Compare(values, [ast.In()], [among])
        return node


def _told(steps: list[Fact]) -> list[Fact]:
    """A table that is joined as it was read needs no step of its own: the join names it."""
    joins = (step["sides"][1] for step in steps if step["type"] == "join")
    whole = {side["table"] for side in joins if not side.get("has_steps", True)}
    runs = collections.Counter(step["node"] for step in steps if step["type"] != "input")
    return [
        step
        for n, step in enumerate(steps)
        if not (n and step["type"] == "input" and step["table"] in whole)
        and runs[step["node"]] <= _MOST_RUNS_TOLD
    ]


def _branching(step: Fact, before: list[Fact]) -> str:
    """Words for a step that takes earlier rows, as the sum in `sales.max() / sales.sum()` does."""
    rows, sizes = _count(step["rows_in"]), [each["rows_out"] for each in before]
    if rows is None or step["type"] in ("input", "join", "concat") or rows not in sizes:
        return ""
    return "" if sizes[-1] in (rows, None) else f"back to the {counted(rows, 'row')}: "


def _described(watched: Watched, step: Fact) -> str:
    if len(columns := step.get("columns", ())) > 1:  # a whole row has columns that go unused
        step = step | {"columns": [each for each in columns if each in watched.script.words]}
    match step["type"]:
        case "input":
            return str(step["table"])
        case "filter":
            return f"where {condition_of(watched, watched.node(step['node']))}"
        case "join":
            ours, theirs = step["sides"]
            unmatched = f" ({ours['unmatched']:,} had no match)" * bool(ours["unmatched"])
            return f"joined to {theirs['table'] or 'a table of its own'}{unmatched}"
        case "group":
            return f"{_worked_out(step)} for each {_groups(watched, step)}"
        case "reduce":
            return _worked_out(step | _reduced(watched, step))
        case "pick" if "function" in step:
            return f"the row with the {_worked_out(step)}"
        case "pick":
            return "picked by position" if step.get("label") is None else f"picked {step['label']}"
        case "loop":
            node = watched.node(step["node"])
            tests = [t for each in ast.walk(node) for t in getattr(each, "ifs", ())]
            tests += [each.test for each in ast.walk(node) if isinstance(each, ast.If)]
            only = f", testing {_readable(watched, tests[0])}" if len(tests) == 1 else ""
            return f"gone through one by one{only}"
    return _FIXED.get(step["type"], "some of the rows")


def _groups(watched: Watched, step: Fact) -> str:
    """A key that is worked out from a column, such as its month, is told by its formula."""
    match watched.node(step["grouped_at" if "grouped_at" in step else "node"]):
        case ast.Call() as call:
            if called_name(call) == "resample":
                return "period"
            for key in [receiver(call)] if called_name(call) == "value_counts" else call.args[:1]:
                is_part = isinstance(key, ast.Attribute) and getattr(key.value, "attr", "") == "dt"
                if is_part or isinstance(key, ast.BinOp):
                    return _readable(watched, key)
    return " and ".join(step["keys"]) or "group"


def _reduced(watched: Watched, step: Fact) -> Fact:
    """What a sum or the like is of, where the program has a formula for it."""
    match watched.node(step["node"]):
        case ast.Call(args=[ast.GeneratorExp(ast.Constant(1) | ast.Compare() | ast.BoolOp())]):
            return {"function": "count", "columns": []} if step["function"] == "sum" else {}
        case ast.Call(ast.Attribute(ast.BinOp() as formula)) if step["columns"]:
            return {"columns": [_readable(watched, formula)]}
        case ast.Call(args=[ast.GeneratorExp(formula) | ast.ListComp(formula)]):
            if step["columns"] and isinstance(formula, ast.BinOp | ast.Subscript | ast.Attribute):
                return {"columns": [_readable(watched, formula)]}
    is_several = len(step["columns"]) > 1
    return {"columns": [f"a figure from {', '.join(step['columns'])}"]} if is_several else {}


def _worked_out(step: Fact) -> str:
    function = " and ".join(_FUNCTIONS.get(each, each) for each in step["function"].split(" and "))
    if not step["columns"]:
        return f"{function} of rows" if function == "count" else f"the {function}"
    joiner = " " if function in ("highest", "lowest", "commonest") else " of "
    return _short(f"{function}{joiner}{' and '.join(step['columns'])}")


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _MOST_CHARACTERS else f"{text[: _MOST_CHARACTERS - 1]}…"


def _count(number: object) -> int | None:
    return number if isinstance(number, int) else None
