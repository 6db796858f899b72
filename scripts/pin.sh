#!/bin/sh
# Writes requirements/ from pyproject.toml. It needs uv. Add --upgrade to take newer versions.
set -eu
cd "$(dirname "$0")/.."
pin() { uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate "$@"; }
pin --extra charts --extra mcp --extra monty --extra postgres --group dev -o requirements/test.txt "$@"
pin --extra charts --constraint requirements/test.txt -o requirements/run.txt "$@"
