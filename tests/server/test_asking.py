"""Questions, chats, uploads and records, over HTTP."""

import asyncio
import base64
import http.client
import io
import json
import sqlite3
import threading
from fractions import Fraction

import pytest
import xlsxwriter
from helpers import fenced

import workings
from workings.core.chat import Completion
from workings.core.errors import ModelUnavailableError
from workings.core.steps import TaggedStep
from workings.core.stored import STEPS_VERSION, from_json
from workings.core.values import decode

pytestmark = pytest.mark.slow

SALES = "region;amount\nNord;1.250,50\nSüd;3,25\nNord;10,00\n".encode("cp1252")
BY_REGION = fenced("totals = sales.groupby('region')['amount'].sum()\nanswer = totals")


def test_an_answer_keeps_its_value_exact(serve):
    server = serve(fenced("answer = [Fraction(1, 3), 2 ** 20000, Decimal('0.10'), '\\ud800']"))
    answer = server.post("/v1/ask", question="Give me some values.")
    third, power, price, odd = decode(answer["exact"])
    assert (third, power, str(price), odd) == (Fraction(1, 3), 2**20000, "0.10", "\ud800")
    assert answer["status"] == "answered" and answer["computed"] and answer["value"][0] == "1/3"
    assert server.http.get(f"/v1/records/{answer['record']}").status_code == 200


def test_steps_arrive_while_the_model_is_still_writing(serve):
    release = threading.Event()

    class Slow:
        name = "slow"

        async def complete(self, request, on_text=None):
            on_text("Let me see. ")
            await asyncio.to_thread(release.wait, 60)
            return Completion(fenced("answer = 6 * 7"))

    with serve(model=Slow()).events("/v1/ask", question="What is 6 times 7?") as events:
        assert next(events) == ("text", {"text": "Let me see. "})
        release.set()
        *steps, (last, answer) = events
    assert {data["version"] for _, data in steps} == {STEPS_VERSION}
    reply, program, execution = (from_json(TaggedStep, data["step"]) for _, data in steps)
    assert (reply.type, program.code, execution.run.value) == ("reply", "answer = 6 * 7", 42)
    assert steps[-1][1]["shown"] == {"text": "42", "tables": []}
    assert (last, answer["value"]) == ("answer", 42)


def test_a_failed_program_is_data_and_an_outage_is_an_error(serve):
    down = ModelUnavailableError("The model is down.")
    server = serve(fenced("1 / 0"), down, fenced("1 / 0"), down, repairs=0)
    answer = server.post("/v1/ask", question="One over nothing?")
    assert (answer["status"], answer["failure"], answer["shown"]) == (
        "failed",
        "runtime_error",
        None,
    )
    assert server.post("/v1/ask", 503, question="Again?")["error"]["type"] == "model_unavailable"
    server = serve(fenced("1 / 0"), down)
    with server.events("/v1/ask", question="One over nothing?") as events:
        *_, (name, data) = events
    assert (name, data["error"]["type"]) == ("error", "model_unavailable")


def test_an_upload_is_read_asked_about_and_replayed_at_home(serve, tmp_path):
    server = serve(BY_REGION)
    upload = server.upload("../../sales.csv", SALES)
    (table,) = upload["tables"]
    assert (upload["name"], table["name"], table["rows"]) == ("sales.csv", "sales", 3)
    assert [column["kind"] for column in table["columns"]] == ["text", "decimal"]
    assert table["first_rows"][:2] == [["Nord", "1250.50"], ["Süd", "3.25"]] and table["notes"]
    assert server.http.get(f"/v1/uploads/{upload['id']}").json() == upload

    answer = server.post("/v1/ask", question="Total by region?", uploads=[upload["id"]])
    (shown,) = answer["shown"]["tables"]
    assert shown["rows"] == [["Nord", "1260.50"], ["Süd", "3.25"]]
    record = server.http.get(f"/v1/records/{answer['record']}").content
    assert str(server.server.service.folder).encode() not in record
    (tmp_path / "record.json").write_bytes(record)
    (tmp_path / "sales.csv").write_bytes(SALES)
    assert workings.replay(tmp_path / "record.json").identical

    replay = f"/v1/records/{answer['record']}/replay"
    assert server.http.post(replay).json()["identical"]
    later = server.upload("december.csv", SALES.replace(b"3,25", b"4,75"))
    changed = server.post(replay, inputs={"sales": later["id"]})
    assert changed["value"] == {"Nord": 1260.5, "Süd": 4.75} and changed["changes"]
    assert len(server.model.requests) == 1
    server.post(replay, 400, inputs={"sales.csv": later["id"]})


