"""Reading a large CSV file and answering from it, against plain pandas. Linux only.

    python benchmarks/speed/tables.py                       # a million rows of each shape
    python benchmarks/speed/tables.py --shape numbers --rows 1000000 10000000 --repeat 1
    python benchmarks/speed/tables.py --sql --rows 20000000 # in place, past the sandbox's memory

Each side runs in a new process. "Cold" is from that process's start to the answer, so it counts
imports and starting the sandbox; "warm" counts only reading and answering. Memory is the peak of
the sum over the process and all its descendants, with shared pages counted once (PSS).
"Read" is the processor time of `read_table` alone against that of `read_csv`. Run it without
pyarrow, which a base install lacks.
"""

import argparse
import contextlib
import itertools
import json
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

DAY = "DATE '2025-01-01' + (hash(i, 1) % 365)::INT"
MOMENT = "TIMESTAMP '2025-01-01' + to_microseconds((hash(i, 1) % 31536000000000)::BIGINT)"
REGION = "['north', 'south', 'east', 'west'][1 + (hash(i, 2) % 4)::INT] AS region"
QTY = "1 + hash(i, 3) % 50 AS qty"
AMOUNT = "((hash(i, 4) % 1000000)::DECIMAL(12, 2) * 0.01)::DECIMAL(12, 2)"
TAXABLE = "['yes', 'no'][1 + (hash(i, 5) % 2)::INT] AS taxable"
SALE = f"{REGION}, {QTY}, {AMOUNT} AS amount"
SHAPES = {
    "invoices": f"'A-' || i AS invoice, {DAY} AS day, {SALE}, {TAXABLE}",
    "european": f"""'A-' || i AS invoice, strftime({DAY}, '%d.%m.%Y') AS day, {REGION}, {QTY},
        translate(format('{{:,.2f}}', {AMOUNT}), ',.', '.,') AS amount, {TAXABLE}""",
    "numbers": f"""i AS id, {QTY}, {AMOUNT} AS amount, hash(i, 6) % 100000 AS visits,
        ((hash(i, 7) % 2000001)::INT - 1000000) / 10000 AS x, hash(i, 8) % 1000 / 1000 AS share""",
    "floats": f"""{QTY}, hash(i, 4) / 2 ** 54 AS amount, hash(i, 6) / 2 ** 64 AS x,
        hash(i, 7) / 2 ** 63 - 1 AS y""",
    "timestamps": f"strftime({MOMENT}, '%Y-%m-%d %H:%M:%S') AS moment, {SALE}",
    "microseconds": f"strftime({MOMENT}, '%Y-%m-%dT%H:%M:%S.%fZ') AS moment, {SALE}",
    "us-times": f"strftime({MOMENT}, '%-m/%-d/%Y %-I:%M %p') AS moment, {SALE}",
}
TAXED = """
taxed = sales["qty"] * sales["amount"] * (1 + 0.07 * (sales["taxable"] == "yes"))
answer = {region: round(total, 2) for region, total in taxed.groupby(sales["region"]).sum().items()}
"""
SUMMED = 'answer = round(float((sales["qty"] * sales["amount"]).sum()), 2)'
QUERY = "SELECT count(*) AS n, sum(qty * amount) AS total FROM sales"
SQL_MEMORY_MB = 512


def make(folder: Path, shape: str, rows: int) -> Path:
    """Write a file of this shape, unless it is there from before."""
    import duckdb

    path = folder / f"{shape}-{rows}.csv"
    if not path.exists():
        duckdb.execute("SET enable_progress_bar = false")
        table = duckdb.sql(f"SELECT {SHAPES[shape]} FROM range({rows}) AS t(i)")
        table.write_csv(str(path), sep=";" if shape == "european" else ",")
    return path


def program(path: str) -> str:
    return TAXED if Path(path).name.startswith(("invoices", "european")) else SUMMED


def read_csv(path: str) -> object:
    import pandas as pd

    if not Path(path).name.startswith("european"):
        return pd.read_csv(path)
    # Without its type, pandas would take 31.01.2025 for a number.
    return pd.read_csv(path, sep=";", decimal=",", thousands=".", dtype={"day": "str"})


def plain(path: str) -> tuple[object, float]:
    import pandas  # noqa: F401

    start = time.perf_counter()
    exec(program(path), scope := {"sales": read_csv(path)})
    return scope["answer"], time.perf_counter() - start


def reading(path: str, *, theirs: bool) -> tuple[object, float]:
    from workings import read_table

    read = read_csv if theirs else read_table
    return None, min(timeit.repeat(lambda: read(path), timer=time.process_time, number=1, repeat=3))


