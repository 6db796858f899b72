"""The strategy `interpreter`, through the real SDKs, against stand-ins that run the cells."""

import asyncio
import contextlib
import os
import signal
import sqlite3
import subprocess
import sys
import threading

import pytest
from helpers import ScriptedModel
from providers import Anthropic, OpenAI

import workings
from workings.core.errors import ModelUnavailableError, UsageError

pytestmark = pytest.mark.slow

SALES = 'Report of sales\n\nregion,amount\nNorth,"$1,000"\nSouth,$20\nNorth,$5\n'
QUESTION = "What is the total amount?"
LOAD = f"import pandas as pd\ndf = pd.read_csv('/mnt/data/{OpenAI.prefix}sales.csv')"
TOTAL = "answer = df['amount'].sum()\nprint(answer)"
SAYS = "The answer is {}."


@pytest.fixture
def sales(tmp_path):
    (path := tmp_path / "sales.csv").write_text(SALES)
    return {"sales": path}


@pytest.fixture
def start(tmp_path, sandbox):
    """`start(kind, *turns, **settings)` gives a stand-in, and a solver that uses it."""
    with contextlib.ExitStack() as stack:

        def begin(kind, *turns, **settings):
            (folder := tmp_path / "provider").mkdir(exist_ok=True)
            stack.callback((provider := kind(folder, *turns)).close)
            given = {"strategy": "interpreter", "base_url": provider.url, "api_key": "key"}
            solver = workings.Solver(kind.model, sandbox=sandbox, **given | settings)
            return provider, stack.enter_context(solver)

        yield begin


def kinds(answer):
    return [finding.kind for finding in answer.findings]


def test_the_cells_run_again_here_and_replay_on_new_data(start, sales, tmp_path, sandbox):
    provider, solver = start(OpenAI, ([f"{LOAD}\ndf.head()", TOTAL], SAYS))
    answer = solver.ask(QUESTION, tables=sales)
    assert (answer.value, answer.computed, answer.findings) == (1025, True, ())
    assert "df = sales.copy()" in answer.program and answer.usage.output_tokens == 5
    assert "The provider's code interpreter showed the same result." in answer.evidence
    assert len(answer.source_rows()["sales"]) == 3
    assert provider.uploaded == {"sales.csv": b"region,amount\nNorth,1000\nSouth,20\nNorth,5\n"}
    assert not provider.stored and "Already loaded" not in str(provider.asked)

    answer.save(record := tmp_path / "answer.json")
    (newer := tmp_path / "newer.csv").write_text(f"{SALES}South,$100\n")
    assert workings.replay(record, files={"sales": newer}, sandbox=sandbox).value == 1125
    assert len(provider.asked) == 1


def test_an_evaluation_can_use_it(start, tmp_path):
    provider, _ = start(OpenAI, (["answer = 6 * 7\nprint(answer)"], SAYS))
    problems = [{"question": "What is 6 times 7?", "answer": 42}]
    at = {"base_url": provider.url, "api_key": "key", "out": tmp_path / "run"}
    evaluation = workings.evaluate(problems, OpenAI.model, strategies="interpreter", **at)
    assert [result.outcome for result in evaluation.results()] == ["right"]


def test_the_audit_doubts_a_providers_join(start, tmp_path):
    (orders := tmp_path / "orders.csv").write_text("customer,amount\na,10\nb,20\nzz,40\na,5\n")
    (customers := tmp_path / "customers.csv").write_text("customer,city\na,Oslo\nb,Lima\n")
    load = f"""import pandas as pd
folder = '/mnt/data/{OpenAI.prefix}'
orders = pd.read_csv(folder + 'orders.csv')
path = f'{{folder}}customers.csv'
df = orders.merge(pd.read_csv(path), on='customer')"""
    _, solver = start(OpenAI, ([load, TOTAL], SAYS), repairs=0)
    answer = solver.ask(QUESTION, tables={"orders": orders, "customers": customers})
    assert (answer.value, answer.confidence) == (35, "doubtful")
    assert answer.findings[0].alternative.value == 75


def test_a_second_reading_gets_every_row_and_a_failed_cell_keeps_its_start(start, sales):
    load = LOAD.replace("df =", "sales =")
    cells = [
        f"{load}\nsales = sales[sales.region == 'North']\nnorth = sales.amount.sum()\nsales.oops",
        f"{load}\nanswer = sales['amount'].sum() - north\nprint(answer)",
    ]
    _, solver = start(OpenAI, (cells, SAYS), audit=False)
    answer = solver.ask("How much was not sold in the North?", tables=sales)
    assert (answer.value, kinds(answer)) == (20, [])


