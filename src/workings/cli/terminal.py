"""Writing to the terminal. Results go to standard output, and all else to standard error."""

import json
import sys
from typing import Any

from rich.console import Console
from rich.text import Text

from workings.core.text import printable

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def safe(text: str, style: str = "") -> Text:
    """Wrap untrusted text for Rich, so that neither markup nor escape codes in it act."""
    return Text(printable(text), style=style)


def say(message: str, *, style: str = "", end: str = "\n") -> None:
    """Tell the user something that is not the result."""
    err.print(safe(message, style), soft_wrap=True, end=end)


def print_result(text: str, *, style: str = "") -> None:
    """Print a result, unwrapped so that a pipe gets it as it is."""
    if out.is_terminal:
        out.print(safe(text, style), soft_wrap=True)
    else:
        encoding = sys.stdout.encoding or "utf-8"
        print(printable(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def print_json(data: Any) -> None:
    """Print one JSON object."""
    print(json.dumps(data, indent=2, allow_nan=False), flush=True)
