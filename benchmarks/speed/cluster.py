"""What a cluster costs for each program, beside bare Dask tasks and a sandbox on this machine.

python benchmarks/speed/cluster.py tcp://127.0.0.1:8786
"""

import argparse
import time

import distributed

import workings
from workings.integrations.dask import DaskSandbox

PROGRAMS = {
    "arithmetic": ("answer = {} * 2", 3000),
    "SymPy": ("import sympy\nanswer = sympy.diff({} * sympy.Symbol('x') ** 2).subs('x', 1)", 100),
}


def per_second(batch, count):
    batch(range(20))  # warms every worker
    started = time.perf_counter()
    assert batch(range(count)) == [2 * n for n in range(count)]
    return count / (time.perf_counter() - started)


def running(sandbox, code):
    return lambda numbers: [run.value for run in sandbox.run_many(map(code.format, numbers))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", help="a running Dask scheduler's")
    address = parser.parse_args().address
    with distributed.Client(address) as client:

        def bare(numbers):
            return client.gather([client.submit(sum, (n, n), pure=False) for n in numbers])

        print(f"bare Dask tasks: {per_second(bare, 1000):,.0f} a second")
    with workings.Sandbox() as here, DaskSandbox(address) as there:
        for name, (code, count) in PROGRAMS.items():
            alone, spread = (per_second(running(each, code), count) for each in (here, there))
            print(f"{name}: {alone:,.0f} a second here, {spread:,.0f} on the cluster", end=" ")
            print(f"({spread / alone:.2f} times)")


if __name__ == "__main__":
    main()
