"""Batches of programs and rewards. The tests share a cluster, which the last ones take apart."""

import asyncio
import dataclasses
import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from decimal import Decimal

import dask
import distributed
import pandas as pd
import pytest
from helpers import fenced

import workings
from workings.core.stored import to_json
from workings.integrations.dask import DaskSandbox
from workings.training import execution_reward

PINNED = {"seed": 7, "now": datetime(2026, 1, 1)}
IMPATIENT = {"distributed.comm.timeouts.connect": "3s"}


@pytest.fixture(scope="module")
def cluster(start_cluster):
    cluster = start_cluster()
    cluster.workers = cluster.add_workers(2)
    with distributed.Client(cluster.address, set_as_default=False) as cluster.client:
        yield cluster


@pytest.fixture
def spread(cluster):
    with DaskSandbox(cluster.address, timeout=120) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def alone():
    with workings.Sandbox(timeout=120, workers=8) as sandbox:
        yield sandbox


def stored(runs):
    return [to_json(dataclasses.replace(run, seconds=0)) for run in runs]


def busy(cluster):
    counts = cluster.client.run(lambda dask_worker: len(dask_worker.state.executing))
    return sum(map(bool, counts.values()))


def killing_one_midway(cluster, work):
    with ThreadPoolExecutor() as pool:
        result = pool.submit(work)
        cluster.wait_until(lambda: result.done() or busy(cluster) == 2)
        assert not result.done(), result.result()
        cluster.workers.pop().kill()
        return result.result()


def test_runs_equal_those_of_one_machine(spread, alone, tmp_path):
    (tmp_path / "note.txt").write_text("from the client")
    codes = [
        "Fraction(1, 3) + 2 ** 70, random.random(), datetime.now()",
        "rate * len(order)",
        "order.assign(m=order.n * 2)",
        "open('made.bin', 'wb').write(bytes(range(256))); open('note.txt').read()",
        "print(input()); '\\ud800'",
        "1 / 0",
        "def",
    ]
    options = PINNED | {
        "tables": {"order": pd.DataFrame({"n": [3, 4]})},
        "files": {"note.txt": tmp_path / "note.txt"},
        "variables": {"rate": Decimal("1.20")},
        "stdin": "typed",
    }
    runs = spread.run_many(codes, **options)
    assert stored(runs) == stored(alone.run_many(codes, **options))
    assert [run.status for run in runs] == ["ok"] * 5 + ["runtime_error", "syntax_error"]
    assert spread.run("while True: pass", timeout=0.2).status == "timeout"


async def test_quick_slow_and_cancelled_programs_never_cross(spread):
    def start(n):
        files = {"n.txt": str(n).encode()} if n % 50 == 7 else None
        code = (
            "int(open('n.txt').read())" if files else f"time.sleep(0.4); {n}" if n % 90 == 0 else n
        )
        return asyncio.create_task(spread.run_async(f"{code} * 2", files=files))

    await spread.run_async("1")
    runs = {n: start(n) for n in range(400)}
    await asyncio.wait(runs.values(), return_when=asyncio.FIRST_COMPLETED)
    for n in range(1, 400, 13):
        runs.pop(n).cancel()
    assert [run.value for run in await asyncio.gather(*runs.values())] == [2 * n for n in runs]


def test_what_a_cluster_cannot_do_is_refused(cluster, spread):
    with pytest.raises(workings.UsageError, match="tools"):
        spread.run("1", tools={"magnitude": lambda n: abs(n)})
    with pytest.raises(workings.UsageError, match="session"), spread.session() as session:
        session.run("1")
    with (
        pytest.raises(workings.SandboxUnavailableError, match=r"On the worker .* is required"),
        DaskSandbox(cluster.address, backend="native", require="gvisor") as strict,
    ):
        strict.run("1")


async def test_cancelling_frees_the_workers(cluster, spread):
    batch = asyncio.create_task(spread.run_many_async(["time.sleep(10**4)"] * 9, timeout=10**5))
    await asyncio.to_thread(cluster.wait_until, lambda: busy(cluster) == 2)
    batch.cancel()
    await asyncio.to_thread(cluster.wait_until, lambda: not busy(cluster))
    assert (await spread.run_async("6 * 7")).value == 42
    endless = asyncio.create_task(spread.run_async("time.sleep(10**4)", timeout=10**5))
    await asyncio.to_thread(cluster.wait_until, lambda: busy(cluster))
    await spread.close_async()
    with pytest.raises(workings.UsageError, match="closed"):
        await endless
    await asyncio.to_thread(cluster.wait_until, lambda: not busy(cluster))


