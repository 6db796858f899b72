import contextlib
import gc
import os
import sqlite3
import subprocess
import sys

import pytest

import workings
from workings.core.files import PrivateFolder
from workings.records import opened
from workings.records.export import export
from workings.sandbox import settled

TOTAL = "SELECT sum(n) FROM t"
IN_PYTHON = f"import sqlite3\nanswer = sqlite3.connect('app.db').execute('{TOTAL}').fetchone()[0]"
WRITER = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
for line in sys.stdin:
    db.executescript(line.removeprefix("for ever "))
    print(flush=True)
    while line.startswith("for ever "):
        db.executescript(line.removeprefix("for ever "))
db.close()
"""


@pytest.fixture
def app(tmp_path):
    """Another process has `app.db` open, with 1 in the file and 2 in its log."""
    command = [sys.executable, "-c", WRITER, tmp_path / "app.db"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as process:

        def run(sql):
            print(sql, file=process.stdin, flush=True)
            process.stdout.readline()

        run("CREATE TABLE t (n); INSERT INTO t VALUES (1); PRAGMA wal_checkpoint(TRUNCATE)")
        run("INSERT INTO t VALUES (2)")
        run.path, run.process = tmp_path / "app.db", process
        yield run
        process.kill()


def test_what_is_committed_is_read_and_nothing_is_changed(ask, app, sandbox, tmp_path):
    app("PRAGMA cache_size = 1; BEGIN; INSERT INTO t VALUES (100), (zeroblob(900000))")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert ask(TOTAL, language="sql", db=app.path)[0].value == 3
    assert ask(IN_PYTHON, files={"app.db": app.path})[0].value == 3
    assert sandbox.run(IN_PYTHON, files={"app.db": app.path}).value == 3
    with sandbox.session(files={"app.db": app.path}) as session:
        gc.collect()
        assert session.run(IN_PYTHON).value == 3
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_record_has_the_hash_of_what_was_read(ask, app, tmp_path):
    ask(TOTAL, language="sql", db=app.path)[0].save(record := tmp_path / "r.json")
    assert workings.replay(record).identical
    script = export(opened(record)[0], "script", tmp_path, {})
    assert subprocess.check_output([sys.executable, "-c", script]) == b"3\n"
    app("INSERT INTO t VALUES (4)")  # only the log changes
    with pytest.raises(workings.UsageError, match="has changed since"):
        workings.replay(record)
    ask(TOTAL, language="sql", db=app.path)[0].save(record)
    app.process.communicate()  # it closes the database, which moves the log into the file
    assert workings.replay(record).value == 7 and workings.replay(record).identical


@pytest.mark.slow
def test_a_snapshot_is_consistent_under_a_busy_writer(app):
    app(
        "CREATE TABLE a AS WITH RECURSIVE c(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM c LIMIT "
        "600) SELECT k, 0 AS n, zeroblob(3000) AS pad FROM c; PRAGMA wal_autocheckpoint = 20"
    )
    app("for ever UPDATE a SET n = n + 1 WHERE k % 50 = 0")
    for _ in range(15):
        copy = settled(app.path)
        with contextlib.closing(sqlite3.connect(copy)) as db:
            assert db.execute("SELECT count(DISTINCT n) FROM a WHERE k % 50 = 0").fetchone() == (1,)
    folder = str(copy.folder.path)
    del copy
    gc.collect()
    assert not os.path.exists(folder)


def test_only_the_folders_of_dead_owners_are_swept(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    owner = (
        "from workings.core.files import PrivateFolder\n"
        "folder = PrivateFolder('serve')\nprint(folder.path, flush=True)\ninput()"
    )
    start = {"stdin": -1, "stdout": -1, "text": True, "env": os.environ | {"TMPDIR": str(tmp_path)}}
    with (
        subprocess.Popen([sys.executable, "-c", owner], **start) as live,
        subprocess.Popen([sys.executable, "-c", owner], **start) as dead,
    ):
        kept, left = (each.stdout.readline().strip() for each in (live, dead))
        dead.kill()
        dead.wait()
        (stranger := tmp_path / "workings-serve-notes").mkdir()
        (elsewhere := tmp_path / "elsewhere").mkdir()
        (elsewhere / ".workings-owned").touch()
        (tmp_path / "workings-link").symlink_to(elsewhere)
        mine = PrivateFolder("serve")
        PrivateFolder("serve").close()
        assert os.path.exists(kept) and mine.path.exists() and not os.path.exists(left)
        assert stranger.exists() and os.listdir(elsewhere) == [".workings-owned"]
        live.communicate("\n")
