import pytest

from workings.core.chat import Model
from workings.core.errors import UsageError
from workings.models import load_model


@pytest.mark.parametrize("name", ["local:a/b", "openai:a/b:free", "anthropic:x", "ollama:qwen3:4b"])
def test_loading_does_nothing_yet(hub, cache, name):
    model = load_model(name)
    assert isinstance(model, Model)
    assert (model.name, hub.seen, cache.exists()) == (name, [], False)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("opnai:gpt-6", "Did you mean 'openai:gpt-6'"),
        ("locl", "Did you mean 'local'"),
        ("gpt-6", "Did you mean 'openai:gpt-6'"),
        ("claude-x", "Did you mean 'anthropic:claude-x'"),
        ("llama3:8b", "Did you mean 'ollama:llama3:8b'"),
        ("Qwen/Qwen3-4B-GGUF", "Did you mean 'local:Qwen/Qwen3-4B-GGUF'"),
        ("nonsense", "Unknown model 'nonsense'. Use local,"),
        ("", "not a model's name"),
        ("local:\x00", "not a model's name"),
        ("openai:", "after the colon"),
        ("openai:https://me:hunter2@localhost", "can't hold a URL"),
        ("local:missing.gguf", "no file or folder"),
        ("local:models/missing.gguf", "no file or folder"),
        ("local:../no/such", "no file or folder"),
        (f"local:{__file__}", "not a GGUF file"),
        ("recorded:missing.jsonl", "no file"),
    ],
)
def test_a_wrong_name_is_refused_at_once(name, message):
    with pytest.raises(UsageError, match=message):
        load_model(name)
