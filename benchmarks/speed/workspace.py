"""How long a large workspace takes to list and to open, from a real `workings serve` on loopback.

    python benchmarks/speed/workspace.py

It makes 1,000 analyses, and asks 100 questions of a table in one of them, with recorded replies.
Half of the answers are tables of 200 rows. It then starts a new server on the same folder. Each
time is a median, and includes the client's parsing. The peer is Python's own file server, sending
the same bytes from a file.
"""

import argparse
import contextlib
import functools
import http.server
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from statistics import median

import httpx2

ROUNDS = 9
SALES = "invoice,region,amount\n" + "".join(
    f"A{n},R{n % 7},{n * 3 % 997}.50\n" for n in range(2000)
)


def replies(count):
    for n in range(count):
        rows = f"over_{n} = sales[sales['amount'] > {n}]\n"
        if n % 2:
            yield f"Which invoices are over {n}?", f"{rows}answer = over_{n}.head(200)"
        else:
            yield f"What is the total over {n}?", f"{rows}answer = over_{n}['amount'].sum()"
    yield "How many were in the first?", "answer = len(over_0)"


@contextlib.contextmanager
def serving(folder):
    flags = ["--port", "0", "--quiet", "--workspace", folder / "workspace", "--timeout", "60"]
    flags += ["--model", f"recorded:{folder / 'replies.jsonl'}"]
    command = [sys.executable, "-m", "workings.cli", "serve", *flags]
    variables = os.environ | {"WORKINGS_TOKEN": ""}
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=variables) as server:
        try:
            url = next(json.loads(line) for line in server.stderr if b"listening" in line)["url"]
            with httpx2.Client(base_url=url, timeout=600, trust_env=False) as client:
                yield client
        finally:
            server.terminate()


class Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def milliseconds(client, path):
    times = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        client.get(path).raise_for_status().json()
        times.append((time.perf_counter() - started) * 1000)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--analyses", type=int, default=1000)
    parser.add_argument("--answers", type=int, default=100)
    options = parser.parse_args()
    *asked, follow_up = pairs = list(replies(options.answers))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = ({"question": q, "reply": f"```python\n{code}\n```"} for q, code in pairs)
        (folder / "replies.jsonl").write_text("\n".join(map(json.dumps, lines)))
        with serving(folder) as client:
            for n in range(options.analyses):
                made = client.post("/v1/analyses", json={"name": f"Month-end close, part {n}"})
            path = f"/v1/analyses/{made.json()['id']}"
            client.post(f"{path}/files", files={"file": ("sales.csv", SALES)}).raise_for_status()
            for question, _ in asked:
                answer = client.post(f"{path}/ask", json={"question": question}).json()
                assert answer["status"] == "answered", answer

        handler = functools.partial(Files, directory=folder)
        peer = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=peer.serve_forever, daemon=True).start()
        plain = httpx2.Client(base_url=f"http://127.0.0.1:{peer.server_port}", trust_env=False)
        print("| What | KB | First, ms | Median, ms | From a file, ms | Ratio |")
        print("| --- | ---: | ---: | ---: | ---: | ---: |")
        with serving(folder) as client, plain:
            for what, address in (
                (f"List {options.analyses:,} analyses", "/v1/analyses"),
                ("Search them", "/v1/analyses?search=close+7"),
                (f"Open one of {options.answers} answers", path),
            ):
                ours = milliseconds(client, address)
                size = (folder / "same.json").write_bytes(client.get(address).content)
                theirs = median(milliseconds(plain, "/same.json"))
                print(
                    f"| {what} | {size / 1024:,.0f} | {ours[0]:.0f} | {median(ours):.0f} "
                    f"| {theirs:.0f} | {median(ours) / theirs:.1f} |"
                )
            started = time.perf_counter()
            answer = client.post(f"{path}/ask", json={"question": follow_up[0]}).json()
            assert answer["value"] == 2000, answer
            seconds = time.perf_counter() - started
            print(f"\nThe first follow-up, which rebuilds the session, took {seconds:.1f} s.")


if __name__ == "__main__":
    main()
