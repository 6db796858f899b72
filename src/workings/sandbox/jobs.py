"""From a caller's options to the jobs that backends take."""

import asyncio
import dataclasses
from collections.abc import Callable, Mapping
from datetime import date, datetime
from typing import Any, TypedDict, Unpack

from workings.core.errors import UsageError
from workings.core.runs import Limits
from workings.core.text import did_you_mean
from workings.sandbox import inputs
from workings.sandbox.languages import Language, find_language
from workings.sandbox.protocols import Job
from workings.sandbox.toolcalls import on_loop
from workings.tools import Tools, as_tools


class CellOptions(TypedDict, total=False):
    """What may differ from one cell of a session to the next.

    Attributes:
        variables: Values that the program starts with, by name.
        seed: What its random numbers start from. By default a fresh one, which the run reports.
        now: The time at its start. By default the real time, which the run reports.
        value_from: Where its value is: a variable's name, "name()" or "stdout".
        trace: Whether to record what each line of a Python program bound.
        timeout: Seconds that it may take, in place of the sandbox's limit.
    """

    variables: Mapping[str, Any] | None
    seed: int | None
    now: datetime | date | None
    value_from: str | None
    trace: bool
    timeout: float | None


class RunOptions(CellOptions, total=False):
    """A program's language and inputs, and all of `CellOptions`.

    Attributes:
        language: A name such as "python" (the default), "sql" or "bash", or a `Language`.
        stdin: Its standard input.
        files: Names in its working folder, each with a path or with bytes. They are read-only.
        tables: Names, each with a DataFrame or the path of a data file.
        tools: Functions that it may call by name, and that run on the host.
    """

    language: str | Language
    stdin: str | None
    files: inputs.Files | None
    tables: Mapping[str, Any] | None
    tools: Tools | None


def check_options(options: Mapping[str, Any], known: frozenset[str]) -> None:
    """Refuse an option that doesn't exist."""
    for name in options.keys() - known:
        raise UsageError(f"Unknown option '{name}'. {did_you_mean(name, sorted(known))}")


def with_timeout(limits: Limits, timeout: float | None) -> Limits:
    """The limits for one run."""
    if timeout is None:
        return limits
    inputs.check_number("timeout", timeout, least=0.001)
    return dataclasses.replace(limits, timeout=timeout)


def job_maker(limits: Limits, **options: Unpack[RunOptions]) -> Callable[[str], Job]:
    """Check the options once, for any number of programs."""
    check_options(options, RunOptions.__optional_keys__)
    language = find_language(options.get("language", "python"))
    if options.get("tools") and not language.calls_tools:
        raise UsageError(f"A {language.name} program can't call tools. Use Python or JavaScript.")
    if language.processes > limits.processes:
        limits = dataclasses.replace(limits, processes=language.processes)
    shared: dict[str, Any] = {
        "language": language,
        "limits": with_timeout(limits, options.get("timeout")),
        "stdin": inputs.check_stdin(options.get("stdin")),
        "files": inputs.check_files(options.get("files")),
        "tables": inputs.read_tables(options.get("tables")),
        "variables": inputs.check_variables(options.get("variables")),
        "tools": as_tools(options.get("tools")),
        "value_from": inputs.check_value_from(options.get("value_from")),
        "trace": bool(options.get("trace")),
    }
    seed, now = options.get("seed"), options.get("now")
    return lambda code: Job(
        code=inputs.check_code(code),
        seed=inputs.check_seed(seed),
        now=inputs.check_now(now),
        **shared,
    )


async def job_maker_async(limits: Limits, options: RunOptions) -> Callable[[str], Job]:
    """The same, with tools bound to the caller's loop, which reading a table doesn't hold up."""
    if options.get("tools"):
        options["tools"] = on_loop(as_tools(options["tools"]), asyncio.get_running_loop())
    if options.get("tables"):
        return await asyncio.to_thread(job_maker, limits, **options)
    return job_maker(limits, **options)
