"""A record as cells of plain Python, from which both the script and the notebook are made."""

import builtins
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from workings.core.answers import Answer
from workings.core.steps import Execution
from workings.core.time_zones import clock_of
from workings.core.tools import ToolCall
from workings.core.values import is_frame, is_series
from workings.inputs import (
    POSTGRES_TOOL,
    ROWS_TOOL,
    Sources,
    engine_of,
    file_engine,
    frames_for_sql,
    needs_prelude,
    prelude,
    prelude_source,
    with_prelude_inlined,
)
from workings.records.export.inputs import inputs_source
from workings.records.export.programs import VALUE, compiled_source, python_source, sql_source
from workings.records.export.source import CantExportError, identifier, literal, source_of
from workings.records.replay.differences import READS_CLOCK
from workings.records.replay.locate_inputs import is_server

# By the name through which code uses each. One that is not used is left out.
_HELPERS = {
    "_find": "finding",
    "_work_on_copies": "folder",
    "_read_table": "reading",
    "_recorded": "calls",
    "_Printed": "printed",
    "_remembered": "once",
    "_save_figures": "drawn",
    "_duckdb|_sqlite": "sql",
    "_compiled": "compiled",
}
_COMPILED = ("c", "cpp", "go", "rust")
_MODULES = {
    f"_{name}": name for name in ["datetime", "decimal", "fractions", "numpy", "pandas", "random"]
}
_MODULES["_duckdb_module"] = "duckdb"
_OTHER_CHANCE = re.compile(
    r"\b(default_rng|uuid|secrets|urandom|SeedSequence|PCG64|randprime|randMatrix)\b"
    r"|Random(State)?\(|\bseed\(|sympy\.stats"
)
_LOCAL_TIME = re.compile(r"\b(astimezone|fromtimestamp|timestamp|mktime|tzlocal)\(")
_ORDERS_OBJECTS = re.compile(r"(?ms)^\s*class \w.*(set\(|\{)")
_PLAIN_CHANCE = re.compile(r"rand|\.(sample|rvs)\(")
ALREADY_PRINTED = "# The program has printed it."


@dataclass(frozen=True, slots=True)
class Cell:
    """Some code, under a title."""

    title: str
    code: str


def check_exportable(answer: Answer) -> None:
    """Refuse a record that no Python could repeat, before its inputs are looked for."""
    if not answer.derivation:
        raise CantExportError("no program gave its value")
    if answer.status != "answered":
        raise CantExportError("its value was withheld, so it has no answer")
    for each in (*answer.earlier, *answer.derivation):
        if each.program.language not in ("python", "sql", *_COMPILED):
            raise CantExportError(
                f"it has a program in {each.program.language[:20]}, "
                "and only Python, SQL and compiled languages can be"
            )


def cells_of(answer: Answer, sources: Sources) -> list[Cell]:
    """The helpers, the inputs, the programs, and last the printing of `answer`."""
    executions = (*answer.earlier, *answer.derivation)
    inputs = inputs_source(sources)
    *programs, last = _programs(executions, answer.part, sources)
    code = last.code.removesuffix(f"\n{VALUE} = answer")
    naming = f"answer = {VALUE}\n" if code == last.code else ""
    body = [
        Cell("Inputs", inputs),
        Cell("Tool results, as recorded", _tools(executions, sources)),
        Cell("Functions that the program is given", _given(executions, sources)),
        *programs,
        Cell(last.title, code),
        Cell("The value", naming + _printing(answer.derivation[-1], answer.part)),
    ]
    helpers = _helpers("\n".join(cell.code for cell in body))
    return [cell for cell in (Cell("Stand-ins for Workings", helpers), *body) if cell.code]


def _tools(executions: Sequence[Execution], sources: Sources) -> str:
    calls: dict[str, list[ToolCall]] = {POSTGRES_TOOL: []} if _has_server(sources) else {}
    for call in (call for each in executions for call in each.run.tool_calls):
        calls.setdefault(call.name, []).append(call)

    def line(call: ToolCall) -> str:
        result = literal(call.result) if call.error is None else _exception(call.error)
        return f"    ({literal(call.args)}, {literal(call.kwargs)}, {result}),\n"

    return "\n".join(
        f"{identifier(name)} = _recorded({name!r}, [\n{''.join(map(line, made))}])"
        for name, made in calls.items()
    )


def _exception(error: str) -> str:
    """As in the sandbox, a tool's error keeps its kind where Python has that kind."""
    name, _, message = error.partition(": ")
    kind = getattr(builtins, name, None)
    is_known = isinstance(kind, type) and issubclass(kind, Exception) and "Unicode" not in name
    return f"{name}({message!r})" if is_known else f"RuntimeError({error!r})"


def _has_server(sources: Sources) -> bool:
    return any(map(is_server, sources.inputs))


def _given(executions: Sequence[Execution], sources: Sources) -> str:
    programs = [each.program for each in executions]
    if any(each.language == "python" and needs_prelude(each.code, "python") for each in programs):
        given = prelude(sources.inputs, "python").strip()
        if ROWS_TOOL not in given:
            return given
        asking = f"{ROWS_TOOL} = lambda sql, _: _sql(sql, _shape=_columns_and_rows)"
        return "\n".join((_connecting(sources, _sql_engine(sources)), asking, "", given))
    asks_server = _has_server(sources) and any(each.language == "sql" for each in programs)
    return prelude_source("queries").strip() if asks_server else ""


