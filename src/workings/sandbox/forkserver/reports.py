"""Reads what a program's process says of itself, which the program may have forged."""

import json
import mimetypes
import os
import re
import signal
import typing
from typing import Any, TypeVar

from workings.core.runs import Artifact, Limits, RunStatus, TracedLine, ValueSource
from workings.core.values import Opaque, decode
from workings.guest import wire
from workings.sandbox.inputs import is_artifact_name
from workings.sandbox.languages import Language
from workings.sandbox.printed import as_number

T = TypeVar("T")

_STATUSES = typing.get_args(RunStatus)
_SOURCES = typing.get_args(ValueSource)
_ERROR_CHARACTERS = 4000
_QUOTED_CHARACTERS = 600
_MAX_TRACED_LINES = 1000
_KILLED = 137


def read_report(body: bytes) -> dict[str, Any]:
    """Fields for a `Run`, each of the right type, and a few notes that `settle` takes out.

    Raises:
        ValueError, TypeError, LookupError, RecursionError: It is not a report.
    """
    said = _expect(dict, json.loads(body))
    status = said.get("status", "ok")
    if status not in _STATUSES:
        raise ValueError("unknown status")
    fields: dict[str, Any] = {"status": status}
    if status != "ok":
        fields["error"] = _expect(str, said["error"])[:_ERROR_CHARACTERS]
        fields["exit_code"] = _expect(int, said.get("exit_code", 1)) % 256 or 1
        if "error_type" in said:
            fields["error_type"] = _expect(str, said["error_type"])[:100]
        if said.get("line") is not None:
            fields["error_line"] = _expect(int, said["line"]) % 2**31
        if "quote" in said:
            fields["quote"] = True
    elif said.get("source") in _SOURCES:
        fields |= _value_fields(said)
    if "added" in said:
        fields["added_imports"] = tuple(_expect(str, each)[:100] for each in said["added"][:100])
    if "trace" in said:
        fields["trace"] = tuple(_traced(*each) for each in said["trace"][:_MAX_TRACED_LINES])
    if "left_out" in said:
        fields["left_out"] = _expect(int, said["left_out"]) % 2**31
    return fields


def _value_fields(said: dict[str, Any]) -> dict[str, Any]:
    source = said["source"]
    try:
        if source != "stdout":
            value = decode(said["value"])
            if "numeric" in said:  # from a language that has only text
                value = as_number(_expect(str, value).strip())
            return {} if value is None else {"value": value, "value_source": source}
        if "printed" in said:
            text, data = said["printed"]
            return {"value_source": source, "printed": (_expect(str, text), decode(data))}
    except ValueError as error:
        if source != "stdout":
            problem = f"The value can't leave the sandbox: {str(error)[:200]}."
            return {"status": "runtime_error", "error": problem, "exit_code": 1}
    return {"value_source": source}


def _traced(line: Any, values: Any, count: Any) -> TracedLine:
    texts = {name[:100]: _expect(str, text)[:200] for name, text in _expect(dict, values).items()}
    return TracedLine(line=_expect(int, line), values=texts, count=_expect(int, count))


def _expect(kind: type[T], value: Any) -> T:
    if type(value) is not kind:
        raise ValueError(f"expected {kind.__name__}")
    return value


def settle(fields: dict[str, Any], stdout: str, stderr: str, language: Language) -> None:
    """Fill in the fields that depend on what was printed."""
    if fields.pop("quote", False) and stderr.strip():
        said = re.sub(r"\S*\.program\S*: ", "", stderr.strip()[-_QUOTED_CHARACTERS:])
        fields["error"] += f"\n{said}"
    if fields.get("value_source") != "stdout":
        return
    text = stdout.strip()
    value = (text if language.name == "python" else as_number(text)) if text else None
    printed, itself = fields.pop("printed", (None, None))
    if printed is not None and printed.strip() == text and not isinstance(itself, Opaque):
        value = itself
    fields["value"] = value
    if value is None:
        fields["value_source"] = None


def unfinished(reason: str, wait_status: int, limits: Limits) -> dict[str, Any]:
    """Fields for a run that gave no report: why the host stopped it, or how it died."""
    status, exit_code = "runtime_error", _KILLED
    if wait_status == wire.DISK_FULL:
        status, error = "output_limit", f"The program wrote over {limits.disk_mb} MB to disk."
    elif reason == "timeout":
        status, error = "timeout", f"The program was stopped at its limit of {limits.timeout:g} s."
    elif reason == "output_limit":
        status, error = "output_limit", f"The program printed over {limits.output_mb:g} MB."
    elif reason == "junk":
        error = "The program wrote to the sandbox's own channel."
    elif number := wait_status & 0x7F:
        exit_code = 128 + number
        name = signal.strsignal(number) if number < signal.NSIG else None
        error = f"The program crashed or cut itself off ({name or number})."
    elif exit_code := wait_status >> 8 & 0xFF:
        error = f"The program exited with status {exit_code}."
    else:
        return {"status": "ok", "value_source": "stdout"}
    return {"status": status, "error": error, "exit_code": exit_code}


class Artifacts:
    """The files that a run has sent, within bounds, and under safe names only."""

    def __init__(self) -> None:
        self.kept: dict[str, Artifact] = {}
        self.left_out = 0
        self._count = self._bytes = 0

    def add(self, body: bytes) -> None:
        """Take one frame's file."""
        raw_name, _, data = body.partition(b"\0")
        self._count += 1
        self._bytes += len(data)
        if self._count > wire.MAX_ARTIFACTS or self._bytes > wire.MAX_ARTIFACT_BYTES:
            raise ValueError("more than the sandbox's own code would send")
        name = raw_name.decode(errors="surrogateescape")
        if not is_artifact_name(name):
            self.left_out += 1
            return
        guessed = mimetypes.guess_type("file" + os.path.splitext(name)[1])[0]
        media_type = guessed or "application/octet-stream"
        self.kept[name] = Artifact(name=name, media_type=media_type, data=data)
