"""The solver: a model, a sandbox and settings, kept warm across questions."""

import os
from collections.abc import AsyncGenerator
from typing import Any, TypeVar, Unpack, overload

from workings.core.answers import Answer
from workings.core.chat import Model
from workings.core.closing import Closing
from workings.core.errors import UsageError
from workings.core.loop import run_sync
from workings.core.settings import Settings, load_settings
from workings.core.steps import Step
from workings.models import load_model
from workings.sandbox import sandbox_for
from workings.solver.chat import Chat
from workings.solver.options import (
    CallOptions,
    CallOptionsButSchema,
    DataOptions,
    SolverOptions,
    check_names,
    check_question,
)
from workings.solver.setup import Setup, own_parts
from workings.solver.streaming import steps_and_answer

T = TypeVar("T")

_BACKEND_METHODS = ("start", "run", "session", "close")


class Solver(Closing):
    """Answers questions. One solver may serve many threads and tasks at once.

    A setting that is not given comes from its `WORKINGS_*` variable, or else from the settings
    file. Close the solver when you are done, or use it in a `with` block.

    Args:
        model: A name such as `local` or `openai:NAME`, or your own `Model`.
        **options: The settings, and whatever else `SolverOptions` has.

    Raises:
        UsageError: An option is unknown or out of range.
    """

    def __init__(self, model: str | Model | None = None, **options: Unpack[SolverOptions]) -> None:
        check_names(options, SolverOptions)
        given: dict[str, Any] = {"model": model, **options}
        api_key, sandbox = given.pop("api_key", None), given.pop("sandbox", None)
        if isinstance(sandbox, str):
            raise UsageError("sandbox= takes a workings.Sandbox. Pass a name as backend=.")
        own = {
            name: given[name]
            for name in ("model", "verify_model", "backend")
            if not isinstance(given.get(name), str | None)
        }
        names = {name: _name_of(name, part) for name, part in own.items()}
        given, parts = own_parts(given | names)
        settings = load_settings(**given)
        backend = own.get("backend", settings.backend)
        if sandbox and "backend" in own:
            raise UsageError("With sandbox=, give your backend to that Sandbox instead.")
        self._loaded: list[Any] = []
        self._owns_sandbox = sandbox is None
        other = settings.verify_model
        self._setup = Setup(
            settings=settings,
            model=own.get("model") or self._load(settings.model, settings, api_key),
            other_model=own.get("verify_model")
            or (self._load(other, settings, api_key) if other else None),
            sandbox=sandbox or sandbox_for(settings, backend=backend),
            **parts,
        )

    @overload
    def ask(
        self, question: str, *, schema: type[T], **options: Unpack[CallOptionsButSchema]
    ) -> Answer[T]: ...
    @overload
    def ask(self, question: str, **options: Unpack[CallOptions]) -> Answer: ...
    def ask(self, question: str, **options: Unpack[CallOptions]) -> Answer:
        """Answer a question. A program that fails gives a `failed` answer, not an exception.

        A setting that is given here, such as `samples=5`, holds for this question only.

        Raises:
            UsageError: The question, an option or an input is wrong.
            UnavailableError: The model or the sandbox is down.
        """
        return run_sync(self.ask_async(question, **options))

    @overload
    async def ask_async(
        self, question: str, *, schema: type[T], **options: Unpack[CallOptionsButSchema]
    ) -> Answer[T]: ...
    @overload
    async def ask_async(self, question: str, **options: Unpack[CallOptions]) -> Answer: ...
    async def ask_async(self, question: str, **options: Unpack[CallOptions]) -> Answer:
        """The same as `ask`. Cancelling it stops the model and the program."""
        check_names(options, CallOptions)
        return await self._setup.for_call(options).ask(question, options)

    @overload
    def stream(
        self, question: str, *, schema: type[T], **options: Unpack[CallOptionsButSchema]
    ) -> AsyncGenerator[Step | Answer[T]]: ...
    @overload
    def stream(
        self, question: str, **options: Unpack[CallOptions]
    ) -> AsyncGenerator[Step | Answer]: ...
    def stream(
        self, question: str, **options: Unpack[CallOptions]
    ) -> AsyncGenerator[Step | Answer]:
        """Answer as `ask` does, but yield each step as it happens, and then the `Answer`.

        Leaving the loop early stops the model and the program.
        """
        check_names(options, CallOptions)
        check_question(question, options)
        return steps_and_answer(self._setup.for_call(options), question, options)

    def chat(
        self, *, resume: str | os.PathLike[str] | None = None, **data: Unpack[DataOptions]
    ) -> Chat:
        """Start a chat, in which a question sees the variables of those before it.

        Args:
            resume: A file from `Chat.save`, whose programs run again, with no model. Data that is
                not given must lie beside it, unchanged.
        """
        check_names(data, DataOptions)
        return Chat(self._setup, data, resume=resume)

    async def close_async(self) -> None:
        """Release the sandbox and the connections that this solver made."""
        for model in self._loaded:
            await model.aclose()
        if self._owns_sandbox:
            await self._setup.sandbox.close_async()

    def _load(self, name: str, settings: Settings, api_key: str | None) -> Model:
        # An address, a key and options are for one provider, and never go to another.
        if name.partition(":")[0] == settings.model.partition(":")[0]:
            options = settings.model_options
            model = load_model(name, base_url=settings.base_url, api_key=api_key, options=options)
        else:
            model = load_model(name)
        self._loaded.append(model)
        return model


def setup_of(solver: Solver) -> Setup:
    """What a solver works with. This is a function so that it is no part of the public class."""
    return solver._setup


def _name_of(option: str, part: Any) -> str:
    if option == "backend" and all(hasattr(part, name) for name in _BACKEND_METHODS):
        return type(part).__name__
    if option != "backend" and isinstance(part, Model):
        return part.name
    raise UsageError(f"{option}= takes a name, or an object as docs/guides/extending.md describes.")
