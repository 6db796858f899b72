"""The solver: a model, a sandbox and settings, kept warm across questions."""

import asyncio
import dataclasses
from typing import Any, Unpack

from workings.core.answers import Answer
from workings.core.chat import Model
from workings.core.closing import Closing
from workings.core.errors import UsageError
from workings.core.loop import run_sync
from workings.core.settings import load_settings
from workings.core.text import did_you_mean
from workings.inputs import open_sources
from workings.models import load_model
from workings.runtime import (
    Journal,
    Runner,
    Task,
    Work,
    load_examples,
    load_prompt,
    requirements_from,
)
from workings.sandbox import LANGUAGES, Sandbox, sandbox_for
from workings.solver.answering import answer
from workings.solver.chat import Chat
from workings.solver.options import (
    AskOptions,
    DataOptions,
    QuestionOptions,
    SolverOptions,
    check_names,
    check_question,
)
from workings.strategies import strategy_named
from workings.tools import as_tools


class Solver(Closing):
    """Answers questions. One solver may serve many threads and tasks at once.

    Args:
        model: A name such as `local` or `openai:NAME`, or your own `Model`.
        **options: See `docs/settings.md`. What is not given comes from the `WORKINGS_*`
            variables, then from the settings file.

    Raises:
        UsageError: An option is unknown or out of range.
    """

    def __init__(self, model: str | Model | None = None, **options: Unpack[SolverOptions]) -> None:
        check_names(options, SolverOptions)
        given: dict[str, Any] = {"model": model, **options}
        api_key, prompt, examples, sandbox = (
            given.pop(name, None) for name in ("api_key", "prompt", "examples", "sandbox")
        )
        if isinstance(sandbox, str):
            raise UsageError("sandbox= takes a workings.Sandbox. Pass a name as backend=.")
        own = {
            name: given[name]
            for name in ("model", "verify_model", "strategy")
            if not isinstance(given.get(name), str | None)
        }
        names = {name: _name_of(name, part) for name, part in own.items()}
        settings = self._settings = load_settings(**given | names)
        if settings.language and settings.language not in LANGUAGES:
            hint = did_you_mean(settings.language, LANGUAGES)
            raise UsageError(f"There is no language '{settings.language}'. {hint}")
        self._strategy = own.get("strategy") or (
            strategy_named(settings.strategy) if settings.strategy else None
        )
        self._prompt = None if prompt is None else load_prompt(prompt)
        self._examples = (
            None if examples is None else load_examples(examples, settings.language or "python")
        )
        self._loaded: list[Any] = []
        self._model: Model = own.get("model") or self._load(settings.model, api_key)
        self._other_model: Model | None = own.get("verify_model") or (
            self._load(settings.verify_model, api_key) if settings.verify_model else None
        )
        self._owns_sandbox = sandbox is None
        self._sandbox: Sandbox = sandbox or sandbox_for(settings)

    def ask(self, question: str, **options: Unpack[AskOptions]) -> Answer:
        """Answer a question. A program that fails gives a `failed` answer, not an exception.

        Raises:
            UsageError: The question, an option or an input is wrong.
            UnavailableError: The model or the sandbox is down.
        """
        return run_sync(self.ask_async(question, **options))

    async def ask_async(self, question: str, **options: Unpack[AskOptions]) -> Answer:
        """The same as `ask`. Cancelling it stops the model and the program."""
        return await self._ask(question, options)

    def chat(self, **data: Unpack[DataOptions]) -> Chat:
        """Start a conversation, in which a question sees the variables of those before it."""
        check_names(data, DataOptions)
        if self._settings.samples > 1 or self._settings.verify or self._other_model:
            raise UsageError("A chat has one session, so it can't take samples or verify. Use ask.")
        return Chat(self._runner(data, conversing=True), self._answer)

    async def close_async(self) -> None:
        """Release the sandbox and the connections that this solver made."""
        for model in self._loaded:
            await model.aclose()
        if self._owns_sandbox:
            await self._sandbox.close_async()

    async def _ask(self, question: str, options: AskOptions, **task: Any) -> Answer:
        """Answer, with fields of `Task` that only Workings itself sets, such as the family."""
        check_names(options, AskOptions)
        check_question(question, options)
        if any(options.get(name) is not None for name in ("tables", "files", "db")):
            runner = await asyncio.to_thread(self._runner, options)
        else:
            runner = self._runner(options)
        return await self._answer(question, options, runner, **task)

    async def _answer(
        self, question: str, options: QuestionOptions, runner: Runner, **more: Any
    ) -> Answer:
        task = Task(
            question=question.strip(),
            context=options.get("context") or "",
            choices=tuple(map(str, options.get("choices") or ())),
            stages=tuple(options.get("stages") or ()),
            requirements=requirements_from(
                options.get("schema"), options.get("validate"), options.get("tests") or ()
            ),
            trace=bool(options.get("trace") or options.get("explain")),
            prompt=self._prompt,
            examples=self._examples,
            sources=runner.sources,
            tools=tuple(runner.tools),
        )
        work = Work(
            task=dataclasses.replace(task, **more),
            settings=self._settings,
            model=self._model,
            other_model=self._other_model,
            runner=runner,
            journal=Journal(options.get("on_step"), options.get("on_text")),
        )
        return await answer(work, self._strategy, options)

    def _runner(self, data: DataOptions, *, conversing: bool = False) -> Runner:
        tools = as_tools(data.get("tools"))
        sources = open_sources(
            tables=data.get("tables"),
            files=data.get("files"),
            db=data.get("db"),
            sandbox=self._sandbox,
        )
        return Runner(self._sandbox, sources, tools, conversing=conversing)

    def _load(self, name: str, api_key: str | None) -> Model:
        # An address and a key are for one provider, and never go to another.
        same = name.partition(":")[0] == self._settings.model.partition(":")[0]
        base_url, api_key = (self._settings.base_url, api_key) if same else (None, None)
        self._loaded.append(model := load_model(name, base_url=base_url, api_key=api_key))
        return model


def _name_of(option: str, part: Any) -> str:
    if option == "strategy" and callable(part):
        return str(getattr(part, "name", None) or getattr(part, "__name__", type(part).__name__))
    if option != "strategy" and isinstance(part, Model):
        return part.name
    raise UsageError(f"{option}= takes a name, or an object as docs/extending.md describes.")
