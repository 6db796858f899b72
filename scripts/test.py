#!/usr/bin/env python3
"""Runs the linters and the tests, installing them into `.venv-test` the first time.

Arguments go to pytest, which takes `--quick` for a small part of the tests. A run of all the
tests ends with a report of line coverage.
"""

import os
import subprocess
import sys

from environment import ROOT, prepare

programs = prepare(".venv-test", "test.txt")
selection = sys.argv[1:]
# Of the host's own process only: lines that run in the sandbox or in a subprocess count as missed.
coverage = [] if selection else ["--cov=workings", "--cov-report=term:skip-covered"]
checks = (
    ["ruff", "check", "."],
    ["ruff", "format", "--check", "."],
    ["mypy"],
    ["lint-imports"],
    ["pytest", "-q", "--numprocesses=auto", "--maxprocesses=4", *coverage, *selection],
)
variables = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ.get('PATH', '')}"}
# Each core has a worker, and threads that spin while they wait would slow the others.
variables |= {"WORKINGS_THREADS": "1", "OMP_NUM_THREADS": "1"}
failed = []
for name, *arguments in checks:
    print(f"\n$ {name} {' '.join(arguments)}", flush=True)
    if subprocess.call([programs / name, *arguments], cwd=ROOT, env=variables):
        failed.append(name)
if failed:
    sys.exit(f"Failed: {', '.join(failed)}")
