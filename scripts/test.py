#!/usr/bin/env python3
"""Runs the linters and the tests, installing them into `.venv-test` the first time.

`--quick` leaves out the slow tests. Any other argument goes to pytest.
"""

import os
import subprocess
import sys

from environment import ROOT, prepare

programs = prepare(".venv-test", "test.txt")
selection = [
    part for arg in sys.argv[1:] for part in (["-m", "not slow"] if arg == "--quick" else [arg])
]
checks = (
    ["ruff", "check", "."],
    ["ruff", "format", "--check", "."],
    ["mypy"],
    ["lint-imports"],
    ["pytest", "-q", *selection],
)
variables = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ.get('PATH', '')}"}
failed = []
for name, *arguments in checks:
    print(f"\n$ {name} {' '.join(arguments)}", flush=True)
    if subprocess.call([programs / name, *arguments], cwd=ROOT, env=variables):
        failed.append(name)
if failed:
    sys.exit(f"Failed: {', '.join(failed)}")
