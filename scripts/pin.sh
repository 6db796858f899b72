#!/bin/sh
# Writes requirements/ from pyproject.toml. It needs uv. Add --upgrade to take newer versions.
set -eu
cd "$(dirname "$0")/.."
pin() { uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate "$@"; }
pin --all-extras --group dev -o requirements/test.txt "$@"
# PyTorch pins its own GPU libraries, and its CPU build needs none of them.
sed -i.all -E '/^(nvidia-|cuda-|triton=)/d' requirements/test.txt && rm requirements/test.txt.all
pin --extra charts --extra server --constraint requirements/test.txt -o requirements/run.txt "$@"
