"""Spans, as the real OpenTelemetry SDK exports them."""

import json

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes

import workings

CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
REPLIES = (
    fenced("class Zebedee(Exception): pass\nraise Zebedee('Zebedee')"),
    fenced("try: owes('nobody')\nexcept KeyError: pass\nanswer = owes('Zebedee')"),
)


def owes(name: str) -> str:
    with trace.get_tracer("shop").start_as_current_span("database", record_exception=False):
        pass
    return {"Zebedee": "Zebedee owes 5"}[name]


@pytest.fixture
def spans(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)  # the public way works only once
    monkeypatch.delenv(CAPTURE, raising=False)
    return lambda: sorted(exporter.get_finished_spans(), key=lambda span: span.start_time)


def ask(sandbox):
    model = ScriptedModel(*REPLIES)
    model.name = "bedrock:claude-x:0"
    options = {"model": model, "sandbox": sandbox, "tools": [owes], "strategy": "pal"}
    return workings.ask("What does Zebedee owe?", **options)


def tree(spans, parent=None):
    below = (span for span in spans if (span.parent and span.parent.span_id) == parent)
    return [(span.name, *tree(spans, span.context.span_id)) for span in below]


def test_spans_nest_under_the_applications_own(spans, sandbox):
    with trace.get_tracer("shop").start_as_current_span("request"):
        ask(sandbox)
    chat, tool = ("chat claude-x:0",), ("execute_tool owes", ("database",))
    run = "execute_tool run_python"
    agent = ("invoke_agent workings", chat, (run,), chat, (run, tool, tool))
    assert tree(spans()) == [("request", agent)]


def test_attributes_follow_the_conventions(spans, sandbox):
    ask(sandbox)
    agent, chat, failed, *_ = spans()
    assert dict(chat.attributes) == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "aws.bedrock",
        "gen_ai.request.model": "claude-x:0",
        "gen_ai.request.max_tokens": 4096,
        "gen_ai.request.temperature": 0.0,
        "gen_ai.response.finish_reasons": ("stop",),
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": 5,
        "workings.sample": 0,
    }
    assert chat.kind is trace.SpanKind.CLIENT
    assert agent.attributes["gen_ai.usage.input_tokens"] == 20
    assert (agent.attributes["workings.status"], agent.status.is_ok) == ("answered", True)
    assert (failed.attributes["error.type"], failed.status.is_ok) == ("runtime_error", False)


def test_no_content_unless_asked(spans, sandbox):
    assert ask(sandbox).value == "Zebedee owes 5"
    exported = "".join(span.to_json() for span in spans())
    assert "KeyError" in exported
    assert "Zebedee" not in exported
    assert "nobody" not in exported


def test_content_when_asked(spans, sandbox, monkeypatch):
    monkeypatch.setenv(CAPTURE, "true")
    ask(sandbox)
    agent, chat, *_, tool, _ = spans()
    (said,) = json.loads(agent.attributes["gen_ai.output.messages"])
    assert said["parts"] == [{"type": "text", "content": "Zebedee owes 5"}]
    assert "What does Zebedee owe?" in chat.attributes["gen_ai.input.messages"]
    assert json.loads(tool.attributes["gen_ai.tool.call.arguments"]) == {"0": "Zebedee"}
    names = {name for span in spans() for name in span.attributes if name.startswith("gen_ai.")}
    assert names <= {each for each in vars(gen_ai_attributes).values() if isinstance(each, str)}


def test_an_outage_marks_the_call_and_the_answer(spans, sandbox):
    model = ScriptedModel(workings.ModelUnavailableError("Zebedee is down."))
    with pytest.raises(workings.ModelUnavailableError):
        workings.ask("6 * 7?", model=model, sandbox=sandbox)
    assert [span.attributes["error.type"] for span in spans()] == ["ModelUnavailableError"] * 2
    assert "Zebedee" not in "".join(span.to_json() for span in spans())


async def test_each_question_of_a_chat_has_its_own_tools_and_audit(spans, sandbox):
    model = ScriptedModel(fenced("answer = [owes('Zebedee'), sales['n'].sum()]"))
    async with (
        workings.Solver(model, sandbox=sandbox, strategy="pal") as solver,
        solver.chat(tools=[owes], tables={"sales": pd.DataFrame({"n": [1, 2]})}) as chat,
    ):
        for _ in range(2):
            await chat.ask_async("Who owes, and what is the total?")
    first, second = tree(spans())
    assert first == second
    assert first[2:] == (
        ("execute_tool run_python", ("execute_tool owes", ("database",))),
        ("audit",),
    )
