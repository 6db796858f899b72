import tempfile

import pytest
from models.servers import Hub, Provider
from models.tiny import save_tiny_model

from workings.core.errors import UnavailableError
from workings.core.loop import run_sync
from workings.models import stop_resident_engine
from workings.models.embedded.sources import find_source

SMALL_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


@pytest.fixture(scope="session")
def small_gguf():
    """The real 360M model, from the user's own cache or else from the hub."""
    try:
        return run_sync(find_source(SMALL_MODEL).fetch())
    except UnavailableError as error:
        pytest.skip(f"needs {SMALL_MODEL}: {error}")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A machine that has downloaded nothing."""
    monkeypatch.setenv("WORKINGS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("WORKINGS_THREADS", "1")
    # huggingface_hub reads these from the environment when it is imported.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hf"))
    monkeypatch.setattr("huggingface_hub.constants.HF_TOKEN_PATH", str(tmp_path / "token"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.delenv("HF_TOKEN", raising=False)
    return tmp_path / "cache"


@pytest.fixture
def tiny(cache, tmp_path, monkeypatch):
    """A model's name, for a user who has no engine yet and is left with none."""
    with tempfile.TemporaryDirectory() as folder:  # tmp_path is too long for a socket
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.setenv("WORKINGS_KEEP_ALIVE", "1")
        yield f"local:{save_tiny_model(tmp_path / 'tiny')}"
        stop_resident_engine()


@pytest.fixture
def hub(cache, monkeypatch):
    monkeypatch.setattr("workings.core.download._PAUSES", (0, 0))
    with Hub() as running:
        monkeypatch.setenv("HF_ENDPOINT", running.url)
        yield running


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setattr("workings.models.hosted.failures._FIRST_PAUSE", 0.001)
    with Provider() as running:
        yield running
