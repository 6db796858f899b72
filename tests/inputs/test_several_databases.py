import sqlite3
import subprocess
import sys

import duckdb
import pytest
from helpers import workings_command

import workings
from workings.inputs import as_arguments, attach, named_apart

SHOP = "CREATE TABLE t (id INTEGER, n INTEGER); INSERT INTO t VALUES (1, 5), (2, 70);"
CRM = "CREATE TABLE t (id INTEGER, tier TEXT); INSERT INTO t VALUES (1, 'gold'), (2, 'basic');"
JOIN = "SELECT sum(n) FROM t JOIN my_crm.t AS c ON c.id = t.id WHERE tier = 'gold'"


def made(path, engine, script):
    connection = sqlite3.connect(path) if engine == "sqlite" else duckdb.connect(path)
    (connection.executescript if engine == "sqlite" else connection.execute)(script)
    connection.close()
    return path


def both(folder, first, second):
    paths = made(folder / "shop.db", first, SHOP), made(folder / "my crm.db", second, CRM)
    return as_arguments(named_apart([attach(path) for path in paths]))


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
@pytest.mark.parametrize("language", ["sql", "python"])
@pytest.mark.slow
def test_two_of_one_engine_are_joined_replayed_and_exported(ask, tmp_path, engine, language):
    code = JOIN if language == "sql" else f"answer = int(query({JOIN!r}).iloc[0, 0])"
    answer, sent = ask(code, language=language, **both(tmp_path, engine, engine))
    assert (answer.value, answer.findings) == (5, ()) and "Table my_crm.t, 2 rows" in sent
    answer.save(record := tmp_path / "r.json")
    assert workings.replay(record).identical
    later = made(tmp_path / "later.db", engine, CRM.replace("'basic'", "'Gold'"))
    assert "'Gold'" in workings.replay(record, files={"my crm.db": later}).error
    workings_command("export", record, "-o", tmp_path / "r.py")
    script = subprocess.run([sys.executable, tmp_path / "r.py"], capture_output=True, check=False)
    assert script.stdout.strip() == b"5", script.stderr


@pytest.mark.parametrize("engines", [("sqlite", "duckdb"), ("duckdb", "sqlite")])
def test_two_engines_meet_in_python(ask, tmp_path, engines):
    data = both(tmp_path, *engines)
    code = """\
tiers = query("SELECT * FROM my_crm.t WHERE tier = 'basic'", database="my_crm")
answer = query("SELECT * FROM t").merge(tiers).n.sum()"""
    answer, sent = ask(code, settings={"hide_values": True}, **data)
    assert answer.value == 70 and "database='my_crm'" in sent and "gold" not in sent
    with pytest.raises(workings.UsageError, match="two engines"):
        ask(JOIN, language="sql", **data)
