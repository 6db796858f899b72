import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

import workings

ABOUT_THE_MACHINE = {"WORKINGS_CACHE_DIR", "WORKINGS_IMAGE", "WORKINGS_THREADS"}

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    what = "run every case in every SQL engine, where by default they take turns"
    parser.addoption("--exhaustive", action="store_true", help=what)
    what = "leave out the slow tests, and all but the first case of the others"
    parser.addoption("--quick", action="store_true", help=what)


def pytest_configure():
    gc.set_threshold(50_000)  # as the command does: searching took a tenth of this process's time


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        first_cases = {}
        for item in items:
            if not item.get_closest_marker("slow"):
                first_cases.setdefault(item.nodeid.partition("[")[0], item)
        items[:] = first_cases.values()
    # Files with slow tests go first, so that no worker is left alone with one at the end.
    slow_files = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow_files)


def pytest_collection_finish():
    gc.freeze()  # the modules and the tests are never garbage


@pytest.fixture(scope="session")
def shared_data():
    """Public data sets and recorded replies, which are kept beside the repository, not in it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data in ../shared/data, which a clone does not have")
    return folder


@pytest.fixture(scope="session")
def sandbox():
    with workings.Sandbox() as running:
        yield running


@pytest.fixture(autouse=True, scope="session")
def _no_personal_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        empty = tmp_path_factory.mktemp("settings") / "config.toml"
        empty.touch()
        for name in set(os.environ) - ABOUT_THE_MACHINE:
            if name.startswith(("WORKINGS_", "OPENAI_", "ANTHROPIC_", "OLLAMA_")):
                patch.delenv(name)
        patch.setenv("WORKINGS_CONFIG", str(empty))
        patch.setenv("WORKINGS_WORKSPACE", str(empty.with_name("workspace")))
        patch.setenv("WORKINGS_KEEP_ALIVE", "0")  # so that no command leaves an engine running
        yield