@pytest.mark.parametrize(
    ("cells", "words", "value", "told"),
    [
        (
            ["answer = 6 * 7 + globals().get('ONLY_THERE', 0)\nprint(answer)"],
            SAYS,
            42,
            ("43", "42"),
        ),
        (["answer = 6 * 7\nprint(answer)"], "The answer is 44.", 42, ("44", "42")),
        (["answer = 'ab'[globals().get('ONLY_THERE', 0)]\nanswer"], SAYS, "a", ("'b'", '"a"')),
        (["answer = 6 / 7\nprint(answer)"], "The answer is 0.86.", 6 / 7, None),
        (["answer = 6 / 7\nprint(answer)"], "The answer is 85.7%.", 6 / 7, None),
        (["import numpy as np\nnp.float64(6) * 7"], "It is 42.", 42, None),
        (["print('product:', 6 * 7)\nprint('sum:', 6 + 7)"], "The answer is 42.", 42, None),
    ],
)
def test_a_disagreement_is_told_and_our_value_stands(start, cells, words, value, told):
    answer = start(OpenAI, (cells, words), checks=False)[1].ask("What do 6 and 7 give?")
    assert (answer.value, answer.computed) == (value, True)
    assert kinds(answer) == ["provider_disagrees"] * bool(told)
    if told:
        assert answer.confidence == "doubtful"
        assert all(each in answer.findings[0].message for each in told)


def test_a_follow_up_starts_from_the_whole_table_on_both_sides(start, sales):
    load = LOAD.replace("df =", "sales =")
    double = f"{load}\nsales['amount'] *= 2\nanswer = sales['amount'].sum()\nprint(answer)"
    provider, solver = start(OpenAI, ([double], SAYS), audit=False)
    with solver.chat(tables=sales) as chat:
        answers = [chat.ask("What is twice the total amount?") for _ in range(2)]
    assert [(each.value, kinds(each)) for each in answers] == [(2050, [])] * 2
    assert "That gave 2050" in str(provider.asked[1]) and not provider.stored


def test_code_that_runs_only_there_is_sent_back(start):
    first = (["step = 6 * 7\nprint(step)", "answer = step + ONLY_THERE\nprint(answer)"], SAYS)
    provider, solver = start(OpenAI, first, (["answer = 6 * 7 + 1\nprint(answer)"], SAYS))
    assert solver.ask("What is 6 times 7, plus 1?").value == 43
    *_, said, complaint = provider.asked[1]["input"]
    assert "step + ONLY_THERE" in said["content"] and "NameError" in complaint["content"]
    assert not provider.stored
    stuck = start(OpenAI, first, repairs=0)[1].ask("What is 6 times 7, plus 1?")
    assert (stuck.status, stuck.failure) == ("failed", "runtime_error")


def test_a_stated_number_is_no_answer_and_a_decline_is_passed_on(start, sales):
    _, solver = start(OpenAI, ([], "The answer is 42."), ([], "unanswerable: No costs."), repairs=0)
    assert solver.ask("What is 6 times 7?").failure == "no_code"
    assert solver.ask("What was the profit?", tables=sales).failure == "unanswerable"


def test_claude_runs_python_through_its_shell_and_editor(start, sales, tmp_path):
    (rate := tmp_path / "rate.bin").write_text("2")
    script = """import csv, os
folder = os.environ['INPUT_DIR']
with open(os.path.join(folder, 'sales.csv')) as file:
    total = sum(int(row['amnt']) for row in csv.DictReader(file))
answer = total * int(open(f'{folder}/rate.bin').read())
open('total.txt', 'w').write(str(answer))
print(answer)
"""
    create = {"command": "create", "path": "/tmp/sum.py", "file_text": script}
    mend = {"command": "str_replace", "path": "/tmp/sum.py", "old_str": "amnt", "new_str": "amount"}
    paused = (["head -2 $INPUT_DIR/sales.csv", create, "python3 sum.py"], None)
    provider, solver = start(Anthropic, paused, ([mend, "cd . && python3 sum.py 2>&1"], SAYS))
    answer = solver.ask(
        "The total amount times the rate?", tables=sales, files={"in/rate.bin": rate}
    )
    assert (answer.value, kinds(answer), answer.usage.requests) == (2050, [], 2)
    assert [step.type for step in answer.steps].count("execution") == 1
    sent = [block["type"] for block in provider.asked[0]["messages"][0]["content"]]
    assert sent.count("container_upload") == 2 and provider.asked[1]["container"] == "container_1"
    assert not provider.stored


