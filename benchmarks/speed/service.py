"""Load on `POST /run_code`, from clients on loopback to a real `workings serve`.

    python benchmarks/speed/service.py speed    # well-behaved programs, beside `Sandbox.run_many`
    python benchmarks/speed/service.py soak     # five minutes, with some programs misbehaving

Every program prints a number that only its own request holds, and every reply is checked for it.
It fails if a reply is lost, crossed or wrong, or if memory grows. It needs Linux.
"""

import argparse
import collections
import contextlib
import itertools
import json
import os
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import workings

TYPICAL = (
    "import math\n"
    "sizes = sorted(math.isqrt(n * n + {n}) for n in range(50))\n"
    "print({n}, len(sizes))"
)
ARITHMETIC = "price = {n} * 4\nprint(price // 4, 100 // 2)"
TIMEOUT = 60
MARK = "print({n}, 50, flush=True)\n"
# Each with its time limit, the status of its result, and what its standard error must say.
MISBEHAVING = [
    (MARK + "while True: pass", 0.25, "TimeLimitExceeded", "limit"),
    (
        MARK + "hoard = []\nwhile True: hoard.append('x' * 2**24)",
        TIMEOUT,
        "Finished",
        "MemoryError",
    ),
    (MARK + "while True: print('x' * 5000)", TIMEOUT, "Finished", "printed over"),
    (MARK + "import os\nos.abort()", TIMEOUT, "Finished", "crashed"),
    (MARK + "def f(): return f()\nf()", TIMEOUT, "Finished", "RecursionError"),
]
MEMORY_MB = 256
PATIENCE = 120  # seconds, after which a reply counts as lost
HEAD = (
    b"POST /run_code HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    b"Content-Length: %d\r\n\r\n"
)


@dataclass
class Tally:
    seconds: list = field(default_factory=list)
    misbehaved: int = 0
    faults: collections.Counter = field(default_factory=collections.Counter)

    def percentile(self, share):
        return 1000 * sorted(self.seconds)[int(share * (len(self.seconds) - 1))]


class Client:
    """One connection with one request at a time. It is this bare since it shares the cores."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.received = bytearray()

    def ask(self, request):
        self.n, self.trouble, body = request
        self.started = time.perf_counter()
        self.socket.sendall(HEAD % len(body) + body)

    def read(self, tally):
        """Take what has come, and say whether that completes the reply."""
        if not (data := self.socket.recv(65536)):
            raise ConnectionError
        (received := self.received).extend(data)
        if (end := received.find(b"\r\n\r\n")) < 0:
            return False
        head = received[:end]
        size = int(head.partition(b"content-length: ")[2].partition(b"\r")[0])
        if len(received) < end + 4 + size:
            return False
        tally.seconds.append(time.perf_counter() - self.started)
        tally.misbehaved += bool(self.trouble)
        if fault := self.fault_in(head, json.loads(received[end + 4 :].decode())):
            tally.faults[fault] += 1
        received.clear()
        return True

    def fault_in(self, head, reply):
        if not head.startswith(b"HTTP/1.1 200") or not (result := reply["run_result"]):
            return "refused"
        if not result["stdout"].startswith(f"{self.n} 50\n"):
            return "crossed" if result["stdout"] else "silent"
        if not self.trouble:
            return None if reply["status"] == "Success" else "wrong"
        *_, status, said = self.trouble
        is_right = (reply["status"], result["status"]) == ("Failed", status)
        return None if is_right and said in result["stderr"] else "wrong"


def requests(templates, *, misbehaving):
    """Each request's number, what is wrong with its program, and its body."""

    def body_of(code, timeout):
        return json.dumps({"code": code, "language": "python", "run_timeout": timeout}).encode()

    good = itertools.cycle([(None, body_of(code, TIMEOUT)) for code in templates])
    bad = itertools.cycle([(trouble, body_of(*trouble[:2])) for trouble in MISBEHAVING])
    for n in itertools.count(1):
        trouble, body = next(bad if misbehaving and n % 10 == 0 else good)
        yield n, trouble, body.replace(b"{n}", b"%d" % n)


def load(port, programs, count, seconds):
    """The tally, and the replies a second."""
    tally, started = Tally(), time.perf_counter()
    clients = {each.socket.fileno(): each for each in map(Client, [port] * count)}
    with select.epoll() as waiting:
        for number, client in clients.items():
            waiting.register(number, select.EPOLLIN)
            client.ask(next(programs))
        while clients and (ready := waiting.poll(PATIENCE)):
            for number, _ in ready:
                try:
                    if not clients[number].read(tally):
                        continue
                    if time.perf_counter() < started + seconds:
                        clients[number].ask(next(programs))
                        continue
                except ConnectionError:
                    tally.faults["lost"] += 1
                clients.pop(number).socket.close()
    tally.faults += collections.Counter(lost=len(clients))
    return tally, len(tally.seconds) / (time.perf_counter() - started)


