import asyncio
import base64
import contextlib
import functools
import json
import os
import re
import sqlite3
import subprocess
import sys

import pytest
import pytest_asyncio
from helpers import fenced, workings_command

from workings.core.errors import UsageError
from workings.integrations.mcp.folders import Folders

mcp = pytest.importorskip("mcp")
pytestmark = [pytest.mark.slow, pytest.mark.asyncio(loop_scope="module")]

COMMAND = [sys.executable, "-m", "workings.cli", "mcp"]
REPLIES = {
    "What is 2 to the 100th?": fenced("answer = 2 ** 100"),
    "What is the total amount?": fenced("answer = sales['amount'].sum()"),
    "How many parts are there?": fenced("SELECT count(*) FROM parts", "sql"),
    "What is the rate?": "needs_clarification: Which rate?",
    "What is 1 over 0?": fenced("answer = 1 / 0"),
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """`allowed` has data and links. Beside it lies a canary that no call may read."""
    home = tmp_path_factory.mktemp("mcp")
    allowed = home / "allowed"
    (allowed / "old").mkdir(parents=True)
    (home / "allowed-not").mkdir()
    for canary in (home / "canary.txt", home / "allowed-not" / "canary.txt", allowed / ".env"):
        canary.write_text("CANARY")
    for folder in (allowed, allowed / "old"):
        (folder / "sales.csv").write_text("region;amount\nNorth;1.200,50\nSouth;99,50\n")
    (allowed / "broken.xlsx").write_bytes(b"PK\x03\x04 not a workbook")
    (allowed / "latest.csv").symlink_to("old/sales.csv")
    (allowed / "link.txt").symlink_to(home / "canary.txt")
    (allowed / "shown.txt").symlink_to(".env")
    (allowed / "up").symlink_to(home)
    (allowed / "loop").symlink_to("loop")
    (allowed / "logged.db").write_text("")
    (allowed / "logged.db.wal").symlink_to(home / "canary.txt")
    os.mkfifo(allowed / "pipe")
    with contextlib.closing(sqlite3.connect(allowed / "parts.db")) as db:
        db.executescript("CREATE TABLE parts (n); INSERT INTO parts VALUES (1), (2), (3);")
    rows = (json.dumps({"question": question, "reply": r}) for question, r in REPLIES.items())
    (home / "replies.jsonl").write_text("\n".join(rows))
    return home


def connected(*flags):
    command, *args = map(str, (*COMMAND, *flags))
    return mcp.Client(mcp.StdioServerParameters(command=command, args=args, env=dict(os.environ)))


@pytest.fixture(scope="module")
def flags(home):
    model = ["--model", f"recorded:{home / 'replies.jsonl'}", "--strategy", "pal"]
    return ["--allow-folder", home / "allowed", *model, "--timeout", "60"]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def client(flags):
    opened, done = asyncio.get_running_loop().create_future(), asyncio.Event()

    async def hold():  # the client must end in the task where it began
        async with connected(*flags) as client:
            opened.set_result(client)
            await done.wait()

    holding = asyncio.create_task(hold())
    await asyncio.wait([opened, holding], return_when=asyncio.FIRST_COMPLETED)
    yield opened.result() if opened.done() else holding.result()
    done.set()
    await holding


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert json.loads(result.content[0].text) == result.structured_content, result.content
    assert result.is_error == ("error" in result.structured_content)
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error and result.structured_content is None, result
    return result.content[0].text


async def test_the_tools_say_their_limits_and_take_none(client, home):
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert {name: set(tool.input_schema["properties"]) for name, tool in tools.items()} == {
        "ask": {"question", "files", "context"},
        "run": {"code", "language", "files"},
        "start_session": {"language", "files"},
        "run_in_session": {"session", "code"},
        "end_session": {"session"},
    }
    assert "60 seconds" in tools["run"].description
    assert str(home / "allowed") in tools["ask"].description


@pytest.mark.parametrize(
    ("code", "language", "text", "exact"),
    [
        ("3 ** 50", "python", str(3**50), {"type": "int", "value": str(3**50)}),
        ("Fraction(1, 3) + 1", "python", "4/3", {"type": "fraction", "value": [4, 3]}),
        ("answer = 0", "python", "0", 0),
        ("answer = []", "python", "[]", []),
        ("SELECT 1.10 + 2.20", "sql", "3.30", {"type": "decimal", "value": "3.30"}),
        ("6 * 7", "javascript", "42", 42),
    ],
)
async def test_values_are_exact(client, code, language, text, exact):
    run = await call(client, "run", code=code, language=language)
    assert run == {"status": "ok", "text": text, "exact": exact}


async def test_a_failure_comes_with_its_cause_and_no_value(client):
    run = await call(client, "run", code="answer = 1\nprint('so far')\n1 / 0")
    assert (run["status"], run["stdout"]) == ("runtime_error", "so far\n")
    assert "ZeroDivisionError" in run["error"] and "text" not in run


@pytest.mark.parametrize(
    "code",
    [
        "print('x' * 10**6); answer = list(range(10**5))",
        "print('\\x00' * 10**6); answer = '\\ud800' * 10**5",
        "raise ValueError('x' * 10**6)",
        "pd.DataFrame({'n': range(10**4)})",
        "for n in range(90): open(f'{n}.txt', 'w').write('x' * 10**4)",
    ],
)
async def test_output_is_bounded_and_says_so(client, code):
    text = json.dumps(await call(client, "run", code=code), ensure_ascii=False)
    assert len(text) < 21_000
    assert "raise" in code or re.search(r"left out|50 of 10,000 rows|80 more", text)


async def test_a_chart_is_an_image_and_a_forged_one_is_not(client):
    pytest.importorskip("matplotlib")
    code = "import matplotlib.pyplot as plt\nplt.plot([1, 4, 9])\nopen('no.png', 'w').write('no')"
    result = await client.call_tool("run", {"code": code})
    (image,) = result.content[1:]
    assert image.mime_type == "image/png" and base64.b64decode(image.data).startswith(b"\x89PNG")
    assert "no.png (2 bytes, not attached)" in result.structured_content["artifacts"]


async def test_ask_gives_the_value_with_its_evidence(client):
    signs = []

    async def on_progress(*sign):
        signs.append(sign)

    question = {"question": "What is 2 to the 100th?"}
    result = await client.call_tool("ask", question, progress_callback=on_progress)
    answer = result.structured_content
    assert (answer["text"], answer["program"]) == (str(2**100), "answer = 2 ** 100")
    assert answer["computed"] and signs
    failed = await call(client, "ask", question="What is 1 over 0?")
    assert failed["status"] == "failed" and "text" not in failed
    assert "empty" in await refusal(client, "ask", question=" ")


async def test_ask_passes_on_a_question_back(client):
    result = await client.call_tool("ask", {"question": "What is the rate?"})
    answer = result.structured_content
    assert (answer["failure"], answer["error"]) == ("needs_clarification", "Which rate?")
    assert not result.is_error


async def test_allowed_files_are_tables_files_and_databases(client, home):
    total = await call(client, "ask", question="What is the total amount?", files=["sales.csv"])
    parts = await call(client, "ask", question="How many parts are there?", files=["parts.db"])
    assert (float(total["text"]), parts["text"]) == (1300, "3")
    code = "len(latest), open('latest.csv').readline()"
    run = await call(client, "run", code=code, files=[str(home / "allowed" / "latest.csv")])
    assert run["text"] == "(2, 'region;amount\\n')" and "`latest`" in run["inputs"][0]


async def test_a_path_may_begin_at_the_home_folder(home, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home))
    folders = Folders(["~/allowed"])
    assert folders.copy(["~/allowed/sales.csv"], tmp_path) == [tmp_path / "sales.csv"]
    with pytest.raises(UsageError, match="outside the folders"):
        folders.copy(["~/canary.txt"], tmp_path)


