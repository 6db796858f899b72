"""Running a problem's tests against the function that a model wrote.

The tests run in one sandbox and the function in another. Each call passes between them as plain
values, so the function can't read what is expected of it, nor claim to have passed.
"""

import secrets
from typing import Any

from workings.core.errors import UsageError
from workings.core.runs import Run
from workings.core.text import excerpt
from workings.evals.data import Tests
from workings.grading import Verdict
from workings.sandbox import Sandbox, Session, shared_sandbox

_SEED = 0

# Beside the program. The arguments come back too, as a test may look for a change in them.
_CALL = """
try:
    _outcome = [None, globals()[_name](*_args, **_kwargs), _args]
except Exception as _error:
    _kinds = [c.__name__ for c in type(_error).__mro__ if c.__module__ == "builtins"]
    _outcome = [_kinds[0], str(_error), _args]
"""

# Beside the tests, in place of each function of the program.
_STAND_INS = """
import builtins as _builtins

def _stand_in(name, _type=type, _list=list, _zip=zip):
    def function(*args, **kwargs):
        error, value, changed = call_program(name, _list(args), kwargs)
        for old, new in _zip(args, changed):
            if _type(old) is _type(new) and _type(old).__name__ in ("list", "dict", "set"):
                if old != new:
                    old.clear()
                    old.extend(new) if _type(old) is _list else old.update(new)
        if error is None:
            return value
        kind = _builtins.getattr(_builtins, error, None)
        is_error = _type(kind) is _type and _builtins.issubclass(kind, Exception)
        raise (kind if is_error else Exception)(value)
    return function

for _name in _functions:
    globals()[_name] = _stand_in(_name)
"""


async def grade_function(code: str, tests: Tests, sandbox: Sandbox) -> Verdict:
    """Run the tests. All the calls of the function share one program's time limit."""
    async with sandbox.session(seed=_SEED) as session:
        # Each cell names its value, or the sandbox would call a function named `solution` for one.
        loaded = await session.run_async(f"{code}\n_loaded = True", value_from="_loaded")
        if loaded.status != "ok":
            return _failure(loaded, "The program failed.")
        if not tests.apart:
            return await _run_tests(session, tests)
        function = _Function(session, sandbox.limits.timeout)
        # Another sandbox, so that tests that wait for a call never take the program's workers.
        async with shared_sandbox().session(seed=_SEED, tools=[function.call_program]) as judge:
            stand_ins = f"{tests.given}\n_functions = {tests.functions!r}\n{_STAND_INS}"
            if error := (await judge.run_async(stand_ins, value_from="_functions")).error:
                raise UsageError(f"The code that the problem gives does not run. {error}")
            verdict = await _run_tests(judge, tests, sandbox.limits.timeout)
        if function.outage:
            raise function.outage
        return verdict if function.failure is None else function.failure


async def _run_tests(session: Session, tests: Tests, timeout: float | None = None) -> Verdict:
    mark = secrets.token_hex(8)  # a program that exits early has not passed
    run = await session.run_async(
        f"{tests.code}\n_mark = {mark!r}", value_from="_mark", timeout=timeout
    )
    if run.status == "ok" and isinstance(run.value, str) and run.value == mark:
        where = "" if tests.apart else " They ran in its own process."
        return Verdict("equal", f"It passed the tests.{where}")
    return _failure(run, "It failed a test.")


def _failure(run: Run, what: str) -> Verdict:
    why = excerpt(run.error or "It ended before the tests did.", 1000)
    return Verdict("timeout" if run.status == "timeout" else "unequal", f"{what} {why}")


class _Function:
    """The program's session, as the tests call it.

    Attributes:
        failure: A call that passed a limit, which fails the tests even if they catch the error.
        outage: A fault of ours, which must not be scored.
    """

    def __init__(self, session: Session, seconds: float) -> None:
        self._session, self._seconds_left = session, seconds
        self.failure: Verdict | None = None
        self.outage: Exception | None = None

    async def call_program(self, name: str, args: Any, kwargs: Any) -> Any:
        """Call a function of the program."""
        if self.failure is None and self.outage is None:
            variables = {"_name": name, "_args": args, "_kwargs": kwargs}
            try:
                run = await self._session.run_async(
                    _CALL,
                    variables=variables,
                    value_from="_outcome",
                    timeout=max(self._seconds_left, 0.001),
                )
            except Exception as error:
                self.outage = error
                raise
            self._seconds_left -= run.seconds
            if run.status == "ok" and isinstance(run.value, list):
                return run.value
            self.failure = _failure(run, f"A call of {name} did not return.")
        return ["RuntimeError", "The program has stopped.", []]
