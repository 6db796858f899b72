"""Each sandbox backend's median time for one program, as a ratio to the native backend's.

Run it with `python benchmarks/speed/backends.py`. A backend that is missing is named and left out.
Those that reach a service are measured only when named, as in `backends.py native e2b`.
With `--stand-ins` they reach the tests' stand-ins on loopback, which shows only our own overhead.
"""

import argparse
import contextlib
import runpy
import statistics
import time
from pathlib import Path

import workings

PROGRAMS = {
    "arithmetic": "price = 19.99\nanswer = round(price * 12 * 1.07, 2)",
    "SymPy": "import sympy\nx = sympy.Symbol('x')\nanswer = sympy.solve(3 * x - 7, x)[0]",
}
LOCAL = ("native", "gvisor", "container", "monty", "microvm")
HOSTED = ("jupyter", "lambda", "e2b", "piston")
PAUSE_SECONDS = 0.05  # one backend's clearing up must not fall in the next one's turn


def timed(sandbox: workings.Sandbox, code: str) -> float | None:
    """Milliseconds for one run, or None if the backend can't run it."""
    started = time.perf_counter()
    run = sandbox.run(code)
    return 1000 * (time.perf_counter() - started) if run.has_value else None


def start_stand_ins(stack: contextlib.ExitStack) -> None:
    services = runpy.run_path(str(Path(__file__).parents[2] / "tests" / "services.py"))
    for service in (services["aws_lambda"](), services["e2b"](), services["piston"](seconds=60)):
        stack.enter_context(services["pointed_at"](service))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--stand-ins", action="store_true")
    parser.add_argument("backends", nargs="*")
    given = parser.parse_args()
    with contextlib.ExitStack() as stack:
        sandboxes = {}
        if given.stand_ins:
            start_stand_ins(stack)
        for name in given.backends or (LOCAL + HOSTED if given.stand_ins else LOCAL):
            sandbox = stack.enter_context(workings.Sandbox(backend=name, workers=1))
            try:
                print(f"{name}: first result after {timed(sandbox, '1'):.0f} ms")
                sandboxes[name] = sandbox
            except workings.WorkingsError as error:
                print(f"{name}: {error}")
        for title, code in PROGRAMS.items():
            times = {name: [] for name, sandbox in sandboxes.items() if timed(sandbox, code)}
            for _ in range(given.runs):
                for name, taken in times.items():
                    time.sleep(PAUSE_SECONDS)
                    taken.append(timed(sandboxes[name], code))
            medians = {name: statistics.median(taken) for name, taken in times.items()}
            for name, median in medians.items():
                ratio = median / medians.get("native", float("nan"))
                print(f"{title}, {name}: p50 {median:.2f} ms, {ratio:.1f}× native", flush=True)


if __name__ == "__main__":
    main()