async def test_a_table_that_cannot_be_read_is_still_a_file(client):
    run = await call(client, "run", code="os.path.getsize('broken.xlsx')", files=["broken.xlsx"])
    assert run["exact"] == 19 and "Can't read broken.xlsx" in run["inputs"][0]
    assert "broken.xlsx" in await refusal(client, "ask", question="How?", files=["broken.xlsx"])


@pytest.mark.parametrize(
    "name",
    [
        "../canary.txt",
        "../missing.txt",
        "{home}/canary.txt",
        "{home}/allowed-not/canary.txt",
        "link.txt",
        "up/canary.txt",
        "up",
        ".env",
        "shown.txt",
    ],
)
async def test_no_name_leads_out_of_the_allowed_folder(client, home, name):
    files = [name.format(home=home)]
    for tool, more in (("run", {"code": "1"}), ("ask", {"question": "?"}), ("start_session", {})):
        assert "outside the folders" in await refusal(client, tool, files=files, **more)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (["old"], "holds: sales.csv"),
        (["sale.csv"], "sales.csv"),
        (["pipe"], "not a plain file"),
        (["loop"], "Can't read"),
        (["logged.db"], "Can't read"),
        (["a\0b"], "not a file's name"),
        (["x" * 300], "Can't read"),
        (["sales.csv", "old/sales.csv"], "Two files"),
    ],
)
async def test_a_wrong_file_is_explained(client, files, words):
    said = await refusal(client, "run", code="1", files=files)
    assert words in said and ".env" not in said


