import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from models.servers import ClosedPort, asking
from models.tiny import TEMPLATE, save_tiny_model

from workings.core.errors import ModelUnavailableError, UsageError
from workings.models import embedded_status, load_model
from workings.models.embedded.sources import find_source

pytestmark = pytest.mark.slow

BEST, BEST_FILE = "Qwen/Qwen3-4B-GGUF", "Qwen3-4B-Q4_K_M.gguf"
FALLBACK = "HuggingFaceTB/SmolLM3-3B"
OLDER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def files_of(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


async def fetched(where):
    return await find_source(where).fetch()


@pytest.fixture
def safetensors(tmp_path):
    return files_of(save_tiny_model(tmp_path / "tiny", shards=2))


async def test_the_default_is_downloaded_and_asked_with_thinking_off(hub, tmp_path, monkeypatch):
    off = "{% if enable_thinking is false %}" + "#" * 100 + "{% endif %}"
    gguf = await fetched(str(save_tiny_model(tmp_path / "tiny", template=TEMPLATE + off)))
    hub.repos[BEST], hub.breaks = {BEST_FILE: gguf.read_bytes()}, [50_000]
    monkeypatch.setenv("HF_TOKEN", "hf_mine")
    monkeypatch.setattr("huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE", 10_000)
    model = load_model("local")
    assert (model.name, hub.seen) == ("local", [])

    reply = await model.complete(asking("Hi", max_tokens=3))
    assert model.name == f"local:{BEST}"
    assert reply.usage.input_tokens == 3 + len("user\nHi\nassistant\n") + 100
    assert hub.downloads[1].headers["Range"] == "bytes=50000-"
    assert hub.downloads[1].headers["Authorization"] == "Bearer hf_mine"

    hub.seen.clear()
    for name in ("local", f"local:{BEST}"):
        assert (await load_model(name).complete(asking("Hi", max_tokens=3))).text == reply.text
    assert hub.seen == []


async def test_a_refusal_is_said_once_and_remembered(hub, safetensors, cache, caplog):
    hub.repos[FALLBACK] = safetensors
    assert embedded_status().default_file is None
    file = await fetched(None)
    assert [BEST in line and FALLBACK in line for line in caplog.messages] == [True]
    assert not list(cache.rglob("*.safetensors"))

    hub.seen.clear()
    assert load_model("local").name == f"local:{FALLBACK}"
    assert await fetched(None) == file
    assert (hub.seen, len(caplog.messages)) == ([], 1)
    status = embedded_status()
    assert (status.problem, status.default_file, list(status.downloaded)) == (None, file, [file])


def a_day_passes(cache):
    yesterday = time.time() - 25 * 3600
    os.utime(cache / "models/refused.json", (yesterday, yesterday))


async def test_a_refusal_is_tried_again_each_day(hub, safetensors, cache, caplog):
    hub.repos[FALLBACK] = safetensors
    fallback = await fetched(None)
    for hub.status in (403, 503):
        a_day_passes(cache)
        hub.seen.clear()
        assert embedded_status().default_file == fallback
        assert await fetched(None) == await fetched(None) == fallback
        assert (len(hub.seen), len(caplog.messages)) == (1, 1)
    hub.status, hub.repos[BEST] = None, {BEST_FILE: b"GGUF"}
    a_day_passes(cache)
    assert (await fetched(None)).name == BEST_FILE


async def test_a_proxy_that_refuses_everything_is_not_remembered(hub):
    hub.repos[BEST], hub.status = {BEST_FILE: b"GGUF"}, 403
    with pytest.raises(ModelUnavailableError, match="HTTP 403"):
        await load_model("local").prepare()
    hub.status = None
    assert (await fetched(None)).name == BEST_FILE


@pytest.mark.parametrize("offline", [True, False])
async def test_the_cache_of_the_first_release_works_and_says_once_how_to_upgrade(
    hub, safetensors, cache, caplog, monkeypatch, offline
):
    old = cache / "models/HuggingFaceTB--SmolLM2-1.7B-Instruct/converted-v1-Q8_0.gguf"
    old.parent.mkdir(parents=True)
    old.write_bytes(b"GGUF")
    refusal = f'{{"version": 1, "hub": "{hub.url[7:]}", "model": "{BEST}"}}'
    (cache / "models/refused.json").write_text(refusal)
    a_day_passes(cache)
    hub.repos[FALLBACK] = safetensors
    with monkeypatch.context() as patch:
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", offline)
        assert await fetched(None) == await fetched(None) == await fetched(OLDER) == old
    assert load_model("local").name == f"local:{OLDER}"
    assert [f"--model local:{FALLBACK}" in line for line in caplog.messages] == [True]
    assert hub.downloads == []
    assert await fetched(FALLBACK) == await fetched(None) != old


async def test_uses_the_token_of_hf_auth_login_and_sends_no_telemetry(hub, tmp_path):
    (tmp_path / "token").write_text("hf_saved\n")
    hub.repos["a/b"] = {"m.gguf": b"GGUF"}
    await fetched("a/b")
    assert {each.headers["Authorization"] for each in hub.seen} == {"Bearer hf_saved"}
    assert all("/a/b/" in each.path for each in hub.seen)
    assert not any("torch" in each.headers["User-Agent"] for each in hub.seen)


async def test_an_error_holds_no_secret(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_hunter2\x7f\x0b!")
    with ClosedPort() as closed:
        for url in (hub.url, closed.replace("//", "//me:hunter2@")):
            monkeypatch.setenv("HF_ENDPOINT", url)
            with pytest.raises(ModelUnavailableError, match="Check the n") as error:
                await load_model("local:a/b").prepare()
            assert "hunter2" not in str(error.value)


async def test_ctrl_c_ends_a_download_and_the_next_one_tidies_up(hub, cache):
    hub.repos["a/b"], hub.breaks, hub.stall = {"m.gguf": b"GGUF" * 99}, [9], threading.Event()
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "import asyncio, workings.models as m; asyncio.run(m.load_model('local:a/b').prepare())"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as child:
        while not hub.downloads and child.poll() is None:
            time.sleep(0.02)
        child.send_signal(signal.SIGINT)
        child.wait(30)
    hub.stall.set()
    assert list(cache.rglob("*.incomplete"))
    assert (await fetched("a/b")).read_bytes() == b"GGUF" * 99
    assert not list(cache.rglob("*.incomplete"))


async def test_safetensors_are_converted_to_the_quantisation_that_is_named(hub, safetensors):
    hub.repos["a/b"] = safetensors
    small, plain = await fetched("a/b:q4_0"), await fetched("a/b:Q8_0")
    assert small.stat().st_size < plain.stat().st_size
    assert await fetched("a/b") == plain
    with pytest.raises(UsageError, match="Q4_K_M"):
        await fetched("a/b:Q2_K")


async def test_an_outage_is_not_remembered(hub, safetensors):
    hub.repos = {FALLBACK: safetensors, BEST: {BEST_FILE: b"GGUF"}}
    fallback = await fetched(FALLBACK)
    hub.status = 503
    assert await fetched(None) == fallback
    hub.status = None
    assert (await fetched(None)).name == BEST_FILE


async def test_a_damaged_download_is_never_loaded(hub):
    hub.repos[BEST], hub.corrupt = {BEST_FILE: b"GGUF"}, True
    with pytest.raises(ModelUnavailableError, match="SHA-256"):
        await load_model("local").prepare()


async def test_offline_asks_nobody(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelUnavailableError, match="HF_HUB_OFFLINE"):
        await load_model("local").prepare()
    assert hub.seen == []


async def test_reuses_the_hugging_face_cache(hub, tmp_path):
    theirs = save_tiny_model(tmp_path / "hf/models--a--b/snapshots/abc")
    (tmp_path / "hf/models--a--b/refs").mkdir()
    (tmp_path / "hf/models--a--b/refs/main").write_text("abc")
    assert (await fetched("a/b")).is_file()
    assert hub.seen == []
    assert (theirs / "model.safetensors").is_file()


@pytest.mark.parametrize(
    ("where", "downloaded"),
    [
        ("a/b", ["m-Q4_K_M.gguf"]),
        ("a/b:q8_0", ["m-Q8_0.gguf"]),
        ("a/b/m-Q8_0.gguf", ["m-Q8_0.gguf"]),
        ("a/b:F16", ["m-F16-00002-of-00002.gguf", "m-F16-00001-of-00002.gguf"]),
    ],
)
async def test_picks_a_file_of_a_repository(hub, where, downloaded):
    names = ["m-Q8_0", "m-Q4_K_M", "mmproj-F16", "m-BF16", "../Q4_K_M"]
    names += [f"big/m-F16-0000{number}-of-00002" for number in (1, 2)]
    hub.repos["a/b"] = {f"{name}.gguf": b"GGUF" for name in names}
    assert (await fetched(where)).name == downloaded[-1]
    assert [each.path.rpartition("/")[2] for each in hub.downloads] == downloaded


async def test_a_missing_quantisation_lists_the_others(hub):
    hub.repos["a/b"] = {"m-Q8_0.gguf": b"GGUF"}
    with pytest.raises(UsageError, match=r"m-Q8_0\.gguf"):
        await fetched("a/b:Q2_K")


async def test_an_unknown_repository(hub):
    with pytest.raises(ModelUnavailableError, match="HTTP 403"):
        await load_model("local:no/such").prepare()


async def test_another_architecture_is_refused_before_its_weights_are_fetched(hub, tmp_path):
    hub.repos["a/b"] = files_of(save_tiny_model(tmp_path / "tiny", model_type="gpt2"))
    with pytest.raises(UsageError, match="'gpt2' model"):
        await fetched("a/b")
    assert not any("safetensors" in each.path for each in hub.downloads)
