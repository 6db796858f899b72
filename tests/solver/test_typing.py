"""What a type checker makes of a user's code."""

import subprocess
import sys

import pytest

PROGRAM = """
from dataclasses import dataclass
from typing import Any, Literal, assert_never, assert_type

import workings

@dataclass
class Invoice:
    total: float

def positive(answer: workings.Answer) -> str | None:
    return None if answer.value > 0 else "It is negative."

solver = workings.Solver(checks=[positive], cache=True)
assert_type(workings.ask("?", schema=Invoice, model="local").value, Invoice)
assert_type(solver.ask("?", schema=list[Invoice], samples=3).value, list[Invoice])
assert_type(solver.chat().ask("?", schema=int).value, int)
assert_type(solver.ask("?").value, Any)
assert_type(solver.ask("?", schema={"type": "integer"}).value, Any)
assert_type(solver.ask("?", schema="schema.json").value, Any)
assert_type(solver.ask("?", schema=Literal["a", "b"]).value, Any)
assert_type(solver.ask("?").usage.cost, float | None)
solver.ask("?", schema=Invoice).value.totl  # type: ignore[attr-defined]
solver.ask("?", samples="three")  # type: ignore[call-overload]

async def main() -> None:
    assert_type((await workings.ask_async("?", schema=Invoice)).value, Invoice)
    assert_type((await solver.ask_async("?", schema=Invoice)).value, Invoice)
    async for step in solver.stream("?", schema=Invoice):
        match step:
            case workings.Answer():
                assert_type(step.value, Invoice)
            case workings.Program():
                assert_type(step.code, str)
            case workings.Reply() | workings.Execution() | workings.ToolCall():
                pass
            case workings.Finding() | workings.Note():
                assert_type(step.message, str)
            case _:
                assert_never(step)
"""
# Without the libraries beneath Workings, which would take minutes and type none of this.
SETTINGS = """
[mypy]
strict = True
follow_imports = skip
ignore_missing_imports = True
no_site_packages = True
mypy_path = {source}
[mypy-workings,workings.core.*,workings.solver.*,workings.runtime.*]
follow_imports = silent
"""


@pytest.mark.slow
def test_the_value_has_the_type_that_was_asked_for(tmp_path, request):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "mypy.ini").write_text(SETTINGS.format(source=request.config.rootpath / "src"))
    command = [sys.executable, "-m", "mypy", "program.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
