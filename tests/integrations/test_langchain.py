# ruff: noqa: E402
import json
import subprocess
import sys

import pytest
from helpers import ScriptedModel, fenced

import workings

pytest.importorskip("langchain_core")
pytestmark = pytest.mark.slow

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import FakeListLLM, GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import ToolException
from langchain_core.utils.function_calling import convert_to_openai_tool

from workings.integrations.langchain import WorkingsTool


@pytest.fixture
def tool_of(sandbox):
    return lambda model, **options: WorkingsTool(model, sandbox=sandbox, strategy="pal", **options)


def call(question):
    return {"type": "tool_call", "id": "1", "name": "workings", "args": {"question": question}}


async def test_it_answers_exactly_both_sync_and_async(tool_of):
    tool = tool_of(ScriptedModel(fenced("answer = 3 ** 50")))
    question = "What is 3 to the power 50?"
    assert tool.invoke(question) == await tool.ainvoke({"question": question}) == str(3**50)
    for message in (tool.invoke(call(question)), await tool.ainvoke(call(question))):
        assert (message.status, message.content) == ("success", str(3**50))
        assert json.loads(json.dumps(message.artifact))["program"] == "answer = 3 ** 50"


def test_an_agent_may_pass_only_the_question(tool_of, tmp_path):
    (tmp_path / "sales.csv").write_text("amount\n5\n7\n")
    model = ScriptedModel(fenced("answer = sales['amount'].sum()"))
    tool = tool_of(model, name="sales", tables={"sales": tmp_path / "sales.csv"})
    offered = convert_to_openai_tool(tool)["function"]
    assert (offered["name"], list(offered["parameters"]["properties"])) == ("sales", ["question"])
    assert tool.invoke({"question": "What is the total amount?", "tables": {}}) == "12"


async def test_a_langchain_model_writes_the_program_and_is_traced(tool_of):
    class Counter(BaseCallbackHandler):
        calls = 0

        def on_chat_model_start(self, *arguments, **options):
            self.calls += 1

    usage = {"input_tokens": 30, "output_tokens": 9, "total_tokens": 39}
    cut = AIMessage("```python\nanswer = 6", response_metadata={"finish_reason": "length"})
    whole = AIMessage(fenced("answer = 6 * 7"), usage_metadata=usage)
    tool, counter = tool_of(GenericFakeChatModel(messages=iter([cut, whole] * 2))), Counter()
    asking = call("What is 6 times 7?"), {"callbacks": [counter]}
    for message in (tool.invoke(*asking), await tool.ainvoke(*asking)):
        assert (message.content, message.artifact["usage"]["output_tokens"]) == ("42", 9)
    assert counter.calls == 4
    assert tool_of(FakeListLLM(responses=[whole.content])).invoke("What is 6 times 7?") == "42"


def test_doubts_reach_the_agent(tool_of):
    tool = tool_of(ScriptedModel(fenced("pens = 12\nlost = 5\nanswer = pens")))
    value, doubt, *_ = tool.invoke("I had 12 pens and lost 5. How many are left?").split("\n")
    assert value == "12" and doubt.startswith("Doubt:")


async def test_a_failure_is_an_error_and_an_outage_raises(tool_of):
    failing = ScriptedModel(fenced("answer = 1 / 0"))
    message = await tool_of(failing).ainvoke(call("What is 1 over 0?"))
    assert message.status == "error" and "ZeroDivisionError" in message.content
    with pytest.raises(ToolException, match="No answer"):
        tool_of(failing, handle_tool_error=False).invoke("What is 1 over 0?")
    assert tool_of(failing).invoke(call(" ")).status == "error"
    with pytest.raises(workings.ModelUnavailableError):
        tool_of(GenericFakeChatModel(messages=iter([]))).invoke("What is 1 over 0?")
    with pytest.raises(workings.UsageError, match="timeout"):
        tool_of(failing, timout=3)


def test_the_package_loads_nothing_heavy_and_names_a_missing_extra():
    code = """
import sys, workings.integrations
assert not {"langchain_core", "smolagents", "mcp", "distributed", "pydantic"} & set(sys.modules)
sys.modules["langchain_core"] = None
workings.integrations.langchain
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert 'pip install ".[langchain]"' in done.stderr.splitlines()[-1]
