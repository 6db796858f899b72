"""Answers in compiled languages replay, take other inputs, and export."""

import shutil
import subprocess
import sys

import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.records.export import export
from workings.records.record import opened

PROGRAMS = {
    "gcc": (
        "c",
        """#include <stdio.h>
int main(void) {
    const double rate = 1.5;
    long long extra = 0;
    int units; fscanf(fopen("sales.csv", "r"), "units %d", &units);
    printf("%g\\n", units * rate / 4 + extra);
}""",
    ),
    "go": (
        "go",
        """package main
import ("fmt"; "os")
func main() {
    rate := 1.5
    var extra int64 = 0
    var units int
    file, _ := os.Open("sales.csv"); fmt.Fscanf(file, "units\\n%d", &units)
    fmt.Println(float64(units) * rate / 4 + float64(extra))
}""",
    ),
    "rustc": (
        "rust",
        """fn main() {
    let rate: f64 = 1.5;
    let extra = 0;
    let text = std::fs::read_to_string("sales.csv").unwrap();
    let units: f64 = text.lines().last().unwrap().parse().unwrap();
    println!("{}", units * rate / 4.0 + extra as f64);
}""",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("compiler", PROGRAMS)
def test_replay_and_export(compiler, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    language, code = PROGRAMS[compiler]
    (sales := tmp_path / "sales.csv").write_text("units\n28\n")
    model = ScriptedModel(fenced(code, language))
    answer = workings.ask("The fee?", model=model, language=language, tables={"sales": sales})
    answer.save(record := tmp_path / "fee.json")
    assert answer.value == workings.replay(record).value == 10.5
    assert workings.replay(record, set={"rate": 2, "extra": 1}).value == 15
    with pytest.raises(workings.UsageError, match="a whole number"):
        workings.replay(record, set={"extra": 0.5})
    (tmp_path / "fee.py").write_text(export(opened(record)[0], "script", tmp_path, {}))
    done = subprocess.run([sys.executable, "fee.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, sales.read_text()) == ("10.5\n", "units\n28\n"), done.stderr
