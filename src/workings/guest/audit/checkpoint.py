"""Puts a session's variables back as they were before the audit's first rerun."""

import sys
import types
from typing import Any

_saved: dict[str, Any] = {}


def reset(names: dict[str, Any], keep: list[str]) -> None:
    """Restore `names`, apart from those in `keep`, which the host has just bound."""
    if not _saved:
        _saved.update(names)
    for name in [name for name in names if name not in _saved and name not in keep]:
        if not isinstance(names[name], types.ModuleType):  # it may have been supplied for this cell
            del names[name]
    names.update({name: _fresh(value) for name, value in _saved.items() if name not in keep})


def _fresh(value: Any) -> Any:
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(value, pandas.DataFrame):
        return value
    copies_on_write = int(pandas.__version__.partition(".")[0]) >= 3
    return value.copy(deep=not copies_on_write)
