import json
import re
import socket

import pytest
from helpers import fenced, workings_command

QUESTION = "What do 3 desks cost at 411.5 each?"
PROGRAM = "price = 411.5\nanswer = 3 * price"


@pytest.fixture
def command(tmp_path):
    def running(*arguments, replies=None, stdin=""):
        rows = (replies or {QUESTION: fenced(PROGRAM)}).items()
        lines = (json.dumps({"question": question, "reply": reply}) for question, reply in rows)
        (tmp_path / "replies.jsonl").write_text("\n".join(lines))
        variables = {"WORKINGS_MODEL": "recorded:replies.jsonl"}
        return workings_command(*arguments, stdin=stdin, cwd=tmp_path, env=variables, cold=True)

    return running


def test_the_value_goes_to_standard_output_and_the_program_beside_it(command):
    done = command("ask", "-", stdin=QUESTION)
    assert (done.returncode, done.stdout, done.stderr) == (0, "1234.5\n", f"{PROGRAM}\n")


def test_json(command):
    done = command("ask", QUESTION, "--json", "--template", "It is ${answer:,.2f}.")
    expected = {"status": "answered", "value": 1234.5, "text": "1234.5", "computed": True}
    expected |= {"program": PROGRAM, "findings": [], "explanation": "It is $1,234.50."}
    assert expected.items() <= json.loads(done.stdout).items()


def test_trace_format_and_out(command, tmp_path):
    done = command("ask", QUESTION, "--trace", "--format", "xml", "--out", "total.csv")
    assert "answer = 3 * price  → answer = 1234.5" in done.stderr
    assert done.stdout == "<answer>1234.5</answer>\n"
    assert (tmp_path / "total.csv").read_text() == "answer\n1234.5\n"


def test_a_failure_is_never_printed_as_an_answer(command):
    done = command("ask", QUESTION, replies={QUESTION: fenced("print(1234.5)\n1 / 0")})
    assert (done.returncode, done.stdout) == (1, "")
    assert "No answer" in done.stderr


def test_a_program_can_not_steer_the_terminal(command):
    reply = fenced("# \x1b]0;title\x07 [bold]\nanswer = '\\x1b[2J' + '[red]'")
    done = command("ask", QUESTION, replies={QUESTION: reply})
    assert "\x1b" not in done.stdout + done.stderr
    assert done.stdout == "\\x1b[2J[red]\n"


def test_tools_from_a_file(command, tmp_path):
    (tmp_path / "shop.py").write_text("def price(item: str) -> float:\n    return 411.5")
    replies = {QUESTION: [fenced("print(3 * price('desk'))"), "The answer is 1234.5."]}
    done = command("ask", QUESTION, "--tools", "shop.py", replies=replies)
    assert done.stdout == "1234.5\n"
    assert "price('desk') → 411.5" in done.stderr


def test_chat_from_a_pipe(command):
    replies = {QUESTION: fenced(PROGRAM), "And 4?": fenced("answer = 4 * price")}
    done = command("chat", replies=replies, stdin=f"{QUESTION}\n\nAnd 4?\n")
    assert (done.returncode, done.stdout) == (0, "1234.5\n1646\n")


def test_a_chat_is_kept_and_resumed(command):
    replies = {QUESTION: fenced(PROGRAM), "And 4?": fenced("answer = 4 * price")}
    command("chat", replies=replies, stdin=f"/keep desks.json\n{QUESTION}\n")
    done = command("chat", "--resume", "desks.json", replies=replies, stdin="And 4?\n")
    assert (done.returncode, done.stdout) == (0, "1646\n")


def test_a_path_in_a_chat_may_be_in_quotes(command, tmp_path):
    command("chat", stdin=f'{QUESTION}\n/out "my total.txt"\n')
    assert (tmp_path / "my total.txt").read_text() == "1234.5\n"


@pytest.mark.parametrize(
    ("arguments", "exit_status", "says"),
    [
        ([""], 2, "empty"),
        ([QUESTION, "--model", "gpt"], 2, "model"),
        ([QUESTION, "--timeout", "0"], 2, "timeout"),
        ([QUESTION, "--context", "missing.md"], 2, "missing.md"),
        ([QUESTION, "--out", "x.doc"], 2, ".csv"),
        ([QUESTION, "--model", "anthropic:x"], 3, "ANTHROPIC_API_KEY"),
    ],
)
def test_bad_input_gets_one_message(command, arguments, exit_status, says):
    done = command("ask", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (exit_status, "", 1)
    assert says in done.stderr


@pytest.mark.slow
def test_an_unreachable_server(command):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        done = command("ask", QUESTION, "--model", "openai:x", "--base-url", url)
    assert (done.returncode, done.stdout) == (3, "")
    assert "127.0.0.1" in done.stderr


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--save", "notes.txt/record.json"], "Can't write"),
        (["--file", "notes.txt", "--out", "notes.txt"], "would replace an input"),
        (["--save", "a.json", "--out", "./a.json"], "a file of its own"),
    ],
)
def test_a_bad_place_to_write_is_refused_before_the_model_is_asked(command, tmp_path, flags, said):
    (tmp_path / "notes.txt").write_text("mine")
    done = command("ask", QUESTION, *flags)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"


CHANGED = "open('a.csv', 'w').write('=1+1')\nprint('[x] ', end='', file=sys.stderr)\n"
DAMAGED = "open('b.xlsx', 'wb').write(b'PK\\x03\\x04')\n"
NOTES = [
    "a.csv: 1 cell that looks like a formula is kept as text.",
    "b.xlsx was left out: it is damaged.",
]


@pytest.mark.parametrize("asking", [("ask", "-", "-q"), ("chat",), ("ask", "--questions", "-")])
def test_a_file_that_was_changed_or_left_out_is_told(command, asking):
    reply = fenced(f"import sys\n{CHANGED}{DAMAGED}{PROGRAM}")
    done = command(*asking, stdin=QUESTION, replies={QUESTION: reply})
    assert re.findall("Note: (.*)", done.stderr) == NOTES


def test_so_it_is_when_that_leaves_no_answer(command):
    done = command("ask", QUESTION, "--json", replies={QUESTION: fenced(f"_ = {DAMAGED}")})
    assert (done.returncode, json.loads(done.stdout)["file_notes"]) == (1, NOTES[1:])


@pytest.mark.slow
def test_a_chart_alone_is_named_as_it_was_saved(command, tmp_path):
    pytest.importorskip("plotly")
    chart = json.dumps({"data": [{"type": "bar", "y": [1, 2]}]})
    replies = {"Draw it": fenced(f"_ = open('bars.plotly.json', 'w').write({chart!r})")}
    assert command("ask", "Draw it", replies=replies).stdout == "bars.html\n"
    again = command("ask", "--questions", "-", "--json", stdin="Draw it", replies=replies)
    (said,) = json.loads(again.stdout)
    assert said["value"] == said["text"] == "bars-2.html"
    assert (tmp_path / "workings-output" / said["value"]).is_file()
