"""A sandbox that runs each program once, for benchmarks that meet the same ones many times."""

import hashlib
import json
from pathlib import Path
from typing import Any

import platformdirs

import workings
from workings.core.runs import Run
from workings.core.stored import STEPS_VERSION, from_json, to_json

CACHE = platformdirs.user_cache_path("workings") / "confidence-benchmark"


class RememberingSandbox(workings.Sandbox):
    """Keeps its runs in a file. Delete the file to run the programs again."""

    def __init__(self, folder: Path, name: str, **limits: Any) -> None:
        super().__init__(**limits)
        folder.mkdir(parents=True, exist_ok=True)
        self._file = folder / f"{name}.v{STEPS_VERSION}.jsonl"
        self._kept = dict(read_lines(self._file))

    async def run_async(self, code: str, **options: Any) -> Run:
        key = hashlib.sha256(repr((code, options.get("variables"))).encode()).hexdigest()
        if key not in self._kept:
            self._kept[key] = to_json(await super().run_async(code, **options))
            add_line(self._file, [key, self._kept[key]])
        return from_json(Run, self._kept[key])


def read_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def add_line(path: Path, data: Any) -> None:
    with path.open("a") as file:
        file.write(json.dumps(data) + "\n")