def test_a_replay_reads_new_data_as_the_old_unless_its_upload_says_otherwise(serve):
    server = serve(fenced("answer = days['day'].max()"))
    first = server.upload("days.csv", b"day\n13/02/2026\n03/04/2026\n")["id"]
    record = server.post("/v1/ask", question="Which is the last day?", uploads=[first])["record"]
    for name, options, last in [
        ("next.txt", {}, "2026-05-03"),
        ("next.csv", {"date_order": "mdy"}, "2026-03-05"),
    ]:
        id = server.upload(name, b"day\n01/02/2026\n03/05/2026\n", **options)["id"]
        assert server.post(f"/v1/records/{record}/replay", inputs={"days": id})["text"] == last


def test_each_sheet_of_a_workbook_is_replayed(serve):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for name, amount in (("may", 3), ("june", 5)):
            book.add_worksheet(name).write_column(0, 0, ["n", amount, amount])
    server = serve(fenced("answer = book_june['n'].sum() - book_may['n'].sum()"))
    id = server.upload("book.xlsx", content.getvalue())["id"]
    record = server.post("/v1/ask", question="How much more?", uploads=[id])["record"]
    again = server.post(f"/v1/records/{record}/replay")
    assert (again["value"], again["identical"]) == (4, True)


def test_an_upload_is_one_real_file(server):
    two = server.http.post("/v1/uploads", files=[("file", (name, b"x")) for name in "ab"])
    assert two.status_code == 400 and "one file" in two.text
    assert "file=@PATH" in server.http.post("/v1/uploads", data={"file": "sales.csv"}).text


def test_reading_options_and_bad_files(server):
    dates = b"day,zip\n01/02/2026,1234\n03/04/2026,2345\n"
    upload = server.upload("days.csv", dates, date_order="dmy", types=["zip=text"], name="d")
    (table,) = upload["tables"]
    assert (table["name"], table["first_rows"][0][0]) == ("d", "2026-02-01")
    assert table["columns"][1]["kind"] == "text"
    for name, content, fields, said in [
        ("empty.csv", b"", {}, "Can't read empty.csv"),
        ("cut.xlsx", b"PK\x03\x04 and no more", {}, "Can't read cut.xlsx"),
        ("..", b"x", {}, "can't name a file"),
        ("days.csv", dates, {"date_order": "backwards"}, "dmy, mdy or ymd"),
        ("days.csv", dates, {"max_file_mb": "9999"}, "takes no 'max_file_mb'"),
    ]:
        assert said in server.upload(name, content, 400, **fields)["error"]["message"]
    assert server.http.delete(f"/v1/uploads/{upload['id']}").status_code == 204
    server.post("/v1/ask", 404, question="How many?", uploads=[upload["id"]])


def test_files_databases_and_artifacts(serve, tmp_path):
    with sqlite3.connect(tmp_path / "shop.db") as shop:
        shop.executescript("CREATE TABLE orders (n); INSERT INTO orders VALUES (2), (5);")
    server = serve(
        fenced("SELECT sum(n) FROM orders", "sql"),
        fenced("open('loud.txt', 'w').write(open('note.txt').read().upper())\nanswer = 'done'"),
    )
    database = server.upload("shop.db", (tmp_path / "shop.db").read_bytes())
    answer = server.post("/v1/ask", question="How many ordered?", uploads=[database["id"]])
    assert (database["kind"], answer["value"]) == ("database", 7)
    assert server.http.post(f"/v1/records/{answer['record']}/replay").json()["identical"]
    note = server.upload("note.txt", b"hello")
    (made,) = server.post("/v1/ask", question="Shout it.", uploads=[note["id"]])["artifacts"]
    assert (made["name"], base64.b64decode(made["data"])) == ("loud.txt", b"HELLO")
    damaged = server.upload("bad.db", b"SQLite format 3\0" + b"x" * 200)
    said = server.post("/v1/ask", 400, question="How many?", uploads=[damaged["id"]])
    assert "bad.db" in said["error"]["message"] and "workings-serve" not in json.dumps(said)


def test_a_follow_up_can_be_edited_even_after_it_fails(serve, tmp_path):
    server = serve(BY_REGION, fenced("answer = totals.largest()"), repairs=0)
    upload = server.upload("sales.csv", SALES)
    chat = server.post("/v1/chats", uploads=[upload["id"]])["id"]
    server.post(f"/v1/chats/{chat}/ask", question="Total by region?")
    failed = server.post(f"/v1/chats/{chat}/ask", question="Which is the largest?")
    assert failed["editable"] == {"code": "answer = totals.largest()", "language": "python"}
    assert "Total by region?" in str(server.model.requests[1].messages)

    slip = server.post(f"/v1/records/{failed['record']}/edit", code="answer = totals.idmax()")
    assert slip["status"] == "failed" and "idmax" in slip["error"]
    mended = server.post(f"/v1/records/{slip['record']}/edit", code="answer = totals.idxmax()")
    assert (mended["value"], mended["strategy"], len(server.model.requests)) == (
        "Nord",
        "edited",
        2,
    )
    (tmp_path / "record.json").write_bytes(
        server.http.get(f"/v1/records/{mended['record']}").content
    )
    (tmp_path / "sales.csv").write_bytes(SALES)
    assert workings.replay(tmp_path / "record.json").identical

    assert server.http.delete(f"/v1/chats/{chat}").status_code == 204
    server.post(f"/v1/chats/{chat}/ask", 404, question="And now?")


