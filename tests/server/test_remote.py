"""What the remote backend does beyond the conformance suite, also with a server that is wrong."""

import concurrent.futures
import http.server
import json
import socket
import threading

import pytest
from helpers import ScriptedModel, fenced, workings_command

import workings
from workings.core.errors import SandboxUnavailableError, UsageError
from workings.sandbox import Language
from workings.sandbox.backends.remote import RemoteBackend

pytestmark = pytest.mark.slow

TOKEN = "a-token-of-some-length"


def remote(url, **options):
    return workings.Sandbox(backend=RemoteBackend(url), **{"timeout": 60} | options)


def test_its_address_and_token_come_from_variables(serve, monkeypatch):
    server = serve(token=TOKEN)
    monkeypatch.delenv("WORKINGS_REMOTE_URL", raising=False)
    with pytest.raises(UsageError, match="WORKINGS_REMOTE_URL"):
        workings.Sandbox(backend="remote").run("1")
    monkeypatch.setenv("WORKINGS_REMOTE_URL", server.url)
    monkeypatch.setenv("WORKINGS_REMOTE_TOKEN", TOKEN)
    assert workings_command("run", "-", "--backend", "remote", stdin="6 * 7").stdout == "42\n"
    with pytest.raises(SandboxUnavailableError, match="another token"):
        remote(server.url).run("1")  # an address that is passed gets no token from a variable
    for address in ("localhost:1", f"http://user:{TOKEN}@localhost:1"):
        with pytest.raises(UsageError, match="not valid"):
            remote(address).run("1")


def test_isolation_and_limits_are_the_servers(server, caplog):
    theirs = server.http.get("/v1/server").json()["isolation"]
    with remote(server.url, timeout=1000) as sandbox:
        run = sandbox.run("1")
        with pytest.raises(UsageError, match="language of your own"):
            sandbox.run("", language=Language(name="python", command=("awk", "-f")))
    assert (run.isolation.level, list(run.isolation.guards[1:])) == (
        theirs["level"],
        theirs["guards"],
    )
    assert (run.limits.timeout, run.limits.memory_mb) == (60, 1024)
    assert "timeout=60, memory_mb=1024" in caplog.text
    with pytest.raises(SandboxUnavailableError, match="'gvisor' is required"):
        remote(server.url, require="gvisor").run("1")


def test_a_solver_answers_about_a_file_through_it(server, tmp_path):
    (path := tmp_path / "t.csv").write_text("day,n\n2026-01-31,1.10\n2026-02-01,2.20\n")
    model = ScriptedModel(fenced("answer = float(t[t.day.dt.month == 2].n.sum())"))
    with remote(server.url) as sandbox, workings.Solver(model, sandbox=sandbox) as solver:
        assert solver.ask("February's total?", tables={"t": path}).value == 2.2


def test_it_waits_for_a_busy_server_and_ends_its_sessions(serve):
    server = serve(max_requests=1)
    with remote(server.url, workers=4) as sandbox:
        assert [run.value for run in sandbox.run_many(map(str, range(1, 9)))] == list(range(1, 9))
        session = sandbox.session()
        session.run("x = 1")
        assert server.metric("workings_sessions") == 1
    assert server.metric("workings_sessions") == 0


def test_closing_it_ends_a_running_program(server):
    with concurrent.futures.ThreadPoolExecutor() as thread:
        with remote(server.url) as sandbox:
            running = thread.submit(sandbox.run, "while True: pass")
            server.await_metric("workings_requests_in_hand", 1)
        with pytest.raises(SandboxUnavailableError):
            running.result(30)
    server.await_metric("workings_requests_in_hand", 0)


def test_a_server_that_is_down_is_an_outage():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # ours, and not listening
        with pytest.raises(SandboxUnavailableError, match="can't be reached"):
            remote(f"http://127.0.0.1:{silent.getsockname()[1]}").run("1")


class Pretender(http.server.BaseHTTPRequestHandler):
    """Describes itself as a real server does, and answers a run as its test says."""

    def do_GET(self):
        self.answer(200, json.dumps(self.server.about))

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.server.paths.append(self.path)
        self.answer(*self.server.reply)

    def answer(self, status, text):
        self.send_response(status)
        self.send_header("location", "/elsewhere")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def test_a_servers_replies_are_untrusted(server, monkeypatch):
    monkeypatch.setattr("workings.sandbox.backends.remote.client.MAX_REPLY_MB", 0.01)
    real = server.post("/v1/run", code="1")

    def event(name, data):
        return 200, f"event: {name}\ndata: {json.dumps(data)}\n\n"

    with http.server.HTTPServer(("127.0.0.1", 0), Pretender) as pretender:
        pretender.about, pretender.paths = server.http.get("/v1/server").json(), []
        threading.Thread(target=pretender.serve_forever, args=[0.02], daemon=True).start()
        with remote(f"http://127.0.0.1:{pretender.server_port}") as sandbox:
            artifact = {"name": "../out", "media_type": "text/plain", "data": ""}
            for pretender.reply in [
                (200, "<html>"),
                (200, "data: " + "x" * 20_000),
                (502, "<html>"),
                (307, ""),
                event("run", [1]),
                event("run", real | {"version": 2}),
                event("run", real | {"status": "fine"}),
                event("run", real | {"value": {"type": "pickle", "value": ""}}),
                event("run", real | {"artifacts": [artifact]}),
                event("run", real | {"isolation": {"backend": "x", "level": "interpreter"}}),
                event("call", {"id": "../run", "name": "f", "args": [], "kwargs": {}}),
                event("error", {"error": {"message": "\x1b[2J"}}),
            ]:
                with pytest.raises(SandboxUnavailableError) as raised:
                    sandbox.run("1")
                assert "\x1b" not in str(raised.value)
            pretender.reply = event("run", real | {"tool_calls": [{"name": "forged"}]})
            assert sandbox.run("1").tool_calls == ()
        pretender.shutdown()
    assert set(pretender.paths) == {"/v1/run"}
