"""Host functions, as a program and a model see them."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from workings.core.values import Value


@dataclass(frozen=True, slots=True, kw_only=True)
class Tool:
    """A function on the host that a program may call by name.

    Attributes:
        name: What the program calls it.
        signature: Its parameters and result for a prompt, such as `(city: str) -> float`.
        description: Its docstring.
        call: Takes the program's untrusted positional and keyword arguments, checks them, and
            returns the result. What it raises is shown to the program.
    """

    name: str
    signature: str
    description: str
    call: Callable[[tuple[Any, ...], Mapping[str, Any]], Awaitable[Any]] = field(repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolCall:
    """One call of a host tool, with its result or its error.

    Attributes:
        type: The name of this kind of step in JSON.
        name: The tool's name.
        args: The arguments that the program passed by position.
        kwargs: Those that it passed by name.
        result: What the tool returned.
        error: Why the call failed, or None if it did not.
    """

    type: Literal["tool_call"] = field(default="tool_call", repr=False)
    name: str
    args: tuple[Value, ...] = ()
    kwargs: dict[str, Value] = field(default_factory=dict)
    result: Value = None
    error: str | None = None
