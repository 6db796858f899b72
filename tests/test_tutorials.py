"""Each tutorial's commands run in one shell, and print what the page shows.

In the output on a page, `…` stands for any text, and the amount of space does not count.
"""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted(ROOT.glob("docs/tutorials/*.md"))
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
AFTER_EACH = "status=$?; printf '\\0%s\\0' $status; (exit $status)"
PORT = "8765"

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def commands_on(page):
    """Each command with its output, on a port that is free."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        text = page.read_text().replace(PORT, str(listener.getsockname()[1]))
    sessions = (body for tag, body in BLOCK.findall(text) if tag == "console")
    return [pair for session in sessions for pair in COMMAND.findall(session)]


def run_in_one_shell(commands, folder):
    """What each command printed, with its exit status."""
    script = "".join(f"{command}\n{AFTER_EACH}\n" for command in commands)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = {"PATH": path, "COLUMNS": "80", "NO_PROXY": "*", "no_proxy": "*"}
    with (folder / "transcript").open("wb") as transcript:
        shell = subprocess.Popen(
            ["bash", "-c", script],
            cwd=folder,
            env=os.environ | variables | {"WORKINGS_CACHE_DIR": str(folder / "cache")},
            stdin=subprocess.DEVNULL,
            stdout=transcript,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            shell.wait()
        finally:
            with contextlib.suppress(ProcessLookupError):  # a server that it left running
                os.killpg(shell.pid, signal.SIGTERM)
    pieces = (folder / "transcript").read_text().replace("\ufeff", "").split("\0")
    return list(zip(pieces[::2], map(int, pieces[1::2]), strict=False))


def matches(shown, printed):
    parts = (re.escape(" ".join(part.split())) for part in shown.split("…"))
    return re.fullmatch(".*".join(parts), " ".join(printed.split()))


@pytest.mark.slow
@each_page
def test_the_commands_print_what_is_shown(page, tmp_path):
    commands, outputs = zip(*commands_on(page), strict=True)
    for program in ("bash", "curl", "jq"):
        if program in ["bash", *" ".join(commands).split()] and not shutil.which(program):
            pytest.skip(f"needs {program}")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    results = run_in_one_shell(commands, tmp_path)
    following = [*commands[1:], ""]
    wrong = [
        f"$ {command}\n{printed}(exit status {status})"
        for command, shown, (printed, status), after in zip(
            commands, outputs, results, following, strict=True
        )
        if not matches(shown, printed) or (status and after != "echo $?")
    ]
    if wrong:
        pytest.fail("\n\n".join([f"{page.name} shows something else for:", *wrong]), pytrace=False)


@each_page
def test_the_code_that_is_shown_is_in_the_tutorials_files(page):
    files = (ROOT / "examples" / page.stem).glob("*.*")
    content = "\n".join(file.read_text() for file in files)
    for tag, body in BLOCK.findall(page.read_text()):
        assert tag in ("console", "sh") or body in content, body
