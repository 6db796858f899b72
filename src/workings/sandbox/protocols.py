"""The seam between `Sandbox`, which checks and queues, and a backend, which isolates and runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

from workings.core.runs import Isolation, Limits, Run
from workings.core.tools import Tool
from workings.sandbox.languages import Language

# Of isolation, weakest first. Any other level, such as "none", meets no requirement.
LEVELS = ("interpreter", "seatbelt", "landlock", "namespaces", "gvisor", "microvm")


def strength(level: str) -> int:
    """A level's place in `LEVELS`, or -1."""
    return LEVELS.index(level) if level in LEVELS else -1


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """What holds for all of a sandbox's runs. `Sandbox` describes the fields."""

    limits: Limits
    workers: int
    python: str | None = None
    allowed_imports: tuple[str, ...] | None = None
    preload: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    """One program and its inputs, already checked. `Sandbox.run` describes the fields.

    Attributes:
        files: Safe relative names, each with the real path of a plain file, or with its content.
        tables: DataFrames.
        now: Taken as UTC if it has no time zone.
        limits: The sandbox's, with this run's own time limit.
    """

    code: str
    language: Language
    seed: int
    now: datetime
    limits: Limits
    stdin: str = ""
    files: Mapping[str, Path | bytes] = field(default_factory=dict)
    tables: Mapping[str, Any] = field(default_factory=dict)
    variables: Mapping[str, Any] = field(default_factory=dict)
    tools: tuple[Tool, ...] = ()
    value_from: str | None = None
    trace: bool = False


class BackendSession(Protocol):
    """State that lasts from cell to cell. It is given one cell at a time."""

    async def run(self, job: Job) -> Run:
        """Run a cell, and undo it unless it is ok. Every job has the same files and tables."""

    async def close(self) -> None:
        """Drop the state."""


class Backend(Protocol):
    """Somewhere to run programs. All of its methods are called on one event loop.

    A program's failure is a `Run`. The backend's own raises `SandboxUnavailableError`, and what it
    doesn't support raises `UsageError`.
    """

    async def start(self, settings: Settings) -> Isolation:
        """Get ready. It is called again in a fork of the host, and must then begin afresh."""

    async def run(self, job: Job) -> Run:
        """Run a program in a fresh state. Cancelling the call kills the program."""

    async def session(self) -> BackendSession:
        """Begin a session."""

    async def close(self) -> None:
        """End every program and session, and leave nothing behind."""