def test_a_killed_worker_changes_no_run(cluster, spread, alone):
    codes = [
        f"time.sleep(0.3); {n} * int(open('n.txt').read()), random.random()" for n in range(24)
    ]
    options = PINNED | {"files": {"n.txt": b"3"}}
    runs = killing_one_midway(cluster, lambda: spread.run_many(codes, **options))
    assert stored(runs) == stored(alone.run_many(codes, **options))
    assert [run.value[0] for run in runs] == [3 * n for n in range(24)]


def test_a_killed_worker_changes_no_reward(cluster, spread, alone):
    cluster.workers += cluster.add_workers()
    endings = ["answer = n * 2", "answer = n * 3", "answer = n / 0"] * 8
    batch = {
        "completions": [fenced(f"import time\ntime.sleep(0.3)\nn = 21\n{end}") for end in endings],
        "question": ["What is twice 21?"] * 24,
        "answer": [42] * 24,
    }
    rewards = killing_one_midway(cluster, lambda: execution_reward(**batch, sandbox=spread))
    assert rewards == execution_reward(**batch, sandbox=alone)
    assert rewards[0] > rewards[1] > rewards[2]


def test_a_worker_that_joins_with_another_version_is_passed_over(cluster, spread):
    assert spread.run("1").value == 1
    before = set(cluster.client.nthreads())
    (late,) = cluster.add_workers()

    def age():
        from workings.sandbox.cluster import worker

        worker.__version__ = "0.0.1"

    cluster.client.run(age, workers=list(set(cluster.client.nthreads()) - before))
    runs = spread.run_many([f"time.sleep(0.05); {n}" for n in range(30)])
    assert [run.value for run in runs] == list(range(30))
    with (
        pytest.raises(workings.SandboxUnavailableError, match=r"Workings 0\.0\.1"),
        DaskSandbox(cluster.address) as new,
    ):
        new.run("1")
    late.kill()


def test_losing_everything_is_an_outage_and_never_a_hang(cluster):
    with dask.config.set(IMPATIENT), DaskSandbox(cluster.address) as spread:
        assert spread.run("1").value == 1
        cluster.workers.pop().kill()
        with pytest.raises(workings.SandboxUnavailableError, match="no worker for 3 seconds"):
            spread.run_many(["1"] * 600)
        assert execution_reward([fenced("answer = 6 * 7")], answer=[42], sandbox=spread) == [None]
        with DaskSandbox(cluster.address) as empty:
            batch = [fenced("answer = 6 * 7")] * 500
            assert execution_reward(batch, answer=[42] * 500, sandbox=empty) == [None] * 500
        cluster.add_workers()
        assert spread.run("6 * 7").value == 42
        cluster.client.close()
        cluster.scheduler.kill()
        for _ in range(3):
            with pytest.raises(workings.SandboxUnavailableError, match=cluster.address):
                spread.run("1")


def test_tls_admits_only_a_client_with_a_certificate(start_cluster, tmp_path):
    def credentials(name):
        key, cert = str(tmp_path / f"{name}.key"), str(tmp_path / f"{name}.pem")
        new = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"]
        subprocess.run([*new, "-keyout", key, "-out", cert], check=True, capture_output=True)
        return {"key": key, "cert": cert}

    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    ours, strangers = credentials("cluster"), credentials("stranger")
    tls = {"ca-file": ours["cert"], "scheduler": ours, "worker": ours, "client": ours}
    settings = {"distributed": {"comm": {"require-encryption": True, "tls": tls}}}
    (tmp_path / "dask.yaml").write_text(json.dumps(settings))
    cluster = start_cluster("tls", DASK_CONFIG=str(tmp_path / "dask.yaml"))
    cluster.add_workers()
    with dask.config.set({"distributed.comm.tls.ca-file": ours["cert"]}):
        mine = {f"distributed.comm.tls.client.{part}": path for part, path in ours.items()}
        with dask.config.set(mine), DaskSandbox(cluster.address) as spread:
            assert spread.run("6 * 7").value == 42
        other = {f"distributed.comm.tls.client.{part}": path for part, path in strangers.items()}
        with (
            dask.config.set(other | IMPATIENT),
            pytest.raises(workings.SandboxUnavailableError, match="TLS"),
            DaskSandbox(cluster.address) as refused,
        ):
            refused.run("1")
