"""One program's course through a Monty worker, from its inputs to its `Run`."""

import asyncio
import builtins
import contextlib
import dataclasses
import json
import time
from collections.abc import Callable
from typing import Any

import pydantic_monty as monty

from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.runs import Isolation, Run
from workings.core.time_zones import zone_name
from workings.core.values import Opaque, decode, encode, plain
from workings.guest import wire
from workings.guest.languages import DISPLAY, failures
from workings.sandbox.backends.monty.disk import FOLDER, Disk
from workings.sandbox.backends.monty.source import CALL_TOOL, OPAQUE, PRELUDE, Source
from workings.sandbox.forkserver import reports
from workings.sandbox.protocols import Job
from workings.sandbox.toolcalls import ToolDesk, ToolLimitError

_RECURSION_DEPTH = 3000
_SUBSET = "The monty backend runs only a subset of Python and its standard library."
_DATA = "NoneType bool int float complex str bytes Decimal date datetime time timedelta"
_STATUSES = {"MemoryError": "memory", "PermissionError": "denied"}


@dataclasses.dataclass(slots=True, kw_only=True)
class State:
    """What a cell leaves for the next. Only a worker ever reads `saved`."""

    lasts: bool
    saved: bytes | None = None
    disk: Disk | None = None
    has_own_seed: bool = False


