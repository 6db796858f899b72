import pytest
from helpers import ScriptedModel

import workings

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
        ("openai:large", WORD_PROBLEM, {}, "pal"),
    ],
)
def test_the_small_model_reasons_in_words_on_word_problems(
    sandbox, name, question, options, strategy
):
    model = ScriptedModel("answer = 6 * 7")
    model.name = name
    assert workings.ask(question, model=model, sandbox=sandbox, **options).strategy == strategy
