"""JavaScript, in QuickJS. Values cross to `javascript.js` in the codec's JSON form."""

import json
import os
import re
import sys
from collections.abc import Callable
from typing import Any

# The `quickjs` package around it would start a thread in the fork server.
import _quickjs  # type: ignore[import-not-found]

from .. import repeatable
from ..codec.decoding import decode
from ..codec.encoding import encode
from . import ANSWER_NAMES, ROUNDED, BaseInterpreter, Cell, Report, failures

_OUR_LINES = 1_000_000  # all code has one file name, so ours is told apart by its line numbers
_DECLARATION = re.compile(r"^(?:let|const)\b|^(?=class (\w+))", re.MULTILINE)
_NOT_AN_EXPRESSION = re.compile(
    r"\s|[}\]);\s]*$|(var|let|const|function|class|for|while|if|else|do|switch|try)\b"
    r"|[\w.$\[\]]+\s*([-+*/%]?=(?![=>])|\+\+|--)"
)
_IMPORT = re.compile(r"""^import +(?:\* *as +)?(\w+|\{[\w\s,]*\}) *from *(['"][\w:/]+['"])""", re.M)
_COMMENTS = re.compile(r"^\s*//.*|/\*.*?\*/\s*\Z", re.MULTILINE)


class Interpreter(BaseInterpreter):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config)
        self._tools: dict[str, Callable[..., Any]] = {}
        self._context = _quickjs.Context()
        self._context.set_max_stack_size(4 * 2**20)
        self._context.add_callable("__host", self._serve)
        self._enter = self._load("javascript.js")(self._load("node.js"))

    def _load(self, name: str) -> Any:
        with open(os.path.join(os.path.dirname(__file__), name)) as file:
            return self._context.eval("\n" * _OUR_LINES + file.read())

    def open(self, tables: dict[str, Any], files: list[str], *, session: bool) -> None:
        self._session = session
        for name, frame in tables.items():
            frame = frame.reset_index() if any(frame.index.names) else frame
            columns = [
                encode(cells.astype(object).where(cells.notna(), None).tolist())
                for _, cells in frame.items()
            ]
            self._ask("table", name, list(map(str, frame.columns)), columns)

    def bind(self, variables: dict[str, Any], tools: dict[str, Callable[..., Any]]) -> None:
        self._tools |= tools
        self._ask("bind", encode(variables), list(tools))

    def run(self, cell: Cell) -> Report:
        code = _IMPORT.sub(_as_require, re.sub(r"\A#!", "//", cell.code))
        if self._session:  # so that they last, and a later cell may declare them again
            code = _DECLARATION.sub(lambda found: f"var {found[1]} = " if found[1] else "var", code)
        sources = [cell.value_from] if cell.value_from else [*ANSWER_NAMES, "solution()"]
        sources = [source for source in sources if source != "stdout"]
        assigned = [
            name for name in sources if re.search(rf"^(var )?{name} *=", code, re.MULTILINE)
        ]
        self._ask("start", code, cell.seed % 2**32, sources, assigned)
        self._settle()
        self._ask("end")
        self._ask("choose", not cell.value_from and _ends_in_expression(code))
        self._settle()
        outcome: Report = self._ask("finish")
        if "failed" in outcome:
            return _describe(outcome, cell.code)
        if "source" not in outcome and cell.value_from in (None, "stdout"):
            return {"source": "stdout"}
        return outcome

    def _ask(self, *request: Any) -> Any:
        return json.loads(self._enter(json.dumps(request)))

    def _settle(self) -> None:
        """Run the event loop until nothing is left to do."""
        while self._context.execute_pending_job() or self._ask("turn"):
            pass

    def _serve(self, request: str) -> str:
        """What JavaScript can't do for itself."""
        result: Any = None
        try:
            match json.loads(request):
                case ["write", stream, text]:
                    getattr(sys, stream).write(text)
                case ["read", name]:
                    with open(name, errors="replace", closefd=name != 0) as file:
                        result = file.read()
                case ["exists", name]:
                    result = os.path.exists(name)
                case ["utf8", text]:
                    result = text.encode("latin-1").decode(errors="replace")
                case ["save", name, text]:
                    with open(name, "w") as file:
                        file.write(text)
                case ["rounded", digits]:
                    print(ROUNDED.format(digits, "JavaScript"), file=sys.stderr)
                case ["now"]:
                    result = repeatable.now_ns() // 10**6
                case ["tool", name, args]:
                    result = encode(self._tools[name](*map(decode, args)))
        except Exception as error:
            return json.dumps([None, f"{type(error).__name__}: {error}"])
        return json.dumps([result, None])


def _as_require(found: re.Match[str]) -> str:
    """A program runs as a script, which has no `import`."""
    names = re.sub(r"\sas\b", ":", found[1])
    return f"const {names} = require({found[2]})"


def _ends_in_expression(code: str) -> bool:
    """A loop or an assignment has a value too in JavaScript, but is never meant as the answer."""
    lines = _COMMENTS.sub("", code).rstrip().rstrip(";").split("\n")
    if lines[-1].strip() == "}":
        return False
    first = next((line for line in reversed(lines) if re.match(r"[^\s)\]}.]", line)), lines[-1])
    if first is lines[-1] and "for" not in first:
        first = re.split(r"[;}] (?=[^;{}]*$)", first)[-1]
    return not _NOT_AN_EXPRESSION.match(first.strip())


def _describe(outcome: Report, code: str) -> Report:
    kind, message = outcome["failed"], outcome["message"]
    lines = [n for n in map(int, re.findall(r"<input>:(\d+)", outcome["stack"])) if n < _OUR_LINES]
    status = "syntax_error" if outcome.get("compiling") else "runtime_error"
    if message == "out of memory":
        status = "memory"
    line = min(lines[0], code.count("\n") + 1) if lines else None
    report = failures.failure(status, kind, message, code, line)
    return report | {"exit_code": outcome["code"]}
