#!/usr/bin/env python3
"""Runs `workings` from this checkout, installing it into `.venv` the first time."""

import os
import subprocess
import sys

from environment import prepare

command = [str(prepare(".venv", "run.txt") / "workings"), *sys.argv[1:]]
if os.name == "nt":  # where exec would return to the shell at once
    sys.exit(subprocess.call(command))
os.execv(command[0], command)
