"""Adjusts a library as soon as it is imported, whether by the fork server or by a program."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

_waiting: dict[str, Callable[[Any], None]] = {}


def after_import(name: str, adjust: Callable[[Any], None]) -> None:
    """Call `adjust` with the module of this name, once it is there."""
    if name in sys.modules:
        adjust(sys.modules[name])
        return
    if not _waiting:
        sys.meta_path.insert(0, _Finder())
    _waiting[name] = adjust


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _waiting else None
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_adjust(module: Any) -> None:
                execute(module)
                _waiting[name](module)

            spec.loader.exec_module = execute_and_adjust  # type: ignore[method-assign]
        return spec
