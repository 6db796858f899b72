"""SandboxFusion's `POST /run_code`, which verl and other trainers call."""

import base64
import posixpath
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from workings.core.errors import UnavailableError, UsageError
from workings.core.runs import Run
from workings.formats import as_text
from workings.sandbox import RunOptions, Sandbox, build_async, find_language
from workings.server.http.bodies import bytes_in
from workings.server.http.responses import json_reply
from workings.server.http.schemas import Reply
from workings.server.state.sandboxes import RequestedLimits
from workings.server.state.service import Service, TheService

PATH = "/run_code"
router = APIRouter(tags=["Other services' protocols"])

_LEAST_MEMORY_MB, _LEAST_SECONDS = 16, 0.001


class RunCode(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, use_attribute_docstrings=True)

    code: str
    language: str
    """python, bash, nodejs, sql, c, cpp, go or rust."""
    stdin: str | None = None
    compile_timeout: float = 10
    """Seconds, up to 60."""
    run_timeout: float = Field(default=10, gt=0)
    """Seconds, up to the server's limit."""
    memory_limit_MB: int = -1
    """Up to the server's limit, which -1 stands for."""
    files: dict[str, str | None] | None = None
    """Relative paths, each with its content in Base64. They are read-only."""
    fetch_files: list[str] | None = None
    """Files to send back."""


class CommandResult(Reply):
    status: Literal["Finished", "Error", "TimeLimitExceeded"]
    execution_time: float
    return_code: int | None
    stdout: str
    stderr: str


class RunCodeReply(Reply):
    status: Literal["Success", "Failed", "SandboxError"]
    message: str
    compile_result: CommandResult | None
    run_result: CommandResult | None
    executor_pod_name: None
    files: dict[str, str]


@router.post(PATH, response_model=RunCodeReply)
async def run_code(body: RunCode, service: TheService) -> Response:
    """SandboxFusion's route. A server that is too busy answers 504, which verl retries."""
    return json_reply(await reply_to(body, service))


def parsed(body: bytes) -> RunCode | None:
    try:
        return RunCode.model_validate_json(body)
    except ValidationError:
        return None


async def reply_to(request: RunCode, service: Service) -> dict[str, Any]:
    """The reply's body. A sandbox that is down is a `SandboxError`, never a failed program."""
    sandboxes, files = service.sandboxes, _files(request) if request.files else {}
    options: RunOptions = {
        "language": _language(request),
        "stdin": request.stdin,
        "files": files or None,
        # As a script: a `solution()` that the program doesn't call is not called.
        "value_from": None if request.language == "sql" else "stdout",
    }
    if request.run_timeout < sandboxes.limits.timeout:
        options["timeout"] = max(request.run_timeout, _LEAST_SECONDS)
    try:
        if request.memory_limit_MB <= 0:
            build, run = await _build_and_run(sandboxes.main, request, options)
        else:
            wanted = RequestedLimits(memory_mb=max(request.memory_limit_MB, _LEAST_MEMORY_MB))
            with sandboxes.using(wanted) as sandbox:
                async with sandboxes.turn(sandbox):
                    build, run = await _build_and_run(sandbox, request, options)
    except UnavailableError as error:
        return _body("SandboxError", str(error))
    service.monitor.run(run)
    return _body("Success" if run.status == "ok" else "Failed") | {
        "compile_result": build and _result(build, request),
        "run_result": None if run is build else _result(run, request),
        "files": _fetched(request, files, run),
    }


async def _build_and_run(
    sandbox: Sandbox, request: RunCode, options: RunOptions
) -> tuple[Run | None, Run]:
    """The compiler's run, if there is one, and the last run, which is the same if that failed."""
    seconds = max(request.compile_timeout, _LEAST_SECONDS)
    build = await build_async(sandbox, request.code, _language(request), seconds)
    if build and build.status != "ok":
        return build, build
    return build, await sandbox.run_async(request.code, **options)


def _language(request: RunCode) -> str:
    return "javascript" if request.language == "nodejs" else request.language


def _files(request: RunCode) -> dict[str, bytes]:
    try:
        given = (request.files or {}).items()
        return {
            posixpath.normpath(name): bytes_in(text) for name, text in given if text is not None
        }
    except ValueError as error:
        raise UsageError(f"One of the files can't be read: {error}.") from None


def _result(run: Run, request: RunCode) -> dict[str, Any]:
    is_late = run.status == "timeout"
    stdout, stderr = run.stdout, run.stderr
    if request.language == "sql" and run.has_value:
        stdout = f"{as_text(run.value)}\n"
    speaks_for_itself = find_language(_language(request)).processes > 0  # a shell, or compiled
    was_quoted = run.status == "syntax_error" and bool(stderr)
    if run.error and not (speaks_for_itself and (run.status == "runtime_error" or was_quoted)):
        stderr += f"{run.error}\n"  # where an interpreter would have put its traceback
    return {
        "status": "TimeLimitExceeded" if is_late else "Finished",
        "execution_time": run.seconds,
        "return_code": None if is_late else run.exit_code,
        "stdout": stdout,
        "stderr": stderr,
    }


def _fetched(request: RunCode, given: dict[str, bytes], run: Run) -> dict[str, str]:
    if not request.fetch_files:
        return {}
    present = given | {artifact.name: artifact.data for artifact in run.artifacts}
    # Each file once, however many ways it is spelled.
    names = {posixpath.normpath(name): name for name in request.fetch_files}
    return {
        spelled: base64.b64encode(present[name]).decode()
        for name, spelled in names.items()
        if name in present
    }


def _body(status: str, message: str = "") -> dict[str, Any]:
    return {
        "status": status,
        "message": message,
        "compile_result": None,
        "run_result": None,
        "executor_pod_name": None,
        "files": {},
    }
