"""OpenAI's code interpreter: a notebook in a container, through the Responses API."""

import dataclasses
import functools
from collections.abc import AsyncIterator
from typing import Any

from workings.core.chat import Completion, Message, Request, Usage
from workings.models.draft import Draft
from workings.models.hosted.interpreters.base import Interpreter, Stored
from workings.models.hosted.interpreters.cells import ProviderCell, in_words
from workings.models.hosted.responses import LEAST_TOKENS, read_response, response_body

_EXPIRY = {"anchor": "last_active_at", "minutes": 20}  # in case this process is killed


class OpenAIInterpreter(Interpreter):
    """Files go straight into the container, so that deleting it deletes them all."""

    async def _reply(self, client: Any, request: Request, stored: Stored) -> Completion:
        hosted = self._hosted
        limit = hosted._token_limit(request, request.max_tokens)
        if limit and limit < LEAST_TOKENS:
            return Completion("", "length", usage=Usage())
        id = (await client.containers.create(name="workings", expires_after=_EXPIRY)).id
        stored[f"container {id}"] = functools.partial(client.containers.delete, id)
        paths = [
            f"{name} is at {(await client.containers.files.create(id, file=(name, given))).path}"
            for name, given in self._files.items()
        ]
        where = [Message("system", "\n".join(paths))] if paths else []
        request = dataclasses.replace(request, messages=(*where, *map(in_words, request.messages)))
        body = response_body(request, {}) | {
            "model": hosted._model,
            "tools": [{"type": "code_interpreter", "container": id}],
            "include": ["code_interpreter_call.outputs"],
            "max_output_tokens": limit,
            **({"reasoning": {"effort": hosted._effort}} if hosted._effort else {}),
        }
        reply = await client.responses.with_raw_response.create(
            **body, extra_body=hosted._extra_body
        )
        completion, items = await read_response(_only(reply.http_response.json()), Draft((), None))
        calls = tuple(
            ProviderCell(code=item["code"], output=_logs(item)).as_call(item["id"])
            for item in items
            if item["type"] == "code_interpreter_call" and item.get("code")
        )
        return dataclasses.replace(completion, function_calls=calls)


async def _only(document: Any) -> AsyncIterator[Any]:
    yield document


def _logs(call: dict[str, Any]) -> str | None:
    logs = [each["logs"] for each in call.get("outputs") or () if each["type"] == "logs"]
    return "\n".join(logs) if logs else None
