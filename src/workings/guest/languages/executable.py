"""A compiled program. An earlier run built it, and a cell's code is that file, in Base64."""

import binascii
import os
import signal
from typing import Any

from ..wire import InputError
from . import Cell, Report, command

_PROGRAM = "./.program"


class Interpreter(command.Interpreter):
    def open(self, tables: dict[str, Any], files: list[str], *, session: bool) -> None:
        if not self._config.get("is_built"):
            raise InputError("This backend has no compilers. Use the native backend.")
        super().open(tables, files, session=session)
        # Go would start a thread for each core, and collect too late for the limit on memory.
        self._environment["GOMAXPROCS"] = "4"
        self._environment["GOMEMLIMIT"] = f"{self._config['memory_mb'] * 3 // 4}MiB"

    def run(self, cell: Cell) -> Report:
        with open(os.open(_PROGRAM, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o755), "wb") as file:
            file.write(binascii.a2b_base64(cell.code))
        self._environment["TZ"] = os.environ["TZ"]
        status = self._call([_PROGRAM])
        report = self._report(status)
        report.pop("quote", None)  # the host reads a panic from its start
        if status == -signal.SIGXFSZ:
            report |= {"status": "output_limit", "error": "The program wrote too large a file."}
        elif status < 0:
            report["error"] = f"The program crashed ({signal.strsignal(-status)})."
        return report
