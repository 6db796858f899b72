"""Any language with an interpreter under /usr/bin. A program's value is what it prints."""

import os
import subprocess
from collections.abc import Callable
from typing import Any

from ..wire import InputError
from . import BaseInterpreter, Cell, Report


class Interpreter(BaseInterpreter):
    """Tables become CSV files, and variables become environment variables."""

    def open(self, tables: dict[str, Any], files: list[str], *, session: bool) -> None:
        self._session = session
        self._environment = {**os.environ}
        for name, frame in tables.items():
            if f"{name}.csv" in files:
                raise InputError(f"The table {name} and the file {name}.csv clash. Rename one.")
            frame.to_csv(f"{name}.csv", index=any(frame.index.names))

    def bind(self, variables: dict[str, Any], tools: dict[str, Callable[..., Any]]) -> None:
        self._environment.update({name: str(value) for name, value in variables.items()})

    def run(self, cell: Cell) -> Report:
        program = self._write(f".program{self._config['suffix']}", cell.code)
        return self._report(self._call([*self._config["command"], program]))

    def _write(self, name: str, text: str) -> str:
        with open(name, "w", errors="replace") as file:
            file.write(text)
        return name

    def _call(self, command: list[str]) -> int:
        return subprocess.call(command, env=self._environment)

    def _report(self, status: int) -> Report:
        if status == 0:
            return {"source": "stdout"}
        status = 128 - status if status < 0 else status
        error = f"The program exited with status {status}."
        return {"status": "runtime_error", "error": error, "exit_code": status, "quote": True}
