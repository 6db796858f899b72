"""How fast the sandbox runs programs, beside other ways of running them.

    python benchmarks/speed/sandbox.py [--rounds 3] [--only arithmetic,checkpoint] [--peers fork]

The peers take turns, round by round. Latency is for one program at a time, and throughput for a
batch on all cores. Some peers don't isolate, so only programs that ran cleanly in the sandbox are
used. A peer that is not installed is left out.
"""

import argparse
import contextlib
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import workings
from workings.sandbox.backends.native import NativeBackend

CORES = len(os.sched_getaffinity(0))
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "PATH": "/usr/bin:/bin"}
READABLE = [p for p in {"/usr", "/lib", "/lib64", sys.prefix, sys.base_prefix} if os.path.exists(p)]
SYMPY_PREAMBLE = """from sympy import Eq, Symbol, solve
def solve_it(equations, variables):
    found = solve(equations, variables, dict=True)
    return found[0] if found else {}
"""
FRAME = "import numpy, pandas\nframe = pandas.DataFrame(numpy.ones((1_000_000, 10)))"
PANDAS = """import pandas as pd
sales = pd.DataFrame({"region": ["north", "south", "east", "west"] * 250, "units": range(1000)})
sales["revenue"] = sales["units"] * 2.5
answer = float(sales[sales["units"] > 100].groupby("region")["revenue"].sum().max())
"""
# The least that can run a program in a fresh state: no guard, no limit, no host to report to.
BARE_FORK = """
import gc, json, os, sys, time
exec(sys.argv[1])
gc.freeze()
for line in sys.stdin:
    seconds = []
    for code in json.loads(line):
        started = time.perf_counter()
        result, sink = os.pipe()
        if not (child := os.fork()):
            names = {}
            exec(code, names)
            os.write(sink, repr(names.get("answer")).encode())
            os._exit(0)
        os.close(sink)
        assert os.read(result, 65536)
        os.close(result)
        os.waitpid(child, 0)
        seconds.append(time.perf_counter() - started)
    print(json.dumps(seconds), file=sys.stderr, flush=True)
"""


def workloads(data):
    """Each one's programs, what a warm parent imports for it, and how many make a batch."""

    def recorded(name):
        with open(data / "recorded" / name) as lines:
            return [json.loads(line) for line in lines]

    arithmetic = [row["programs"][0] + "\nanswer = ans" for row in recorded("pot_gsm8k.jsonl")]
    algebra = [row for row in recorded("codex_gsm8k_pal.jsonl") if "solve_it" in row["preamble"]]
    sympy = [SYMPY_PREAMBLE + row["programs"][0] for row in algebra]
    return {
        "arithmetic": (arithmetic[:300], "", 1500),
        "sympy": (sympy[:30], SYMPY_PREAMBLE + "solve_it(Symbol('x') - 1.5, Symbol('x'))", 60),
        "pandas": ([PANDAS], PANDAS, 100),
    }


class Peer:
    """Runs each program by `run`, on a pool of threads for a batch."""

    is_slow = False  # if so, it is given fewer programs

    def latencies(self, codes):
        return [timed(self.run, code) for code in codes]

    def batch(self, codes):
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(self.run, codes))

    def close(self):
        pass


class Workings(Peer):
    shares_processes = True

    def __init__(self, warm_up):
        backend = NativeBackend(shares_processes=self.shares_processes)
        self.sandbox = workings.Sandbox(backend=backend)
        self.close = self.sandbox.close

    def run(self, code):
        assert self.sandbox.run(code).has_value

    def batch(self, codes):
        assert all(run.has_value for run in self.sandbox.run_many(codes))


class WorkingsAlwaysForking(Workings):
    """What a program costs when it is not plain arithmetic, and so has a process to itself."""

    shares_processes = False


class BareFork(Peer):
    def __init__(self, warm_up):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        command = [sys.executable, "-c", BARE_FORK, warm_up]
        self.parents = [
            subprocess.Popen(command, **pipes, env=ONE_THREAD, text=True) for _ in range(CORES)
        ]

    def _share(self, codes, parents):
        for number, parent in enumerate(parents):
            print(json.dumps(codes[number :: len(parents)]), file=parent.stdin, flush=True)
        return [seconds for parent in parents for seconds in json.loads(parent.stderr.readline())]

    def latencies(self, codes):
        return self._share(codes, self.parents[:1])

    def batch(self, codes):
        self._share(codes, self.parents)

    def close(self):
        for parent in self.parents:
            parent.communicate()


class NewProcess(Peer):
    is_slow = True
    prefix = ()

    def __init__(self, warm_up):
        pass

    def run(self, code):
        command = [*self.prefix, sys.executable, "-I", "-c", f"{code}\nprint(answer)"]
        subprocess.run(command, capture_output=True, check=True, env=ONE_THREAD)


class Bubblewrap(NewProcess):
    prefix = (
        *("bwrap", "--unshare-all", "--die-with-parent", "--dev", "/dev", "--tmpfs", "/tmp"),
        *(word for path in READABLE for word in ("--ro-bind", path, path)),
    )


