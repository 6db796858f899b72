"""Programs, sessions and grading, over HTTP."""

import base64
from decimal import Decimal

import pytest

from workings import Run
from workings.core.stored import from_json

pytestmark = pytest.mark.slow


def test_a_run_is_in_the_stored_form(server):
    reply = server.post(
        "/v1/run",
        code="print(input())\nanswer = price * order['n'] + len(open('a/b.bin', 'rb').read())",
        stdin="hello",
        files={"a/b.bin": base64.b64encode(b"\0\1").decode()},
        variables={"price": {"type": "decimal", "value": "0.10"}, "order": {"n": 3}},
    )
    assert (reply["version"], reply["value"]) == (1, {"type": "decimal", "value": "2.30"})
    run = from_json(Run, reply)
    assert (run.value, run.stdout) == (Decimal("2.30"), "hello\n")
    assert server.post("/v1/run", code="1 / 0")["error_type"] == "ZeroDivisionError"


def test_a_program_gets_uploads_as_a_question_would(server):
    ids = [server.upload("t.csv", f"n\n{n}\n{n}\n")["id"] for n in (1, 20)]
    assert server.post("/v1/run", code="int(t.n.sum() + t_2.n.sum())", uploads=ids)["value"] == 42
    query = {"code": "SELECT sum(n) FROM t", "language": "sql", "uploads": ids[1:]}
    assert server.post("/v1/run", **query)["value"] == 40
    session = server.post("/v1/sessions", uploads=ids[:1])["id"]
    server.http.delete(f"/v1/uploads/{ids[0]}")
    assert server.post(f"/v1/sessions/{session}/run", code="len(t)")["value"] == 2


def test_a_request_can_lower_limits_but_not_raise_them(server):
    most = server.http.get("/v1/server").json()["limits"]
    more = {name: 10 * limit + 1 for name, limit in most.items()}
    denied = server.post("/v1/run", code="import os\nos.fork()", **more)
    assert (denied["status"], denied["limits"]) == ("denied", most)
    assert server.post("/v1/run", code="x = 'x' * 2 * 10**8", memory_mb=64)["status"] == "memory"
    assert server.post("/v1/run", code="while True: pass", timeout=0.1)["status"] == "timeout"
    server.post("/v1/run", 400, code="1", memory_mb=1)


def test_ever_new_limits_start_only_so_many_sandboxes(serve, monkeypatch):
    monkeypatch.setattr("workings.server.state.sandboxes.MOST_NARROWER", 1)
    server = serve()
    for memory_mb in (100, 101, 100):
        assert server.post("/v1/run", code="1", memory_mb=memory_mb)["value"] == 1
    server.post("/v1/sessions", memory_mb=102)
    server.post("/v1/run", 429, code="1", memory_mb=103)


def test_a_session_keeps_good_cells_and_undoes_the_rest(server):
    path = f"/v1/sessions/{server.http.post('/v1/sessions').json()['id']}"
    server.post(f"{path}/run", code="rate = 12")
    assert (
        server.post(f"{path}/run", code="rate = 0\nwhile 1: 0", timeout=0.1)["status"] == "timeout"
    )
    assert server.post(f"{path}/run", code="print(rate * 3)")["stdout"] == "36\n"
    assert server.http.delete(path).status_code == 204
    assert server.post(f"{path}/run", 404, code="rate")["error"]["type"] == "not_found"


def test_a_client_supplies_tools(server):
    server.post("/v1/run", 400, code="double(2)", tools=["double"])
    with server.events("/v1/run", code="double(21)", tools=["double"]) as events:
        name, call = next(events)
        assert (name, call["name"], call["args"]) == ("call", "double", [21])
        assert server.http.post(f"/v1/calls/{call['id']}", json={"result": 42}).status_code == 204
        ((name, run),) = events
    assert (name, run["value"]) == ("run", 42)
    server.post(f"/v1/calls/{call['id']}", 404, result=0)


def test_grading(server):
    third = {"type": "fraction", "value": [1, 3]}
    for pair, status in [
        ({"prediction": third, "gold": r"\frac{1}{3}"}, "equal"),
        ({"prediction": 2**70 + 1, "gold": str(2**70)}, "unequal"),
        ({"prediction": 21, "gold": "B", "choices": ["12", "21"]}, "equal"),
        ({"prediction": "", "gold": 1}, "no_answer"),
    ]:
        verdict = server.post("/v1/grade", **pair)
        assert (verdict["status"], verdict["equal"]) == (status, status == "equal")
    server.post("/v1/grade", 400, prediction=1, gold="")