def test_an_edit_is_checked_and_a_chain_keeps_its_stages(serve):
    server = serve(
        fenced("answer = 12 * 5"), fenced("answer = 60"), fenced("answer = previous / 4")
    )
    first = server.post("/v1/ask", question="What do 12 pens cost at 5 dollars each?")
    code = "price = 5\npens = 12\ntotal = price * pens\nanswer = pens - 20"
    assert server.post(f"/v1/records/{first['record']}/edit", code=code)["findings"]
    chain = server.post("/v1/ask", question="A quarter of 60?", stages=["Give 60", "Divide by 4"])
    assert chain["editable"]["code"] == "answer = previous / 4"
    assert server.post(f"/v1/records/{chain['record']}/edit", code="previous / 2")["value"] == 30


def test_a_request_may_choose_its_strategy_language_and_form(serve):
    server = serve(fenced("answer = 6 * 7", "javascript"), "The answer is 42.")
    answer = server.post(
        "/v1/ask",
        question="6 times 7?",
        language="javascript",
        schema={"type": "integer"},
        template="It is {answer}.",
    )
    assert (answer["explanation"], answer["editable"]["language"]) == ("It is 42.", "javascript")
    stated = server.post("/v1/ask", question="6 times 7?", strategy="direct")
    assert (stated["value"], stated["computed"], stated["editable"]) == (42, False, None)
    server.post(f"/v1/records/{stated['record']}/edit", 400, code="1")
    assert "'pal'" in server.post("/v1/ask", 400, question="?", strategy="pall")["error"]["message"]


def test_a_server_that_votes_says_that_it_has_no_chats(serve):
    server = serve(fenced("answer = 6 * 7"), samples=3)
    assert server.http.get("/v1/server").json()["chats"] is False
    server.post("/v1/chats", 400)
    answer = server.post("/v1/ask", question="What is 6 times 7?")
    assert server.post(f"/v1/records/{answer['record']}/edit", code="7 * 6")["value"] == 42


@pytest.mark.parametrize("stream", [False, True])
def test_an_answer_that_is_never_sent_is_rolled_back(serve, monkeypatch, stream):
    from workings.server.state.service import Service

    report, is_stuck = Service.report, threading.Event()

    async def stuck_once(self, answer, *more):
        if answer.value == 900 and not is_stuck.is_set():
            is_stuck.set()
            await asyncio.Future()
        return await report(self, answer, *more)

    monkeypatch.setattr(Service, "report", stuck_once)
    server = serve(fenced("total = 1000\nanswer = total"), fenced("total -= 100\nanswer = total"))
    path = f"/v1/chats/{server.post('/v1/chats')['id']}/ask"
    server.post(path, question="The total is 1000.")
    body = json.dumps({"question": "Take off 100.", "stream": stream})
    client = http.client.HTTPConnection(server.url.removeprefix("http://"))
    client.request("POST", path, body, {"content-type": "application/json"})
    assert is_stuck.wait(60)
    client.close()
    server.await_metric("workings_requests_in_hand", 0)
    with server.events(path, question="Take off 100.") as events:
        assert next(data for name, data in events if name == "answer")["value"] == 900
    assert server.post(path, question="And 100 more.")["value"] == 800
    assert sum("Take off" in each.content for each in server.model.requests[-1].messages) == 1


def test_an_edit_builds_on_what_the_chat_delivered(serve):
    change = "total += 100\nanswer = "
    codes = ("total = 1000\nanswer = total", f"{change}'no'", f"{change}total")
    server = serve(*map(fenced, codes))
    path = f"/v1/chats/{server.post('/v1/chats')['id']}/ask"
    server.post(path, question="The total is 1000.")
    added = server.post(path, question="Add 100.", schema={"type": "integer"})
    edit = f"/v1/records/{added['record']}/edit"
    assert server.post(edit, code="total += 200\nanswer = total")["value"] == 1200
    assert server.post(path, question="Add 100.")["value"] == 1200


@pytest.mark.parametrize("audit", [True, False])
def test_the_audit_follows_the_servers_setting(serve, audit):
    server = serve(fenced("SELECT sum(amount) FROM sales", "sql"), audit=audit)
    uploads = [server.upload("sales.csv", SALES)["id"]]
    answer = server.post("/v1/ask", question="The total?", uploads=uploads, language="sql")
    assert bool(answer["lineage"] or answer["source_rows_unknown"]) is audit
