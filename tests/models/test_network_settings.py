"""Proxies and certificates, which the environment sets for every HTTP client."""

import os

import pytest
from models.servers import ClosedPort

from workings.core.download import download
from workings.core.errors import ModelUnavailableError, UnavailableError
from workings.models import load_model
from workings.tools import http_tool


@pytest.fixture(autouse=True)
def no_proxy_yet(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("variable", "value", "named"),
    [
        ("ALL_PROXY", "socks://me:hunter2@127.0.0.1:1", "ALL_PROXY"),
        ("HTTPS_PROXY", "http://me:hunter2/@127.0.0.1:1", "HTTPS_PROXY"),
        ("SSL_CERT_FILE", "missing.pem", "SSL_CERT_FILE"),
    ],
)
async def test_a_setting_that_can_not_work_is_named(monkeypatch, tmp_path, variable, value, named):
    monkeypatch.setenv(variable, value)
    with ClosedPort() as url, pytest.raises(UnavailableError, match=named) as error:
        await download(url, tmp_path / "file")
    assert "hunter2" not in str(error.value)
    with pytest.raises(ModelUnavailableError, match=named):  # `prepare` makes no connection
        await load_model("openai:x", base_url="https://server.invalid").prepare()


async def test_credentials_for_this_machine_never_go_to_a_proxy(provider, monkeypatch):
    provider.will({"rate": 2})
    with ClosedPort() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy)
        assert await http_tool([provider.url]).call((provider.url,), {}) == {"rate": 2}
