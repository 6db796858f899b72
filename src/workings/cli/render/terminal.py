"""Writing to the terminal. Results go to standard output, and all else to standard error."""

import contextlib
import io
import json
import os
import sys
from collections.abc import Iterator
from typing import IO, Any

from rich.console import Console
from rich.text import Text

from workings.core.errors import UsageError
from workings.core.text import printable

_CLOSED_PIPE = 141  # what a shell reports for a command that SIGPIPE ended


class _Results(Console):
    def print(self, *objects: Any, **options: Any) -> None:
        with _writing_results():
            super().print(*objects, **options)

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


class _Remarks(Console):
    """When nobody reads these any more, the work goes on: its result may still be wanted."""

    def print(self, *objects: Any, **options: Any) -> None:
        try:
            super().print(*objects, **options)
        except OSError:
            _discard(sys.stderr)

    def on_broken_pipe(self) -> None:
        _discard(sys.stderr)


out = _Results(markup=False, emoji=False, highlight=False)
err = _Remarks(markup=False, emoji=False, highlight=False, stderr=True)


def safe(text: str, style: str = "") -> Text:
    """Wrap untrusted text for Rich, so that neither markup nor escape codes in it act."""
    return Text(printable(text), style=style)


def can_redraw() -> bool:
    """Whether a line of standard error can be drawn again."""
    return err.is_terminal and not err.is_dumb_terminal and not err.legacy_windows


def say(message: str, *, style: str = "", end: str = "\n") -> None:
    """Tell the user something that is not the result."""
    err.print(safe(message, style), soft_wrap=True, end=end)


def print_result(text: str, *, style: str = "") -> None:
    """Print a result, unwrapped so that a pipe gets it as it is."""
    if out.is_terminal:
        out.print(safe(text, style), soft_wrap=True)
    else:
        with _writing_results():
            print(printable(text), flush=True)


def print_json(data: Any) -> None:
    """Print one JSON object."""
    with _writing_results():
        print(json.dumps(data, indent=2, allow_nan=False), flush=True)


def print_document(text: str) -> None:
    """Print a file's content: to a pipe byte for byte, in UTF-8 whatever the locale."""
    if out.is_terminal:
        print_result(text)
        return
    with _writing_results():
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()


@contextlib.contextmanager
def _writing_results() -> Iterator[None]:
    try:
        if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors != "backslashreplace":
            sys.stdout.reconfigure(errors="backslashreplace")  # for letters that the locale lacks
        yield
    except OSError as error:
        _discard(sys.stdout)
        if isinstance(error, BrokenPipeError):
            sys.exit(_CLOSED_PIPE)
        raise UsageError(f"Can't write the result: {error.strerror}.") from None


def _discard(stream: IO[str]) -> None:
    """Send what is left nowhere, or Python would fail again when it flushes at its exit."""
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
