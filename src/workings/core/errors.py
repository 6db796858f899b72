"""What Workings raises. A program's failure is not here: that is data, in a `Run`."""

import importlib
from types import ModuleType


class WorkingsError(Exception):
    """The base of every error that Workings raises. Its message names the cause and the fix."""

    exit_status = 1


class NoValueError(WorkingsError):
    """You read the value of an answer that has none. The message says why it has none."""


class UsageError(WorkingsError, ValueError):
    """The caller's arguments, settings or input are wrong."""

    exit_status = 2


class UnavailableError(WorkingsError):
    """Something that Workings depends on is down. Never count it as a wrong answer."""

    exit_status = 3


class ModelUnavailableError(UnavailableError):
    """The model can't be reached, loaded or used."""


class SandboxUnavailableError(UnavailableError):
    """The sandbox can't start, has failed, or can't isolate as well as was required."""


class ContextOverflowError(UsageError):
    """The prompt does not fit the model's context."""


def import_extra(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UsageError(
            f"{purpose} needs the '{extra}' extra. "
            f'In the Workings folder, run: pip install ".[{extra}]"'
        ) from error