def _programs(
    executions: Sequence[Execution], part: str | None, sources: Sources
) -> Iterator[Cell]:
    code = "\n".join(each.program.code for each in executions if each.program.language == "python")
    names = [each.input.name for each in sources.tables if each.frame is not None]
    starts_afresh = [n > 0 and not each.program.in_session for n, each in enumerate(executions)]
    is_connected = False
    for number, execution in enumerate(executions):
        program, following = execution.program, executions[number + 1 : number + 2]
        lines = []
        if names and number == 0 and any(starts_afresh):
            lines.append(f"_as_read = [each.copy() for each in [{', '.join(names)}]]")
        if names and starts_afresh[number]:
            lines.append(f"[{', '.join(names)}] = [each.copy() for each in _as_read]")
        if program.input_name:
            lines.append(f"{identifier(program.input_name)} = {VALUE}")
        own_part = None if following else part
        if program.language == "sql":
            engine = _sql_engine(sources)
            if engine != "postgresql" and (starts_afresh[number] or not is_connected):
                lines.append(_connecting(sources, engine))
            is_connected = True
            lines.append(sql_source(execution, engine, part=own_part))
        elif program.language in _COMPILED:
            if names and not sources.working_files:  # its tables are written to the working folder
                lines.append("_work_on_copies({})")
            lines.append(compiled_source(execution, names, part=own_part))
        else:
            is_wanted = not following or bool(following[0].program.input_name)
            lines += _chance_and_clock(execution, code)
            lines.append(python_source(execution, is_wanted=is_wanted, part=own_part))
        title = f"Program {number + 1} of {len(executions)}" if executions[1:] else "The program"
        yield Cell(title, "\n".join(lines))


def _sql_engine(sources: Sources) -> str:
    has_sqlite = "sqlite" in map(file_engine, sources.files.values())
    return "sqlite" if has_sqlite else engine_of(sources.inputs) or "duckdb"


def _connecting(sources: Sources, engine: str) -> str:
    databases = {
        re.sub(r"\W", "_", Path(name).stem): name
        for name, file in sources.working_files.items()
        if file_engine(file) == engine and "'" not in name
    }
    frames = []
    for held in (each for each in sources.tables if each.frame is not None):
        name = expression = held.input.name
        if engine == "duckdb":
            ((name, ready),) = frames_for_sql(sources.inputs, {name: held.frame}).items()
            texts = {c: "str" for c in ready.columns if not ready[c].equals(held.frame[c])}
            expression += f".astype({texts!r})" if texts else ""
        frames.append(f"{name!r}: {expression}")
    views = f", {prelude(sources.inputs, 'sql')!r}" if engine == "duckdb" else ""
    return f"_sql = _{identifier(engine)}({{{', '.join(frames)}}}, {databases!r}{views})"


def _chance_and_clock(execution: Execution, code: str) -> list[str]:
    """Two seeds serve most programs. The rest get the sandbox's own way, whole."""
    seed, now = execution.run.seed, execution.run.now
    needs = (_OTHER_CHANCE, READS_CLOCK, _LOCAL_TIME, _ORDERS_OBJECTS)
    if now and any(pattern.search(code) for pattern in needs):
        nanoseconds, offset, zone = clock_of(now)
        call = f"_repeat({seed}, {nanoseconds}, {offset}{f', {zone!r}' if zone else ''})"
        return [f"{call}  # the seed, and {now:%Y-%m-%d %H:%M}"]
    if not _PLAIN_CHANCE.search(code):
        return []
    has_numpy = re.search(r"numpy|np\.|scipy|sklearn|(?<!random)\.sample\(", code)
    return [f"_random.seed({seed})", *[f"_numpy.random.seed({seed % 2**32})"] * bool(has_numpy)]


def _printing(last: Execution, part: str | None) -> str:
    if last.run.value_source == "stdout" and not part:
        return ALREADY_PRINTED
    is_table = not part and (is_frame(last.run.value) or is_series(last.run.value))
    return f"print(answer{'.to_string()' * is_table})"


def _helpers(code: str) -> str:
    def is_used(names: str) -> bool:
        return bool(re.search(rf"(?<![\w.])({names})\b", code))

    package = f"{__package__}.helpers"
    used = (file for names, file in _HELPERS.items() if is_used(names))
    sources = [with_prelude_inlined(source_of(package, file)) for file in used]
    typing = "from typing import Any\n"
    imports = [
        "import sys as _sys",
        *(f"import {m} as {n}" for n, m in _MODULES.items() if is_used(n)),
    ]
    imports += [typing.strip()] * any(typing in source for source in sources)
    setting = "_sys.set_int_max_str_digits(0)\n_sys.setrecursionlimit(3000)"
    pieces = [re.sub(f"(?m)^{typing}", "", source).strip() for source in sources]
    if is_used("_repeat"):
        pieces.append(_repeatable())
    return "\n\n\n".join(("\n".join(imports) + f"\n\n{setting}", *pieces))


def _repeatable() -> str:
    """The sandbox's own source for chance and the clock, kept inside a function."""
    hooks, repeatable = (source_of("workings.guest", name) for name in ("hooks", "repeatable"))
    inside = f"{hooks}\n{repeatable.replace('from .hooks import after_import', '')}"
    inside = textwrap.indent(f"{inside}\ninstall()\nnumber_objects()\nreturn start", "    ")
    return f"def _repeatable():\n{inside}\n\n\n_repeat = globals().get('_repeat') or _repeatable()"