def ours(path: str, *, warm: bool = False) -> tuple[object, float]:
    import workings

    with workings.Sandbox(timeout=120, memory_mb=8192) as sandbox:
        if warm:
            import pandas as pd

            sandbox.run("answer = 1", tables={"t": workings.read_table(pd.DataFrame({"n": [1]}))})
        start = time.perf_counter()
        run = sandbox.run(program(path), tables={"sales": path})
        assert run.status == "ok", run.error
        return run.value, time.perf_counter() - start


def in_place(path: str) -> tuple[object, float]:
    import workings
    from workings.tables import open_large

    start = time.perf_counter()
    view = open_large(path, name="sales").view("sales.csv")
    with workings.Sandbox(timeout=300, memory_mb=SQL_MEMORY_MB) as sandbox:
        run = sandbox.run(f"{view}; {QUERY}", language="sql", files={"sales.csv": path})
    assert run.status == "ok", run.error
    return [str(cell) for cell in run.value.iloc[0]], time.perf_counter() - start


def plain_sql(path: str) -> tuple[object, float]:
    import duckdb

    start = time.perf_counter()
    duckdb.execute("SET enable_progress_bar = false")
    source = f"read_csv('{path}', types = {{'amount': 'DECIMAL(18, 4)'}})"
    (row,) = duckdb.sql(f"WITH sales AS (FROM {source}) {QUERY}").fetchall()
    return [str(cell) for cell in row], time.perf_counter() - start


SIDES = {
    "pandas": plain,
    "workings": ours,
    "workings-warm": lambda path: ours(path, warm=True),
    "read_csv": lambda path: reading(path, theirs=True),
    "read_table": lambda path: reading(path, theirs=False),
    "duckdb": plain_sql,
    "in-place": in_place,
}


def tree_mb(pid: int) -> float:
    total = 0.0
    with contextlib.suppress(OSError, IndexError):
        total = (
            int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
        )
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(tree_mb(int(child)) for child in children.read_text().split())
    return total


def measure(side: str, path: Path, *, memory: bool = False) -> dict:
    """Run one side. Watching memory slows it, so runs that are timed aren't watched."""
    command = [sys.executable, __file__, "--side", side, str(path)]
    start, peak = time.time(), 0.0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while memory and process.poll() is None:
            peak = max(peak, tree_mb(process.pid))
            time.sleep(0.005)
        answer, warm, end = json.loads(process.stdout.read())
    return {"answer": answer, "warm": warm, "cold": end - start, "mb": peak}


def compare(path: Path, shape: str, rows: int, repeat: int) -> None:
    sides = ("pandas", "workings", "workings-warm")
    rounds = [{side: measure(side, path) for side in sides} for _ in range(repeat)]
    assert all(run["answer"] == rounds[0]["pandas"]["answer"] for r in rounds for run in r.values())
    figures = {
        "read, CPU s": [measure(side, path)["warm"] for side in ("read_csv", "read_table")],
        "cold, s": [min(each[side]["cold"] for each in rounds) for side in sides[:2]],
        "warm, s": [min(each[side]["warm"] for each in rounds) for side in sides[::2]],
        "memory, MB": [measure(side, path, memory=True)["mb"] for side in sides[:2]],
    }
    for label, (theirs, mine) in figures.items():
        figure = f"{theirs:9.2f} {mine:9.2f} {mine / theirs:6.2f}"
        print(f"{shape:<12} {rows:>12,} {label:<11} {figure}", flush=True)


def past_memory(path: Path, rows: int) -> None:
    theirs, mine = (measure(side, path, memory=True) for side in ("duckdb", "in-place"))
    assert theirs["answer"] == mine["answer"], (theirs, mine)
    print(
        f"{rows:,} rows, {path.stat().st_size / 2**20:,.0f} MB, sandbox of {SQL_MEMORY_MB} MB: "
        f"{mine['warm']:.1f} s and {mine['mb']:.0f} MB in all, with the same sum as plain DuckDB "
        f"({theirs['warm']:.1f} s)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000])
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--shape", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--sql", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the files between runs")
    parser.add_argument("--side", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side:
        print(json.dumps([*SIDES[arguments.side[0]](arguments.side[1]), time.time()]))
        return
    if not arguments.sql:
        print(f"{'':<12} {'rows':>12} {'':<11} {'pandas':>9} {'Workings':>9} {'ratio':>6}")
    with tempfile.TemporaryDirectory() as scratch:
        shapes = ["invoices"] if arguments.sql else arguments.shape
        for shape, rows in itertools.product(shapes, arguments.rows):
            path = make(arguments.keep or Path(scratch), shape, rows)
            if arguments.sql:
                past_memory(path, rows)
            else:
                compare(path, shape, rows, arguments.repeat)


if __name__ == "__main__":
    main()
