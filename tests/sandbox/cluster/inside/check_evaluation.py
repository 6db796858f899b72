"""`workings eval --cluster`. The tests share a cluster, which the last ones take apart."""

import http.server
import itertools
import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import fenced, workings_command

PROBLEMS = 24
PROGRAMS = ("answer = 2 * {}", "answer = 2 * {} + random.random()", "answer = {} / 0")
IMPATIENT = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s"}


@pytest.fixture(scope="module")
def cluster(start_cluster):
    cluster = start_cluster()
    cluster.workers = {
        key: cluster.add_workers(OPENAI_API_KEY=key)[0] for key in ("key-a", "key-b")
    }
    return cluster


@pytest.fixture
def provider():
    """An OpenAI-compatible server. It keeps each request's key, and holds all after `answers`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            n = int(re.search(r"\d+", body["messages"][-1]["content"])[0])
            key = self.headers["Authorization"].removeprefix("Bearer ")
            server.requests.append((key, body["messages"], time.monotonic()))
            if next(count) >= server.answers:
                server.held.append(key)
                server.go_on.wait(300)
            text = fenced(PROGRAMS[n % 3].format(n))
            choice = {"delta": {"content": text}, "finish_reason": "stop"}
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

        def log_message(self, *arguments):
            pass

    count = itertools.count()
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *arguments: None  # a killed worker reads no reply
    server.requests, server.held, server.answers, server.go_on = [], [], 10**6, threading.Event()
    server.url = f"http://127.0.0.1:{server.server_port}/v1"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.go_on.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def evaluate(provider, tmp_path):
    rows = ({"question": f"What is twice {n}?", "answer": 2 * n} for n in range(PROBLEMS))
    (tmp_path / "problems.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "prompt.txt").write_text("Write Python, as the client says.\n{question}")
    (tmp_path / "examples.jsonl").write_text('{"question": "Once 1?", "program": "answer = 1"}')
    mine = {"OPENAI_API_KEY": "key-of-the-client", "OPENAI_BASE_URL": provider.url}

    def run(out, *flags, **env):
        return workings_command(
            *("eval", "problems.jsonl", "--model", "openai:m", "--out", out, "--json", *flags),
            *("--prompt", "prompt.txt", "--examples", "examples.jsonl", "--timeout", "120"),
            cwd=tmp_path,
            env=mine | {"WORKINGS_REPAIRS": "0"} | env,
            cold=True,
        )

    return run


def logged(folder):
    """A run's files, without its times and the provider's address."""
    steady = lambda pairs: {  # noqa: E731
        name: value
        for name, value in pairs
        if name not in ("seconds", "now", "started", "base_url")
    }
    lines = (folder / "results.jsonl").read_text().splitlines()
    results = [json.loads(line, object_pairs_hook=steady) for line in lines]
    manifest = json.loads((folder / "run.json").read_text(), object_pairs_hook=steady)
    return manifest, sorted(results, key=lambda result: result["problem"]["index"])


def test_one_rate_holds_for_all_the_workers(cluster, evaluate, provider):
    done = evaluate("run", "--cluster", cluster.address, "--requests-per-minute", 600)
    assert done.returncode == 0, done.stderr
    times = [when for _, _, when in provider.requests]
    assert len(times) == PROBLEMS and max(times) - min(times) > 0.7 * (PROBLEMS - 2) / 10


def test_a_killed_worker_changes_nothing_in_the_log(cluster, evaluate, provider, tmp_path):
    provider.answers = 6
    with ThreadPoolExecutor() as pool:
        running = pool.submit(evaluate, "spread", "--cluster", cluster.address)
        cluster.wait_until(lambda: running.done() or len(set(provider.held)) == 2)
        cluster.workers.pop("key-b").kill()
        provider.go_on.set()
        done = running.result()
    assert done.returncode == 0, done.stderr
    assert {key for key, _, _ in provider.requests} == {"key-a", "key-b"}
    asked = {json.dumps(messages) for _, messages, _ in provider.requests}
    provider.requests.clear()
    assert evaluate("alone").returncode == 0
    assert asked == {json.dumps(messages) for _, messages, _ in provider.requests}
    assert logged(tmp_path / "spread") == logged(tmp_path / "alone")
    assert json.loads(done.stdout)["strategies"]["pal"]["accuracy"] == pytest.approx(1 / 3)
    written = [*(tmp_path / "spread").iterdir(), *cluster.folder.glob("*.log")]
    assert not any(re.search("key-(a|b|of-the-client)", path.read_text()) for path in written)


def test_a_key_in_the_base_url_is_not_sent(cluster, evaluate, provider):
    url = provider.url.replace("//", "//me:secret-word@")
    done = evaluate("run", "--cluster", cluster.address, "--base-url", url)
    assert done.returncode == 2 and "WORKINGS_BASE_URL" in done.stderr
    assert "secret-word" not in done.stderr and not provider.requests


def test_a_lost_cluster_leaves_a_run_that_resumes(cluster, evaluate, provider, tmp_path):
    provider.answers = 9
    with ThreadPoolExecutor() as pool:
        running = pool.submit(evaluate, "run", "--cluster", cluster.address, **IMPATIENT)
        cluster.wait_until(lambda: running.done() or len(provider.held) == 2)
        cluster.workers.pop("key-a").kill()
        done = running.result()
    assert done.returncode == 3 and "no worker" in done.stderr and "To resume" in done.stderr
    kept = logged(tmp_path / "run")[1]
    outcomes = ("right", "wrong", "runtime_error")
    assert kept and all(each["outcome"] == outcomes[each["problem"]["index"] % 3] for each in kept)
    provider.go_on.set()
    provider.requests.clear()
    assert json.loads(evaluate("run").stdout)["complete"]
    assert len(provider.requests) == PROBLEMS - len(kept)


def test_a_worker_with_settings_of_its_own_is_refused(cluster, evaluate):
    cluster.add_workers(WORKINGS_TEMPERATURE="1.5")
    done = evaluate("run", "--cluster", cluster.address)
    assert done.returncode == 2 and "temperature to 1.5" in done.stderr


def test_a_missing_scheduler_is_an_outage(cluster, evaluate):
    cluster.stop()
    done = evaluate("run", "--cluster", cluster.address, **IMPATIENT)
    assert done.returncode == 3 and "Can't reach a Dask scheduler" in done.stderr
    assert "Traceback" not in done.stderr
