"""The resident engine and the model's progress, as the commands show them."""

import functools
import json
import os
import subprocess
import sys

import helpers
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a Unix socket and a pty")

BRIEFLY = ("--repairs", "0", "--max-tokens", "3", "--strategy", "pal")

workings_command = functools.partial(helpers.workings_command, cold=True)


def engine_line():
    checks = json.loads(workings_command("doctor", "--json").stdout)["model"]
    return next(check for check in checks if check["name"] == "resident engine")


@pytest.mark.slow
@pytest.mark.parametrize("command", [("ask", "Why?"), ("chat",)], ids=["ask", "chat"])
def test_a_command_leaves_an_engine_that_doctor_shows_and_stops(tiny, monkeypatch, command):
    monkeypatch.delenv("WORKINGS_KEEP_ALIVE")
    done = workings_command(*command, "--model", tiny, *BRIEFLY, stdin="Why?\n")
    assert done.stderr.count("Reading the prompt") == 1
    assert "Q8_0.gguf; idle, and ends in 10 min" in engine_line()["detail"]
    assert workings_command("doctor", "--stop-engine").stdout == "Stopped the resident engine.\n"
    assert json.loads(workings_command("doctor", "--stop-engine", "--json").stdout) == {
        "stopped": False
    }


@pytest.mark.slow
def test_it_can_be_turned_off_and_kept_quiet(tiny, monkeypatch):
    monkeypatch.setenv("WORKINGS_KEEP_ALIVE", "0")
    done = workings_command("ask", "Why?", "--model", tiny, "--quiet", *BRIEFLY)
    assert "Reading" not in done.stderr
    assert workings_command("doctor", "--stop-engine").stdout == "No engine is resident.\n"


@pytest.mark.slow
def test_a_terminal_shows_progress_on_one_line(tiny):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "workings.cli", "ask", "Why?", "--model", tiny, *BRIEFLY]
    terminal = {**os.environ, "TERM": "xterm", "COLUMNS": "80"}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=terminal):
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError, match="Input/output"):  # which is how a pty ends
            while True:
                shown += os.read(ours, 4096)
    os.close(ours)
    first_line = shown.decode().partition("\n")[0]
    assert 0 < first_line.index("Starting") < first_line.index("Reading the prompt: 128 of")
    assert "Reading" not in first_line.rpartition("\x1b[K")[2]
