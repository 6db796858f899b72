import pytest
from helpers import ScriptedModel
from models.tiny import save_tiny_model

from workings.models import PROMPT_FILE, Profile, load_model, profile_of


@pytest.mark.parametrize(
    ("name", "room", "strategy"),
    [
        ("local", (512, 2), "pal"),
        ("local:HuggingFaceTB/SmolLM2-1.7B-Instruct", (512, 2), "calculator"),
        ("local:HuggingFaceTB/SmolLM3-3B", (512, 2), "pal"),
        ("ollama:local", (4096, 4), "pal"),
    ],
)
def test_a_built_in_model_carries_its_profile(cache, name, room, strategy):
    profile = profile_of(load_model(name))
    assert (profile.reply_tokens, profile.reply_growth) == room
    assert (profile.word_problem_strategy, profile.trained_prompt) == (strategy, None)


def test_a_users_own_model_gets_the_defaults_whatever_it_is_called():
    model = ScriptedModel()
    model.name, model.profile = "localai-70b", "an attribute that means something else"
    assert profile_of(model) == Profile()


def test_a_trained_model_carries_its_prompt(tmp_path):
    (save_tiny_model(tmp_path) / PROMPT_FILE).touch()
    assert profile_of(load_model(f"local:{tmp_path}")).trained_prompt == tmp_path / PROMPT_FILE
