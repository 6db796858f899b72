import http.server
import json
import re
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest
from helpers import fenced, workings_command

pytestmark = pytest.mark.slow


@pytest.fixture
def provider():
    """An OpenAI-compatible server that doubles. After `answers` of them, it hangs or refuses."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            n = int(re.search(r"\d+", body["messages"][-1]["content"])[0])
            with lock:
                if answering := server.answered.total() < server.answers:
                    server.answered[n] += 1
            if not answering and server.hangs:
                stuck.release()
                over.wait(300)
                return
            choice = {"delta": {"content": f"The answer is {2 * n}."}, "finish_reason": "stop"}
            text = f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n"
            self.send_response(200 if answering else 503)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(text.encode() if answering else b"Down.")

        def log_message(self, *arguments):
            pass

    lock, over, stuck = threading.Lock(), threading.Event(), threading.Semaphore(0)
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.answered, server.answers, server.hangs, server.stuck = Counter(), 10**6, False, stuck
    url = f"http://127.0.0.1:{server.server_port}/v1"
    server.flags = ["--model", "openai:m", "--base-url", url, "--strategy", "direct"]
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    over.set()
    server.shutdown()
    server.server_close()


def test_a_killed_run_resumes_with_nothing_lost_or_paid_twice(provider, doubles, tmp_path):
    arguments = ["eval", doubles(30), *provider.flags, "--concurrency", "3", "--json"]
    arguments += ["--out", tmp_path / "run"]
    provider.answers, provider.hangs = 11, True
    with subprocess.Popen([sys.executable, "-m", "workings.cli", *arguments]) as process:
        all_stuck = all(provider.stuck.acquire(timeout=200) for _ in range(3))
        process.kill()
    assert all_stuck
    provider.answers = 10**6
    done = workings_command(*arguments)
    assert json.loads(done.stdout)["strategies"]["direct"]["accuracy"] == 1
    assert "11 done, 19 to do" in done.stderr
    assert provider.answered == Counter(range(30))


def test_an_outage_ends_with_status_3_and_the_scores_so_far(provider, doubles):
    provider.answers = 5
    done = workings_command("eval", doubles(30), *provider.flags, "--json", "--concurrency", "2")
    summary = json.loads(done.stdout)
    direct = summary["strategies"]["direct"]
    assert (done.returncode, summary["complete"]) == (3, False)
    assert (direct["accuracy"], direct["unfinished"]) == (1, 25)
    assert f"the same command with --out {summary['folder']}" in done.stderr


def test_a_run_is_scored_regraded_and_compared(doubles, tmp_path):
    replies = (
        {"question": f"What is twice {n}?", "reply": fenced(f"answer = {n} ** 2")} for n in range(4)
    )
    (tmp_path / "replies.jsonl").write_text("\n".join(map(json.dumps, replies)))

    def call(*arguments):
        done = workings_command("eval", *arguments, cwd=tmp_path, env={"COLUMNS": "80"})
        assert done.returncode == 0, done.stderr
        return done.stdout

    table = call(doubles(5), "--model", "recorded:replies.jsonl", "--out", "a")
    assert re.search(r"pal +50.0% +15.0 to 85.0 +2/4 +100.0%", table)
    assert "pal: 1 skipped" in table
    assert "answer = 3 ** 2" in (tmp_path / "a" / "report.html").read_text()
    (tmp_path / "replies.jsonl").unlink()
    saved = json.loads((tmp_path / "a" / "summary.json").read_text())
    assert json.loads(call("report", "a", "--json")) == saved
    assert "50.0%" in call("regrade", "a", "--execute", "--out", "b")
    assert re.search(r"B pal - A pal +\+0.0", call("compare", "a", "b"))


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["gsm8k", "--strategy", "pall"], "Did you mean 'pal'?"),
        (["gsm8k", "--data", "nowhere"], "no file or folder nowhere"),
        (["report", "nowhere"], "no run in nowhere"),
    ],
)
def test_a_wrong_call_ends_with_status_2(arguments, complaint, tmp_path):
    done = workings_command("eval", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def test_a_published_score_is_reproduced(shared_data):
    script = Path(__file__).parents[2] / "benchmarks" / "recorded.py"
    command = [sys.executable, script, shared_data, "--only", "pot_svamp"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert float(done.stdout.splitlines()[1].split()[3]) == pytest.approx(85.2, abs=0.5)
