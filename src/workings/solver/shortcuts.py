"""One question in one call."""

from typing import Any, TypeVar, Unpack, overload

from workings.core.answers import Answer
from workings.core.loop import run_sync
from workings.solver.options import AllOptions, AllOptionsButSchema, AskOptions, check_names
from workings.solver.solver import Solver

T = TypeVar("T")


@overload
def ask(question: str, *, schema: type[T], **options: Unpack[AllOptionsButSchema]) -> Answer[T]: ...
@overload
def ask(question: str, **options: Unpack[AllOptions]) -> Answer: ...
def ask(question: str, **options: Unpack[AllOptions]) -> Answer:
    """Answer a question. It takes the options of `Solver` and of `Solver.ask`.

    Raises:
        UsageError: The question, an option or an input is wrong.
        UnavailableError: The model or the sandbox is down.
    """
    return run_sync(ask_async(question, **options))


@overload
async def ask_async(
    question: str, *, schema: type[T], **options: Unpack[AllOptionsButSchema]
) -> Answer[T]: ...
@overload
async def ask_async(question: str, **options: Unpack[AllOptions]) -> Answer: ...
async def ask_async(question: str, **options: Unpack[AllOptions]) -> Answer:
    """The same as `ask`."""
    check_names(options, AllOptions)
    given: dict[str, Any] = dict(options)
    asking = {name: given.pop(name) for name in AskOptions.__annotations__ if name in given}
    async with Solver(**given) as solver:
        return await solver.ask_async(question, **asking)
