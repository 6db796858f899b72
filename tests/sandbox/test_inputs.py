import sqlite3
import subprocess
import sys
from fractions import Fraction

import pandas as pd
import pytest

import workings


@pytest.mark.parametrize(
    "read", ["sys.stdin.read()", "open(0).read()", "open('/dev/stdin').read()"]
)
def test_standard_input(sandbox, read):
    text = "é\n" * 100_000
    assert sandbox.run(f"import sys\n{read}", stdin=text).value == text


def test_tables_and_variables(sandbox, tmp_path):
    (tmp_path / "parts.csv").write_text("part;kg\nbolt;1,25\nbeam;10,50\n")
    tables = {"parts": tmp_path / "parts.csv", "big": pd.DataFrame({"n": range(300_000)})}
    code = "parts['kg'].sum(), len(big) * share"
    run = sandbox.run(code, tables=tables, variables={"share": Fraction(1, 7)})
    assert run.value == (11.75, Fraction(300_000, 7))


def test_a_database_larger_than_memory_and_disk_is_opened_in_place(tmp_path):
    path = tmp_path / "shop.db"
    with sqlite3.connect(path) as database:
        database.executescript("CREATE TABLE t(n); INSERT INTO t VALUES (5)")
    with path.open("ab") as file:
        file.truncate(2**30)
    code = "import sqlite3\nsqlite3.connect('shop.db').execute('SELECT n FROM t').fetchone()[0]"
    with workings.Sandbox(memory_mb=64, disk_mb=1) as sandbox:
        assert sandbox.run(code, files={"shop.db": path}).value == 5


def test_new_files_come_back_but_links_and_odd_names_do_not(sandbox):
    code = r"""import os
os.mkdir('out')
report = open('out/report.csv', 'w')
report.write('never closed')
os.symlink('given.txt', 'link')
os.symlink('/', 'root')
for name in ('a\\..\\b', 'bell\a', b'\xff'):
    open(name, 'w').close()
"""
    run = sandbox.run(code, files={"given.txt": b"x"})
    (report,) = run.artifacts
    assert (report.name, report.media_type) == ("out/report.csv", "text/csv")
    assert report.data == b"never closed"
    assert "3 files or figures were left out" in run.stderr


@pytest.mark.slow
def test_figures_come_back_once(sandbox):
    pytest.importorskip("matplotlib")
    code = "plt.plot([1])\nplt.savefig('saved.svg')\nplt.figure()\nplt.show()\nplt.plot([2])"
    run = sandbox.run(code, timeout=60)
    assert [each.name for each in run.artifacts] == ["saved.svg", "figure-1.png"]
    assert run.artifacts[1].data.startswith(b"\x89PNG")
    assert (run.has_value, run.stderr) == (False, "")


def test_the_users_own_environment(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "theirs.py").write_text("VALUE = 9")
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "editable.py").touch()
    (packages / "editable.pth").write_text(str(tmp_path / "project"))
    with workings.Sandbox(python=tmp_path / "env") as sandbox:
        assert sandbox.run("import theirs\ntheirs.VALUE").value == 9
        assert sandbox.run("import editable").error_type == "ModuleNotFoundError"


def test_preloading():
    with workings.Sandbox(preload=["wave"]) as sandbox:
        assert sandbox.run("import sys\n'wave' in sys.modules").value is True
    with (
        workings.Sandbox(backend="native", preload=["no_such_module"]) as sandbox,
        pytest.raises(workings.SandboxUnavailableError, match="no_such_module"),
    ):
        sandbox.run("1")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"language": "pyton"}, "Did you mean 'python'"),
        ({"timout": 1}, "Did you mean 'timeout'"),
        ({"timeout": 0}, "timeout must be"),
        ({"seed": -1}, "seed must be"),
        ({"now": "today"}, "now must be"),
        ({"value_from": "a.b"}, "value_from must be"),
        ({"files": {"../up": b""}}, "can't name a file"),
        ({"files": {"a": b"", "a/b": b""}}, "inside another"),
        ({"files": {"a": "no/such/file"}}, "No such file"),
        ({"files": {"a": "."}}, "not a plain file"),
        ({"tables": {"a": [1]}}, "must be a pandas DataFrame"),
        ({"variables": {"a b": 1}}, "variable's name"),
        ({"language": "bash", "tools": [len]}, "can't call tools"),
    ],
)
def test_bad_options_are_named(sandbox, options, words):
    with pytest.raises(workings.UsageError, match=words):
        sandbox.run("1", **options)


@pytest.mark.parametrize(
    "settings",
    [{"memory_mb": 0}, {"workers": 0}, {"backend": "nativ"}, {"require": "all"}, {"python": "/no"}],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(workings.UsageError):
        workings.Sandbox(**settings).run("1")
