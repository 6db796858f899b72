"""Each sandbox backend's median time for one program, as a ratio to the native backend's.

Run it with `python benchmarks/backends.py`. A backend that is missing is named and left out.
"""

import argparse
import contextlib
import statistics
import time

import workings

PROGRAMS = {
    "arithmetic": "price = 19.99\nanswer = round(price * 12 * 1.07, 2)",
    "SymPy": "import sympy\nx = sympy.Symbol('x')\nanswer = sympy.solve(3 * x - 7, x)[0]",
}
PAUSE_SECONDS = 0.05  # one backend's clearing up must not fall in the next one's turn


def timed(sandbox: workings.Sandbox, code: str) -> float | None:
    """Milliseconds for one run, or None if the backend can't run it."""
    started = time.perf_counter()
    run = sandbox.run(code)
    return 1000 * (time.perf_counter() - started) if run.has_value else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    runs = parser.parse_args().runs
    with contextlib.ExitStack() as stack:
        sandboxes = {}
        for name in ("native", "gvisor", "container", "monty"):
            sandbox = stack.enter_context(workings.Sandbox(backend=name, workers=1))
            try:
                print(f"{name}: first result after {timed(sandbox, '1'):.0f} ms")
                sandboxes[name] = sandbox
            except workings.UnavailableError as error:
                print(f"{name}: {error}")
        for title, code in PROGRAMS.items():
            times = {name: [] for name, sandbox in sandboxes.items() if timed(sandbox, code)}
            for _ in range(runs):
                for name, taken in times.items():
                    time.sleep(PAUSE_SECONDS)
                    taken.append(timed(sandboxes[name], code))
            medians = {name: statistics.median(taken) for name, taken in times.items()}
            for name, median in medians.items():
                ratio = median / medians.get("native", float("nan"))
                print(f"{title}, {name}: p50 {median:.2f} ms, {ratio:.1f}× native", flush=True)


if __name__ == "__main__":
    main()
