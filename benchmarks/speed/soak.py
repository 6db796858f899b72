"""A soak of the sandbox: many runs from many threads, while its fork server is killed.

    python benchmarks/speed/soak.py [--runs 100000] [--threads 16] [--no-namespaces]

Each run must come back with its own result. A tenth of the programs misbehave, and another tenth
need a process of their own. At the end, the host must hold no more processes or descriptors than at
the start, and little more memory.
"""

import argparse
import collections
import contextlib
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import workings
from workings.sandbox.backends.native import NativeBackend

# Each program, how it must end, and its time limit. All print their number first.
MISBEHAVING = [
    ("while True: pass", "timeout", 0.005),
    ("import time\ntime.sleep(99)", "timeout", 0.05),
    ("1 / 0", "runtime_error", 60),
    ("[0] * 10**10", "memory", 60),
    ("while True: print('x' * 9999)", "output_limit", 60),
    ("import ctypes\nctypes.string_at(1)", "runtime_error", 60),
    ("import os\nos._exit(3)", "runtime_error", 60),
    ("import os\nos.write(3, b'junk' * 99)", "runtime_error", 60),
    ("import os\nwhile True: os.fork()", "denied", 60),
    ("import _socket\n_socket.socket()", "denied", 60),
    ("open('big', 'wb').write(bytes(3 * 2**20))", "output_limit", 60),
]
MOST_GROWTH_MB = 20


def check(sandbox, number):
    """Run one program, and say how it went."""
    if number % 10 == 0:
        code, status, timeout = MISBEHAVING[number // 10 % len(MISBEHAVING)]
        run = sandbox.run(f"print({number})\n{code}", timeout=timeout)
        # On a busy machine, a short limit can pass before the first line has run.
        is_own = run.stdout.startswith(f"{number}\n") or (
            status == "timeout" and f"{number}\n".startswith(run.stdout)
        )
        return status if run.status == status and is_own else f"WRONG: {code!r} gave {run.status}"
    own_process = "import math\n" if number % 10 == 5 else ""
    run = sandbox.run(f"{own_process}print({number})\nanswer = {number} * 3")
    return "ok" if (run.value, run.stdout) == (number * 3, f"{number}\n") else f"WRONG: {run}"


def children(parent):
    found = []
    for listing in Path(f"/proc/{parent}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            found += map(int, listing.read_text().split())
    return found


def kill_servers(every, done, killed):
    while not done.wait(every):
        for server in (each for warden in children(os.getpid()) for each in children(warden)[:1]):
            with contextlib.suppress(ProcessLookupError):
                victims = [server, *children(server)]
                os.kill(server, signal.SIGKILL)
                killed.append(victims)


def is_a_sandbox_process(process):
    with contextlib.suppress(OSError):
        command = Path(f"/proc/{process}/cmdline").read_bytes()
        return b"boot.py" in command and b'"memory_mb": 129' in command


def usage():
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
    return len(os.listdir("/proc/self/fd")), resident / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--threads", type=int, default=16)
    parser.add_argument("--kill-every", type=float, default=5, metavar="SECONDS")
    parser.add_argument("--no-namespaces", action="store_true")
    options = parser.parse_args()

    def make():
        backend = NativeBackend(namespaces=not options.no_namespaces)
        return workings.Sandbox(
            backend=backend, timeout=60, memory_mb=129, disk_mb=1, output_mb=0.1
        )

    def soak(runs):
        def share(first):
            numbers = range(first, runs, options.threads)
            return collections.Counter(check(sandbox, number) for number in numbers)

        with make() as sandbox, ThreadPoolExecutor(options.threads) as pool:
            return sum(pool.map(share, range(options.threads)), collections.Counter())

    soak(500)  # so that what is made only once is not taken for a leak
    before, started = usage(), time.perf_counter()
    done, killed = threading.Event(), []
    threading.Thread(target=kill_servers, args=(options.kill_every, done, killed)).start()
    try:
        outcomes = soak(options.runs)
    finally:
        done.set()
    seconds, after = time.perf_counter() - started, usage()
    left = children(os.getpid()) + [p for each in killed for p in each if is_a_sandbox_process(p)]
    print(
        f"{outcomes.total():,} runs in {seconds:.0f} s; the server was killed {len(killed)} times"
    )
    for outcome, count in outcomes.most_common(20):
        print(f"{count:8,} {outcome}")
    print(f"processes left: {len(left)}; descriptors: {before[0]} to {after[0]}; ", end="")
    print(f"memory: {before[1]:.0f} to {after[1]:.0f} MB")
    wrong = any(outcome.startswith("WRONG") for outcome in outcomes)
    leaked = left or after[0] > before[0] or after[1] - before[1] > MOST_GROWTH_MB
    sys.exit(1 if wrong or leaked else 0)


if __name__ == "__main__":
    main()
