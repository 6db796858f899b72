"""The time that the audit adds to reading a file and answering a question about it.

    python benchmarks/audit_speed.py [--rows 100000 1000000]

Each figure is the median of a few runs in a warm sandbox, with the audit off and on in turn. The
model is scripted, so its time is in neither.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import duckdb

import workings
from workings.extend import Completion

ORDERS = """
    SELECT 'A-' || i AS order_no, hash(i, 0) % 5000 AS customer_id,
        DATE '2025-01-01' + (hash(i, 1) % 365)::INT AS day,
        ['north', 'south', 'east', 'west'][1 + (hash(i, 2) % 4)::INT] AS region,
        1 + hash(i, 3) % 50 AS qty, ((hash(i, 4) % 1000000) * 0.01)::DECIMAL(12, 2) AS amount
    FROM range({rows}) AS t(i)"""
CUSTOMERS = """
    SELECT i AS customer_id, ['public', 'private'][1 + (i % 2)::INT] AS segment
    FROM range(4900) AS t(i)"""
PROGRAMS = {
    "filter and sum": (
        "python",
        'north = orders[orders["region"] == "north"]\n'
        'answer = round_money((north["qty"] * north["amount"]).sum())',
    ),
    "group and rank": ("python", 'answer = orders.groupby("region")["amount"].sum().idxmax()'),
    "join, with a finding": (
        "python",
        'both = orders.merge(customers, on="customer_id")\n'
        'answer = round_money(both[both["segment"] != "public"]["amount"].sum())',
    ),
    "SQL filter and sum": ("sql", "SELECT sum(qty * amount) FROM orders WHERE region = 'north'"),
    "SQL join, with a finding": (
        "sql",
        "SELECT sum(amount) FROM orders JOIN customers USING (customer_id)",
    ),
}


class Scripted:
    name = "scripted"

    def __init__(self, language, code):
        self._reply = f"```{language}\n{code}\n```"

    async def complete(self, request, on_text=None):
        return Completion(self._reply)


def seconds(sandbox, language, code, tables, *, audit):
    options = {"language": language, "sandbox": sandbox, "repairs": 0, "audit": audit}
    start = time.perf_counter()
    answer = workings.ask(
        "What is the total?", model=Scripted(language, code), tables=tables, **options
    )
    assert answer.status == "answered", answer.error
    assert not any("Could not be tried" in each for each in answer.evidence), answer.evidence
    return time.perf_counter() - start


def report(sizes=(100_000, 1_000_000), repeats=3):
    duckdb.execute("SET enable_progress_bar = false")
    print(f"{'rows':>9}  {'program':<26}{'without':>9}{'adds':>9}{'share':>7}")
    with tempfile.TemporaryDirectory() as folder, workings.Sandbox(timeout=60) as sandbox:
        files = {name: Path(folder, f"{name}.csv") for name in ("orders", "customers")}
        duckdb.sql(CUSTOMERS).write_csv(str(files["customers"]))
        for rows in sizes:
            duckdb.sql(ORDERS.format(rows=rows)).write_csv(str(files["orders"]))
            for name, (language, code) in PROGRAMS.items():
                tables = {table: path for table, path in files.items() if table in code}
                runs = [
                    [seconds(sandbox, language, code, tables, audit=on) for on in (False, True)]
                    for _ in range(repeats + 1)
                ][1:]
                off, on = map(statistics.median, zip(*runs, strict=True))
                print(f"{rows:>9,}  {name:<26}{off:>7.2f} s{on - off:>7.2f} s{on / off - 1:>7.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    report(parser.parse_args().rows)
