"""Confinement by Landlock and seccomp alone, for hosts that forbid user namespaces."""

import contextlib
import os
import signal
import sys

from . import landlock, linux, scratch, view
from .base import NO_CAPABILITIES, Confinement, Files, InputError, receive_file

_SLACK_TASKS = 64  # the user's other programs may start threads during a run


class Landlocked(Confinement):
    """Each run is a process group that it can't leave, so all of it can be killed at once."""

    namespaces = False

    def before_server(self) -> None:
        if not self._landlock:
            raise OSError("this kernel has no Landlock (Linux 5.13 or later, with it enabled)")
        self._folder = os.path.join(self._config["temporary"], f"workings-{os.urandom(8).hex()}")
        os.mkdir(self._folder, 0o700)
        linux.call("prctl", linux.SET_CHILD_SUBREAPER, 1)

    def after_server(self) -> None:
        """Kill the runs that a killed server left, which have become the warden's children."""
        with contextlib.suppress(ChildProcessError):
            while True:
                for child in _children():
                    for kill in (os.killpg, os.kill):
                        with contextlib.suppress(ProcessLookupError):
                            kill(child, signal.SIGKILL)
                os.wait()
        scratch.remove(self._folder)

    def enter_server(self) -> None:
        linux.call("prctl", linux.SET_CHILD_SUBREAPER, 1)
        self._roots = view.roots(self._readable)
        self._load = os.open("/proc/loadavg", os.O_RDONLY)
        self._work_in(f"{self._folder}/server")
        self.guards += ["Landlock", "a process group for each run"]
        self.gaps += [
            "Whether a host file exists, and its size and dates, can be seen.",
            "Each file's size is capped, but their total is only checked ten times a second.",
        ]
        if not self._switches_users:
            self.gaps.append("Threads and processes are counted with all the user's others.")

    def fork(self, run: int) -> int:
        return os.fork()

    def enter_run(self, run: int, files: Files, *, session: bool) -> None:
        os.setpgid(0, 0)
        os.umask(0)  # the run may be another user; the server's folder keeps everyone else out
        rules = self._library_rules(self._roots)
        self._work_in(f"{self._folder}/{run}")
        rules.allow(".", landlock.WRITE)
        for number, (name, source) in enumerate(files.items()):
            self._link(name, source, f"{self._folder}/{run}-inputs/{number}", rules)
        os.umask(0o022)
        other_tasks = 0
        if self._users:
            self._users.become(os.getpid(), may_execute=self._processes > 0)
        else:
            linux.call("capset", *NO_CAPABILITIES)
            other_tasks = _SLACK_TASKS + int(os.pread(self._load, 99, 0).split()[3].split(b"/")[1])
        linux.call("prctl", linux.SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        rules.enforce()
        self._finish(session=session, other_tasks=other_tasks)

    def overfull(self, run: int) -> bool:
        return scratch.exceeds(f"{self._folder}/{run}", self._disk_bytes + 2**20)

    def after_run(self, run: int) -> None:
        scratch.remove(f"{self._folder}/{run}")
        scratch.remove(f"{self._folder}/{run}-inputs")

    def _work_in(self, folder: str) -> None:
        os.mkdir(folder)
        os.chdir(folder)
        self.folder = os.environ["HOME"] = os.environ["TMPDIR"] = folder
        if "tempfile" in sys.modules:
            vars(sys.modules["tempfile"])["tempdir"] = folder

    def _link(self, name: str, source: str | int, spare: str, rules: landlock.Ruleset) -> None:
        if isinstance(source, int):
            receive_file(spare, source)
            source = spare
        try:
            rules.allow(source, landlock.READ)
        except OSError as error:
            raise InputError(f"Can't hand {source} to the program: {error.strerror}.") from error
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        os.symlink(source, name)


def _children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{name}/stat", "rb") as file:
            if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found
