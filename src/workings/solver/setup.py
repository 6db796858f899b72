"""What a solver works with. The server, MCP and evals use it to ask with other settings."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

from workings.core.answers import Answer
from workings.core.chat import Model
from workings.core.errors import UsageError
from workings.core.loop import in_data_thread, off_loop
from workings.core.settings import Settings
from workings.core.text import did_you_mean
from workings.inputs import open_sources
from workings.runtime import (
    ExamplesLike,
    Journal,
    Prompt,
    Runner,
    Strategy,
    Task,
    Work,
    load_examples,
    requirements_from,
)
from workings.sandbox import LANGUAGES, Sandbox
from workings.solver.answering import answer
from workings.solver.options import (
    AskOptions,
    DataOptions,
    QuestionOptions,
    check_names,
    check_question,
)
from workings.strategies import strategy_named
from workings.tools import as_tools


@dataclass(kw_only=True)
class Setup:
    """Settings, models and a sandbox. It owns none of them, so a copy needs no closing.

    Attributes:
        other_model: The model for a second opinion, if the user named one.
        own_strategy: The user's own function, in place of a built-in strategy.
        examples: The user's own worked examples, as they were given.
    """

    settings: Settings
    model: Model
    other_model: Model | None
    sandbox: Sandbox
    own_strategy: Strategy | None = None
    prompt: Prompt | None = None
    examples: ExamplesLike | None = None

    def __post_init__(self) -> None:
        name, language = self.settings.strategy, self.settings.language or "python"
        if language not in LANGUAGES:
            raise UsageError(
                f"There is no language '{language}'. {did_you_mean(language, LANGUAGES)}"
            )
        self._strategy = self.own_strategy or (strategy_named(name) if name else None)
        self._examples = None if self.examples is None else load_examples(self.examples, language)

    def with_settings(self, **changes: Any) -> Self:
        """The same models and sandbox with other settings. None leaves a setting as it is."""
        changes = {name: value for name, value in changes.items() if value is not None}
        return dataclasses.replace(
            self,
            settings=dataclasses.replace(self.settings, **changes),
            own_strategy=None if "strategy" in changes else self.own_strategy,
        )

    async def ask(self, question: str, options: AskOptions, **task: Any) -> Answer:
        """Answer, with fields of `Task` that only Workings itself sets, such as the family."""
        check_names(options, AskOptions)
        check_question(question, options)
        if any(options.get(name) is not None for name in DataOptions.__annotations__):
            runner = await in_data_thread(self.runner, options)
        else:
            runner = self.runner(options)
        return await self.answer(question, options, runner, **task)

    def runner(self, data: DataOptions, *, conversing: bool = False) -> Runner:
        """Open the data. Reading a file blocks."""
        tools = as_tools(data.get("tools"))
        sources = open_sources(
            tables=data.get("tables"),
            files=data.get("files"),
            db=data.get("db"),
            documents=data.get("documents"),
            definitions=data.get("definitions"),
            sandbox=self.sandbox,
        )
        return Runner(self.sandbox, sources, tools, conversing=conversing)

    async def answer(
        self, question: str, options: QuestionOptions, runner: Runner, **more: Any
    ) -> Answer:
        """Answer a question that has been checked, about data that is open."""
        wanted = options.get("schema"), options.get("validate"), options.get("tests") or ()
        task = Task(
            question=question.strip(),
            context=options.get("context") or "",
            choices=tuple(map(str, options.get("choices") or ())),
            stages=tuple(options.get("stages") or ()),
            requirements=await off_loop(requirements_from, *wanted),
            trace=bool(options.get("trace") or options.get("explain")),
            prompt=self.prompt,
            examples=self._examples,
            sources=runner.sources,
            tools=tuple(runner.tools),
        )
        work = Work(
            task=dataclasses.replace(task, **more),
            settings=self.settings,
            model=self.model,
            other_model=self.other_model,
            runner=runner,
            journal=Journal(options.get("on_step"), options.get("on_text")),
        )
        return await answer(work, self._strategy, options)
