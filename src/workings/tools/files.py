"""Tools from a user's Python file."""

import importlib.util
import inspect
import os
import secrets
import sys
from pathlib import Path

from workings.core.errors import UsageError
from workings.core.tools import Tool
from workings.tools.functions import as_tools


def load_tools(path: str | os.PathLike[str]) -> tuple[Tool, ...]:
    """Run a file of the user's own on the host, and offer its functions.

    Those are the names in its `__all__`, or else the public functions that it defines. What it
    merely imports is never offered.

    Raises:
        UsageError: The file is missing, fails, or has no function.
    """
    file = Path(path)
    spec = importlib.util.spec_from_file_location(f"workings_tools_{secrets.token_hex(4)}", file)
    if not (file.is_file() and spec and spec.loader):
        raise UsageError(f"There is no Python file of tools at {path}. Check the path.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(file.resolve().parent))  # so that it can import its neighbours
    try:
        spec.loader.exec_module(module)
        names = getattr(module, "__all__", None) or [
            name
            for name, item in vars(module).items()
            if inspect.isfunction(inspect.unwrap(item))
            and item.__module__ == spec.name
            and not name.startswith("_")
        ]
        functions = {name: getattr(module, name) for name in names}
    except Exception as error:
        raise UsageError(f"Loading {path} failed: {type(error).__name__}: {error}") from error
    if not functions:
        raise UsageError(f"{path} defines no public function. Write one, with type annotations.")
    return as_tools(functions)
