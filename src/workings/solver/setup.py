"""What a solver works with. The server, MCP and evals use it to ask with other settings."""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from workings.core.answers import Answer
from workings.core.chat import Model
from workings.core.errors import UsageError
from workings.core.loop import in_data_thread, off_loop
from workings.core.settings import Settings, changed
from workings.core.text import did_you_mean
from workings.inputs import open_sources
from workings.runtime import (
    Check,
    ExamplesLike,
    Journal,
    OwnChecks,
    Prompt,
    Runner,
    Strategy,
    Task,
    Work,
    answer_span,
    as_checks,
    load_examples,
    load_prompt,
    requirements_from,
    traced,
)
from workings.sandbox import LANGUAGES, Language, Sandbox, has_pandas, warm
from workings.solver.answering import answer
from workings.solver.options import (
    AskOptions,
    CallOptions,
    CallSettings,
    DataOptions,
    QuestionOptions,
    check_names,
    check_question,
)
from workings.strategies import check_interpreter, strategy_named
from workings.tools import as_tools


@dataclass(kw_only=True)
class Setup:
    """Settings, models and a sandbox. It owns none of them, so a copy needs no closing.

    Attributes:
        other_model: The model for a second opinion, if the user named one.
        own_strategy: The user's own function, in place of a built-in strategy.
        examples: The user's own worked examples, as they were given.
        timeout: Seconds for a program, if one question has another limit than the sandbox.
    """

    settings: Settings
    model: Model
    other_model: Model | None
    sandbox: Sandbox
    own_strategy: Strategy | None = None
    own_language: Language | None = None
    own_checks: tuple[Check, ...] = ()
    prompt: Prompt | None = None
    examples: ExamplesLike | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        name, language = self.settings.strategy, self.settings.language or "python"
        if language not in LANGUAGES and not self.own_language:
            raise UsageError(
                f"There is no language '{language}'. {did_you_mean(language, LANGUAGES)}"
            )
        if name == "interpreter" and not self.own_strategy:  # before a local model is downloaded
            check_interpreter(self.settings, self.model)
        self._strategy = self.own_strategy or (strategy_named(name) if name else None)
        self._examples = None if self.examples is None else load_examples(self.examples, language)

    def with_settings(self, **changes: Any) -> Self:
        """The same models and sandbox with other settings. None leaves a setting as it is."""
        changes = {name: value for name, value in changes.items() if value is not None}
        return dataclasses.replace(
            self,
            settings=dataclasses.replace(self.settings, **changes),
            own_strategy=None if "strategy" in changes else self.own_strategy,
            own_language=None if "language" in changes else self.own_language,
        )

    def for_call(self, options: Mapping[str, Any]) -> Self:
        """The same, with the settings among a user's options for one question."""
        given = {name: options[name] for name in options.keys() & CallSettings.__annotations__}
        if not given:
            return self
        given, parts = own_parts(given)
        settings = changed(self.settings, **given)
        if given.get("timeout") is not None:
            parts["timeout"] = settings.timeout
        if given.get("verify") is not None and not settings.verify:
            settings, parts["other_model"] = dataclasses.replace(settings, verify_model=None), None
        return dataclasses.replace(self, settings=settings, **parts)

    async def ask(self, question: str, options: AskOptions, **task: Any) -> Answer:
        """Answer, with fields of `Task` that only Workings itself sets, such as the family."""
        check_names(options, CallOptions)
        check_question(question, options)
        if any(options.get(name) is not None for name in DataOptions.__annotations__):
            runner = await in_data_thread(self.runner, options)
        else:
            runner = self.runner(options)
        return await self.answer(question, options, runner, **task)

    def expect_tables(self) -> None:
        """Load pandas in the sandbox while files are read, before a model needs the cores."""
        if self.settings.language in (None, "python") and not self.own_language:
            warm(self.sandbox, tables=True)

    def runner(self, data: DataOptions, *, conversing: bool = False) -> Runner:
        """Open the data. Reading a file blocks."""
        tools = tuple(map(traced, as_tools(data.get("tools"))))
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
        with answer_span(self.model, question) as finish:
            finish(found := await self._answer(question, options, runner, more))
        return found

    def checks_for(self, question: str, runner: Runner) -> OwnChecks | None:
        """The user's own checks, ready for one question."""
        checks = self.own_checks
        return OwnChecks(checks, question, runner.sources.inputs) if checks else None

    async def _answer(
        self, question: str, options: QuestionOptions, runner: Runner, more: dict[str, Any]
    ) -> Answer:
        runner.timeout = self.timeout
        if own := self.own_language:
            languages = {**runner.sources.own_languages, own.name: own}
            runner.sources = dataclasses.replace(runner.sources, own_languages=languages)
        wanted = options.get("schema"), options.get("validate"), options.get("tests") or ()
        requirements = await off_loop(requirements_from, *wanted)
        checks = self.checks_for(question.strip(), runner)
        # An explanation can do without the trace, which Monty can't give.
        traces = options.get("explain") and await in_data_thread(has_pandas, self.sandbox)
        task = Task(
            question=question.strip(),
            context=options.get("context") or "",
            choices=tuple(map(str, options.get("choices") or ())),
            stages=tuple(options.get("stages") or ()),
            requirements=dataclasses.replace(requirements, checks=checks),
            trace=bool(options.get("trace") or traces),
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


def own_parts(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split options into settings, which are plain data, and the fields of `Setup` for objects."""
    settings = {name: value for name, value in options.items() if value is not None}
    parts: dict[str, Any] = {}
    if "prompt" in settings:
        parts["prompt"] = load_prompt(settings.pop("prompt"))
    if "examples" in settings:
        examples = settings.pop("examples")
        parts["examples"] = list(examples) if isinstance(examples, Iterator) else examples
    if (strategy := settings.get("strategy")) is not None:
        parts["own_strategy"] = None if isinstance(strategy, str) else strategy
        settings["strategy"] = _strategy_name(strategy)
    if (language := settings.get("language")) is not None:
        parts["own_language"] = _own_language(language)
        settings["language"] = language.name if isinstance(language, Language) else language
    if (checks := settings.get("checks")) is not None:
        is_switch = isinstance(checks, int | str)
        parts["own_checks"] = () if is_switch else as_checks(checks)
        settings["checks"] = checks if is_switch else True
    return settings, parts


def _strategy_name(strategy: Any) -> str:
    if isinstance(strategy, str):
        return strategy
    if not callable(strategy):
        raise UsageError(
            "strategy= takes a name, or an object as docs/guides/extending.md describes."
        )
    name = getattr(strategy, "name", None)
    return str(name or getattr(strategy, "__name__", type(strategy).__name__))


def _own_language(language: Any) -> Language | None:
    if not isinstance(language, Language) or language in LANGUAGES.values():
        return None
    # The name is all that a fence and a record say of it.
    if language.name in LANGUAGES or not re.fullmatch(r"[a-z][a-z0-9_+#-]*", language.name):
        raise UsageError(
            f"A language of your own can't be named {language.name!r}. Give it one word in "
            f"lower case, other than {', '.join(LANGUAGES)}."
        )
    return language
