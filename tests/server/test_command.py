"""`workings serve` as a process: its refusals, its log and its shutdown."""

import concurrent.futures
import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time

import httpx2
import pytest
from helpers import fenced, workings_command

pytestmark = pytest.mark.slow


@contextlib.contextmanager
def serving(*flags, **variables):
    command = [sys.executable, "-m", "workings.cli", "serve", "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | variables) as process:
        try:
            url = next(json.loads(line) for line in process.stderr if b"listening" in line)["url"]
            with httpx2.Client(base_url=url, timeout=120, trust_env=False) as http:
                yield process, http
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("flags", "variables", "said"),
    [
        (["--host", "192.0.2.1"], {}, "Set WORKINGS_TOKEN"),  # refused before any socket is made
        ([], {"WORKINGS_TOKEN": "short"}, "at least 16"),
        (["--server-name", "https://a.example"], {}, "bare name"),
        (["--workspace", "unused", "--no-workspace"], {}, "Drop one"),
        (["--max-requests", "0"], {}, "--max-requests must be from 1"),
    ],
)
def test_it_refuses_to_start_unsafely_or_wrongly(flags, variables, said):
    done = workings_command("serve", "--port", "0", *flags, env=variables)
    assert done.returncode == 2 and said in done.stderr


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = workings_command("serve", "--port", taken.getsockname()[1])
    assert done.returncode == 2 and "Choose another --port" in done.stderr


def test_help_needs_no_extra():
    hidden = "import sys; sys.modules['fastapi'] = None; from workings.cli import main; main()"
    shown, started = (
        subprocess.run(
            [sys.executable, "-c", hidden, "serve", flag], capture_output=True, text=True
        )
        for flag in ("--help", "--port=0")
    )
    assert shown.returncode == 0 and "--no-token" in shown.stdout
    assert started.returncode == 2 and ".[server]" in started.stderr


def test_it_finishes_what_it_can_then_stops_and_leaves_nothing(tmp_path):
    with (
        serving("--timeout", "600", "--grace", "600", TMPDIR=str(tmp_path)) as (process, http),
        concurrent.futures.ThreadPoolExecutor() as clients,
    ):
        assert http.base_url.host == "127.0.0.1"
        id = http.post("/v1/uploads", files={"file": ("a.txt", b"a")}).json()["id"]
        http.get(f"/v1/uploads/{id}")
        sleeping = "import time\ntime.sleep({})\n'private words'"
        endless, streamed, short = (
            clients.submit(
                http.post, "/v1/run", json={"code": sleeping.format(n), "stream": stream}
            )
            for n, stream in ((500, False), (500, True), (6, False))
        )
        while "workings_requests_in_hand 3" not in http.get("/metrics").text and not short.done():
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        assert short.result().json()["status"] == "ok"
        process.send_signal(signal.SIGINT)
        assert endless.result().json()["error"]["type"] == "shutting_down"
        assert "shutting_down" in streamed.result().text
        assert process.wait(120) == 0
        log = process.stderr.read().decode()
    lines = [json.loads(line) for line in log.splitlines()]
    assert {"route": "GET /v1/uploads/{id}", "status": 200}.items() <= lines[1].items()
    assert lines[-1]["event"] == "stopped" and {line["level"] for line in lines} == {"info"}
    assert id not in log and "private words" not in log
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(signal.getsignal(signal.SIGHUP) == signal.SIG_IGN, reason="run by nohup")
def test_a_terminal_that_closes_leaves_nothing_either(tmp_path):
    with serving(TMPDIR=str(tmp_path)) as (process, _):
        process.send_signal(signal.SIGHUP)
        assert process.wait(120) == 0
    assert not list(tmp_path.iterdir())


def test_an_analysis_outlasts_a_server_that_is_killed(tmp_path):
    replies = {"What is the total?": "total = int(t['n'].sum())\ntotal", "Twice?": "total * 2"}
    lines = (json.dumps({"question": q, "reply": fenced(code)}) for q, code in replies.items())
    (tmp_path / "replies.jsonl").write_text("\n".join(lines))
    flags = ("--timeout", "60", "--model", f"recorded:{tmp_path / 'replies.jsonl'}")
    with serving(*flags, WORKINGS_WORKSPACE=str(tmp_path / "kept")) as (_, http):
        path = f"/v1/analyses/{http.post('/v1/analyses').json()['id']}"
        http.post(f"{path}/files", files={"file": ("t.csv", b"name,n\na,1\nb,2\n")})
        shown = http.post(f"{path}/ask", json={"question": "What is the total?"}).json()
    with serving(*flags, "--workspace", str(tmp_path / "kept")) as (_, http):
        assert http.get(path).json()["answers"] == [shown]
        assert http.post(f"{path}/ask", json={"question": "Twice?"}).json()["value"] == 6