class Cell:
    """Monty stops at each call that reaches outside, and this class answers it."""

    def __init__(self, job: Job, state: State, allowed_imports: tuple[str, ...] | None) -> None:
        self._job, self._state, self._allowed = job, state, allowed_imports
        self._source = Source(job.code, job.value_from)
        self._program = self._source.program()
        self._desk = ToolDesk(job.tools)
        self._disk = state.disk = state.disk or Disk(job.files, job.limits.disk_mb * 2**20)
        self._printed = {"stdout": bytearray(), "stderr": bytearray()}
        self._room = int(job.limits.output_mb * 2**20)
        self._added: list[str] = []

    async def run(self, worker: Callable[..., Any], isolation: Isolation) -> Run:
        """Run it, and keep the state if it is ok."""
        job, started = self._job, time.perf_counter()
        try:
            async with worker(**self._options()) as session:
                await self._prepare(session)
                started = time.perf_counter()
                report = await self._attempt(session)
                if self._state.lasts and "status" not in report:
                    self._state.saved = await session.dump()
                    self._state.has_own_seed |= "seed(" in job.code
        except (monty.MontyError, OSError) as error:
            raise SandboxUnavailableError(f"Monty's worker failed: {error}") from error
        fields = reports.read_report(json.dumps(report).encode())
        stdout, stderr = (text.decode(errors="replace") for text in self._printed.values())
        reports.settle(fields, stdout, stderr, job.language)
        artifacts = self._artifacts()
        if artifacts.left_out:
            stderr += f"[{artifacts.left_out} files or figures were left out]\n"
        return Run(
            **fields,
            stdout=stdout,
            stderr=stderr,
            artifacts=tuple(artifacts.kept.values()),
            tool_calls=tuple(self._desk.calls),
            added_imports=tuple(self._added),
            seed=job.seed,
            now=job.now,
            seconds=time.perf_counter() - started,
            limits=job.limits,
            isolation=isolation,
        )

    def _options(self) -> dict[str, Any]:
        job = self._job
        return {
            "limits": {
                "max_memory": job.limits.memory_mb * 2**20,
                "max_recursion_depth": _RECURSION_DEPTH,
                "max_suspensions": 2**31,  # the time limit and the tool desk bound them
            },
            "os_policy": {
                "datetime": job.now,
                **({"timezone": zone} if (zone := zone_name(job.now)) else {}),
                "sleep": "call_host",
                "random_start": {"seed": job.seed},
            },
            "assert_message_annotations": False,
        }

    async def _prepare(self, session: Any) -> None:
        job, state = self._job, self._state
        inputs = {"__stdin": job.stdin.removesuffix("\n").split("\n")[::-1] if job.stdin else []}
        for name, value in job.variables.items():
            try:
                inputs[name] = _for_monty(value)
            except TypeError as error:
                raise UsageError(f"The variable {name} can't enter: {error}.") from error
        if state.saved is not None:
            await session.load_session(state.saved)
        seed = job.seed if state.saved and not state.has_own_seed else None
        opening = self._source.opening([tool.name for tool in job.tools], seed)
        bound = await session.feed_run(
            opening if state.saved else PRELUDE + opening, inputs=inputs, cwd=FOLDER
        )
        forgotten = self._source.forgotten(set(bound))
        self._added = [
            line for line in forgotten if line == DISPLAY or self._allows(line.split()[1])
        ]
        if self._added:
            await session.feed_run("\n".join(self._added))

    async def _attempt(self, session: Any) -> dict[str, Any]:
        """A report, of the kind that a fork server's run gives."""
        limits = self._job.limits
        try:
            async with asyncio.timeout(limits.timeout) as self._clock:
                report = self._forbidden_import() or await self._evaluate(session)
        except TimeoutError:
            report = reports.unfinished("timeout", 0, limits)
        except ToolLimitError as error:
            report = {"status": "output_limit", "error": str(error)}
        except monty.MontyCrashedError as error:
            report = {"status": "runtime_error", "error": f"The program crashed Monty: {error}"}
        except (monty.MontySyntaxError, monty.MontyRuntimeError) as error:
            report = self._describe(error)
        return reports.unfinished("output_limit", 0, limits) if self._room < 0 else report

    async def _evaluate(self, session: Any) -> dict[str, Any]:
        last = await self._feed(session, self._program)
        source, value = await self._feed(session, self._source.closing())
        if source == "stdout" and last is not None and self._source.tree is None:
            source, value = "expression", last
        if source == "stdout" and self._job.value_from not in (None, "stdout"):
            return {}
        try:
            if source != "stdout":
                return {"source": source, "value": encode(_from_monty(value))}
            printed = {"printed": [value[0], encode(_from_monty(value[1]))]} if value else {}
        except (ValueError, TypeError, LookupError, RecursionError) as error:
            return failures.failure("runtime_error", "ValueError", str(error))
        return {"source": source, **printed}

    async def _feed(self, session: Any, code: str) -> Any:
        step: Any = await session.feed_start(code, print_callback=self._print, os=self._disk)
        while not isinstance(step, monty.MontyComplete):
            name = step.function_name if isinstance(step, monty.AsyncFunctionSnapshot) else None
            if name == CALL_TOOL:
                step = await step.resume(await self._call_tool(step.args))
            elif name == "time.sleep":  # Monty's own handler would block the host's loop
                await asyncio.sleep(step.args[0])
                step = await step.resume({"return_value": None})
            else:
                step = await step.resume_auto()
        return step.output

    def _print(self, stream: str, text: str) -> None:
        data = text.encode(errors="replace")
        self._printed[stream] += data[: max(self._room, 0)]
        self._room -= len(data)
        if self._room < 0 and not self._clock.expired():
            self._clock.reschedule(0)  # ends the worker

    async def _call_tool(self, request: tuple[Any, ...]) -> Any:
        try:
            name, args, kwargs = decode(data := encode(_from_monty(request)))
            name, args, kwargs = str(name), tuple(args), dict(kwargs)
            if (size := len(json.dumps(data))) > wire.MAX_TOOL_CALL_BYTES:
                raise ValueError(f"the arguments take over {wire.MAX_TOOL_CALL_BYTES >> 20} MB")
        except (ValueError, TypeError, RecursionError) as error:
            return {"exception": ValueError(str(error))}
        loop = asyncio.get_running_loop()
        left = (self._clock.when() or 0) - loop.time()
        if self._clock.expired() or left <= 0:
            raise TimeoutError
        self._clock.reschedule(None)
        result, problem = await self._desk.call(name, args, kwargs, size=size)
        self._clock.reschedule(loop.time() + left)
        if problem is not None:
            return {"exception": _exception(problem)}
        try:
            return {"return_value": _for_monty(decode(result))}
        except TypeError as error:
            return {"exception": error}

    def _allows(self, module: str) -> bool:
        return self._allowed is None or any(
            f"{module}.".startswith(f"{allowed}.") for allowed in (*self._allowed, "__future__")
        )

    def _forbidden_import(self) -> dict[str, Any] | None:
        if self._allowed is not None and self._source.tree is None:
            message = "its imports can't be checked: it is not valid Python, or is too long"
            return failures.failure("syntax_error", "SyntaxError", message)
        for module, line in self._source.imports():
            if not self._allows(module):
                allowed = ", ".join(self._allowed or ["none"])
                message = f"{module} is not allowed. Allowed: {allowed}"
                return failures.failure("denied", "ImportError", message, self._job.code, line)
        return None

    def _describe(self, error: Any) -> dict[str, Any]:
        kind, message = type(error.exception()).__name__, error.display("msg")
        status = "syntax_error" if kind == "SyntaxError" else _STATUSES.get(kind, "runtime_error")
        if kind == "OSError" and "No space left" in message:
            status = "output_limit"
        if kind in ("ModuleNotFoundError", "ImportError", "NotImplementedError") or (
            kind == "AttributeError" and message.startswith("module ")
        ):
            message += f". {_SUBSET}"
        lines, line = self._program.splitlines(), None
        for frame in error.traceback():  # frames of our own code have other text
            if frame.source_line in (None, *lines[frame.line - 1 : frame.line]):
                line = frame.line
        return failures.failure(status, kind, message, self._job.code, line)

    def _artifacts(self) -> reports.Artifacts:
        artifacts = reports.Artifacts()
        for name, data in self._disk.changes():
            try:
                if not any(part.startswith(".") for part in name.split("/")):
                    artifacts.add(name.encode(errors="replace") + b"\0" + data)
            except ValueError:
                artifacts.left_out += 1
        return artifacts


def _for_monty(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, dict):
        return {_for_monty(key): _for_monty(item) for key, item in value.items()}
    for kind in (list, tuple, set, frozenset):
        if isinstance(value, kind):
            return kind(map(_for_monty, value))
    if type(value).__name__ not in _DATA.split():
        raise TypeError(f"the monty backend has no {type(value).__name__}")
    return value


def _from_monty(value: Any) -> Any:
    match value:
        case dict() if list(value) == [OPAQUE]:
            return Opaque(*map(str, value[OPAQUE]))
        case dict():
            return {key: _from_monty(item) for key, item in value.items()}
        case list():
            return [_from_monty(item) for item in value]
        case tuple():
            return tuple(map(_from_monty, value))
    return value


def _exception(error: str) -> Exception:
    """The tool's own kind of exception where Python has it, so that `except KeyError` works."""
    name, _, message = error.partition(": ")
    kind = getattr(builtins, name, None)
    with contextlib.suppress(TypeError):
        if issubclass(kind, Exception):  # type: ignore[arg-type]
            return kind(message)  # type: ignore[misc, no-any-return]
    return RuntimeError(error)
