"""Workings inside other tools. `dask`, `langchain` and `smolagents` here are public.

Each is imported on first use, and needs an extra.
"""

import importlib
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    if name not in ("dask", "langchain", "smolagents"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")