@pytest.mark.parametrize(
    "command",
    [
        "python3 << 'EOF'\n# it's a shift\nanswer = 21 << 1\nprint(answer)\nEOF",
        "cd . && python - <<PY\nanswer = 6 * 7\nprint(answer)\nPY\necho done",
        'python3 -c "\nanswer = int(\\"6\\") * 7; print(answer)\n"',
        "cat > a.py << 'E'\nanswer = 6 * 7\nE\ncat << 'E' >> a.py\nprint(answer)\nE\npython a.py",
    ],
)
def test_python_is_found_in_a_command(start, command):
    answer = start(Anthropic, ([command], "Done."), checks=False)[1].ask("What is 6 times 7?")
    assert (answer.value, answer.findings) == (42, ())


@pytest.mark.parametrize("kind", [OpenAI, Anthropic])
async def test_files_are_deleted_after_a_failure_or_a_stop(start, sales, kind):
    has_come, may_go = threading.Event(), threading.Event()

    def slowly():
        has_come.set()
        may_go.wait(120)
        return 402

    provider, solver = start(kind, 402, slowly)
    with pytest.raises(ModelUnavailableError, match="account is closed"):
        await solver.ask_async(QUESTION, tables=sales)
    assert provider.uploaded and not provider.stored
    asking = asyncio.create_task(solver.ask_async(QUESTION, tables=sales))
    await asyncio.to_thread(has_come.wait, 120)
    assert provider.stored
    asking.cancel()
    await asyncio.gather(asking, return_exceptions=True)
    assert not provider.stored
    may_go.set()


def test_ctrl_c_deletes_the_files_before_the_command_ends(start, sales):
    def interrupt():
        command.send_signal(signal.SIGINT)
        command.wait(120)
        return 402

    provider, _ = start(OpenAI, interrupt)
    flags = ["--model", OpenAI.model, "--base-url", provider.url, "--strategy", "interpreter"]
    command = subprocess.Popen(
        [sys.executable, "-m", "workings.cli", "ask", QUESTION, "--file", sales["sales"], *flags],
        env=os.environ | {"OPENAI_API_KEY": "key"},
    )
    assert command.wait(240) != 0 and provider.uploaded and not provider.stored


def test_what_could_not_be_deleted_is_named(start, caplog):
    provider, solver = start(OpenAI, (["answer = 6 * 7"], "Done."))
    provider.refuses_to_delete = True
    answer = solver.ask("What is 6 times 7?")
    (note,) = (step for step in answer.steps if getattr(step, "kind", "") == "not_deleted")
    assert answer.value == 42 and provider.stored.pop() in note.message
    assert note.message in caplog.text


def test_nothing_is_uploaded_where_the_strategy_is_refused(start, sales, tmp_path, sandbox):
    with contextlib.closing(sqlite3.connect(db := tmp_path / "shop.db")) as connection:
        connection.execute("CREATE TABLE t (n)")
    for settings, data, why in [
        ({"hide_values": True}, {}, "hide_values"),
        ({"language": "sql"}, {}, "only Python"),
        ({}, {"tools": [abs]}, "your tools"),
        ({}, {"db": db}, "a database"),
    ]:
        provider, _ = start(OpenAI)
        given = {"base_url": provider.url, "api_key": "key", "sandbox": sandbox} | settings
        with pytest.raises(UsageError, match=why):
            workings.ask(
                QUESTION, model=OpenAI.model, strategy="interpreter", tables=sales, **given, **data
            )
        assert not (provider.uploaded or provider.stored or provider.asked)
    with pytest.raises(UsageError, match="has no code interpreter"):
        workings.ask(QUESTION, model=ScriptedModel(""), strategy="interpreter", sandbox=sandbox)


@pytest.mark.parametrize("strategy", [None, "auto"])
def test_no_other_strategy_uploads(start, sales, strategy):
    provider, solver = start(OpenAI, 402, strategy=strategy)
    with pytest.raises(ModelUnavailableError):
        solver.ask(QUESTION, tables=sales)
    assert not provider.uploaded and "code_interpreter" not in str(provider.asked)
