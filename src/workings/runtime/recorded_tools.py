"""Serving a program's tool calls from a record."""

import functools
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from workings.core.steps import Execution
from workings.core.tools import Tool, ToolCall
from workings.core.values import encode
from workings.tools import ToolError


class RecordedTools:
    """Answers each call as the same call was answered before, in the same order.

    Attributes:
        unrecorded: The first call that it had no answer to. A program may have caught the error.
        served: The names of the tools that were called.
    """

    def __init__(self, executions: Sequence[Execution]) -> None:
        self.unrecorded: ToolCall | None = None
        self.served: set[str] = set()
        self._calls: dict[str, list[ToolCall]] = defaultdict(list)
        self._counts: dict[str, int] = defaultdict(int)
        for execution in executions:
            for call in execution.run.tool_calls:
                self._calls[_key(call)].append(call)

    def rewind(self) -> None:
        """Serve the same calls again, from the first."""
        self.unrecorded = None
        self._counts.clear()

    def tools(self, more: Sequence[str] = ()) -> list[Tool]:
        """A stand-in for each tool that was called, and for `more`."""
        names = dict.fromkeys((*(calls[0].name for calls in self._calls.values()), *more))
        return [
            Tool(name=n, signature="(...)", description="", call=functools.partial(self.serve, n))
            for n in names
        ]

    async def serve(self, name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        """Return the recorded result of a call, or raise its recorded error."""
        asked = ToolCall(name=name, args=args, kwargs=dict(kwargs))
        key = _key(asked)
        calls, number = self._calls.get(key, []), self._counts[key]
        if number >= len(calls) and not is_look_up(calls):
            self.unrecorded = self.unrecorded or asked
            raise ToolError("this call is not in the record")
        self._counts[key] += 1
        self.served.add(name)
        call = calls[min(number, len(calls) - 1)]
        if call.error is not None:
            raise ToolError(call.error)
        return call.result


def is_look_up(calls: Sequence[ToolCall]) -> bool:
    """Whether a call had arguments and always one result, and so may be repeated more often."""
    results = {json.dumps([encode(call.result), call.error]) for call in calls}
    return len(results) == 1 and bool(calls[0].args or calls[0].kwargs)


def _key(call: ToolCall) -> str:
    return json.dumps([call.name, encode(list(call.args)), encode(sorted(call.kwargs.items()))])
