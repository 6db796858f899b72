import contextlib
import os
import socket
import subprocess
import sys
import time

import pytest

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(autouse=True, scope="session")
def _own_network():
    here = os.readlink("/proc/self/ns/net")
    if os.environ.get("OUTER_NETWORK", here) == here:
        pytest.skip("test_cluster.py runs these, in a network namespace")


class Cluster:
    """A real scheduler, and workers that have no nanny to bring them back."""

    def __init__(self, folder, protocol, env):
        self.folder, self.env, self.processes = folder, os.environ | env, []
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.address = f"{protocol}://127.0.0.1:{port}"
        self.scheduler = self._start("scheduler", "--port", str(port), "--protocol", protocol)
        self.wait_for(self.scheduler, "Scheduler at")

    def add_workers(self, count=1, **env):
        flags = ("--nthreads", "2", "--no-nanny", "--local-directory", self.folder)
        workers = [self._start("worker", self.address, *flags, **env) for _ in range(count)]
        for worker in workers:
            self.wait_for(worker, "Registered to")
        return workers

    def wait_for(self, process, words):
        self.wait_until(lambda: process.poll() is not None or words in process.log.read_text())
        assert process.poll() is None, process.log.read_text()

    @staticmethod
    def wait_until(condition):
        deadline = time.monotonic() + 240
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def _start(self, *arguments, **env):
        log = self.folder / f"{len(self.processes)}.log"
        with log.open("w") as file:
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = subprocess.Popen(
                command, cwd=self.folder, env=self.env | env, stdout=file, stderr=file
            )
        process.log = log
        self.processes.append(process)
        return process


@pytest.fixture(scope="module")
def start_cluster(tmp_path_factory):
    with contextlib.ExitStack() as stack:

        def start(protocol="tcp", **env):
            cluster = Cluster(tmp_path_factory.mktemp("cluster"), protocol, env)
            stack.callback(cluster.stop)
            return cluster

        yield start
