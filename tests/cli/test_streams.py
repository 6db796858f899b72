"""Pipes that close, disks that fill, and terminals that are narrow or have no colour."""

import json
import os
import re
import subprocess
import sys

import pytest
from helpers import fenced, workings_command

TERMINAL = {"TTY_COMPATIBLE": "1", "TERM": "xterm"}  # Rich then draws as on a terminal


@pytest.fixture
def asking(tmp_path):
    """The arguments of a question that this program answers."""

    def arguments(code):
        replies = tmp_path / "replies.jsonl"
        replies.write_text(json.dumps({"question": "What?", "reply": fenced(code)}))
        return ["ask", "What?", "--model", f"recorded:{replies}"]

    return arguments


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


def run(arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    command = [sys.executable, "-m", "workings.cli", *map(str, arguments)]
    return subprocess.run(command, text=True, timeout=120, check=False, **streams)


def test_the_answer_comes_though_nobody_reads_the_steps(asking, closed_pipe):
    done = run(asking("answer = 6 * 7"), stderr=closed_pipe)
    assert (done.returncode, done.stdout) == (0, "42\n")


def test_a_closed_pipe_ends_quietly_and_loses_no_record(asking, closed_pipe, tmp_path):
    record = tmp_path / "record.json"
    done = run([*asking("answer = 6 * 7"), "-q", "--save", record], stdout=closed_pipe)
    assert (done.returncode, done.stderr) == (141, "")
    exported = run(["export", record], stdout=closed_pipe)
    assert (exported.returncode, exported.stderr) == (141, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_gets_one_message():
    with open("/dev/full", "w") as full:
        done = run(["table", "-"], input="a,b\n1,2\n", stdout=full)
    assert done.returncode == 2
    assert done.stderr == "Error: Can't write the result: No space left on device.\n"


def test_a_table_from_standard_input(asking):
    arguments = asking("answer = sales.b.sum()")
    done = workings_command(*arguments, "--file", "sales=-", stdin="a,b\n1,2\n3,5\n")
    assert done.stdout == "7\n"


def test_a_question_without_its_quotes():
    done = workings_command("ask", "What", "is", "it?")
    assert done.returncode == 2 and "in quotes" in done.stderr


def test_a_narrow_terminal_breaks_no_number_and_no_color_means_none(asking):
    rows = [{"shop": shop, **{f"week {n}": 1000.25 * n for n in range(1, 9)}} for shop in "AB"]
    narrow = {**TERMINAL, "COLUMNS": "40", "NO_COLOR": "1"}
    done = workings_command(*asking(f"answer = {{'weeks': 8, 'sales': {rows}}}"), env=narrow)
    assert not re.search(r"\x1b\[(\d;)?[349]\d", done.stdout + done.stderr)
    lines = re.sub(r"\x1b\[[\d;]*m", "", done.stdout).splitlines()
    assert lines[:2] == ["weeks: 8", "sales:"] and max(map(len, lines)) <= 40
    figures = [word for line in lines if line.startswith("A ") for word in line.split()[1:]]
    assert [each.replace(",", "") for each in figures] == [f"{1000.25 * n:g}" for n in range(1, 9)]
