"""Reading a large CSV file and answering from it, against plain pandas. Linux only.

    python benchmarks/tables.py                       # a million rows
    python benchmarks/tables.py --rows 1000000 3000000 10000000 --repeat 1
    python benchmarks/tables.py --european            # semicolons, 1.234,50 and 31.01.2025
    python benchmarks/tables.py --sql --rows 20000000 # in place, past the sandbox's memory

Each side runs in a new process. "Cold" is from that process's start to the answer, so it counts
imports and starting the sandbox; "warm" counts only reading and answering. Memory is the peak of
the sum over the process and all its descendants, with shared pages counted once (PSS).
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = """
taxed = sales["qty"] * sales["amount"] * (1 + 0.07 * (sales["taxable"] == "yes"))
answer = {region: round(total, 2) for region, total in taxed.groupby(sales["region"]).sum().items()}
"""
QUERY = "SELECT count(*) AS n, sum(qty * amount) AS total FROM sales"
SQL_MEMORY_MB = 512


def make(folder: Path, rows: int, european: bool) -> Path:
    """Write invoices with a distinct code in each row, unless they are there from before."""
    import duckdb

    path = folder / f"sales-{rows}{'-european' * european}.csv"
    day = "DATE '2025-01-01' + (hash(i, 1) % 365)::INT"
    amount = "((hash(i, 4) % 1000000)::DECIMAL(12, 2) * 0.01)::DECIMAL(12, 2)"
    if european:
        day = f"strftime({day}, '%d.%m.%Y')"
        amount = f"translate(format('{{:,.2f}}', {amount}), ',.', '.,')"
    if not path.exists():
        duckdb.execute("SET enable_progress_bar = false")
        duckdb.sql(
            f"""SELECT 'A-' || i AS invoice, {day} AS day,
                ['north', 'south', 'east', 'west'][1 + (hash(i, 2) % 4)::INT] AS region,
                1 + hash(i, 3) % 50 AS qty, {amount} AS amount,
                ['yes', 'no'][1 + (hash(i, 5) % 2)::INT] AS taxable FROM range({rows}) AS t(i)"""
        ).write_csv(str(path), sep=";" if european else ",")
    return path


def plain(path: str) -> tuple[object, float]:
    import pandas as pd

    dialect = {"sep": ";", "decimal": ",", "thousands": "."} if "european" in path else {}
    if dialect:  # or pandas would take 31.01.2025 for a number
        dialect["dtype"] = {"day": "str"}
    start = time.perf_counter()
    exec(PROGRAM, scope := {"sales": pd.read_csv(path, **dialect)})
    return scope["answer"], time.perf_counter() - start


def ours(path: str, *, warm: bool = False) -> tuple[object, float]:
    import workings

    with workings.Sandbox(timeout=120, memory_mb=8192) as sandbox:
        if warm:
            import pandas as pd

            sandbox.run("answer = 1", tables={"t": workings.read_table(pd.DataFrame({"n": [1]}))})
        start = time.perf_counter()
        run = sandbox.run(PROGRAM, tables={"sales": path})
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


def compare(path: Path, rows: int, repeat: int) -> None:
    sides = ("pandas", "workings", "workings-warm")
    rounds = [{side: measure(side, path) for side in sides} for _ in range(repeat)]
    assert all(run["answer"] == rounds[0]["pandas"]["answer"] for r in rounds for run in r.values())
    figures = {
        "cold, s": [min(each[side]["cold"] for each in rounds) for side in sides[:2]],
        "warm, s": [min(each[side]["warm"] for each in rounds) for side in sides[::2]],
        "memory, MB": [measure(side, path, memory=True)["mb"] for side in sides[:2]],
    }
    for label, (theirs, mine) in figures.items():
        print(f"{rows:>12,} {label:<11} {theirs:9.2f} {mine:9.2f} {mine / theirs:6.2f}", flush=True)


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
    parser.add_argument("--european", action="store_true")
    parser.add_argument("--sql", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the files between runs")
    parser.add_argument("--side", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side:
        print(json.dumps([*SIDES[arguments.side[0]](arguments.side[1]), time.time()]))
        return
    if not arguments.sql:
        print(f"{'rows':>12} {'':<11} {'pandas':>9} {'Workings':>9} {'ratio':>6}")
    with tempfile.TemporaryDirectory() as scratch:
        for rows in arguments.rows:
            path = make(arguments.keep or Path(scratch), rows, arguments.european)
            if arguments.sql:
                past_memory(path, rows)
            else:
                compare(path, rows, arguments.repeat)


if __name__ == "__main__":
    main()
