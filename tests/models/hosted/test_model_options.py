import logging
import subprocess
import sys
import threading

import pytest
from models import test_anthropic as claude
from models.servers import Reply, asking
from models.test_openai import KEY, fails, says

import workings
from workings.core.errors import ModelUnavailableError, UsageError
from workings.core.settings import load_settings
from workings.models import load_model


def test_flags_reach_the_server_and_no_secret_reaches_the_record(provider, tmp_path):
    provider.will(says("answer = 6 * 7"))
    options = ["reasoning_effort=low", "extra_body.a.b=false", f"extra_body.api_key={KEY}"]
    options += [f"headers.X-Gate={KEY}", "headers.X-Team=12", "timeout=30"]
    command = [
        sys.executable,
        "-c",
        "from workings.cli import main; main()",
        "ask",
        "6 * 7?",
        "--json",
    ]
    command += ["--model", "openai:x", "--base-url", provider.url, "--save", tmp_path / "r.json"]
    command += [f"--model-option={option}" for option in options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    (seen,) = provider.seen
    assert (seen.body["reasoning_effort"], seen.body["a"]) == ("low", {"b": False})
    assert (seen.headers["X-Gate"], seen.headers["X-Team"]) == (KEY, "12")
    record = (tmp_path / "r.json").read_text()
    assert "reasoning_effort" in record
    assert KEY not in record + done.stdout + done.stderr


@pytest.mark.parametrize("name", ["openai:x", "anthropic:x"])
async def test_a_header_is_in_no_error_or_log(provider, caplog, name):
    caplog.set_level(logging.DEBUG)
    provider.will(fails(401, f"{KEY} is wrong"))
    options = {"headers": {"authorization": f"Bearer {KEY}", "X-Gate": KEY}}
    model = load_model(name, base_url=provider.url, options=options)
    with pytest.raises(ModelUnavailableError) as error:
        await model.complete(asking())
    assert provider.seen[0].headers.get_all("Authorization") == [f"Bearer {KEY}"]
    assert KEY not in f"{error.value} {caplog.text} {load_settings(model_options=options)}"


async def test_claudes_effort(provider):
    provider.will(claude.says("ok"))
    model = load_model("anthropic:x", base_url=provider.url, options={"reasoning_effort": "low"})
    await model.complete(asking())
    assert provider.seen[0].body["output_config"] == {"effort": "low"}


async def test_the_timeout(provider):

    provider.will(Reply(says("ok"), send_only=5, then_wait=(release := threading.Event())))
    model = load_model("openai:x", base_url=provider.url, options={"timeout": 0.05})
    with pytest.raises(ModelUnavailableError, match=r"timeout is 0\.05"):
        await model.complete(asking())
    release.set()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reasoning_efort": "low"}, "reasoning_effort"),
        ({"top_p": 1}, "go in extra_body"),
        ({"headers": {"X-Gate": f"{KEY}\n"}}, "on one line"),
        ({"timeout": 0}, "above 0"),
        ({"api": "other"}, "chat or responses"),
        ({"extra_body": {"a": {1}}}, "JSON"),
        ({"extra_body": {"max_tokens": 9}}, "the setting max_tokens"),
        (f"headers={KEY}", "Write model_options like"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(UsageError, match=message) as error:
        workings.Solver("openai:x", model_options=options)
    assert KEY not in str(error.value)


def test_options_are_merged_and_stay_with_their_provider(monkeypatch):
    monkeypatch.setenv("WORKINGS_MODEL", "openai:x")
    monkeypatch.setenv("WORKINGS_MODEL_OPTIONS", '{"headers": {"A": "b"}}')
    merged = load_settings(model_options={"timeout": 5}).model_options
    assert merged == {"headers": {"A": "b"}, "timeout": 5}
    assert load_settings(model="anthropic:x").model_options is None
