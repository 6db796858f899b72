# ruff: noqa: E402
from decimal import Decimal
from fractions import Fraction

import pandas as pd
import pytest

import workings

smolagents = pytest.importorskip("smolagents")
pytestmark = pytest.mark.slow

from smolagents import tool

from workings.integrations.smolagents import WorkingsExecutor


class Script(smolagents.Model):
    def __init__(self, *steps):
        super().__init__()
        self.steps = iter(steps)

    def generate(self, messages, **options):
        return smolagents.ChatMessage("assistant", f"<code>\n{next(self.steps)}\n</code>")


@tool
def price(part: str) -> str:
    """The price of a part.

    Args:
        part: Its name.
    """
    return {"bolt": "0.10", "nut": "0.05"}[part]


@pytest.fixture
def agent_of(sandbox):
    def make(*steps, tools=(), executor=None, **options):
        options |= {"executor": executor or WorkingsExecutor(sandbox), "verbosity_level": -1}
        return smolagents.CodeAgent(list(tools), Script(*steps), **options)

    return make


def test_tools_variables_and_state_lead_to_an_exact_final_answer(agent_of):
    steps = (
        "bolts = Decimal(price('bolt')) * order['bolt']\nprint('bolts cost', bolts)",
        "nuts = Decimal(price(part='nut')) * order['nut']\nnuts",
        "final_answer(bolts + nuts)\nprice('never reached')",
    )
    with agent_of(*steps, tools=[price]) as agent:
        total = agent.run("The bill?", additional_args={"order": {"bolt": 3, "nut": 4}})
        first, second, last = agent.memory.steps[1:]
    assert repr(total) == repr(Decimal("0.50")) and last.error is None
    assert "bolts cost 0.30" in first.observations and second.action_output == Decimal("0.20")


def test_a_frame_goes_in_and_comes_out(agent_of):
    sales = pd.DataFrame({"region": ["N", "S", "N"], "amount": [1, 2, 4]})
    with agent_of("final_answer(sales.groupby('region').sum())") as agent:
        totals = agent.run("Totals?", additional_args={"sales": sales})
    pd.testing.assert_frame_equal(totals, sales.groupby("region").sum())


def test_a_failed_step_is_shown_and_undone(agent_of):
    steps = ("n = 1", "n = 2\nprint('so far')\nprice('rivet')", "final_answer(n)")
    with agent_of(*steps, tools=[price]) as agent:
        assert agent.run("Go.") == 1
        failed = agent.memory.steps[2]
    assert "rivet" in str(failed.error) and "so far" in failed.observations


@pytest.mark.parametrize("caught", ["Exception", "BaseException"])
@pytest.mark.parametrize("value", [None, Fraction(1, 3)])
def test_a_final_answer_cannot_be_caught(agent_of, caught, value):
    code = f"try:\n    final_answer(answer={value!r})\nexcept {caught}:\n    final_answer('no')"
    with agent_of(code) as agent:
        assert agent.run("Go.") == value


def test_a_second_task_has_the_old_state_and_new_tools(agent_of):
    helper = agent_of("final_answer(6 * 7)", name="helper", description="Multiplies.")
    steps = ("said = helper(task='6 times 7')\nfinal_answer(1)", "final_answer((said, price(p)))")
    with helper, agent_of(*steps, managed_agents=[helper]) as agent:
        agent.run("First.")
        agent.tools["price"] = price
        said, cost = agent.run("Second.", reset=False, additional_args={"p": "nut"})
    assert "42" in said and cost == "0.05"


def test_code_gets_its_files_and_none_of_the_hosts(agent_of, tmp_path):
    (canary := tmp_path / "canary.txt").write_text("CANARY")
    executor = WorkingsExecutor(files={"given.txt": b"given"})
    steps = (
        f"final_answer(open({str(canary)!r}).read())",
        "open('made.txt', 'w').write('made')\nfinal_answer(open('given.txt').read())",
    )
    with agent_of(*steps, executor=executor) as agent:
        assert agent.run("Go.") == "given"
    assert [(each.name, each.data) for each in executor.artifacts] == [("made.txt", b"made")]


def test_what_cannot_work_is_refused_before_the_model_is_called(agent_of):
    with agent_of() as agent, pytest.raises(workings.UsageError, match="not data"):
        agent.run("Go.", additional_args={"thing": object()})
    with workings.Sandbox(backend="native", require="gvisor") as weak:
        agent = agent_of(executor=WorkingsExecutor(weak))
        with pytest.raises(workings.SandboxUnavailableError):
            agent.run("Go.")
