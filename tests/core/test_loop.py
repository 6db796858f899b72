import sys

import pytest
from helpers import ScriptedModel, fenced

import workings


@pytest.mark.timeout(120)
def test_a_callback_that_exits_reaches_its_caller_and_stops_nothing_else(sandbox):
    solver = workings.Solver(ScriptedModel(fenced("answer = 6 * 7")), sandbox=sandbox)
    with pytest.raises(SystemExit):
        solver.ask("What is 6 times 7?", on_step=lambda step: sys.exit(5))
    assert solver.ask("What is 6 times 7?").value == 42
