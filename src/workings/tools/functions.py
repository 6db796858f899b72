"""Plain typed functions as tools."""

import inspect
import keyword
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from workings.core.errors import UsageError
from workings.core.loop import in_users_thread
from workings.core.tools import Tool
from workings.core.values import plain
from workings.tools.type_text import signature_text

Tools: TypeAlias = Iterable[Tool | Callable[..., Any]] | Mapping[str, Tool | Callable[..., Any]]


class ToolError(Exception):
    """A tool's failure, whose message the program sees word for word."""


def as_tools(tools: Tools | None) -> tuple[Tool, ...]:
    """Describe each function, and check a program's arguments against its annotations.

    Raises:
        UsageError: One is not a function, has no usable name, or shares its name.
    """
    if tools is None:
        return ()
    if isinstance(tools, str) or not isinstance(tools, Iterable):
        raise UsageError("tools must be a list of functions, or a mapping from names to them.")
    named = tools.items() if isinstance(tools, Mapping) else [(None, each) for each in tools]
    made: dict[str, Tool] = {}
    for name, given in named:
        tool = _as_tool(name, given)
        if not str(tool.name).isidentifier() or keyword.iskeyword(tool.name):
            raise UsageError(
                f"A program can't call a tool named {tool.name!r}. "
                "Name it in a mapping: tools={'price': function}."
            )
        if made.setdefault(tool.name, tool) is not tool:
            raise UsageError(f"Two tools are named {tool.name}. Name them apart in a mapping.")
    return tuple(made.values())


def _as_tool(name: str | None, given: Tool | Callable[..., Any]) -> Tool:
    if isinstance(given, Tool):
        name = name or given.name
        return Tool(
            name=name, signature=given.signature, description=given.description, call=given.call
        )
    if not callable(given):
        raise UsageError(f"A tool must be a function, but one is a {type(given).__name__}.")
    function = _CheckedFunction(name or getattr(given, "__name__", repr(given)), given)
    return Tool(
        name=function.name,
        signature=function.shown,
        description=inspect.getdoc(getattr(given, "func", given)) or "",
        call=function.call,
    )


class _CheckedFunction:
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.name, self._function = name, function
        try:
            self.signature = _signature(function)
            self.shown = signature_text(self.signature)
            self._checkers = {
                parameter.name: _checker(parameter)
                for parameter in self.signature.parameters.values()
                if parameter.annotation is not parameter.empty
            }
        except Exception as error:  # an annotation is the user's code, and Pydantic's errors vary
            why = str(error).partition("\n\n")[0].rstrip(".")
            raise UsageError(
                f"The annotations of the tool {name} can't be used: {why}. "
                "Use types that Pydantic knows, imported or defined at the top of its module."
            ) from error

    async def call(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        bound = self._check(args, kwargs)
        if inspect.iscoroutinefunction(self._function):
            return await self._function(*bound.args, **bound.kwargs)
        result = await in_users_thread(self._function, *bound.args, **bound.kwargs)
        return await result if inspect.isawaitable(result) else result

    def _check(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> inspect.BoundArguments:
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self.name}{self.shown}: {error}") from None
        for name, value in bound.arguments.items():
            if name in self._checkers:
                bound.arguments[name] = self._check_one(name, value)
        return bound

    def _check_one(self, name: str, value: Any) -> Any:
        from pydantic import ValidationError

        try:
            return self._checkers[name](value)
        except ValidationError:
            pass
        try:
            return self._checkers[name](plain(value))  # a NumPy number may stand for Python's
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, (name, *problem["loc"])))
            raise TypeError(f"{self.name}{self.shown}: {place}: {problem['msg']}") from None


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    try:
        return inspect.signature(function, eval_str=True)
    except ValueError:  # some built-in functions don't describe themselves
        return inspect.signature(lambda *args, **kwargs: None)


def _checker(parameter: inspect.Parameter) -> Callable[[Any], Any]:
    from pydantic import ConfigDict, PydanticUserError, TypeAdapter

    kind: Any = parameter.annotation
    if parameter.kind is parameter.VAR_POSITIONAL:
        kind = tuple[kind, ...]
    elif parameter.kind is parameter.VAR_KEYWORD:
        kind = dict[str, kind]
    elif parameter.default is None:
        kind = typing.Optional[kind]  # noqa: UP045 (not every annotation supports `|`)
    try:
        return TypeAdapter(kind, config=ConfigDict(arbitrary_types_allowed=True)).validate_python
    except PydanticUserError:  # a model or dataclass, which has settings of its own
        return TypeAdapter(kind).validate_python
