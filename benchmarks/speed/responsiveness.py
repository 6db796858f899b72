"""Whether the service stays responsive while it checks very long questions.

    python benchmarks/speed/responsiveness.py

A real `workings serve` on loopback, with a recorded model, is asked ten questions at once, again
and again. Each has the greatest allowed length, in a shape that is costly to read. Meanwhile
`/health` is called every 5 ms. It fails if the 99th percentile is over 100 ms. The same load of
short questions is measured first, for comparison.
"""

import argparse
import contextlib
import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import workings
from workings.solver import MAX_QUESTION_CHARACTERS

LIMIT_MS = 100
PROGRAM = "apples = 7 * 3\nanswer = apples - 11"
PIECES = [
    "7 apples and 3 pears, ",
    "Al has 3 more hens than Bo. ",
    "1 ",
    "half of the rest and 20% off ",
    "Why? ",
    "item | 12.5\n",
    "a",
    "$a",
    "1,",
    "twenty-one thousand ",
]
QUESTIONS = [
    (piece * MAX_QUESTION_CHARACTERS)[: MAX_QUESTION_CHARACTERS - 10] + " how many?"
    for piece in PIECES
]
SHORT = [f"What is 7 times 3, less 11? This is question {n}." for n in range(len(QUESTIONS))]


@contextlib.contextmanager
def serving() -> Iterator[int]:
    """The port of a server whose model answers each question with `PROGRAM`."""
    with tempfile.TemporaryDirectory() as folder:
        replies, log = Path(folder, "replies.jsonl"), Path(folder, "log")
        reply = f"```python\n{PROGRAM}\n```"
        rows = ({"question": each, "reply": reply} for each in SHORT + QUESTIONS)
        replies.write_text("\n".join(map(json.dumps, rows)))
        flags = ["--host", "127.0.0.1", "--port", "0", "--model", f"recorded:{replies}"]
        command = [sys.executable, "-m", "workings.cli", "serve", *flags]
        variables = os.environ | {"WORKINGS_TOKEN": ""}
        with log.open("w") as file, subprocess.Popen(command, stderr=file, env=variables) as server:
            try:
                while "listening" not in (said := log.read_text()):
                    if server.poll() is not None:
                        sys.exit(said)
                    time.sleep(0.05)
                line = next(line for line in said.splitlines() if "listening" in line)
                yield int(json.loads(line)["url"].rpartition(":")[2])
            finally:
                server.terminate()


def call(port: int, path: str, body: object = None) -> dict:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=300)) as server:
        method, data = ("POST", json.dumps(body)) if body else ("GET", None)
        server.request(method, path, data, {"Content-Type": "application/json"})
        response = server.getresponse()
        text = response.read()
    if response.status != 200:
        sys.exit(f"{path} gave status {response.status}: {text[:300]!r}")
    return json.loads(text)


def keep_asking(port: int, question: str, until: float) -> int:
    """Ask at least once, and say how many answers came."""
    answers = 0
    while not answers or time.perf_counter() < until:
        reply = call(port, "/v1/ask", {"question": question})
        if reply.get("value") != 10:
            sys.exit(f"A question got no right answer: {str(reply)[:300]}")
        answers += 1
    return answers


def health_ms(port: int) -> float:
    time.sleep(0.005)
    start = time.perf_counter()
    call(port, "/health")
    return 1000 * (time.perf_counter() - start)


def under_load(port: int, questions: list[str], seconds: float) -> list[float]:
    """The times of `/health`, while one client for each question keeps asking it."""
    until, times = time.perf_counter() + seconds, []
    with ThreadPoolExecutor(len(questions)) as pool:
        clients = [pool.submit(keep_asking, port, each, until) for each in questions]
        while not all(each.done() for each in clients):
            times.append(health_ms(port))
        answers = sum(each.result() for each in clients)
    length = max(map(len, questions))
    print(f"/health, during {answers} questions of {length:,} characters: {summary(times)}.")
    return times


def summary(times: list[float]) -> str:
    median, slow = (statistics.quantiles(times, n=100, method="inclusive")[n] for n in (49, 98))
    return f"median {median:.1f} ms, 99th percentile {slow:.1f} ms, of {len(times)} calls"


def check_ms(question: str) -> float:
    start = time.process_time()
    workings.check(question, PROGRAM, 10)
    return 1000 * (time.process_time() - start)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=float, default=10.0, help="how long to keep asking")
    seconds = parser.parse_args().seconds
    check_ms("What is 3 times 5?")  # the first check imports the rules
    print(f"One check of such a question: at most {max(map(check_ms, QUESTIONS)):.0f} ms of CPU.")
    with serving() as port:
        keep_asking(port, SHORT[0], 0)  # the first question starts the sandbox
        print(f"/health, idle: {summary([health_ms(port) for _ in range(200)])}.")
        under_load(port, SHORT, seconds)
        times = under_load(port, QUESTIONS, seconds)
    return int(statistics.quantiles(times, n=100, method="inclusive")[98] > LIMIT_MS)


if __name__ == "__main__":
    sys.exit(main())
