"""A smolagents executor that runs a `CodeAgent`'s code in the sandbox."""

from collections.abc import Callable, Mapping
from typing import Any

from workings.core.errors import SandboxUnavailableError, UsageError, import_extra
from workings.core.runs import Artifact
from workings.core.text import excerpt
from workings.core.values import Opaque, decode, encode
from workings.sandbox import Sandbox, Session, check_variables

import_extra("smolagents", extra="smolagents", purpose="The smolagents executor")

from smolagents.local_python_executor import (  # noqa: E402
    CodeOutput,
    InterpreterError,
    PythonExecutor,
)

__all__ = ["WorkingsExecutor"]

_MOST_CHARACTERS = 50_000
# A session's tools are fixed, and an agent's may change, so all go through one.
_STUBS = """
def _stub(name):
    def tool(*args, **kwargs):
        result = _call_tool(name, args, kwargs)
        if name == "final_answer":
            raise SystemExit
        return result
    return tool
globals().update({name: _stub(name) for name in _tool_names})
"""


class WorkingsExecutor(PythonExecutor):  # type: ignore[misc]
    """For `CodeAgent(executor=)`. The agent's tools run on the host, and its code never does.

    Args:
        sandbox: One with limits of your choosing. By default, a new one.
        **options: `files`, `tables`, `seed` or `now`, as `Sandbox.session` takes them.

    Attributes:
        artifacts: The files and charts that the code has made, in order.
    """

    def __init__(self, sandbox: Sandbox | None = None, **options: Any) -> None:
        self.artifacts: list[Artifact] = []
        self.state = {"_print_outputs": ""}  # where the agent looks for a failed step's output
        self._sandbox = sandbox
        self._options: dict[str, Any] = {"idle_timeout": None, **options}
        self._closing: list[Sandbox | Session] = []
        self._session: Session | None = None
        self._tools: dict[str, Callable[..., Any]] = {}
        self._variables: dict[str, Any] = {}
        self._final: list[Any] = []

    def send_variables(self, variables: Mapping[str, Any]) -> None:
        for name, value in check_variables(variables).items():
            if isinstance(decode(encode(value)), Opaque):
                kind = type(value).__name__
                raise UsageError(f"{name} is a {kind}, which is not data. Offer it through a tool.")
        self._variables |= variables
        _set_up(self._ready(), "", variables)

    def send_tools(self, tools: Mapping[str, Callable[..., Any]]) -> None:
        self._tools = dict(tools)
        _set_up(self._ready(), _STUBS, {"_tool_names": list(tools)})

    def __call__(self, code_action: str) -> Any:
        self._final, self.state["_print_outputs"] = [], ""
        try:
            run = self._ready().run(code_action)
        except SandboxUnavailableError as error:
            self.cleanup()
            raise SandboxUnavailableError(f"{error} Earlier steps' variables are lost.") from error
        logs = self.state["_print_outputs"] = excerpt(run.stdout + run.stderr, _MOST_CHARACTERS)
        self.artifacts += run.artifacts
        if run.status != "ok":
            raise InterpreterError(f"{run.error}\nThis step was undone. Earlier variables remain.")
        value = run.value if run.value_source != "stdout" else None
        return CodeOutput(self._final[0] if self._final else value, logs, bool(self._final))

    def cleanup(self) -> None:
        """End the session. The agent calls it at the end of a `with` block."""
        self._session = None
        while self._closing:
            self._closing.pop().close()

    def _ready(self) -> Session:
        if self._session is None:
            sandbox = self._sandbox or Sandbox()
            session = sandbox.session(tools={"_call_tool": self._call_tool}, **self._options)
            self._closing += [session] if self._sandbox else [sandbox, session]
            _set_up(session, _STUBS, self._variables | {"_tool_names": list(self._tools)})
            self._session = session
        return self._session

    def _call_tool(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        result = self._tools[name](*args, **kwargs)
        if name != "final_answer":
            return result
        self._final.append(result)
        return None


def _set_up(session: Session, code: str, variables: Mapping[str, Any]) -> None:
    if error := session.run(code, variables=variables, timeout=120).error:
        raise UsageError(f"The sandbox can't take the agent's variables. {error} Pass less.")
