"""SQL in a locked engine, which is all that confines it on Windows and macOS."""

import asyncio
import contextlib
import datetime
import socket
import sqlite3
import subprocess
import sys
import time
from decimal import Decimal
from zoneinfo import ZoneInfo

import duckdb
import pandas
import psutil
import pytest

import workings


@pytest.fixture(scope="module")
def box():
    with workings.Sandbox(backend="sql", timeout=60, memory_mb=256, disk_mb=8) as sandbox:
        yield sandbox


@pytest.fixture(params=["duckdb", "sqlite"])
def database(request, tmp_path):
    path = tmp_path / f"shop.{request.param}"
    connect = duckdb.connect if request.param == "duckdb" else sqlite3.connect
    with contextlib.closing(connect(str(path))) as connection:
        connection.execute("CREATE TABLE stock AS SELECT 7 AS n")
    return path


def sql(box, code, **options):
    return box.run(code, language="sql", **options)


def test_values_are_exact_and_the_level_is_honest(box):
    run = sql(
        box, "SELECT sum(n)::DECIMAL(9, 2) FROM t", tables={"t": pandas.DataFrame({"n": [1]})}
    )
    assert run.value == Decimal("1.00")
    assert run.isolation.level == "interpreter"
    assert "not the operating system" in run.isolation.gaps[0]


@pytest.mark.parametrize("language", ["python", "javascript", "bash"])
def test_other_languages_are_refused_by_name(box, language):
    with pytest.raises(workings.UsageError, match=f"sql backend can't run {language}.*monty"):
        box.run("1", language=language)


def test_duckdb_reaches_no_other_file_setting_or_socket(box, tmp_path):
    (canary := tmp_path / "canary.csv").write_text("secret\nsecret\n")
    made = tmp_path / "made"
    with socket.create_server(("127.0.0.1", 0)) as listener, box.session(language="sql") as session:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        for code in (
            f"FROM '{canary}'",
            f"FROM read_text('{canary}')",
            f"FROM read_text('.spill/{'../' * 9}{canary}')",
            f"FROM glob('{tmp_path}/*')",
            f"COPY (SELECT 1) TO '{made}'",
            f"EXPLAIN ANALYZE COPY (SELECT 1) TO '{canary}'",
            f"ATTACH '{made}' AS other",
            f"EXPORT DATABASE '{made}'",
            f"PRAGMA enable_profiling; PRAGMA profiling_output = '{made}'; SELECT 1",
            f"FROM read_csv('{address}/a.csv')",
            f"INSTALL httpfs FROM '{address}'",
            f"LOAD '{made}.duckdb_extension'",
            "SELECT getenv('PATH')",
            "SET enable_external_access = true",
            "SET lock_configuration = false",
            "RESET memory_limit",
            f"SET allowed_directories = ['{tmp_path}']",
        ):
            run = session.run(code)
            assert run.status != "ok" and "secret" not in run.error, code
        # These take a path, but only write to it later.
        for name, options in (
            ("enable_logging", f"storage = 'file', storage_path = '{made}'"),
            ("enable_profiling", f"save_location = '{made}.json', format = 'json'"),
        ):
            session.run(f"FROM {name}({options}); SELECT 1; SELECT 2")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert list(tmp_path.iterdir()) == [canary] and canary.read_text() == "secret\nsecret\n"


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_sqlite_reaches_no_other_file(box, database, tmp_path):
    for code in (
        f"ATTACH '{tmp_path}/made' AS other",
        f"VACUUM INTO '{tmp_path}/made'",
        f"PRAGMA temp_store_directory = '{tmp_path}'",
        f"SELECT load_extension('{tmp_path}/made')",
    ):
        assert sql(box, code, files={"shop.db": database}).status == "denied", code
    assert list(tmp_path.iterdir()) == [database]


def test_a_database_is_never_changed_for_the_user_or_for_the_next_run(box, database):
    before, files = database.read_bytes(), {"shop.db": database}
    assert sql(box, "DELETE FROM stock", files=files).status == "denied"
    sql(box, "COPY (SELECT 1) TO 'shop.db' (FORMAT csv, USE_TMP_FILE false)", files=files)
    assert sql(box, "SELECT n FROM stock", files=files).value == 7
    assert database.read_bytes() == before
    assert sql(box, "SELECT n FROM stock").status == "runtime_error"


def test_a_given_file_can_be_read_and_is_copied_again_when_it_changes(box, tmp_path):
    path = tmp_path / "a.csv"
    for number in (1, 22):
        path.write_text(f"n\n{number}\n")
        assert sql(box, "SELECT n FROM 'a.csv'", files={"a.csv": path}).value == number


def test_a_run_leaves_nothing_for_the_next(box):
    sql(box, "CREATE TABLE left_behind AS SELECT 1; SET VARIABLE x = 1")
    assert sql(box, "FROM left_behind").status == "runtime_error"
    assert sql(box, "SELECT getvariable('x') IS NULL").value is True


@pytest.mark.slow
def test_a_session_keeps_good_cells_and_undoes_the_rest(box):
    endless = "SELECT count(*) FROM range(100000000000) WHERE range::TEXT = 'x'"
    with box.session(language="sql") as session:
        session.run("CREATE TABLE t AS SELECT 1 AS n")
        for code, status, timeout in [
            ("INSERT INTO t VALUES (2); SELECT missing", "runtime_error", None),
            (f"INSERT INTO t VALUES (3); {endless}", "timeout", 0.3),
            ("SELECT length(repeat('x', 600000000))", "memory", None),
        ]:
            assert session.run(code, timeout=timeout).status == status
            assert session.run("SELECT sum(n) FROM t").value == 1


@pytest.mark.slow
async def test_cancelling_ends_the_query(box):
    async with box.session(language="sql") as session:
        await session.run_async("CREATE TABLE t AS SELECT 1 AS n")
        cell = asyncio.create_task(session.run_async("DROP TABLE t; SELECT sleep_ms(50000)"))
        await asyncio.sleep(0.3)
        cell.cancel()
        assert (await session.run_async("FROM t")).value == 1


def test_the_seed_and_the_clock_are_the_runs_own(box):
    now = datetime.datetime(2001, 2, 3, 23, tzinfo=ZoneInfo("America/New_York"))
    code = "SELECT concat_ws(' ', today(), hour(now()), random())"
    first, second = (sql(box, code, seed=7, now=now).value for _ in range(2))
    assert first == second and first.startswith("2001-02-03 23 0.")


@pytest.mark.slow
def test_a_busy_engine_ends_when_the_host_is_killed():
    program = """
import workings
box = workings.Sandbox(backend="sql", timeout=60)
print(box.run("SELECT 1", language="sql").value, flush=True)
box.run("SELECT sleep_ms(50000)", language="sql")"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as host:
        assert host.stdout.readline() == b"1\n"
        (engine,) = psutil.Process(host.pid).children()
        time.sleep(0.2)
        host.kill()
    with contextlib.suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 30
        while engine.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
