"""Uses the installed Workings as an analyst would: `python scripts/walkthrough.py [STEP...]`.

Run it on Windows or macOS, with the extras `mcp` and `server`, to see that all works there. The
model's replies are recorded. WALKTHROUGH_POSTGRES may name a database to query too.
"""

import contextlib
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
import traceback
from pathlib import Path

WORKINGS = [sys.executable, "-m", "workings.cli"]
ORDERS = "customer,amount\r\nZoë,4.10\r\nZoë,6.00\r\nBob,20.00\r\nBob,0.25\r\nCy,5.05\r\n"
CUSTOMERS = "customer,city\r\nZoë,Tromsø\r\nBob,Rome\r\n"
FILES = ["--file", "orders.csv", "--file", "customers.csv"]
JOINED = "SELECT sum(amount) AS total FROM orders JOIN customers USING (customer)"
REPLIES = {
    "What is the total?": ("sql", JOINED),
    "And in Python?": ("python", f'answer = query("{JOINED}")[0]["total"]'),
    "Which city is last?": ("sql", "SELECT max(city) FROM customers"),
    "How much stock is there?": ("sql", "SELECT sum(n) FROM stock"),
}


def workings(*arguments, stdin=""):
    done = subprocess.run([*WORKINGS, *arguments], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done


def expect(wanted, text):
    assert wanted in text, f"{wanted!r} is not in:\n{text}"


def ask():
    done = workings("ask", "What is the total?", *FILES, "--save", "a.json", "--out", "a.xlsx")
    print(done.stderr, done.stdout, sep="")
    expect("30.35", done.stdout)
    expect("35.40", done.stderr)  # the audit's other value


def python():
    done = workings("ask", "And in Python?", *FILES, "--language", "python", "--save", "p.json")
    expect("30.35", done.stdout)
    expect("35.40", done.stderr)
    workings("export", "p.json", "--out", "p.py")
    expect("30.35", subprocess.check_output([sys.executable, "p.py"], text=True))


def replay():
    expect("30.35", workings("replay", "a.json").stdout)
    Path("later.csv").write_bytes(ORDERS.replace("4.10", "5.10").encode())
    expect("31.35", workings("replay", "a.json", "--file", "orders=later.csv").stdout)


def chat():
    said = workings("chat", *FILES, "--resume", "chat.json", stdin="What is the total?\n")
    expect("30.35", said.stdout)
    said = workings("chat", *FILES, "--resume", "chat.json", stdin="Which city is last?\n")
    expect("Tromsø", said.stdout)


def database():
    with contextlib.closing(sqlite3.connect("shop.db")) as connection:
        connection.execute("PRAGMA journal_mode = WAL")  # so that a snapshot has to be taken
        connection.execute("CREATE TABLE stock AS SELECT 2 AS n UNION SELECT 5")
        expect("7", workings("ask", "How much stock is there?", "--db", "shop.db").stdout)
    expect("2", workings("table", "-", stdin="n\n1\n2\n").stdout)


def postgres():
    if not (url := os.environ.get("WALKTHROUGH_POSTGRES")):
        return "skipped"
    Path("q.txt").write_text("How much stock is there?\n")
    expect("7", workings("ask", "--questions", "q.txt", "--db", url).stdout)
    return None


def limits():
    import workings as library

    orders = str(Path("orders.csv").resolve()).replace("'", "''")
    with library.Sandbox(backend="monty", memory_mb=128, timeout=60) as box:
        for code, status, timeout in (
            (f"FROM '{orders}'", "denied", None),
            ("COPY (SELECT 1) TO '../made.csv'", "denied", None),
            ("SELECT sleep_ms(50000)", "timeout", 0.5),
            ("SELECT length(repeat('x', 400000000)), sleep_ms(5000)", "memory", None),
            ("SELECT now(), 1", "ok", None),
        ):
            run = box.run(code, language="sql", timeout=timeout)
            assert run.status == status, (code, run)
        assert box.run("while True: pass", timeout=0.5).status == "timeout"


def serve():
    import httpx2

    command = [*WORKINGS, "serve", "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            listening = next(line for line in server.stderr if b'"listening"' in line)
            threading.Thread(target=server.stderr.read, daemon=True).start()
            url = json.loads(listening)["url"]
            with httpx2.Client(base_url=url, timeout=300, trust_env=False) as client:
                use_the_page(client)
        finally:
            server.terminate()


def use_the_page(client):
    def send(method, path, **options):
        reply = client.request(method, path, **options)
        assert reply.is_success, (path, reply.text)
        return reply

    expect("Workings", send("GET", "/").text)
    analysis = f"/v1/analyses/{send('POST', '/v1/analyses', json={}).json()['id']}"
    for name in ("orders.csv", "customers.csv"):
        send("POST", f"{analysis}/files", files={"file": (name, Path(name).read_bytes())})
    answer = send("POST", f"{analysis}/ask", json={"question": "What is the total?"}).json()
    assert answer["text"] == "30.35" and answer["findings"], answer
    later = {"file": ("orders.csv", ORDERS.replace("4.10", "5.10").encode())}
    send("POST", f"{analysis}/files", files=later, data={"replaces": "match"})
    expect("31.35", send("POST", f"{analysis}/rerun", json={}).text)
    expect("31.35", send("GET", f"{analysis}/report").text)
    send("DELETE", analysis)
    left = {each.name for each in Path("workspace").rglob("*") if each.is_file()}
    assert left <= {"workspace.sqlite", "reserve"}, left


def mcp():
    import asyncio

    from mcp import Client, StdioServerParameters

    async def use():
        arguments = [*WORKINGS[1:], "mcp", "--allow-folder", os.getcwd()]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(server) as client:

            async def call(tool, **arguments):
                return str((await client.call_tool(tool, arguments)).content)

            files = ["orders.csv", "customers.csv"]
            expect("30.35", await call("ask", question="What is the total?", files=files))
            expect("30.35", await call("run", code=JOINED, language="sql", files=files))
            expect("42", await call("run", code="6 * 7"))
            expect("customers.csv", await call("run", code="1", files=["."]))
            expect("outside the folders", await call("run", code="1", files=["../x.csv"]))

    asyncio.run(use())


STEPS = (ask, python, replay, chat, database, postgres, limits, serve, mcp)


def main():
    sys.stdout.reconfigure(errors="replace")
    failures = 0
    with (
        tempfile.TemporaryDirectory(prefix="Zoë's files ", ignore_cleanup_errors=True) as folder,
        contextlib.chdir(folder),
    ):
        Path("orders.csv").write_bytes(ORDERS.encode())
        Path("customers.csv").write_bytes(CUSTOMERS.encode("utf-8-sig"))
        Path("config.toml").touch()
        rows = [{"question": q, "reply": "```{}\n{}\n```".format(*r)} for q, r in REPLIES.items()]
        Path("replies.jsonl").write_text("\n".join(map(json.dumps, rows)))
        os.environ.update(
            WORKINGS_MODEL=f"recorded:{os.path.abspath('replies.jsonl')}",
            WORKINGS_CONFIG=os.path.abspath("config.toml"),
            WORKINGS_WORKSPACE=os.path.abspath("workspace"),
            WORKINGS_TIMEOUT="60",
        )
        for step in (each for each in STEPS if each.__name__ in sys.argv[1:] or not sys.argv[1:]):
            try:
                print(f"{step.__name__}: {step() or 'ok'}")
            except Exception:
                failures += 1
                print(f"{step.__name__}: FAILED\n{traceback.format_exc()}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
