"""A recorded program as plain Python that leaves its value in a variable."""

import ast
import re
from decimal import Decimal

from workings.core.runs import Run
from workings.core.steps import Execution
from workings.core.syntax import parse_python
from workings.core.time_zones import zone_name
from workings.core.values import plain
from workings.inputs import POSTGRES_TOOL
from workings.records.export.source import CantExportError, identifier, text_block
from workings.records.replay.parameters import span_of
from workings.replies import bound_names
from workings.runtime import parts_of

VALUE = "_value"
_CLOCK_IN_SQL = re.compile(r"(?i)now|today|current_|localtime")
_KINDS = {int: "int", float: "float", Decimal: "_decimal.Decimal"}


def python_source(execution: Execution, *, is_wanted: bool, part: str | None) -> str:
    """The code as it ran. If its value `is_wanted`, with the least that is needed to catch it."""
    code, run = execution.program.code, execution.run
    code = re.sub(r"(?m)^from __future__ import annotations\b.*$", "", code)  # `script` has it
    if (tree := parse_python(code)) is None:
        raise CantExportError("its program is too long, or is not valid Python")
    if any(isinstance(node, ast.Await) for node in _outside_functions(tree)):
        raise CantExportError("its program has `await` outside a function")
    code = _with_value(code, tree, run, part) if is_wanted else code
    return "\n".join((*run.added_imports, code.strip("\n")))


def sql_source(execution: Execution, engine: str | None, *, part: str | None) -> str:
    """A call of the function that runs SQL, with chance and the clock as they were."""
    program, run = execution.program, execution.run
    sql = text_block(program.code)
    if engine == "postgresql":
        call = f"_postgres_value({POSTGRES_TOOL}({program.code!r}, None))"
    else:
        name = program.input_name and identifier(program.input_name)
        call = f"_sql({sql}{f', {name}={name}' if name else ''})"
    pins = [] if engine in ("sqlite", "postgresql") else _pins(program.code, run)
    return "\n".join((*(f"_sql({pin!r})" for pin in pins), f"{VALUE} = {call}", *_item(run, part)))


def compiled_source(execution: Execution, tables: list[str], *, part: str | None) -> str:
    """A call of the function that builds and runs a program, whose value is what it prints."""
    program = execution.program
    frames = ", ".join(f"{name!r}: {name}" for name in tables)
    name = program.input_name and identifier(program.input_name)
    given = f"{{{frames}}}{f', {name}={name}' if name else ''}"
    source = repr(program.code) if "\n" not in program.code else _lines(program.code)
    call = f"_compiled({program.language!r}, {source}, {given})"
    return _with_value(call, ast.Module([], []), execution.run, part)


def _lines(code: str) -> str:
    """A text as one literal a line, since most such programs hold a backslash."""
    return "(\n" + "".join(f"    {line!r}\n" for line in code.splitlines(keepends=True)) + ")"


def _pins(code: str, run: Run) -> list[str]:
    zone = run.now and zone_name(run.now)
    pins = [f"SET TimeZone = '{zone}'"] if zone else []
    if re.search(r"(?i)random|sample|uuid", code):
        pins.append(f"SELECT setseed({run.seed % 2**32 / 2**32!r}::DOUBLE)")
    if run.now and _CLOCK_IN_SQL.search(code):
        instant, day = f"TIMESTAMPTZ '{run.now}'", f"DATE '{run.now.date()}'"
        macros = dict.fromkeys(("now", "get_current_timestamp", "transaction_timestamp"), instant)
        macros |= {"today": day, "current_date": day}
        macros["current_localtimestamp"] = f"TIMESTAMP '{run.now.replace(tzinfo=None)}'"
        pins += [f'CREATE OR REPLACE TEMP MACRO "{n}"() AS {body}' for n, body in macros.items()]
    return pins


def _with_value(code: str, tree: ast.Module, run: Run, part: str | None) -> str:
    if part and part not in parts_of(run):
        raise CantExportError("it names a part of a value that its program did not give")
    if part and part.startswith("line:"):
        kind = _KINDS.get(type(parts_of(run)[part]), "str")
        return _printing(code, f"{kind}, line={int(part[5:])}, labelled=True")
    match run.value_source, tree.body[-1:]:
        case "variable", _:
            name = "ans" if "answer" not in bound_names(code) and "ans" in code else "answer"
            code = f"{code.rstrip()}\n{VALUE} = {name}"
        case "function", _:
            code = _calling_solution(code, tree)
        case "expression", [ast.Expr() as last]:
            start, end = span_of(last, code)
            code = f"{code[:start]}{VALUE} = {code[start:end]}{code[end:]}"
        case "artifacts", _:
            code = _with_figures_saved(code, tree, run)
        case _:
            code = _printing(code, _how_printed(run))
    return "\n".join((code.rstrip(), *_item(run, part)))


def _with_figures_saved(code: str, tree: ast.Module, run: Run) -> str:
    """The sandbox saves the figures that a program leaves unsaved, and plain Python doesn't."""
    if not any(re.match(r"figure-\d+\.", each.name) for each in run.artifacts):
        return f"{code.rstrip()}\n{VALUE} = {str(run.value)!r}"
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        start, end = span_of(last, code)
        code = f"{code[:start]}_last = {code[start:end]}{code[end:]}"
    return f"{code.rstrip()}\n{VALUE} = _save_figures(globals())"


def _calling_solution(code: str, tree: ast.Module) -> str:
    is_called = code.count("solution()") > code.count("def solution()")
    defined = [n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name == "solution"]
    if not (is_called and defined):
        return f"{code.rstrip()}\n\n{VALUE} = solution()"
    lines = code.split("\n")
    lines.insert((defined[-1].decorator_list or defined[-1:])[0].lineno - 1, "@_remembered")
    return "\n".join((*lines, f"{VALUE} = solution.result()"))


def _how_printed(run: Run) -> str:
    is_last_line = "\n" in run.stdout.strip() and "\n" not in str(run.value)[:100_000]
    kind = "str" if isinstance(run.value, str) else _KINDS.get(type(run.value), "object")
    return f"{kind}, line=-1" if is_last_line else kind


def _printing(code: str, how: str) -> str:
    return (
        f"_printed = _Printed()\n{code.rstrip()}\n_printed.end()\n{VALUE} = _printed.value({how})"
    )


def _item(run: Run, part: str | None) -> list[str]:
    if not (part and re.fullmatch(r"item:[0-9]{1,3}", part)):
        return []
    items = f"list({VALUE}.values())" if isinstance(plain(run.value), dict) else VALUE
    return [f"{VALUE} = {items}[{int(part[5:])}]"]


def _outside_functions(tree: ast.AST) -> list[ast.AST]:
    found = [tree]
    for node in found:
        if not isinstance(node, ast.AsyncFunctionDef):
            found += ast.iter_child_nodes(node)
    return found
