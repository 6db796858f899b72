import glob
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time

import duckdb
import pytest
from helpers import ScriptedModel, fenced

import workings

SHOP = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE orders (
    customer_id INTEGER REFERENCES customers (id), state TEXT, amount DECIMAL(10, 2));
INSERT INTO customers VALUES (1, 'Ada'), (2, 'Bo');
INSERT INTO orders VALUES (1, 'paid', 10.25), (1, 'open', 0.50), (2, 'paid', 4.50);
"""


@pytest.fixture
def ask(sandbox):
    """Ask with scripted programs. Returns the answer, and all that the model was sent."""

    def asking(*programs, language="python", settings=None, **options):
        model = ScriptedModel(*(fenced(code, language) for code in programs))
        solver = workings.Solver(model=model, sandbox=sandbox, language=language, **settings or {})
        answer = solver.ask("What does the data come to?", **options)
        sent = (message.content for request in model.requests for message in request.messages)
        return answer, "\n".join(sent)

    return asking


@pytest.fixture
def csv(tmp_path):
    def write(text, name="data.csv", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def sqlite_shop(tmp_path_factory):
    path = tmp_path_factory.mktemp("sqlite") / "my shop.db"
    connection = sqlite3.connect(path)
    connection.executescript(SHOP)
    connection.close()
    return path


@pytest.fixture(scope="session")
def duckdb_shop(tmp_path_factory):
    path = tmp_path_factory.mktemp("duckdb") / "my shop.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute(SHOP)
    return path


@pytest.fixture(scope="session")
def postgres():
    """A server of our own on loopback. Gives the URL for a role."""
    psycopg = pytest.importorskip("psycopg")
    initdb = max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=shutil.which("initdb"))
    if not initdb:
        pytest.skip("needs PostgreSQL's server programs")
    user = "postgres" if os.getuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        if user:
            shutil.chown(folder, user)
        quietly = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        with open(f"{folder}/password", "w") as file:
            file.write("s3cret-boss")
        os.chmod(f"{folder}/password", 0o644)
        made = ["-U", "boss", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync"]
        subprocess.run([initdb, "--no-locale", *made, "data"], check=True, **quietly)
        program = os.path.join(os.path.dirname(initdb), "postgres")
        listening = ["-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        server = subprocess.Popen(
            [program, "-D", "data", *listening], stderr=subprocess.DEVNULL, **quietly
        )

        def url(role):
            return f"postgresql://{role}:s3cret-{role}@127.0.0.1:{port}/postgres"

        try:
            with _connect_when_up(psycopg, url("boss")) as connection:
                connection.execute(
                    f"""{SHOP}
                    CREATE TABLE salaries (amount INTEGER);
                    CREATE SEQUENCE tickets;
                    CREATE ROLE clerk LOGIN PASSWORD 's3cret-clerk';
                    GRANT ALL ON customers, orders, tickets TO clerk;
                    CREATE ROLE deputy LOGIN NOINHERIT PASSWORD 's3cret-deputy' IN ROLE boss;"""
                )
            yield url
        finally:
            server.terminate()
            server.wait()


def _connect_when_up(psycopg, url):
    for _ in range(300):
        try:
            return psycopg.connect(url)
        except psycopg.OperationalError:
            time.sleep(0.2)
    return psycopg.connect(url)


@pytest.fixture(
    params=["sqlite_shop", "duckdb_shop", pytest.param("postgres", marks=pytest.mark.slow)]
)
def shop(request):
    """The same small database in each engine."""
    made = request.getfixturevalue(request.param)
    return made("clerk") if callable(made) else made


@pytest.fixture
def saved(tmp_path):
    def write(name, content):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write
