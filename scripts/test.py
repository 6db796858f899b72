#!/usr/bin/env python3
"""Runs the linters and the tests, installing them into `.venv-test` the first time.

Arguments go to pytest, which takes `--quick` for a small part of the tests, and
`--cov=workings` for a report of line coverage.
"""

import os
import subprocess
import sys

from environment import ROOT, prepare

programs = prepare(".venv-test", "test.txt")
# The order is that of tests/conftest.py. By xdist's own, files of a few long tests would go last.
workers = ["--numprocesses=auto", "--maxprocesses=4", "--no-loadscope-reorder"]
checks = (
    ["ruff", "check", "."],
    ["ruff", "format", "--check", "."],
    ["mypy"],
    ["lint-imports"],
    # Under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile Workings anew.
    ["python", "-m", "compileall", "-q", "src"],
    ["pytest", "-q", *workers, "--cov-report=term:skip-covered", *sys.argv[1:]],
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
