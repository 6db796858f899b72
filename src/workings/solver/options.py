"""The keyword arguments of a solver and of a question, named once for every door."""

import inspect
import os
import string
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from workings.core.answers import Confidence
from workings.core.chat import Model
from workings.core.errors import UsageError
from workings.core.steps import Step
from workings.core.text import did_you_mean
from workings.formats import check_template
from workings.inputs import Definitions
from workings.runtime import Check, ExamplesLike, Strategy
from workings.sandbox import Backend, Language, Sandbox
from workings.tools import Tools

MAX_QUESTION_CHARACTERS = 100_000
MAX_CONTEXT_CHARACTERS = 1_000_000


class _ChatSettings(TypedDict, total=False):
    """The settings that may differ from one question to the next. `Settings` describes most.

    Attributes:
        prompt: The path of a prompt template of your own. See `docs/reference/prompts.md`.
        examples: Worked examples of your own, in place of the built-in ones.
    """

    cache: bool | None
    strategy: str | Strategy | None
    language: str | Language | None
    prompt: str | os.PathLike[str] | None
    examples: ExamplesLike | None
    zero_shot: bool | None
    temperature: float | None
    seed: int | None
    timeout: float | None
    repairs: int | None
    max_steps: int | None
    max_tokens: int | None
    token_budget: int | None
    time_budget: float | None
    checks: bool | Sequence[Check] | None
    audit: bool | None
    repair_findings: bool | None
    min_confidence: Confidence | None
    hide_values: bool | None


class CallSettings(_ChatSettings, total=False):
    """The same, with those that need several sessions, which a chat lacks."""

    samples: int | None
    verify: bool | Literal["review"] | None
    reward_model: str | os.PathLike[str] | None


class SolverOptions(CallSettings, total=False):
    """How questions are answered. `Settings` describes most.

    Attributes:
        api_key: The provider's key, in place of the one in its usual variable.
        sandbox: A `Sandbox` of your own. Its limits then stand in place of the settings `backend`,
            `timeout`, `memory_mb` and `python`.
    """

    base_url: str | None
    api_key: str | None
    model_options: Mapping[str, Any] | None
    verify_model: str | Model | None
    sandbox: Sandbox | None
    backend: str | Backend | None
    memory_mb: int | None
    python: str | os.PathLike[str] | None


class DataOptions(TypedDict, total=False):
    """What programs are given.

    Attributes:
        tables: The program's tables, by name. Each is a path, a DataFrame or a `Table`. See
            `docs/guides/data.md`.
        files: Other files that the program may read, by name.
        documents: The paths of PDF, Word, Markdown or text files, whose text the model is shown.
        db: A SQLite or DuckDB file, or the address of a PostgreSQL database. See
            `docs/guides/databases.md`.
        tools: Functions of yours that the program may call. See `docs/guides/tools.md`.
        definitions: The path of a file of your own terms and approved answers. See
            `docs/guides/questions.md#definitions`.
    """

    tables: Mapping[str, Any] | None
    files: Mapping[str, Any] | None
    documents: Sequence[str | os.PathLike[str]] | Mapping[str, Any] | None
    db: Any
    tools: Tools | None
    definitions: str | os.PathLike[str] | Definitions | None


class _Wanted(TypedDict, total=False):
    """What is wanted of one answer, apart from its schema.

    Attributes:
        context: Text that the model should know, such as a library's documentation.
        definitions: The path of a file of your own terms and approved answers. See
            `docs/guides/questions.md#definitions`.
        choices: The options of a multiple-choice question.
        stages: The stages of a chain. See `docs/reference/strategies.md#chain`.
        validate: A function of yours that accepts or rejects the value.
        tests: Test cases that the program must pass, such as `area(3, 4) == 12`.
        template: A sentence for the value, such as `It is {answer:,.2f}`.
        explain: Have the model put the value in a sentence.
        trace: Keep the values that each line of the program produced.
        on_step: Called with each step as it happens. It runs on an event loop, so keep it quick.
        on_text: Called in the same way with each piece of text that the model writes.
    """

    context: str | None
    definitions: str | os.PathLike[str] | Definitions | None
    choices: Sequence[str] | None
    stages: Sequence[str] | None
    validate: Callable[[Any], Any] | None
    tests: Iterable[str | tuple[str, Any]] | None
    template: str | None
    explain: bool
    trace: bool
    on_step: Callable[[Step], None] | None
    on_text: Callable[[str], None] | None


