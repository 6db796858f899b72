"""Anthropic's code execution tool: a shell and a file editor in a container."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

from workings.core.chat import Completion, FunctionCall, Request, Usage
from workings.models.hosted.anthropic import FINISHES, MOST_PAUSES, usage_in
from workings.models.hosted.interpreters.base import Interpreter, Stored
from workings.models.hosted.interpreters.cells import ProviderCell, in_words
from workings.models.hosted.interpreters.shell import Shell

_TOOL = {"type": "code_execution_20250825", "name": "code_execution"}
_EXPIRY_SECONDS = 3600  # the least that it allows, in case this process is killed


class AnthropicInterpreter(Interpreter):
    """The files sent and made are deleted. The API has no way to delete the container."""

    async def _reply(self, client: Any, request: Request, stored: Stored) -> Completion:
        def note(id: str) -> None:
            stored[f"file {id}"] = functools.partial(client.files.delete, id)

        request = dataclasses.replace(request, messages=tuple(map(in_words, request.messages)))
        body = {key: it for key, it in self._hosted._body(request, set()).items() if it is not None}
        body |= {"tools": [_TOOL], "extra_body": self._hosted._extra_body}
        for name, given in self._files.items():
            file = await client.files.upload(file=(name, given), expires_in_seconds=_EXPIRY_SECONDS)
            note(file.id)
            body["messages"][-1]["content"].append({"type": "container_upload", "file_id": file.id})
        blocks: list[dict[str, Any]] = []
        usage = Usage()
        for _ in range(1 + MOST_PAUSES):
            message = (await client.messages.create(**body)).to_dict(mode="json", warnings=False)
            blocks += message["content"]
            usage += (spent := usage_in(message.get("usage") or {}))
            for result in _results(message["content"]).values():
                for made in result["content"] if isinstance(result.get("content"), list) else ():
                    note(made["file_id"])
            body["max_tokens"] -= spent.output_tokens
            if message["stop_reason"] != "pause_turn" or body["max_tokens"] <= 0:
                break
            body["messages"].append({"role": "assistant", "content": message["content"]})
            body |= {"container": message["container"]["id"]} if message.get("container") else {}
        text, reasoning = (
            "\n".join(block[kind] for block in blocks if block["type"] == kind)
            for kind in ("text", "thinking")
        )
        finish = FINISHES.get(message["stop_reason"], "stop")
        return Completion(text, finish, reasoning, tuple(_calls(blocks)), usage)


def _results(blocks: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {
        block["tool_use_id"]: block["content"]
        for block in blocks
        if block["type"].endswith("code_execution_tool_result")
    }


def _calls(blocks: list[dict[str, Any]]) -> Iterator[FunctionCall]:
    """The Python that each use of the tool ran."""
    shell, results = Shell(), _results(blocks)
    for use in (block for block in blocks if block["type"] == "server_tool_use"):
        given, result = use["input"], results.get(use["id"], {})
        if use["name"] == "text_editor_code_execution":
            if "error_code" not in result:
                shell.edit(given)
            continue
        output, has_failed = result.get("stdout"), result.get("return_code") != 0
        scripts = [given["code"]] if "code" in given else shell.scripts_in(given.get("command", ""))
        cells = [ProviderCell(code=code, output=output, is_void=has_failed) for code in scripts]
        other = ProviderCell(language="shell", code=given.get("command", ""), output=output)
        yield from (cell.as_call(use["id"]) for cell in cells or [other])
