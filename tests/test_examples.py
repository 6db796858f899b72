import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import workings_command

EXAMPLES = Path(__file__).parent.parent / "examples"
PRINTS = {
    "agent": r"65\.40",
    "calculus": r"-2 \+ E = 0\.718282",
    "chain": "240",
    "dates": "Monday 24 April 2028",
    "invoices": r"(?s).*\d\.\d\d.*",  # tests/inputs checks its figures
    "logic_puzzle": "Di",
    "monte_carlo": r"0\.(09|10)\d*|0\.1",
    "shortest_path": "20",
    "valid_json": re.escape('{"item":"bolt","quantity":12,"total":4.2}'),
    "word_problem": re.escape("{'packs of 3': 3, 'packs of 5': 2}"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(file.stem for file in EXAMPLES.glob("*.py")))
def test_an_example_runs_and_replays_in_a_new_process(name, tmp_path):
    record = tmp_path / "record.json"
    done = subprocess.run(
        [sys.executable, EXAMPLES / f"{name}.py", record],
        env={**os.environ, "WORKINGS_MODEL": f"recorded:{EXAMPLES / 'replies' / name}.jsonl"},
        capture_output=True,
        text=True,
        cwd=tmp_path,
        check=False,
    )
    assert re.fullmatch(PRINTS[name], done.stdout.strip()), done.stdout + done.stderr
    inputs = json.loads(record.read_text())["answer"]["inputs"]
    files = [f"--file={each['name']}={next(EXAMPLES.rglob(each['source']))}" for each in inputs]
    replayed = workings_command("replay", record, *files, cwd=tmp_path, cold=True)
    assert replayed.returncode == 0, replayed.stderr
    assert "identical" in (replayed.stdout + replayed.stderr).lower()
