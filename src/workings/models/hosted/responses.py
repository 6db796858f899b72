"""OpenAI's Responses API, which is the only one for some of its models."""

from collections.abc import AsyncIterator, Mapping
from typing import Any

from workings.core.chat import Completion, Finish, FunctionCall, Request, Usage
from workings.models.chat_format import chat_tools, encodable
from workings.models.draft import Draft
from workings.models.events import DONE
from workings.models.hosted.failures import ProviderError
from workings.models.hosted.model import count

LEAST_TOKENS = 16  # it refuses a lower limit


def response_body(request: Request, carried: Mapping[FunctionCall, Any]) -> dict[str, Any]:
    """The whole chat is sent each time, so that the provider need store none of it."""
    items: list[dict[str, Any]] = []
    for message in request.messages:
        text, calls = encodable(message.content), message.function_calls
        if message.role == "tool":
            items.append(
                {"type": "function_call_output", "call_id": message.call_id, "output": text}
            )
        elif calls and isinstance(output := carried.get(calls[0]), list):
            items += output  # reasoning is valid only with the very items that followed it
        else:
            items += [{"role": message.role, "content": text}] if text or not calls else []
            items += map(_call_item, calls)
    tools = [
        {"type": "function", "strict": False, **tool["function"]}
        for tool in chat_tools(request.functions)
    ]
    return {"input": items, "tools": tools or None, "store": False}


async def read_response(
    events: AsyncIterator[Any], draft: Draft
) -> tuple[Completion, list[dict[str, Any]]]:
    """Return the reply, and its items as they came."""
    response: dict[str, Any] = {}
    streamed = False
    async for event in events:
        if event == DONE:
            continue
        response = event.get("response") or (response if "type" in event else event)
        if error := event if event.get("type") == "error" else response.get("error"):
            raise ProviderError.inside_reply(error)
        if event.get("type", "") in ("response.output_text.delta", "response.refusal.delta"):
            draft.add(event["delta"])
            streamed = True
    if response.get("status", "") not in (
        "completed",
        "incomplete",
    ):  # half a program must never run
        raise ProviderError(502, "the reply was missing, or broke off")
    output = response.get("output") or []
    finish: Finish = "stop"
    if response["status"] == "incomplete":
        filtered = (response.get("incomplete_details") or {}).get("reason") == "content_filter"
        finish = "refusal" if filtered else "length"
    for item in output:
        for part in (*(item.get("summary") or ()), *(item.get("content") or ())):
            finish = "refusal" if part.get("refusal") else finish
            if item["type"] == "reasoning":
                draft.add("", f"{part.get('text') or ''}\n")
            elif not streamed:
                draft.add(part.get("text") or part.get("refusal") or "")
    calls = tuple(
        FunctionCall(id=item["call_id"], name=item["name"], arguments=item["arguments"])
        for item in output
        if item["type"] == "function_call"
    )
    return draft.finish(finish, _usage(response.get("usage")), calls), output


def _call_item(call: FunctionCall) -> dict[str, Any]:
    arguments = encodable(call.arguments)
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}


def _usage(usage: Any) -> Usage:
    return Usage(
        requests=1,
        input_tokens=count(usage, "input_tokens"),
        output_tokens=count(usage, "output_tokens"),
        cached_tokens=count(usage, "input_tokens_details", "cached_tokens"),
        reasoning_tokens=count(usage, "output_tokens_details", "reasoning_tokens"),
    )
