"""`openai:`: OpenAI, or any server that imitates it."""

import json
import os
import re
import secrets
from collections.abc import AsyncIterator
from typing import Any

from workings.core.chat import Completion, Finish, FunctionCall, Request, Usage
from workings.core.model_options import ModelOptions
from workings.models.chat_format import chat_messages, chat_tools
from workings.models.draft import Draft
from workings.models.events import DONE
from workings.models.hosted.address import Address
from workings.models.hosted.failures import ProviderError
from workings.models.hosted.model import HostedModel, count
from workings.models.hosted.responses import LEAST_TOKENS, read_response, response_body

_REASONING_MODELS = re.compile(r"o\d|gpt-([5-9]|\d\d\b(?<!35))")  # they refuse a temperature
_RESPONSES_ONLY = re.compile(r"(o\d|gpt-).*-(pro|codex|deep-research)\b")
_ASKS_FOR_RESPONSES = re.compile(r"v1/responses|responses (api|endpoint)", re.IGNORECASE)
_FINISHES: dict[str, Finish] = {
    "length": "length",
    "model_length": "length",
    "content_filter": "refusal",
}
_BROKEN_OFF = ("error", "abort", "aborted", "insufficient_system_resource")


class OpenAIModel(HostedModel):
    """Sends no `n` and no `stop`: many servers refuse them, or apply `stop` inside reasoning."""

    provider = sdk = "openai"
    key_variable = "OPENAI_API_KEY"
    official_host = "api.openai.com"
    optional_parameters = (
        "stream_options",
        "seed",
        "stream",
        "temperature",
        "max_tokens",
        "max_completion_tokens",
        "max_output_tokens",
        "tools",
    )

    def __init__(
        self, model: str, base_url: str | None, api_key: str | None, options: ModelOptions
    ) -> None:
        super().__init__(model, self._find_address(base_url, api_key), options)
        known_to_reason = bool(_REASONING_MODELS.match(model))
        if known_to_reason and self._reasons:
            self._refusals.omitted.add("temperature")
        self._api = options.get("api")
        if self._is_openai and _RESPONSES_ONLY.match(model):
            self._api = self._api or "responses"
        # Ollama and OpenRouter ignore the newer name, and OpenAI's newer models refuse the older.
        newer = known_to_reason or self._is_openai
        self._limit_name = "max_completion_tokens" if newer else "max_tokens"

    @property
    def _is_openai(self) -> bool:
        return self._address.host == OpenAIModel.official_host

    def _thinks_unasked(self) -> bool:
        return bool(_REASONING_MODELS.match(self._model))

    def _find_address(self, base_url: str | None, api_key: str | None) -> Address:
        url = base_url or os.environ.get("OPENAI_BASE_URL") or f"https://{self.official_host}/v1"
        return Address.parse(url, api_key or os.environ.get(self.key_variable))

    def _connect(self, sdk: Any, **options: Any) -> Any:
        return sdk.AsyncOpenAI(**options)

    def _endpoint(self, client: Any, body: dict[str, Any]) -> Any:
        return client.responses if "input" in body else client.chat.completions

    def _changes_api(self, failure: ProviderError, body: dict[str, Any]) -> bool:
        asked = failure.status in (400, 404) and _ASKS_FOR_RESPONSES.search(failure.message)
        if not asked or "input" in body or self._api == "chat":
            return False
        self._api = "responses"
        return True

    def _body(self, request: Request, unwanted: set[str]) -> dict[str, Any]:
        limit = self._token_limit(request, request.max_tokens)
        common = {"model": self._model, "temperature": request.temperature}
        if self._api == "responses":
            least = LEAST_TOKENS if (request.token_budget or LEAST_TOKENS) >= LEAST_TOKENS else 0
            return {
                **common,
                **response_body(request, self.carried),
                "max_output_tokens": limit and max(limit, least),
                "reasoning": self._effort and {"effort": self._effort},
            }
        messages = chat_messages(request.messages)
        for message, written in zip(request.messages, messages, strict=True):
            carried = message.function_calls and self.carried.get(message.function_calls[0])
            if isinstance(carried, dict):  # that of the Responses API is a list
                written |= carried["reasoning"]
                signatures = carried["signatures"]
                for call, signature in zip(written["tool_calls"], signatures, strict=False):
                    call |= {"extra_content": signature} if signature else {}
        return {
            **common,
            "messages": messages,
            self._limit_name: limit,
            "reasoning_effort": self._effort,
            "seed": request.seed,
            "tools": chat_tools(request.functions) or None,
            "stream_options": {"include_usage": True},
        }

    async def _send(self, body: dict[str, Any], draft: Draft) -> Completion:
        if body.get("max_output_tokens", LEAST_TOKENS) < LEAST_TOKENS:  # the budget's last crumbs
            return Completion("", "length", usage=Usage())
        return await super()._send(body, draft)

    async def _read(
        self, events: AsyncIterator[Any], draft: Draft, body: dict[str, Any]
    ) -> Completion:
        if "input" not in body:
            return await self._read_chat(events, draft)
        completion, output = await read_response(events, draft)
        if completion.function_calls:
            self.carry(completion.function_calls[0], output)
        return completion

    async def _read_chat(self, events: AsyncIterator[Any], draft: Draft) -> Completion:
        calls: list[dict[str, Any]] = []
        reasoning: dict[str, Any] = {}
        reason, usage, refused, began, ended = "", None, False, False, False
        async for event in events:
            if event == DONE:
                ended = began
                continue
            usage = event.get("usage") or usage
            choice = (event.get("choices") or [{}])[0]
            error = event.get("error") or choice.get("error")
            if error or event.get("object") == "error":
                raise ProviderError.inside_reply(error or event)
            part = choice.get("delta") or choice.get("message") or {}
            _add_text(draft, part)
            _add_calls(calls, part)
            _add_reasoning(reasoning, part, is_piece="delta" in choice)
            refused = refused or bool(part.get("refusal"))
            reason = str(choice.get("finish_reason") or reason)
            began = began or bool(choice)
            ended = ended or bool(reason or choice.get("message"))
        if not ended or reason in _BROKEN_OFF:  # half a program must never run
            raise ProviderError(502, "the reply was missing, or broke off")
        finish = "refusal" if refused else _FINISHES.get(reason.partition(":")[0], "stop")
        made = tuple(map(_function_call, calls))
        signatures = [call["extra_content"] for call in calls]  # Gemini's, of its reasoning
        if made and (reasoning or any(signatures)):
            self.carry(made[0], {"reasoning": reasoning, "signatures": signatures})
        return draft.finish(finish, _usage(usage), made)


