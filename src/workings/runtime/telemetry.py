"""OpenTelemetry spans, by the GenAI conventions. They go nowhere unless the application has an SDK.

An error's message may quote the user's data, so a span has only the error's kind.
"""

import contextlib
import dataclasses
import json
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from opentelemetry import trace

from workings import __version__
from workings.core.answers import Answer
from workings.core.chat import Completion, Message, Model, Request, Usage
from workings.core.runs import Run
from workings.core.steps import Program
from workings.core.text import excerpt
from workings.core.tools import Tool
from workings.formats import as_text

_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_MOST_CHARACTERS = 20_000  # of any one text
_PROVIDERS = {
    "azure": "azure.ai.openai",
    "bedrock": "aws.bedrock",
    "gemini": "gcp.gemini",
    "vertex": "gcp.vertex_ai",
}
_FINISHES = {"function_calls": "tool_call", "refusal": "content_filter"}


@contextlib.contextmanager
def span(
    name: str,
    attributes: Mapping[str, Any] | None = None,
    kind: trace.SpanKind = trace.SpanKind.INTERNAL,
) -> Iterator[trace.Span]:
    """A span that is the parent of those that begin inside it."""
    with trace.get_tracer("workings", __version__).start_as_current_span(
        name,
        kind=kind,
        attributes=_known(attributes or {}),
        record_exception=False,
        set_status_on_exception=False,
    ) as current:
        try:
            yield current
        except Exception as error:
            _fail(current, type(error).__name__)
            raise


@contextlib.contextmanager
def answer_span(model: Model, question: str) -> Iterator[Callable[[Answer], None]]:
    """The span of a whole question. Call what it gives with the answer."""
    attributes = {"gen_ai.agent.name": "workings", **_about(model, "invoke_agent")}
    with span("invoke_agent workings", attributes) as current:
        _add_content(current, "input.messages", lambda: [_message(Message("user", question))])

        def finish(answer: Answer) -> None:
            outcome = {
                "workings.strategy": answer.strategy,
                "workings.status": answer.status,
                "workings.failure": answer.failure,
                "workings.computed": answer.computed,
                "workings.confidence": answer.confidence,
                "workings.findings": [each.kind for each in answer.findings],
            }
            current.set_attributes(_known(outcome | _spent(answer.usage)))
            _add_content(current, "output.messages", lambda: [_reply(Completion(str(answer)))])
            if answer.status == "failed":
                _fail(current, answer.failure or "failed")

        yield finish


@contextlib.contextmanager
def model_span(model: Model, request: Request) -> Iterator[Callable[[Completion], None]]:
    """The span of one call of a model, with its retries. Call what it gives with the reply."""
    attributes = _about(model, "chat") | {
        "gen_ai.request.max_tokens": request.max_tokens,
        "gen_ai.request.temperature": request.temperature,
        "gen_ai.request.seed": request.seed,
        "workings.sample": request.sample,
    }
    name = f"chat {attributes['gen_ai.request.model']}"
    with span(name, attributes, trace.SpanKind.CLIENT) as current:
        _add_content(current, "input.messages", lambda: list(map(_message, request.messages)))

        def finish(completion: Completion) -> None:
            reasons = [_FINISHES.get(completion.finish, completion.finish)]
            current.set_attribute("gen_ai.response.finish_reasons", reasons)
            current.set_attributes(_known(_spent(completion.usage)))
            _add_content(current, "output.messages", lambda: [_reply(completion)])

        yield finish


@contextlib.contextmanager
def run_span(program: Program) -> Iterator[Callable[[Run], None]]:
    """The span of one program in the sandbox. Call what it gives with the run."""
    with _tool_span(f"run_{program.language}", "extension") as current:
        _add_content(current, "tool.call.arguments", lambda: {"code": _text(program.code)})

        def finish(run: Run) -> None:
            current.set_attribute("workings.status", run.status)
            current.set_attribute("workings.backend", run.isolation.backend)
            current.set_attribute("workings.isolation", run.isolation.level)
            _add_content(current, "tool.call.result", lambda: _text(run.error or run.value))
            if run.status != "ok":
                _fail(current, run.status)

        yield finish


def traced(tool: Tool) -> Tool:
    """The same tool, with a span for each call."""

    async def call(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        with _tool_span(tool.name, "function") as current:
            given = {**{str(place): each for place, each in enumerate(args)}, **kwargs}
            _add_content(
                current, "tool.call.arguments", lambda: {n: _text(given[n]) for n in given}
            )
            result = await tool.call(args, kwargs)
            _add_content(current, "tool.call.result", lambda: _text(result))
            return result

    return dataclasses.replace(tool, call=call)


def _tool_span(name: str, kind: str) -> contextlib.AbstractContextManager[trace.Span]:
    attributes = {"gen_ai.tool.name": name, "gen_ai.tool.type": kind}
    return span(f"execute_tool {name}", {"gen_ai.operation.name": "execute_tool", **attributes})


def _about(model: Model, operation: str) -> dict[str, Any]:
    provider, _, name = model.name.partition(":")
    return {
        "gen_ai.operation.name": operation,
        "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
        "gen_ai.request.model": name or provider,
    }


def _spent(usage: Usage) -> dict[str, Any]:
    return {
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens or None,
        "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens or None,
        "gen_ai.usage.reasoning.output_tokens": usage.reasoning_tokens or None,
        "workings.cost": usage.cost,
    }


def _known(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if value is not None}


def _fail(current: trace.Span, kind: str) -> None:
    current.set_attribute("error.type", kind)
    current.set_status(trace.StatusCode.ERROR)


def _add_content(current: trace.Span, name: str, content: Callable[[], Any]) -> None:
    is_asked = os.environ.get(_CAPTURE, "").lower() in ("true", "span_only", "span_and_event")
    if is_asked and current.is_recording():
        current.set_attribute(f"gen_ai.{name}", json.dumps(content()))


def _text(value: Any) -> str:
    return excerpt(value if isinstance(value, str) else as_text(value), _MOST_CHARACTERS)


def _message(message: Message) -> dict[str, Any]:
    text = _text(message.content)
    parts: list[dict[str, Any]] = [
        {"type": "tool_call_response", "id": message.call_id, "response": text}
        if message.role == "tool"
        else {"type": "text", "content": text}
    ]
    parts += (
        {"type": "tool_call", "id": call.id, "name": call.name, "arguments": _text(call.arguments)}
        for call in message.function_calls
    )
    return {"role": message.role, "parts": parts}


def _reply(completion: Completion) -> dict[str, Any]:
    message = _message(Message("assistant", completion.text, completion.function_calls))
    return message | {"finish_reason": _FINISHES.get(completion.finish, completion.finish)}
