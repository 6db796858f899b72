import re
from pathlib import Path

import pytest
from confidence.audit import field_tables
from helpers import ScriptedModel, fenced

import workings

TRAPS = Path(__file__).parent / "traps"


@pytest.fixture(scope="session")
def traps():
    """The tables of the traps, each read once."""
    return {path.stem: workings.read_table(path) for path in TRAPS.glob("*.csv")}


@pytest.fixture(scope="session")
def fields(tmp_path_factory):
    return field_tables.read_tables(tmp_path_factory.mktemp("fields"))


@pytest.fixture
def answer_by(sandbox, traps):
    """Answers a question with the given Python programs, on the tables that the first names."""

    def answer(question, *programs, **options):
        named = {n: t for n, t in traps.items() if re.search(rf"\b{n}\b", programs[0])}
        model = options.pop("model", None) or ScriptedModel(*map(fenced, programs))
        options = {"tables": named, "repairs": len(programs) - 1, **options}
        return workings.ask(question, model=model, sandbox=sandbox, **options)

    return answer
