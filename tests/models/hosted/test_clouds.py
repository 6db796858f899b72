import os
import sys

import pytest
from models import test_anthropic as claude
from models.servers import ClosedPort, asking, stream
from models.test_openai import KEY, says

from workings.core.errors import ModelUnavailableError, UsageError
from workings.models import load_model

OTHER = "meant-for-another-provider"


@pytest.fixture(autouse=True)
def no_real_cloud(monkeypatch, tmp_path):
    """None of this machine's credentials, and no lookup at a metadata address."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "AZURE_", "GOOGLE_", "GEMINI_", "CLOUD", "GCE_")):
            monkeypatch.delenv(name)
    missing = str(tmp_path / "missing")
    with ClosedPort() as closed:
        for name, value in {
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": closed,
            "AWS_CONFIG_FILE": missing,
            "AWS_SHARED_CREDENTIALS_FILE": missing,
            "BOTO_CONFIG": missing,
            "AWS_REGION": "eu-west-1",
            "NO_GCE_CHECK": "true",
            "GCE_METADATA_HOST": closed.removeprefix("http://"),
            "GCE_METADATA_IP": closed.removeprefix("http://"),
            "GOOGLE_APPLICATION_CREDENTIALS": missing,
            "CLOUDSDK_CONFIG": missing,
            "CLOUD_ML_REGION": "europe-west1",
            "ANTHROPIC_VERTEX_PROJECT_ID": "ours",
            "OPENAI_API_KEY": OTHER,
            "OPENAI_ORG_ID": OTHER,
            "ANTHROPIC_API_KEY": OTHER,
        }.items():
            monkeypatch.setenv(name, value)
        yield


async def ask(provider, name, path=""):
    model, pieces = load_model(name, base_url=provider.url + path), []
    reply = await model.complete(asking(max_tokens=100), pieces.append)
    await model.aclose()
    (seen,) = provider.seen
    assert "".join(pieces) == reply.text != ""
    assert OTHER not in str(seen.headers)
    return seen, reply


async def test_gemini(provider, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    provider.will(
        says("ok", usage={"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 36})
    )
    seen, reply = await ask(provider, "gemini:gemini-3-flash")
    assert (seen.headers["Authorization"], seen.body["max_tokens"]) == (f"Bearer {KEY}", 16_100)
    assert (reply.usage.output_tokens, reply.usage.reasoning_tokens) == (31, 30)


DATED = "/openai/deployments/mine/chat/completions?api-version=2025-01-01"


@pytest.mark.parametrize("variable", ["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"])
@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("/", "/openai/v1/chat/completions"),
        ("/openai/v1/", "/openai/v1/chat/completions"),
        (DATED, DATED),
    ],
)
async def test_azure(provider, monkeypatch, variable, given, path):
    monkeypatch.setenv(variable, KEY)
    provider.will(says("ok"))
    seen, _ = await ask(provider, "azure:mine", given)
    assert (seen.path, seen.body["max_completion_tokens"]) == (path, 100)
    if path == DATED and variable.endswith("KEY"):
        assert seen.headers["api-key"] == KEY
    else:
        assert seen.headers["Authorization"] == f"Bearer {KEY}"


async def test_bedrock_with_a_token(provider, monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", KEY)
    monkeypatch.setitem(sys.modules, "boto3", None)
    provider.will(claude.says("ok"))
    seen, _ = await ask(provider, "bedrock:eu.anthropic.claude-opus-5-v1:0")
    assert seen.path == "/model/eu.anthropic.claude-opus-5-v1:0/invoke"
    assert (seen.headers["Authorization"], seen.body["max_tokens"]) == (f"Bearer {KEY}", 16_100)


async def test_bedrock_signs_with_aws_credentials(provider, monkeypatch):
    pytest.importorskip("boto3")
    provider.will(claude.says("ok"))
    with pytest.raises(ModelUnavailableError, match=r"Can't sign in.*AWS credentials"):
        await ask(provider, "bedrock:x")
    monkeypatch.setenv("AWS_REGION", "eu-west-2")  # the SDK keeps a session for each region
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    seen, _ = await ask(provider, "bedrock:x")
    assert "/eu-west-2/bedrock/aws4_request" in seen.headers["Authorization"]


async def test_vertex(provider, monkeypatch):
    monkeypatch.setenv("CLOUDSDK_AUTH_ACCESS_TOKEN", KEY)
    provider.will(stream(*claude.EVENTS))
    seen, _ = await ask(provider, "vertex:claude-x", "/v1")
    assert seen.path == (
        "/v1/projects/ours/locations/europe-west1/publishers/anthropic/models/"
        "claude-x:streamRawPredict"
    )
    assert seen.headers["Authorization"] == f"Bearer {KEY}"


async def test_vertex_without_credentials(provider):
    pytest.importorskip("google.auth")
    with pytest.raises(ModelUnavailableError, match=r"Can't sign in.*gcloud auth"):
        await ask(provider, "vertex:x")


@pytest.mark.parametrize(
    ("name", "module"), [("bedrock", "boto3"), ("vertex", "google.auth.transport.requests")]
)
async def test_a_missing_package_names_its_install_command(provider, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ModelUnavailableError, match=rf'pip install "anthropic\[{name}\]"'):
        await ask(provider, f"{name}:x")


async def test_a_missing_key_is_named(provider):
    with pytest.raises(ModelUnavailableError, match="AZURE_OPENAI_API_KEY"):
        await ask(provider, "azure:x")
    with pytest.raises(ModelUnavailableError, match="GEMINI_API_KEY"):
        await load_model("gemini:x").prepare()


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("azure:x", "AZURE_OPENAI_ENDPOINT"),
        ("bedrock:x", "AWS_REGION"),
        ("vertex:x", "CLOUD_ML_REGION"),
        ("vertex:x", "ANTHROPIC_VERTEX_PROJECT_ID"),
    ],
)
def test_a_missing_place_is_named(monkeypatch, name, variable):
    monkeypatch.delenv(variable, raising=False)
    with pytest.raises(UsageError, match=f"Set {variable}"):
        load_model(name)