class Sandlock(NewProcess):
    def run(self, code):
        import sandlock

        readable = [*READABLE, "/dev/urandom"]
        with sandlock.Sandbox(fs_readable=readable, env=ONE_THREAD) as sandbox:
            assert sandbox.run([sys.executable, "-I", "-c", f"{code}\nprint(answer)"]).success


class Monty(Peer):
    def __init__(self, warm_up):
        from pydantic_monty import Monty

        stack = contextlib.ExitStack()
        self.pool, self.close = stack.enter_context(Monty()), stack.close

    def run(self, code):
        with self.pool.checkout() as session:
            session.feed_run(f"{code}\nanswer", print_callback=lambda *printed: None)


def installed_peers(workload):
    return {
        "workings": Workings,
        "always-fork": workload == "arithmetic" and WorkingsAlwaysForking,
        "fork": BareFork,
        "process": NewProcess,
        "bubblewrap": shutil.which("bwrap") and Bubblewrap,
        "sandlock": importlib.util.find_spec("sandlock") and Sandlock,
        "monty": workload == "arithmetic" and importlib.util.find_spec("pydantic_monty") and Monty,
    }


def timed(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def descendants(parent):
    children = []
    for listing in Path(f"/proc/{parent}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            children += map(int, listing.read_text().split())
    return {*children, *(each for child in children for each in descendants(child))}


def resident_mb(processes):
    """Their proportional set size, which counts a shared page once."""
    total = 0
    for process in processes:
        with contextlib.suppress(OSError, IndexError):
            total += int(
                Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0]
            )
    return total / 1024


def compare(workload, programs, warm_up, batch_size, options):
    with workings.Sandbox(timeout=1) as sandbox:
        runs = sandbox.run_many(programs)
    clean = [code for code, run in zip(programs, runs, strict=True) if run.has_value]
    codes = (clean * batch_size)[:batch_size]
    peers, results = {}, {}
    for name, kind in installed_peers(workload).items():
        if kind and (name == "workings" or not options.peers or name in options.peers):
            others = descendants(os.getpid())
            peers[name] = kind(warm_up)
            peers[name].batch(codes[:CORES])
            memory = resident_mb(descendants(os.getpid()) - others)
            results[name] = {"seconds": [], "rates": [], "memory": memory}
    for _ in range(options.rounds):
        for name, peer in peers.items():
            batch = codes[: batch_size // 30 * CORES] if peer.is_slow else codes
            results[name]["seconds"] += peer.latencies(batch[: len(batch) // 2])
            results[name]["rates"].append(len(batch) / timed(peer.batch, batch))
    for peer in peers.values():
        peer.close()
    report(workload, results)


def report(workload, results):
    print(
        f"\n{workload:12}   p50 ms   p99 ms  programs/s  idle MB   its p50 ÷ ours   our rate ÷ its"
    )
    median = statistics.median
    ours = results["workings"]
    for name, result in results.items():
        p50, rate = median(result["seconds"]), median(result["rates"])
        p99 = statistics.quantiles(result["seconds"], n=100, method="inclusive")[98]
        print(
            f"{name:12} {p50 * 1000:8.2f} {p99 * 1000:8.2f} {rate:11,.0f} {result['memory']:8.0f}"
            f" {p50 / median(ours['seconds']):16.2f} {median(ours['rates']) / rate:16.2f}"
        )
    if {"always-fork", "fork"} <= results.keys():
        ratio = median(results["always-fork"]["rates"]) / median(results["fork"]["rates"])
        print(f"with a process for each program, our rate ÷ a bare fork's: {ratio:.2f}")


def compare_checkpoints(rounds):
    """An empty cell is all checkpoint: cells run back to back, so none of its cost is hidden."""
    ours, theirs = [], []
    fork = BareFork(FRAME)
    with workings.Sandbox() as sandbox, sandbox.session() as session:
        assert session.run(FRAME).status == "ok"
        for _ in range(rounds):
            ours += [timed(session.run, "pass") for _ in range(100)]
            theirs += fork.latencies(["pass"] * 100)
    fork.close()
    cell, bare = statistics.median(ours) * 1000, statistics.median(theirs) * 1000
    print(f"\ncheckpoint of 80 MB: {cell:.2f} ms, bare fork {bare:.2f} ms: {cell / bare:.2f}×")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[3] / "shared/data")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="arithmetic,sympy,pandas,checkpoint")
    parser.add_argument("--peers", default="", help="by default, all that are installed")
    options = parser.parse_args()
    with workings.Sandbox() as sandbox:
        print(f"{CORES} cores; guards: {', '.join(sandbox.isolation.guards)}")
    for name, workload in workloads(options.data).items():
        if name in options.only:
            compare(name, *workload, options)
    if "checkpoint" in options.only:
        compare_checkpoints(options.rounds)


if __name__ == "__main__":
    main()