async def test_a_session_keeps_variables_and_the_file_as_it_was(client, home):
    note = home / "allowed" / "note.txt"
    note.write_text("as it was")
    started = await call(client, "start_session", files=["sales.csv", "note.txt"])
    assert "region" in started["inputs"][0]
    note.unlink()
    note.symlink_to(home / "canary.txt")
    cell = functools.partial(call, client, "run_in_session", session=started["session"])
    await cell(code="rows = len(sales)")
    assert (await cell(code="rows = 0\n1 / 0"))["status"] == "runtime_error"
    assert (await cell(code="rows, open('note.txt').read()"))["text"] == "(2, 'as it was')"
    await call(client, "end_session", session=started["session"])
    gone = await refusal(client, "run_in_session", session=started["session"], code="1")
    assert "no session" in gone


async def test_sessions_are_counted(client):
    names = [(await call(client, "start_session"))["session"] for _ in range(8)]
    assert names[0] in await refusal(client, "start_session")
    for name in names:
        await call(client, "end_session", session=name)


async def test_by_default_no_file_is_allowed_and_no_limit_can_be_raised(home):
    async with connected("--timeout", "0.3") as client:
        files = [str(home / "canary.txt")]
        assert "--allow-folder" in await refusal(client, "run", code="1", files=files)
        run = await call(client, "run", code="time.sleep(5)", timeout=60)
        assert run["status"] == "timeout"


async def test_hidden_values_cannot_be_read_by_a_program_of_the_client(flags):
    async with connected(*flags, "--hide-values") as client:
        assert "hides" in await refusal(client, "run", code="sales", files=["sales.csv"])
        total = await call(client, "ask", question="What is the total amount?", files=["sales.csv"])
        assert float(total["text"]) == 1300 and "inputs" not in total


async def test_standard_output_is_all_protocol_and_nothing_is_left(flags, tmp_path):
    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        return json.loads(server.stdout.readline()) if "id" in message else None

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([*COMMAND, *flags], env=env, **pipes) as server:
        me = {"name": "test", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": me}
        assert send(id=0, method="initialize", params=hello)["result"]["instructions"]
        send(method="notifications/initialized")
        for tool, more in (("run", {"code": "print('noise')"}), ("start_session", {})):
            params = {"name": tool, "arguments": {"files": ["sales.csv"], **more}}
            assert not send(id=tool, method="tools/call", params=params)["result"]["isError"]
        assert server.communicate(timeout=120)[0] == ""
    assert server.returncode == 0 and not list(tmp_path.rglob("*.csv"))


async def test_a_missing_folder_is_refused_at_the_start(tmp_path):
    done = workings_command("mcp", "--allow-folder", tmp_path / "missing")
    assert (done.returncode, done.stdout) == (2, "") and "not one" in done.stderr
