"""Bash, with the host's tools under /usr/bin."""

import json
import os
import re
import subprocess
from collections.abc import Callable
from typing import Any

from . import ANSWER_NAMES, Cell, Report, command, failures

_PROGRAM = ".program.sh"
# Runs before the program. At its exit it leaves the answer, and all that a next cell would need.
_PRELUDE = """
[[ -f ~/.state ]] && . ~/.state 2>/dev/null
[[ -f ~/.variables ]] && . ~/.variables
RANDOM={seed}
date() {{
    [[ " $*" =~ \\ (-[a-zA-Z]*[dfr]|--date|--file|--reference) ]] || set -- -d @{now} "$@"
    command date "$@"
}}
for __name in {names}; do
    declare "__was_$__name=${{!__name-}}"
done
__finish() {{
    local __status=$? __name __was
    set +eu
    for __name in {names}; do
        __was=__was_$__name
        [[ ${{!__name}} != "${{!__was}}" || " {assigned} " == *" $__name "* ]] &&
            [[ -n ${{!__name}} ]] && printf %s "${{!__name}}" > ~/.answer && break
    done
    if (( {session} && __status == 0 )); then
        for __name in $(compgen -v); do
            [[ $__name =~ ^(_|BASH|.*RANDOM|EPOCH|SECONDS|LINENO|FUNCNAME|TZ$) ]] ||
                declare -p "$__name"
        done > ~/.state
        {{ declare -f; printf 'cd %q\\n' "$PWD"; }} >> ~/.state
    fi
}}
trap __finish EXIT
unset BASH_ENV
"""


class Interpreter(command.Interpreter):
    def bind(self, variables: dict[str, Any], tools: dict[str, Callable[..., Any]]) -> None:
        lines = [f"export {name}={_quoted(value)}\n" for name, value in variables.items()]
        self._write(".variables", "".join(lines))

    def run(self, cell: Cell) -> Report:
        self._write(_PROGRAM, cell.code)
        try:
            report = _syntax_error(cell.code) or self._execute(cell)
        finally:
            answer = _take(".answer")
            _take(".variables")
        if "status" in report or cell.value_from == "stdout":
            return report
        if answer is not None:
            return {"source": "variable", "value": answer, "numeric": True}
        return {} if cell.value_from else report

    def _execute(self, cell: Cell) -> Report:
        names = [cell.value_from.removesuffix("()")] if cell.value_from else ANSWER_NAMES
        prelude = _PRELUDE.format(
            seed=cell.seed % 2**31,
            now=cell.now // 10**9,
            names=" ".join(names),
            assigned=" ".join(n for n in names if re.search(rf"^{n}=", cell.code, re.MULTILINE)),
            session=int(self._session),
        )
        self._environment["BASH_ENV"] = os.path.abspath(self._write(".prelude", prelude))
        self._environment["TZ"] = os.environ["TZ"]
        return self._report(self._call(["bash", os.path.abspath(_PROGRAM)]))


def _syntax_error(code: str) -> Report | None:
    """Bash would otherwise run the lines before the mistake."""
    check = ["bash", "-O", "extglob", "-n", _PROGRAM]
    checked = subprocess.run(check, capture_output=True, errors="replace", check=False)
    if found := checked.returncode and re.search(r"line (\d+): (.*)", checked.stderr):
        return failures.failure("syntax_error", "SyntaxError", found[2], code, int(found[1]))
    return None


def _take(name: str) -> str | None:
    if not os.path.isfile(name):
        return None
    with open(name, errors="replace") as file:
        os.unlink(name)
        return file.read()


def _quoted(value: Any) -> str:
    text = json.dumps(value, default=str) if isinstance(value, list | dict) else str(value)
    return "'" + text.replace("'", "'\\''") + "'"
