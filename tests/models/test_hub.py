import pytest
from models.servers import asking
from models.tiny import TEMPLATE, save_tiny_model

from workings.core.errors import ModelUnavailableError, UsageError
from workings.models import embedded_status, load_model
from workings.models.embedded.sources import find_source

BEST, BEST_FILE = "Qwen/Qwen3-4B-GGUF", "Qwen3-4B-Q4_K_M.gguf"
FALLBACK = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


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
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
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
