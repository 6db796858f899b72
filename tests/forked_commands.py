"""Runs `workings` commands in forks of one process that has imported the large packages.

A command still has a process, pipes, a folder and an environment of its own, and ends as Python
always does. It only saves the time that the imports take. As a script, this is that process.
"""

import contextlib
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

# Not `workings.cli`, which looks at the terminal and the environment as it is imported.
PRELOADED = (
    *("pandas", "rich.console", "rich.table", "sqlglot"),
    *("workings.evals", "workings.records", "workings.solver", "workings.tables"),
)
READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ")

_idle = defaultdict(list)


def run(arguments, *, env, **options):
    """As `subprocess.run` would run `workings`, with text for its input and output."""
    alike = _idle[frozenset(item for item in env.items() if item[0].startswith(READ_AT_START))]
    try:
        forker = alike.pop()
    except IndexError:
        forker = _Forker(env)
    done = forker.run(arguments, env=env, **options)
    alike.append(forker)
    return done


class _Forker:
    """Runs one command at a time. Its process ends when its socket closes."""

    def __init__(self, env):
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        # Python sets its streams up once, so they begin as the pipes that a command will have.
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with theirs:
            command = [sys.executable, "-P", __file__, str(theirs.fileno())]
            self._process = subprocess.Popen(command, pass_fds=[theirs.fileno()], env=env, **pipes)

    def run(self, arguments, *, input, cwd, env, timeout):
        request = json.dumps([arguments, os.path.abspath(cwd or "."), env]).encode()
        (their_in, our_in), (our_out, their_out), (our_err, their_err) = (os.pipe() for _ in "012")
        socket.send_fds(self._socket, [request], theirs := [their_in, their_out, their_err])
        for descriptor in theirs:
            os.close(descriptor)
        process = self._number(timeout)
        with ThreadPoolExecutor() as threads:
            threads.submit(_write, our_in, input)
            printed = threads.map(_read, (our_out, our_err))
            try:
                status = self._number(timeout)
            except BaseException:
                os.kill(process, signal.SIGKILL)
                raise
            return subprocess.CompletedProcess(arguments, status, *printed)

    def _number(self, timeout):
        self._socket.settimeout(timeout)
        with contextlib.suppress(ConnectionResetError):
            if said := self._socket.recv(32):
                return int(said)
        raise AssertionError(self._process.stderr.read().decode())


def _write(descriptor, text):
    with contextlib.suppress(BrokenPipeError), open(descriptor, "w") as pipe:
        pipe.write(text)


def _read(descriptor):
    with open(descriptor) as pipe:
        return pipe.read()


def _fork_for_each_request(tests):
    """Reports each fork's id, and then its exit status. Returns only in a fork."""
    while True:
        request, streams, _, _ = socket.recv_fds(tests, 2**20, 3)
        if not request:
            os._exit(0)
        if not (process := os.fork()):
            return json.loads(request), streams
        for descriptor in streams:
            os.close(descriptor)
        tests.send(b"%d" % process)
        tests.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]))


def _serve():
    for name in PRELOADED:
        importlib.import_module(name)
    gc.freeze()  # a collection in a fork would copy every page that holds an object
    with socket.socket(fileno=int(sys.argv[1])) as tests:
        (sys.argv[1:], folder, env), streams = _fork_for_each_request(tests)
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.chdir(folder)
    sys.path.insert(0, folder)  # as `python -m` does
    os.environ.clear()
    os.environ.update(env)
    runpy.run_module("workings.cli", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _serve()