class QuestionOptions(_Wanted, total=False):
    """What is wanted of one answer.

    Attributes:
        schema: A type or a JSON Schema that the value must fit. See
            `docs/reference/values.md#validation`.
    """

    schema: Any


class AskOptions(DataOptions, QuestionOptions, total=False):
    """A question's data, and what is wanted of its answer."""


# An overload that types the value names `schema` itself, so each door has a form without it.
class ChatOptionsButSchema(_Wanted, _ChatSettings, total=False):
    pass


class ChatOptions(QuestionOptions, _ChatSettings, total=False):
    """Everything that `Chat.ask` takes."""


class CallOptionsButSchema(DataOptions, _Wanted, CallSettings, total=False):
    pass


class CallOptions(AskOptions, CallSettings, total=False):
    """Everything that `Solver.ask` takes."""


class AllOptionsButSchema(SolverOptions, CallOptionsButSchema, total=False):
    model: str | Model | None


class AllOptions(AllOptionsButSchema, total=False):
    """Everything that `workings.ask` takes.

    Attributes:
        schema: A type or a JSON Schema that the value must fit. See
            `docs/reference/values.md#validation`.
    """

    schema: Any


def check_names(options: Mapping[str, Any], known: type) -> None:
    """Refuse an argument that would otherwise be ignored."""
    for name in options.keys() - known.__annotations__.keys():
        elsewhere = "ask(...)" if name in AskOptions.__annotations__ else "Solver(...)"
        if name in AllOptions.__annotations__:
            raise UsageError(f"'{name}' does not belong here. Pass it to {elsewhere}.")
        raise UsageError(
            f"There is no option '{name}'. {did_you_mean(name, known.__annotations__)}"
        )


def check_question(question: str, options: QuestionOptions) -> None:
    """Refuse a question that can't be answered, before a model is loaded for it."""
    context = options.get("context") or ""
    if not (isinstance(question, str) and isinstance(context, str)):
        raise UsageError("The question and its context must be text.")
    if not question.strip():
        raise UsageError("The question is empty. Ask something like 'What is 15% of 200?'")
    for what, text, limit in (
        ("question", question, MAX_QUESTION_CHARACTERS),
        ("context", context, MAX_CONTEXT_CHARACTERS),
    ):
        if len(text) > limit:
            raise UsageError(
                f"The {what} has {len(text):,} characters, and the limit is {limit:,}. "
                "Shorten it, and pass data as a file."
            )
        if text.encode(errors="ignore").decode() != text:
            raise UsageError(f"The {what} is not valid Unicode. Save or type it as UTF-8.")
    choices, stages = options.get("choices") or (), options.get("stages") or ()
    are_lists = all(isinstance(x, Collection) and not isinstance(x, str) for x in (choices, stages))
    if not (are_lists and all(isinstance(stage, str) for stage in stages)):
        raise UsageError("choices= and stages= each take a list of texts.")
    if len(choices) > len(string.ascii_uppercase):
        raise UsageError("A question can have 26 choices at most. Put more in its context.")
    for name in ("on_step", "on_text"):
        watcher = options.get(name)
        if watcher is not None and (not callable(watcher) or inspect.iscoroutinefunction(watcher)):
            raise UsageError(
                f"{name}= takes a plain function, which is not awaited. To hand its argument to "
                "async code, pass an asyncio.Queue's put_nowait."
            )
    if (template := options.get("template")) is not None:
        check_template(template)
        if options.get("explain"):
            raise UsageError("A template and an explanation both word the answer. Choose one.")
