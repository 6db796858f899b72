"""`openai:` and `ollama:`: chat completions, from OpenAI or any server that imitates it."""

import json
import logging
import os
import re
import secrets
from collections.abc import AsyncIterator
from typing import Any

from workings.core.chat import Completion, Finish, FunctionCall, Request, Usage
from workings.models.chat_format import chat_messages, chat_tools
from workings.models.draft import Draft
from workings.models.events import DONE
from workings.models.hosted.address import Address
from workings.models.hosted.failures import ProviderError
from workings.models.hosted.model import REASONING_ROOM, HostedModel, count

log = logging.getLogger("workings")

_REASONING_MODELS = re.compile(r"o\d|gpt-([5-9]|\d\d\b(?<!35))")  # they refuse a temperature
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
        "temperature",
        "seed",
        "max_tokens",
        "max_completion_tokens",
        "stream_options",
        "stream",
        "tools",
    )

    def __init__(self, model: str, base_url: str | None, api_key: str | None) -> None:
        super().__init__(model, self._find_address(base_url, api_key))
        self._reasons = bool(_REASONING_MODELS.match(model))
        self._omitted = {"temperature"} if self._reasons else set()
        # Ollama and OpenRouter ignore the newer name, and OpenAI's newer models refuse the older.
        newer = self._reasons or self._address.host == self.official_host
        self._limit_name = "max_completion_tokens" if newer else "max_tokens"

    def _find_address(self, base_url: str | None, api_key: str | None) -> Address:
        url = base_url or os.environ.get("OPENAI_BASE_URL") or f"https://{self.official_host}/v1"
        return Address.parse(url, api_key or os.environ.get(self.key_variable))

    def _connect(self, sdk: Any, **options: Any) -> Any:
        return sdk.AsyncOpenAI(**options)

    def _endpoint(self, client: Any) -> Any:
        return client.chat.completions

    def _body(self, request: Request, unwanted: set[str]) -> dict[str, Any]:
        messages = chat_messages(request.messages)
        for message, written in zip(request.messages, messages, strict=True):
            if message.function_calls and message.function_calls[0] in self._carried:
                reasoning, signatures = self._carried[message.function_calls[0]]
                written |= reasoning
                for call, signature in zip(written["tool_calls"], signatures, strict=False):
                    call |= {"extra_content": signature} if signature else {}
        room = REASONING_ROOM if self._reasons else 0
        return {
            "model": self._model,
            "messages": messages,
            self._limit_name: request.max_tokens and request.max_tokens + room,
            "temperature": request.temperature,
            "seed": request.seed,
            "tools": chat_tools(request.functions) or None,
            "stream_options": {"include_usage": True},
        }

    async def _read(self, events: AsyncIterator[Any], draft: Draft) -> Completion:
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
            self._carry(made[0], (reasoning, signatures))
        return draft.finish(finish, _usage(usage), made)


class OllamaModel(OpenAIModel):
    """The same, preset for Ollama. Nothing that is set for OpenAI is sent to it."""

    provider = "ollama"
    key_variable = "OLLAMA_API_KEY"

    def __init__(self, model: str, base_url: str | None, api_key: str | None) -> None:
        super().__init__(model, base_url, api_key)
        self._limit_name, self._omitted, self._warned = "max_tokens", set(), False
        setting = os.environ.get("OLLAMA_CONTEXT_LENGTH", "")
        self.context_tokens = int(setting) if re.fullmatch("[1-9][0-9]{2,7}", setting) else 4096

    def _find_address(self, base_url: str | None, api_key: str | None) -> Address:
        url = (base_url or os.environ.get("OLLAMA_HOST") or "localhost").rstrip("/")
        if "://" not in url:
            url = f"http://{url}" if ":" in url else f"http://{url}:11434"
        url = f"{url}/v1" if url.count("/") == 2 else url
        return Address.parse(url, api_key or os.environ.get(self.key_variable))

    def _connect(self, sdk: Any, **options: Any) -> Any:
        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        names = ["OpenAI-Organization", "OpenAI-Project", *(line.split(":")[0] for line in custom)]
        headers = {name.strip(): sdk.omit for name in names}
        headers["Authorization"] = f"Bearer {options['api_key']}"
        return sdk.AsyncOpenAI(**options, default_headers=headers)

    def _body(self, request: Request, unwanted: set[str]) -> dict[str, Any]:
        characters = sum(len(message.content) for message in request.messages)
        if characters > 3 * self.context_tokens and not self._warned:
            self._warned = True
            log.warning(
                "This prompt may be over %s tokens, and Ollama drops what does not fit without a "
                "word. Set OLLAMA_CONTEXT_LENGTH higher, both for the server and here.",
                f"{self.context_tokens:,}",
            )
        # Ollama takes a missing temperature for 1.0, whatever the model's own default is.
        return super()._body(request, unwanted) | {"temperature": request.temperature or 0}

    def _mend(self, status: int) -> str:
        mends = {0: "Start it with: ollama serve", 404: f"Fetch it with: ollama pull {self._model}"}
        return mends.get(status) or super()._mend(status)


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
    return Usage(
        requests=1,
        input_tokens=count(usage, "prompt_tokens"),
        output_tokens=count(usage, "completion_tokens"),
        cached_tokens=count(usage, "prompt_tokens_details", "cached_tokens"),
        reasoning_tokens=count(usage, "completion_tokens_details", "reasoning_tokens"),
    )