class CompatibleModel(OpenAIModel):
    """Another provider with the same API. Nothing that is set for OpenAI is sent to it."""

    def _connect(self, sdk: Any, **options: Any) -> Any:
        headers = self._without_openai_headers(sdk)
        headers["Authorization"] = f"Bearer {options['api_key']}"
        return sdk.AsyncOpenAI(**options, default_headers=headers)

    def _without_openai_headers(self, sdk: Any) -> dict[str, Any]:
        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        names = ["OpenAI-Organization", "OpenAI-Project", *(line.split(":")[0] for line in custom)]
        return {name.strip(): sdk.omit for name in names}


def _add_text(draft: Draft, part: dict[str, Any]) -> None:
    content = part.get("content") or part.get("refusal") or ""
    if isinstance(content, list):
        content = "".join(each.get("text", "") for each in content if each.get("type") == "text")
    draft.add(content, part.get("reasoning_content") or part.get("reasoning") or "")


def _add_reasoning(kept: dict[str, Any], part: dict[str, Any], *, is_piece: bool) -> None:
    """Join the fields without which DeepSeek, Kimi and OpenRouter refuse a function's result."""
    if isinstance(text := part.get("reasoning_content"), str):
        kept["reasoning_content"] = kept.get("reasoning_content", "") + text
    for piece in part.get("reasoning_details") or ():
        details = kept.setdefault("reasoning_details", [])
        last = details[-1] if details and is_piece and "data" not in piece else {}
        if not last or any(last.get(key) != piece.get(key) for key in ("type", "index")):
            details.append(piece)
            continue
        for key, value in piece.items():  # a signature holds only for the whole text
            if value:
                last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value


def _add_calls(calls: list[dict[str, Any]], part: dict[str, Any]) -> None:
    """Join the pieces of function calls. Some servers number them all 0, and some not at all."""
    older = [{"function": part["function_call"]}] if part.get("function_call") else []
    for piece in part.get("tool_calls") or older:
        function = piece.get("function") or {}
        index, name, arguments = piece.get("index"), function.get("name"), function.get("arguments")
        call = next((each for each in reversed(calls) if each["index"] == index), None)
        another = piece["id"] != call["id"] if call and piece.get("id") else name and index is None
        if call is None or another:
            call = {"index": index, "id": piece.get("id"), "name": "", "arguments": ""}
            calls.append(call)
        call["name"] = call["name"] or name or ""
        call["arguments"] += (
            json.dumps(arguments) if isinstance(arguments, dict) else arguments or ""
        )
        call["extra_content"] = piece.get("extra_content") or call.get("extra_content")


def _function_call(call: dict[str, Any]) -> FunctionCall:
    call_id = str(call["id"] or f"call_{secrets.token_hex(8)}")
    return FunctionCall(id=call_id, name=call["name"], arguments=call["arguments"])


def _usage(usage: Any) -> Usage:
    read, written = count(usage, "prompt_tokens"), count(usage, "completion_tokens")
    # Gemini counts its reasoning only in the total.
    unlisted = max(count(usage, "total_tokens") - read - written, 0) if read else 0
    return Usage(
        requests=1,
        input_tokens=read,
        output_tokens=written + unlisted,
        cached_tokens=count(usage, "prompt_tokens_details", "cached_tokens"),
        reasoning_tokens=count(usage, "completion_tokens_details", "reasoning_tokens") or unlisted,
    )
