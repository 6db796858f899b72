import asyncio
import hashlib
import shutil
import threading
from types import SimpleNamespace

import pytest
from models.servers import ClosedPort

from workings.core.download import RefusedError, UnreachableError, download
from workings.core.errors import UnavailableError

DATA = bytes(range(256)) * 8192
SHA256 = hashlib.sha256(DATA).hexdigest()


@pytest.fixture
def url(hub):
    hub.repos["a/b"] = {"data": DATA}
    return f"{hub.url}/a/b/resolve/main/data"


async def test_shows_the_size_and_fetches_once(hub, url, tmp_path, capsys):
    both = [download(url, tmp_path / "new/data", sha256=SHA256, label="the set") for _ in range(2)]
    files = await asyncio.gather(*both)
    assert files[0].read_bytes() == DATA
    assert len(hub.downloads) == 1
    assert capsys.readouterr() == ("", "Downloading the set (2.1 MB)\n")


@pytest.mark.parametrize("ranges", [True, False])
async def test_goes_on_after_a_broken_connection(hub, url, tmp_path, ranges):
    hub.breaks, hub.ranges = [1000, 5000], ranges
    assert (await download(url, tmp_path / "data", sha256=SHA256)).read_bytes() == DATA
    assert hub.downloads[1].headers["Range"] == "bytes=1000-"


async def test_goes_on_after_being_cancelled(hub, url, tmp_path):
    hub.breaks, hub.stall = [100_000], threading.Event()
    partial = tmp_path / "data.partial"
    task = asyncio.ensure_future(download(url, tmp_path / "data"))
    while not (partial.exists() and partial.stat().st_size):
        await asyncio.sleep(0.01)
    task.cancel()
    await asyncio.wait([task])
    hub.stall.set()
    kept = partial.stat().st_size
    assert not (tmp_path / "data").exists()
    assert (await download(url, tmp_path / "data")).read_bytes() == DATA
    assert hub.downloads[-1].headers["Range"] == f"bytes={kept}-"


@pytest.mark.parametrize("left", [b"rubbish", DATA, DATA * 2], ids=["wrong", "whole", "long"])
async def test_copes_with_whatever_was_left_behind(url, tmp_path, left):
    (tmp_path / "data.partial").write_bytes(left)
    assert (await download(url, tmp_path / "data", sha256=SHA256)).read_bytes() == DATA


async def test_keeps_nothing_with_the_wrong_hash(url, tmp_path):
    with pytest.raises(UnavailableError, match="SHA-256"):
        await download(url, tmp_path / "data", sha256="0" * 64)
    assert not list(tmp_path.glob("data*"))


@pytest.mark.parametrize(("status", "kind"), [(404, RefusedError), (503, UnreachableError)])
async def test_tells_a_refusal_from_an_outage(hub, url, tmp_path, status, kind):
    hub.status = status
    with pytest.raises(kind, match=f"HTTP {status}"):
        await download(url, tmp_path / "data")


async def test_names_an_unreachable_host_without_its_password(hub, tmp_path):
    with (
        ClosedPort() as closed,
        pytest.raises(UnreachableError, match="Check the network") as error,
    ):
        await download(closed.replace("//", "//me:hunter2@"), tmp_path / "data")
    assert "hunter2" not in str(error.value)


async def test_says_how_much_room_it_needs(url, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=500_000))
    with pytest.raises(UnavailableError, match=r"disk is full \(2.1 MB needed, 0.5 MB free\)"):
        await download(url, tmp_path / "data")


async def test_a_cache_that_cannot_be_written(url, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UnavailableError, match="WORKINGS_CACHE_DIR"):
        await download(url, tmp_path / "file/data")
