import contextlib
import json
from importlib import resources
from pathlib import Path

import jsonschema
import pytest
from helpers import ScriptedModel, fenced, workings_command
from hypothesis import given
from hypothesis import strategies as st

import workings
from workings.core.stored import to_json
from workings.records import load, record_data, record_text
from workings.records.record import MAX_MB, schema_text
from workings.records.replay.literals import rewritten

VERSION_1 = Path(__file__).parent / "version-1" / "record.json"
SCHEMA = (resources.files("workings.records") / "record.schema.json").read_text(encoding="utf-8")


def test_the_published_schema_is_current():
    """To mend this, write `schema_text()` to that file, once version 1 still opens."""
    assert json.loads(SCHEMA) == json.loads(schema_text())


def test_a_record_fits_the_schema_and_loads_whole(record, tax):
    jsonschema.validate(json.loads(tax.read_text(encoding="utf-8")), json.loads(SCHEMA))
    assert to_json(load(tax).answer) == to_json(record.answer)
    assert {"workings", "python", "pandas"} <= load(tax).versions.keys()
    assert "Müller" in tax.read_text(encoding="utf-8")


def test_odd_text_survives(record):
    assert load(record(r"answer = 'a\ud800\\\udc00\x00'")).answer.value == "a\ud800\\\udc00\x00"


def test_version_1_opens_and_replays_for_good():
    """Never write this file again: records like it are in users' hands."""
    jsonschema.validate(json.loads(VERSION_1.read_text(encoding="utf-8")), json.loads(SCHEMA))
    answer = load(VERSION_1).answer
    kinds = {step.type for step in answer.steps}
    assert kinds == {"reply", "program", "execution", "tool_call", "finding", "note"}
    assert answer.value["power"] == 2**20000 and answer.artifacts[0].data == b"85.40"
    with workings.Sandbox(timeout=300) as patient:  # its session imports SymPy
        again = workings.replay(VERSION_1, sandbox=patient)
    assert again.identical, again.differences


def test_spacing_and_the_order_of_keys_are_no_edit(record):
    path = record("answer = 'é'")
    path.write_text(json.dumps(json.loads(path.read_bytes()), sort_keys=True), encoding="utf-8-sig")
    assert load(path).answer.value == "é"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda text: text[: len(text) // 2], "truncated"),
        (lambda text: "", "empty"),
        (lambda text: text.replace("6 * 7", "6 * 8"), "edited"),
        (lambda text: text.replace('"candidate"', '"candidate": 1, "candidate"'), "repeated"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer Workings"),
        (lambda text: "a,b\n1,2", "not a Workings record"),
        (lambda text: "[" * 200_000, "nested too deeply"),
    ],
)
def test_a_spoilt_record_gets_a_clear_message(record, change, said):
    path = record("answer = 6 * 7")
    path.write_text(change(path.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(workings.UsageError, match=said):
        workings.replay(path)


@pytest.mark.parametrize("command", ["show", "replay", "export"])
def test_an_oversized_record_is_not_read(tmp_path, command):
    with open(tmp_path / "big.json", "wb") as file:
        file.truncate(MAX_MB * 2**20 + 1)
    done = workings_command(command, tmp_path / "big.json")
    assert done.returncode == 2 and f"over {MAX_MB} MB" in done.stderr


@pytest.mark.slow
def test_no_forged_field_ends_in_a_traceback(record, forge):
    from workings.records.export import export

    path = record("answer = [f(1), 2]", tools={"f": lambda n: n}, files={"a.txt": b"a"})
    original = path.read_text(encoding="utf-8")

    def places(data, above=()):
        items = data.items() if isinstance(data, dict) else enumerate(data)
        for key, item in items:
            if key not in ("steps", "settings", "isolation"):
                yield (*above, key)
                yield from places(item, (*above, key)) if isinstance(item, dict | list) else ()

    def put(data, place, junk):
        for key in place[:-1]:
            data = data[key]
        data[place[-1]] = junk

    for place in places(json.loads(original)):
        for junk in ("line:9\ud800", -1, [], None):
            path.write_text(original, encoding="utf-8")
            forge(path, lambda data, place=place, junk=junk: put(data, place, junk))
            with contextlib.suppress(workings.UsageError):
                for form in ("html", "markdown", "script"):
                    assert export(load(path), form, None, {"a.txt": b"a"})
            with contextlib.suppress(workings.UsageError):
                assert workings.replay(path, files={"a.txt": b"a"}).status


def test_a_record_holds_no_secret(sandbox, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "canary-in-the-environment")

    def price():
        raise OSError(
            "401 at https://bob:canary1@shop.invalid/?key=canary2 canary-in-the-environment"
        )

    solver = workings.Solver(
        ScriptedModel(fenced("answer = price()")),
        base_url="https://me:canary3@models.invalid/canary4/v1?token=canary5",
        api_key="canary6",
        strategy="pal",
        sandbox=sandbox,
    )
    answer = solver.ask("What is the price?", tools=[price])
    assert "shop.invalid" in record_text(answer) and "canary" not in record_text(answer)
    assert record_data(answer)["answer"]["settings"]["base_url"] == "https://models.invalid"


def test_show_tells_it_in_order(record):
    replies = "First I try.\n```python\n1 / 0\n```", "Then.\n```python\nn = 6\nanswer = n * 7\n```"
    shown = workings_command("show", record(*replies, settings={"repairs": 1})).stdout
    wanted = [
        "What is it?",
        "First I",
        "1 / 0",
        "ZeroDiv",
        "Then.",
        "n * 7",
        "Answer\n  42",
        "Seed",
    ]
    places = [shown.index(text) for text in wanted]
    assert places == sorted(places) and shown.count("answer = n * 7") == 1


@given(
    st.sampled_from(["1", "2.5", "'a'", "[1]", "{'a': 1}", "Decimal('1')", "date(1, 1, 1)"]),
    st.text(alphabet="0123456789.-+e_/,:[]{}()'\"\\\n# af", max_size=12),
)
def test_a_value_that_is_set_is_never_code(old, text):
    import ast

    with contextlib.suppress(ValueError):
        (statement,) = ast.parse(rewritten(old, text)).body
        names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        assert names <= {"Decimal", "date"}
