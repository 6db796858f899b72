"""`anthropic:`: Claude, through the Messages API."""

import contextlib
import dataclasses
import itertools
import json
import os
import re
from collections.abc import AsyncIterator
from typing import Any

from workings.core.chat import Completion, Finish, FunctionCall, Message, Request, Usage
from workings.core.model_options import ModelOptions
from workings.models.chat_format import encodable
from workings.models.draft import Draft
from workings.models.events import DONE
from workings.models.hosted.address import Address
from workings.models.hosted.failures import ProviderError
from workings.models.hosted.model import HostedModel, count

_DEFAULT_REPLY = 4096
MOST_PAUSES = 5
_THINKS_UNASKED = re.compile(r"claude-[a-z]+-([5-9]|\d\d)\b")
FINISHES: dict[str, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "pause_turn": "length",
    "refusal": "refusal",
    "schema_enforcement_failed": "refusal",
}


class AnthropicModel(HostedModel):
    """Sends no temperature and no seed, which this API does not have."""

    provider = sdk = "anthropic"
    key_variable = "ANTHROPIC_API_KEY"
    official_host = "api.anthropic.com"
    optional_parameters = ("cache_control", "stream", "tools")
    _token_is_key = False

    def __init__(
        self, model: str, base_url: str | None, api_key: str | None, options: ModelOptions
    ) -> None:
        super().__init__(model, self._find_address(base_url, api_key), options)

    def _thinks_unasked(self) -> bool:
        return bool(_THINKS_UNASKED.search(self._model)) or "thinking" in self._extra_body

    def _find_address(self, base_url: str | None, api_key: str | None) -> Address:
        url = base_url or os.environ.get("ANTHROPIC_BASE_URL") or f"https://{self.official_host}"
        url = url.rstrip("/").removesuffix("/v1")  # the SDK adds it
        key = api_key or os.environ.get(self.key_variable)
        self._token_is_key = not key and bool(os.environ.get("ANTHROPIC_AUTH_TOKEN"))
        return Address.parse(url, key or os.environ.get("ANTHROPIC_AUTH_TOKEN"))

    def _connect(self, sdk: Any, **options: Any) -> Any:
        if self._token_is_key:
            options["auth_token"] = options.pop("api_key")
        return sdk.AsyncAnthropic(**options)

    def _mend(self, status: int) -> str:
        if status in (401, 403) and self._token_is_key:
            return "Check the token in ANTHROPIC_AUTH_TOKEN."
        return super()._mend(status)

    def _endpoint(self, client: Any, body: dict[str, Any]) -> Any:
        return client.messages

    def _body(self, request: Request, unwanted: set[str]) -> dict[str, Any]:
        system: list[dict[str, Any]] = []
        turns: list[dict[str, Any]] = []
        for number, message in enumerate(request.messages, 1):
            blocks = self._blocks(message)
            # The examples get a mark of their own: the top-level one caches this question too,
            # which serves its later turns and no other question.
            if number == request.shared_messages and "cache_control" not in unwanted:
                blocks[-1]["cache_control"] = {"type": "ephemeral"}
            role = "assistant" if message.role == "assistant" else "user"
            if message.role == "system":
                system += blocks
            elif turns and turns[-1]["role"] == role:
                turns[-1]["content"] += blocks
            else:
                turns.append({"role": role, "content": blocks})
        if turns and turns[-1]["role"] == "assistant":  # newer models refuse to continue a reply
            turns.append({"role": "user", "content": [{"type": "text", "text": "Go on."}]})
        tools = [
            {"name": each.name, "description": each.description, "input_schema": each.parameters}
            for each in request.functions
        ]
        return {
            "model": self._model,
            "system": system or None,
            "messages": turns,
            "max_tokens": self._token_limit(request, request.max_tokens or _DEFAULT_REPLY),
            "output_config": self._effort and {"effort": self._effort},
            "tools": tools or None,
            "cache_control": {"type": "ephemeral"},
        }

    def _blocks(self, message: Message) -> list[dict[str, Any]]:
        text = encodable(message.content) if message.content.strip() else "(empty)"
        if message.role == "tool":
            return [{"type": "tool_result", "tool_use_id": message.call_id, "content": text}]
        if not message.function_calls:
            return [{"type": "text", "text": text}]
        blocks = list(self.carried.get(message.function_calls[0], ()))
        if message.content.strip():
            blocks.append({"type": "text", "text": text})
        return blocks + [
            {"type": "tool_use", "id": call.id, "name": call.name, "input": _parsed(call.arguments)}
            for call in message.function_calls
        ]

    async def _read(
        self, events: AsyncIterator[Any], draft: Draft, body: dict[str, Any]
    ) -> Completion:
        blocks: list[dict[str, Any]] = []
        usage: dict[str, Any] = {}
        reason = None
        async for event in events:
            if event == DONE:
                continue
            if event.get("error"):
                raise ProviderError.inside_reply(event["error"])
            message = event.get("message") or event  # a whole reply looks like a stream's start
            delta = event.get("delta") or {}
            usage |= {key: n for key, n in (message.get("usage") or {}).items() if n is not None}
            reason = message.get("stop_reason") or delta.get("stop_reason") or reason
            for block in filter(None, message.get("content") or [event.get("content_block")]):
                blocks.append(block)
                draft.add(block.get("text") or "", block.get("thinking") or "")
            if event.get("type") == "content_block_delta":
                draft.add(delta.get("text") or "", delta.get("thinking") or "")
                for key in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                    blocks[-1][key] = (blocks[-1].get(key) or "") + delta[key]
        if reason is None:  # half a program must never run
            raise ProviderError(502, "the reply was missing, or broke off")
        spent = usage_in(usage)
        if reason == "pause_turn" and (resumed := _resumed(body, blocks, spent)):
            rest = await self._send(resumed, draft)
            return dataclasses.replace(rest, usage=spent + rest.usage)
        return draft.finish(FINISHES.get(reason, "stop"), spent, self._calls(blocks))

    def _calls(self, blocks: list[dict[str, Any]]) -> tuple[FunctionCall, ...]:
        calls = tuple(
            FunctionCall(
                id=block["id"],
                name=block["name"],
                arguments=block.get("partial_json") or json.dumps(block.get("input") or {}),
            )
            for block in blocks
            if block["type"] == "tool_use"
        )
        thinking = [block for block in blocks if block["type"].endswith("thinking")]
        self._reasons |= bool(thinking)  # its text may be withheld
        if calls and thinking:
            self.carry(calls[0], thinking)
        return calls


def _resumed(
    body: dict[str, Any], blocks: list[dict[str, Any]], spent: Usage
) -> dict[str, Any] | None:
    """The request that goes on with a paused turn, unless its tokens or its pauses are used up."""
    turns, left = body["messages"], body["max_tokens"] - spent.output_tokens
    paused = list(itertools.takewhile(lambda turn: turn["role"] == "assistant", reversed(turns)))
    if left <= 0 or len(paused) >= MOST_PAUSES:
        return None
    for block in blocks:
        if arguments := block.pop("partial_json", None):
            block["input"] = _parsed(arguments)
    turn = {"role": "assistant", "content": blocks}
    return body | {"messages": [*turns, turn], "max_tokens": left}


def _parsed(text: str) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(text), dict):
            return arguments
    return {}


def usage_in(usage: dict[str, Any]) -> Usage:
    cached = count(usage, "cache_read_input_tokens")
    written = count(usage, "cache_creation_input_tokens")
    return Usage(
        requests=1,
        input_tokens=count(usage, "input_tokens") + written + cached,
        output_tokens=count(usage, "output_tokens"),
        cached_tokens=cached,
        cache_write_tokens=written,
        reasoning_tokens=count(usage, "output_tokens_details", "thinking_tokens"),
    )