@contextlib.contextmanager
def serving():
    """The server's process and port. It logs each request, as it does by default."""
    flags = ["--port", "0", "--timeout", str(TIMEOUT), "--memory-mb", str(MEMORY_MB)]
    command = [sys.executable, "-m", "workings.cli", "serve", *flags]
    variables = os.environ | {"WORKINGS_TOKEN": ""}
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, stderr=log, env=variables) as server,
    ):
        try:
            while b"listening" not in (said := Path(log.name).read_bytes()):
                if server.poll() is not None:
                    sys.exit(said.decode())
                time.sleep(0.05)
            line = next(line for line in said.splitlines() if b"listening" in line)
            yield server, int(json.loads(line)["url"].rpartition(":")[2])
        finally:
            server.terminate()


def in_process(sandbox, template, seconds):
    """Programs a second through `run_many`, checked in the same way."""
    started, count = time.perf_counter(), 0
    while time.perf_counter() - started < seconds:
        numbers = range(count, count := count + 400)
        runs = sandbox.run_many([template.format(n=n) for n in numbers], value_from="stdout")
        assert [run.stdout for run in runs] == [f"{n} 50\n" for n in numbers]
    return count / (time.perf_counter() - started)


def speed(options):
    faults = collections.Counter()
    print("| Programs | In process, a second | /run_code, a second | Ratio | p50 ms | p99 ms |")
    print("| --- | --- | --- | --- | --- | --- |")
    with serving() as (_, port), workings.Sandbox(timeout=TIMEOUT, memory_mb=MEMORY_MB) as sandbox:
        for name, template in (("A process each", TYPICAL), ("Plain arithmetic", ARITHMETIC)):
            programs, whole = requests([template], misbehaving=False), Tally()
            sandbox.run_many([template.format(n=1)] * 20)
            load(port, programs, options.clients, 0.2)
            ours, theirs, seconds = [], [], (options.seconds or 30) / 4 / options.rounds
            for _ in range(options.rounds):  # in turns, so that a change in the machine hits both
                theirs.append(in_process(sandbox, template, seconds))
                tally, rate = load(port, programs, options.clients, seconds)
                ours.append(rate)
                whole.seconds += tally.seconds
                faults += tally.faults
            inside, served = median(theirs), median(ours)
            times = f"{whole.percentile(0.5):.0f} | {whole.percentile(0.99):.0f}"
            print(f"| {name} | {inside:,.0f} | {served:,.0f} | {served / inside:.2f} | {times} |")
    return dict(faults)


def family_of(process):
    family = [process]
    for member in family:
        for children in Path(f"/proc/{member}/task").glob("*/children"):
            with contextlib.suppress(OSError):
                family += map(int, children.read_text().split())
    return family


def megabytes(process):
    """Its share of the memory in use, counting a page that is shared only in part."""
    with contextlib.suppress(OSError, IndexError):
        return (
            int(Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
            / 1024
        )
    return 0


def sample(server):
    family = family_of(server)
    descriptors = len(os.listdir(f"/proc/{server}/fd"))
    return megabytes(server), sum(map(megabytes, family)), len(family), descriptors


def at_rest(server):
    """Under load, the programs that hoard memory come and go, and would hide a leak or fake one."""
    time.sleep(2)
    return sample(server)


def soak(options):
    seconds, samples, stop = options.seconds or 300, [], threading.Event()
    programs = requests([TYPICAL, ARITHMETIC], misbehaving=True)
    with serving() as (server, port):

        def watch():
            while not stop.wait(seconds / 300):
                with contextlib.suppress(OSError):  # a process ended as it was read
                    samples.append(sample(server.pid))

        warming, _ = load(port, programs, options.clients, seconds / 20)
        before = at_rest(server.pid)
        (watcher := threading.Thread(target=watch)).start()
        try:
            tally, rate = load(port, programs, options.clients, seconds)
        finally:
            stop.set()
            watcher.join()
        after = at_rest(server.pid)
    print(
        f"{len(tally.seconds):,} replies ({rate:.0f} a second), {tally.misbehaved:,} misbehaving."
    )
    print(f"p50 {tally.percentile(0.5):.0f} ms, p99 {tally.percentile(0.99):.0f} ms.\n")
    size, rows = len(samples) // 5, {"At rest, before": before}
    for n in range(5):
        rows[f"Median of fifth {n + 1}"] = map(
            median, zip(*samples[n * size :][:size], strict=True)
        )
    rows["At rest, after"] = after
    print("| When | Server, MB | With its children, MB | Processes | Descriptors |")
    print("| --- | --- | --- | --- | --- |")
    for when, (own, family, processes, descriptors) in rows.items():
        print(f"| {when} | {own:.1f} | {family:.0f} | {processes:.0f} | {descriptors:.0f} |")
    print(f"\nThe most at any sample was {max(each[1] for each in samples):.0f} MB.")
    grew = any(last > 1.1 * first for first, last in zip(before[:2], after[:2], strict=True))
    return dict(tally.faults + warming.faults) | (
        {"memory grew by over a tenth": 1} if grew else {}
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=("speed", "soak"))
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seconds", type=float, help="30 for speed, 300 for soak")
    parser.add_argument("--rounds", type=int, default=3, help="of each way, for speed")
    arguments = parser.parse_args()
    found = {"speed": speed, "soak": soak}[arguments.part](arguments)
    print(f"\nFaults: {found}" if found else "\nNo reply was lost, crossed or wrong.")
    sys.exit(bool(found))
