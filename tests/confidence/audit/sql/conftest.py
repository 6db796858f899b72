import csv
import sqlite3
from pathlib import Path

import duckdb
import pytest
from helpers import ScriptedModel, fenced
from inputs.conftest import postgres  # noqa: F401

import workings

SHOP = (Path(__file__).parent / "shop.sql").read_text()


@pytest.fixture(scope="session")
def ask(sandbox):
    """Answer a question with one scripted program, and no repair."""

    def asking(question, code, language="sql", **data):
        model = ScriptedModel(fenced(code, language))
        solver = workings.Solver(model=model, sandbox=sandbox, language=language, repairs=0)
        return solver.ask(question, **data)

    return asking


@pytest.fixture(scope="session")
def in_sqlite(tmp_path_factory):
    path = tmp_path_factory.mktemp("sqlite") / "shop.sqlite"
    connection = sqlite3.connect(path)
    connection.executescript(SHOP)
    connection.close()
    return {"db": path}


@pytest.fixture(scope="session")
def in_duckdb(tmp_path_factory):
    path = tmp_path_factory.mktemp("duckdb") / "shop.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute(SHOP)
    return {"db": path}


@pytest.fixture(scope="session")
def in_files(in_sqlite, tmp_path_factory):
    folder, connection = tmp_path_factory.mktemp("files"), sqlite3.connect(in_sqlite["db"])
    tables = {}
    for (name,) in connection.execute("SELECT name FROM sqlite_master").fetchall():
        rows = connection.execute(f"SELECT * FROM {name}")
        with open(folder / f"{name}.csv", "w", newline="") as file:
            csv.writer(file).writerows([[column[0] for column in rows.description], *rows])
        tables[name] = workings.read_table(folder / f"{name}.csv")
    connection.close()
    return {"tables": tables}


@pytest.fixture(scope="session")
def in_postgres(postgres):  # noqa: F811
    import psycopg

    with psycopg.connect(postgres("boss"), autocommit=True) as connection:
        connection.execute("CREATE DATABASE audited")
    with psycopg.connect(postgres("boss").removesuffix("postgres") + "audited") as connection:
        connection.execute(f"{SHOP} GRANT SELECT ON ALL TABLES IN SCHEMA public TO clerk")
    return {"db": postgres("clerk").removesuffix("postgres") + "audited"}


@pytest.fixture(
    params=[
        "sqlite",
        pytest.param("files", marks=pytest.mark.slow),
        pytest.param("duckdb", marks=pytest.mark.slow),
        pytest.param("postgres", marks=pytest.mark.slow),
    ]
)
def engine(request):
    return request.param


@pytest.fixture
def shop(engine, request):
    """The arguments that give a question the shop's data, in each engine."""
    return request.getfixturevalue(f"in_{engine}")
