"""Python: real CPython, in the run's own process."""

import atexit
import builtins
import linecache
import site
import sys
import types
import warnings
from collections.abc import Callable
from typing import Any

from .. import repeatable
from ..codec.encoding import encode
from ..hooks import after_import
from . import (
    ANSWER_NAMES,
    DECLINED,
    BaseInterpreter,
    Cell,
    Report,
    arithmetic,
    auto_imports,
    failures,
    plotly_figures,
    rewriting,
)

_print, _import = builtins.print, builtins.__import__


class Interpreter(BaseInterpreter):
    rehearsals = (
        "n = 3 * 4.5\nanswer = n - 1",
        "def solution():\n    return round(2 / 3, 2)",
        "import math\n[math.sqrt(n) for n in range(3)]",
    )

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config)
        self._allowed: list[str] | None = config["allowed_imports"]
        self._first_main = sys.modules["__main__"]  # its code is still running
        self._session, self._cells = False, 0
        site.setquit()
        sys.argv[:] = ["program.py"]
        sys.setrecursionlimit(3000)
        after_import("matplotlib.figure", _note_saved_figures)
        after_import("plotly.basedatatypes", plotly_figures.watch)
        self._names: dict[str, Any] = {}
        self.forget()

    def forget(self) -> None:
        self._names.clear()
        main = sys.modules["__main__"] = types.ModuleType("__main__")
        self._names = vars(main)
        self._printed: list[Any] = []
        builtins.print = _print
        atexit._clear()  # the preloaded libraries' handlers belong to the server
        linecache.cache.pop(failures.PROGRAM, None)  # or a later warning could quote this program

    def open(self, tables: dict[str, Any], files: list[str], *, session: bool) -> None:
        self._session = session
        self._names.update(tables)
        if files or session:
            sys.path.append("")  # so that a module among the files can be imported
        if self._allowed is not None:
            builtins.__import__ = self._import_if_allowed

    def bind(self, variables: dict[str, Any], tools: dict[str, Callable[..., Any]]) -> None:
        self._names.update(tools, **variables)

    def run(self, cell: Cell) -> Report:
        self._cells += 1
        filename = f"<cell {self._cells}>" if self._session else failures.PROGRAM
        self._printed = []
        builtins.print = self._print_first
        notes: Report = {}
        program = None
        try:
            program = rewriting.Program(cell, filename, self._names, needs_tree=self._session)
            suspects = auto_imports.suspects_in(program, self._names)
            if cell.shares_process and (suspects or not arithmetic.is_plain(program.codes())):
                return DECLINED
            if not cell.shares_process and "class" in cell.code:
                repeatable.number_objects()
            if suspects:
                notes["added"] = auto_imports.supply(program, suspects, self._names, self._allows)
            report = self._execute(program, cell.value_from)
        except BaseException as error:
            if isinstance(error, MemoryError):
                self._names.clear()  # makes room to report it
            report = failures.describe(error, cell.code, filename)
        if not self._session and atexit._ncallbacks():
            _run_exit_handlers()
        if program is not None and program.tracer is not None:
            notes["trace"] = program.tracer.lines()
        return report | notes

    def _execute(self, program: rewriting.Program, value_from: str | None) -> Report:
        before = self._names.copy()
        last = None
        try:
            last = program.run()
        except SystemExit as stop:
            if stop.code not in (None, 0):
                status = stop.code if isinstance(stop.code, int) else 1
                report = failures.describe(stop, program.code, program.filename)
                return report | {"exit_code": status % 256 or 1}
        threading = None if self._session else sys.modules.get("threading")
        if threading and threading.active_count() > 1:  # it works once, so never in a rehearsal
            threading._shutdown()  # waits for threads, as Python does at exit
        if value_from is not None:
            return self._named_value(program, value_from)
        plotly_figures.show_if_figure(last)
        for name in ANSWER_NAMES:
            is_new = self._is_new(name, before, program)
            if is_new and not plotly_figures.show_if_figure(self._names[name]):
                return {"source": "variable", "value": encode(self._names[name])}
        defines_solution = self._is_new("solution", before, program)
        result = program.result_of("solution") if defines_solution else None
        if result is not None and not plotly_figures.show_if_figure(result):
            return {"source": "function", "value": encode(result)}
        if last is not None and not _is_drawing(last):
            return {"source": "expression", "value": encode(last)}
        return self._printed_value()

    def _is_new(self, name: str, before: dict[str, Any], program: rewriting.Program) -> bool:
        value = self._names.get(name)
        return value is not None and (value is not before.get(name) or program.assigns(name))

    def _named_value(self, program: rewriting.Program, source: str) -> Report:
        if source == "stdout":
            return self._printed_value()
        name = source.removesuffix("()")
        value = self._names.get(name) if name == source else program.result_of(name)
        if value is None:
            return {}
        return {"source": "variable" if name == source else "function", "value": encode(value)}

    def _print_first(self, *values: Any, **options: Any) -> None:
        """Remember the first thing printed, which keeps its type if it is the only one."""
        if options.get("file") in (None, sys.stdout):
            if builtins.print == self._print_first:
                builtins.print = _print
            if len(values) == 1 and not self._printed:
                self._printed.append(values[0])
        _print(*values, **options)

    def _printed_value(self) -> Report:
        report: Report = {"source": "stdout"}
        # Reading an iterator would give something other than what was printed.
        if self._printed and not isinstance(value := self._printed[0], str | range):
            try:
                if not hasattr(value, "__next__"):
                    report["printed"] = [str(value), encode(value)]
            except Exception:
                pass
        return report

    def _allows(self, module: str) -> bool:
        return self._allowed is None or any(
            f"{module}.".startswith(f"{allowed}.") for allowed in (*self._allowed, "__future__")
        )

    def _import_if_allowed(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        # C code that imports on the program's behalf passes a list.
        if sys._getframe(1).f_globals is self._names and type(fromlist) is not list:
            wanted = [f"{name}.{part}" for part in fromlist or ()] or [name]
            if not all(map(self._allows, wanted)):
                allowed = ", ".join(self._allowed or ["none"])
                raise failures.DeniedImportError(f"{name} is not allowed. Allowed: {allowed}")
        return _import(name, globals, locals, fromlist, level)


def _run_exit_handlers() -> None:
    if figures := sys.modules.get("matplotlib._pylab_helpers"):
        atexit.unregister(figures.Gcf.destroy_all)  # they are still to be sent
    atexit._run_exitfuncs()


def _is_drawing(value: Any) -> bool:
    """Whether this is what a plotting call returns, which is never the answer."""
    if type(value) in (list, tuple) and value:
        value = value[-1]
    return str(type(value).__module__).startswith(("matplotlib.", "plotly."))


def _note_saved_figures(module: Any) -> None:
    save = module.Figure.savefig

    def savefig(figure: Any, target: Any, *args: Any, **kwargs: Any) -> None:
        save(figure, target, *args, **kwargs)
        if not hasattr(target, "write"):
            figure._workings_saved = True  # it comes back as that file, and not twice

    module.Figure.savefig = savefig
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
