import pytest
from helpers import ScriptedModel

import workings
from workings.models import load_model, profile_of

SMALL = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"
WORD_PROBLEM = "A shelf holds 6 jars. How many jars are on 7 shelves?"


@pytest.mark.parametrize(
    ("name", "question", "options", "strategy"),
    [
        (SMALL, WORD_PROBLEM, {}, "calculator"),
        (SMALL, WORD_PROBLEM, {"strategy": "pal"}, "pal"),
        (SMALL, WORD_PROBLEM, {"examples": [("1 + 1?", "answer = 1 + 1")]}, "pal"),
        (SMALL, "What is the 20th prime?", {}, "pal"),
        (SMALL, "What is 4817 * (93 + 2)?", {}, "pal"),
        (SMALL, "What is 912,345,678,901,234 times 77?", {}, "pal"),
        ("ollama:large", WORD_PROBLEM, {}, "pal"),
    ],
)
def test_the_small_model_reasons_in_words_on_word_problems(
    sandbox, name, question, options, strategy
):
    model = ScriptedModel("answer = 6 * 7")
    model.profile = profile_of(load_model(name))
    assert workings.ask(question, model=model, sandbox=sandbox, **options).strategy == strategy


def test_a_models_name_decides_nothing(sandbox):
    model = ScriptedModel("answer = 6 * 7")
    model.name = "localai-70b"
    workings.ask(WORD_PROBLEM, model=model, sandbox=sandbox)
    assert model.requests[0].max_tokens == 4096
