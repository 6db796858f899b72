import json

import pytest
from helpers import workings_command


def test_run_shows_output_then_value_and_saves_files(tmp_path):
    (tmp_path / "sales.csv").write_text("units\n3\n4\n")
    code = "print(input(), '\\x1b[2J')\nsales.to_csv('copy.csv')\nanswer = sales['units'].sum()"
    (tmp_path / "total.py").write_text(code)
    done = workings_command("run", "total.py", "--file", "sales.csv", stdin="hi", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "hi \\x1b[2J\n7\n")
    assert (tmp_path / "workings-output" / "copy.csv").exists()


def test_run_picks_the_language_and_gives_json(tmp_path):
    (tmp_path / "a.js").write_text("6 * 7")
    run = json.loads(workings_command("run", tmp_path / "a.js", "--json").stdout)
    assert (run["status"], run["value"], run["text"]) == ("ok", 42, "42")


def test_run_fails_clearly():
    done = workings_command("run", "-", stdin="1 / 0")
    assert (done.returncode, done.stdout) == (1, "")
    assert "ZeroDivisionError" in done.stderr
    assert workings_command("run", "no-such-file.py").returncode == 2


@pytest.mark.slow
def test_doctor():
    done = workings_command("doctor", "--json", cold=True)
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"]) == (0, True)
    assert {"state": "ok", "name": "a program can't read a host file", "detail": ""} in report[
        "sandbox"
    ]
    assert [check["state"] for check in report["languages"][:4]] == ["ok"] * 4
    assert all(report[section] for section in ("backends", "model", "extras"))
