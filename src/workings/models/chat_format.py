"""OpenAI's chat format, which llama.cpp and most other servers speak too."""

from collections.abc import Iterable
from typing import Any

from workings.core.chat import Function, Message


def encodable(text: str) -> str:
    """Spell out lone surrogates, which a program can print and UTF-8 can't carry."""
    return text.encode(errors="backslashreplace").decode()


def chat_messages(messages: Iterable[Message]) -> list[dict[str, Any]]:
    """Write messages as a request has them."""
    return [_chat_message(message) for message in messages]


def chat_tools(functions: Iterable[Function]) -> list[dict[str, Any]]:
    """Write the functions on offer as a request has them."""
    return [
        {
            "type": "function",
            "function": {"name": f.name, "description": f.description, "parameters": f.parameters},
        }
        for f in functions
    ]


def _chat_message(message: Message) -> dict[str, Any]:
    written: dict[str, Any] = {"role": message.role, "content": encodable(message.content)}
    if message.call_id is not None:
        written["tool_call_id"] = message.call_id
    if message.function_calls:
        written["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": encodable(call.arguments)},
            }
            for call in message.function_calls
        ]
    return written
