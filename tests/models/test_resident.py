"""The engine that stays between commands, with the real llama.cpp and a tiny random model."""

import asyncio
import os
import signal
import stat
import subprocess
import sys

import pytest
from models.processes import is_running, wait_until_gone, with_children
from models.servers import asking

from workings.core.errors import ContextOverflowError, ModelUnavailableError, UsageError
from workings.models import load_model, stop_resident_engine
from workings.models.embedded.resident.address import socket_path
from workings.models.embedded.resident.client import resident_status

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

ASK = """
import asyncio, sys
from workings.core.chat import Message, Request
from workings.models import load_model
request = Request(messages=(Message("user", "Is this a table? " * 9),), max_tokens=4)
reply = asyncio.run(load_model(sys.argv[1]).complete(request))
print(reply.usage.cached_tokens, reply.text)
"""


def another_process(tiny):
    return subprocess.Popen([sys.executable, "-c", ASK, tiny], stdout=-1, stderr=-1, text=True)


def reply_of(process):
    printed, errors = process.communicate(timeout=120)
    assert errors == ""
    return printed.split()


async def tokens_from(model, count=2):
    return (await model.complete(asking(max_tokens=count))).usage.output_tokens


def test_processes_that_start_at_once_share_one_engine_which_outlives_them(tiny):
    replies = [reply_of(each) for each in [another_process(tiny) for _ in range(3)]]
    status = resident_status()
    assert len(status.models) == 1
    assert 0 < status.seconds_left <= 60
    pids = with_children(status.pid)
    assert len(pids) == 2

    cached, text = reply_of(another_process(tiny))
    assert int(cached) > 150
    assert {text} == {text for _, text in replies}
    assert with_children(resident_status().pid) == pids

    assert stop_resident_engine()
    assert (resident_status(), stop_resident_engine()) == (None, False)
    wait_until_gone(pids)


async def test_it_behaves_as_an_engine_of_ones_own(tiny, monkeypatch):
    resident, pieces = load_model(tiny), []
    whole = await resident.complete(asking("\ud800?", max_tokens=30), pieces.append)
    with pytest.raises(ContextOverflowError, match="room for 8,192"):
        await resident.complete(asking("x" * 90_000))
    early = await resident.complete(asking("\ud800?", is_complete=lambda text: len(text) >= 5))
    assert (early.text, "".join(pieces)) == (whole.text[:5], whole.text)

    assert stop_resident_engine()
    monkeypatch.setenv("WORKINGS_KEEP_ALIVE", "0")
    assert await load_model(tiny).complete(asking("\ud800?", max_tokens=30)) == whole
    assert resident_status() is None


async def test_it_ends_when_idle_and_comes_back(tiny, monkeypatch):
    monkeypatch.setenv("WORKINGS_KEEP_ALIVE", "0.02")
    model, pids = load_model(tiny), []
    await model.complete(asking(max_tokens=1), lambda _: pids.extend(with_children(engine_pid())))
    wait_until_gone(pids)
    assert (len(pids), await tokens_from(model)) == (2, 2)


def engine_pid():
    return resident_status().pid


async def test_being_killed_is_an_outage_that_leaves_nothing_behind(tiny):
    model = load_model(tiny)
    await model.prepare()
    pids = with_children(engine_pid())

    def kill(text):
        if is_running(pids[0]):
            os.kill(pids[0], signal.SIGKILL)

    with pytest.raises(ModelUnavailableError, match="stopped while running"):
        await model.complete(asking(max_tokens=7000), kill)
    wait_until_gone(pids)
    assert resident_status() is None
    assert await tokens_from(model) == 2
    assert engine_pid() != pids[0]


async def test_an_upgrade_replaces_an_idle_engine_and_never_a_busy_one(tiny, monkeypatch):
    started = asyncio.Event()
    request = asking(max_tokens=7000)
    busy = asyncio.ensure_future(load_model(tiny).complete(request, lambda _: started.set()))
    await started.wait()
    old = with_children(engine_pid())
    os.kill(old[1], signal.SIGSTOP)  # so that it stays busy
    monkeypatch.setattr("workings.models.embedded.resident.address.__version__", "99")
    assert await tokens_from(load_model(tiny)) == 2
    assert (engine_pid(), resident_status().seconds_left) == (old[0], None)

    busy.cancel()
    while resident_status().seconds_left is None:
        await asyncio.sleep(0.02)
    assert await tokens_from(load_model(tiny)) == 2
    assert engine_pid() != old[0]
    wait_until_gone(old)


async def test_an_engine_that_hangs_is_done_without(tiny, monkeypatch):
    model = load_model(tiny)
    await model.prepare()
    os.kill(pid := engine_pid(), signal.SIGSTOP)
    try:
        with monkeypatch.context() as patch:
            patch.setattr("workings.models.embedded.resident.client._PATIENCE", 0.2)
            assert await tokens_from(model) == 2
            with pytest.raises(ModelUnavailableError, match="does not answer"):
                resident_status()
    finally:
        os.kill(pid, signal.SIGCONT)


async def test_only_its_user_can_reach_it(tiny, sandbox):
    await load_model(tiny).prepare()
    assert stat.S_IMODE(socket_path().parent.stat().st_mode) == 0o700
    program = f"import socket; socket.socket(socket.AF_UNIX).connect({str(socket_path())!r})"
    assert (await sandbox.run_async(program)).status != "ok"


@pytest.mark.parametrize("fault", ["open to all", "a link"])
async def test_a_folder_that_others_could_use_is_not(tiny, tmp_path, caplog, fault):
    caplog.set_level("INFO", "workings")
    folder = socket_path(create=True).parent
    if fault == "a link":
        folder.symlink_to(folder.rename(folder.with_name("elsewhere")))
    else:
        folder.chmod(0o777)
    assert await tokens_from(load_model(tiny)) == 2
    assert list(folder.iterdir()) == []
    assert ["yours alone" in message for message in caplog.messages] == [True]


async def test_the_library_leaves_no_engine_unless_asked(tiny, monkeypatch):
    monkeypatch.delenv("WORKINGS_KEEP_ALIVE")
    assert len(reply_of(another_process(tiny))) == 2
    assert resident_status() is None


@pytest.mark.parametrize("setting", ["long", "-1", "nan", "1e3", "99999"])
def test_a_wrong_time(monkeypatch, setting):
    monkeypatch.setenv("WORKINGS_KEEP_ALIVE", setting)
    with pytest.raises(UsageError, match="WORKINGS_KEEP_ALIVE"):
        load_model("local")
