"""Who may call, what a request may name, and the bounds on what the server takes on."""

import asyncio
import contextlib
import json
import re
import socket
import threading
import time
from urllib.parse import urlsplit

import httpx2
import jsonschema
import pytest
from helpers import fenced
from hypothesis import given, settings
from hypothesis import strategies as st

from workings.server.http.access import Access
from workings.server.http.errors import RequestError
from workings.server.options import ServerOptions

pytestmark = pytest.mark.slow

TOKEN = "a-token-of-some-length"
LOOP = {"language": "python", "code": "while True: pass"}


@contextlib.contextmanager
def connection(server):
    address = urlsplit(server.url)
    with socket.create_connection((address.hostname, address.port), timeout=60) as client:
        yield client


@contextlib.contextmanager
def pending(server, path, **body):
    """A request whose client leaves when the block ends."""
    content = json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with connection(server) as client:
        client.sendall(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content)
        server.await_metric("workings_requests_in_hand", 1)
        yield client


def test_other_web_pages_cannot_call(serve):
    server = serve(server_names=("Workings.example",))
    port = urlsplit(server.url).port
    for headers, status in [
        ({"host": f"localhost:{port}"}, 200),
        ({"host": "[::1]:9"}, 200),
        ({"host": "workings.example", "origin": "https://workings.example"}, 200),
        ({"origin": "https://workings.example"}, 200),
        ({"origin": server.url, "sec-fetch-site": "same-origin"}, 200),
        ({"origin": "https://workings.example:8443", "sec-fetch-site": "same-origin"}, 200),
        ({"origin": "https://workings.example:8443"}, 403),
        ({"origin": "https://other.example", "sec-fetch-site": "same-origin"}, 403),
        ({"host": "other.example"}, 403),
        ({"host": f"localhost.other.example:{port}"}, 403),
        ({"host": "other.example", "origin": "http://other.example"}, 403),
        ({"host": ""}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"}, 403),
    ]:
        for path in ("/v1/run", "/run_code"):
            reply = server.http.post(
                path, json={"code": "1", "language": "python"}, headers=headers
            )
            assert reply.status_code == status, headers
            assert "access-control-allow-origin" not in reply.headers
    link = {"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"}
    assert server.http.get("/", headers=link).status_code == 200
    assert (
        server.http.get("/health", headers=link | {"sec-fetch-mode": "no-cors"}).status_code == 403
    )


def test_beyond_loopback_any_address_will_do_but_not_any_name():
    access = Access(ServerOptions(host="192.0.2.1", no_token=True))  # it opens no socket
    for host in (b"192.0.2.7:8765", socket.gethostname().encode()):
        access.check("POST", "/run_code", {b"host": host})
    with pytest.raises(RequestError, match="--server-name"):
        access.check("POST", "/run_code", {b"host": b"other.example"})


def test_a_client_that_stops_reading_is_dropped(serve, monkeypatch):
    monkeypatch.setattr("workings.server.http.connections.PATIENCE_SECONDS", 1)
    server = serve()
    with pending(server, "/v1/run", code="import time\ntime.sleep(1)\n'x' * 30_000_000") as client:
        server.await_metric("workings_requests_in_hand", 0)
        time.sleep(4)
        with pytest.raises(ConnectionError):
            for _ in range(1000):
                client.sendall(b"\r\n")
                time.sleep(0.05)


def test_a_token_guards_every_route_but_the_pages_and_health(serve):
    server = serve(token=TOKEN)
    with httpx2.Client(base_url=server.url, trust_env=False) as stranger:
        assert stranger.get("/health").json()["needs_token"]
        for path in ("/", "/page/icon.svg", "/docs", "/docs.css"):
            assert stranger.get(path).status_code == 200
        paths = stranger.get("/openapi.json").json()["paths"]
        for path in paths.keys() - {"/health"}:
            for method in paths[path]:
                for headers in ({}, {"authorization": f"Bearer {TOKEN}x"}):
                    assert stranger.request(method, path, headers=headers).status_code == 401
    assert server.post("/v1/run", code="1")["value"] == 1


def test_a_request_names_no_path_provider_or_budget(server, tmp_path):
    (canary := tmp_path / "canary.csv").write_text("secret\n1\n")
    path, ask = str(canary), {"question": "What is in it?"}
    for route, body in [
        *(("/v1/ask", ask | {name: {"t": path}}) for name in ("tables", "files")),
        *(("/v1/ask", ask | {name: path}) for name in ("db", "schema", "prompt", "examples")),
        *(("/v1/ask", ask | {name: 99}) for name in ("samples", "max_steps", "timeout")),
        ("/v1/ask", ask | {"model": f"recorded:{path}"}),
        ("/v1/ask", ask | {"base_url": server.url}),
        ("/v1/ask", ask | {"schema": {"items": {"pattern": "a+"}}}),
        ("/v1/ask", ask | {"choices": ["x" * 100_001]}),
        ("/v1/sessions", {"tools": ["x" * 201]}),
        ("/v1/run", {"code": "t", "tables": {"t": path}}),
        ("/v1/run", {"code": "1", "files": {"t": path}}),
        ("/v1/run", {"code": "1", "files": {path: "YQ=="}}),
        ("/v1/sessions", {"python": path}),
    ]:
        assert server.post(route, 400, **body)["error"]["type"] == "invalid_request"
    server.post("/v1/run", 404, code="1", uploads=[path])
    assert server.http.get("/page/..%2Foptions.py").status_code == 404
    assert not server.model.requests


def test_a_bad_body_is_explained(server):
    as_json = {"content-type": "application/json"}
    for path in ("/v1/run", "/run_code"):
        for content, headers, said in [
            ('{"code": "1", "language": "python"}', {}, "Content-Type: application/json"),
            ('{"code": "1"', as_json, "not valid JSON"),
            ("", as_json, "Send a JSON object"),
            ("{}", as_json, "'code' is missing"),
            ('{"code": 1}', as_json, "'code' is wrong: it should be a valid string"),
            ("[" * 100_000, as_json, "can't be read"),
            (b'{"code": "\xff"}', as_json, "can't be read"),
        ]:
            reply = server.http.post(path, content=content, headers=headers)
            assert reply.status_code == 400 and said in reply.json()["error"]["message"]
    assert server.http.get("/v1/run").status_code == 405
    assert server.http.get("/nowhere").json()["error"]["type"] == "not_found"


_LEAVES = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4)
)
_KEYS = st.sampled_from(["type", "value", "x", "$ref", "int", "table", "\ud800"])
_JSON = st.recursive(
    _LEAVES | _KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("path", "least"),
    [
        ("/v1/run", {"code": "1"}),
        ("/run_code", {"code": "1", "language": "python"}),
        ("/v1/ask", {"question": "Why?"}),
        ("/v1/chat/completions", {"messages": [{"role": "user", "content": "Why?"}]}),
    ],
)
def test_no_field_of_any_value_is_our_fault(server, path, least):
    described = server.http.get("/openapi.json").json()
    name = described["paths"][path]["post"]["requestBody"]["content"]["application/json"]
    fields = described["components"]["schemas"][name["schema"]["$ref"].split("/")[-1]]["properties"]

    @settings(max_examples=120)
    @given(st.sampled_from(sorted(fields.keys() - {"output_mb", "disk_mb", "memory_mb"})), _JSON)
    def check(field, value):
        content = json.dumps(least | {field: value})
        reply = server.http.post(
            path, content=content, headers={"content-type": "application/json"}
        )
        assert reply.status_code in (200, 400, 404) and '"internal"' not in reply.text

    check()
    server.model.requests.clear()


def test_bodies_and_heads_are_bounded(serve, monkeypatch):
    monkeypatch.setattr("workings.server.http.connections.PATIENCE_SECONDS", 2)
    server = serve(max_body_mb=1)
    assert server.upload("big.bin", b"x" * 2**20, 413)["error"]["type"] == "too_large"
    assert server.http.post("/run_code", content=iter([b"x" * 2**19] * 3)).status_code == 413
    start = b"POST /v1/run HTTP/1.1\r\nHost: localhost\r\n"
    with connection(server) as silent, connection(server) as slow, connection(server) as wordy:
        slow.sendall(start + b"Content-Length: 9\r\n\r\n{")
        wordy.sendall(start + b"X: " + b"x" * 70_000)
        assert b" 400 " in wordy.recv(20) and slow.recv(1) == silent.recv(1) == b""
    server.await_metric("workings_requests_in_hand", 0)


def test_a_full_queue_turns_requests_away_in_a_form_that_verl_retries(serve):
    server = serve(max_requests=1)
    with pending(server, "/run_code", **LOOP):
        assert server.post("/v1/run", 429, code="1")["error"]["type"] == "busy"
        server.post("/run_code", 504, **LOOP)
        assert server.http.get("/health").status_code == 200


@pytest.mark.parametrize(
    ("path", "more"),
    [("/run_code", {}), ("/v1/run", {"stdin": "x" * 300_000}), ("/v1/run", {"stream": True})],
    ids=["run_code", "large", "streamed"],
)
def test_a_client_that_leaves_frees_its_worker(serve, path, more):
    server = serve(workers=1, timeout=3000)
    with pending(server, path, **LOOP, **more, **({"run_timeout": 3000} if not more else {})):
        time.sleep(0.1)
    server.await_metric("workings_requests_in_hand", 0)
    assert server.post("/v1/run", code="6 * 7")["value"] == 42


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_stops_the_model(serve, stream):
    began, stopped = threading.Event(), threading.Event()

    class Endless:
        name = "endless"

        async def complete(self, request, on_text=None):
            began.set()
            try:
                await asyncio.Future()
            finally:
                stopped.set()

    server = serve(model=Endless())
    path = f"/v1/chats/{server.post('/v1/chats')['id']}/ask"
    with pending(server, path, question="Why?", stream=stream):
        assert began.wait(60)
        assert server.post(path, 409, question="And why?")["error"]["type"] == "conflict"
    assert stopped.wait(60)


def test_what_is_kept_expires_and_leaves_nothing(serve):
    server = serve(fenced("answer = 6 * 7"), idle_timeout=1)
    kept = [
        ("GET", "/v1/uploads/", server.upload("a.txt", b"a")["id"]),
        ("GET", "/v1/records/", server.post("/v1/ask", question="6 times 7?")["record"]),
        ("DELETE", "/v1/chats/", server.post("/v1/chats")["id"]),
        ("DELETE", "/v1/sessions/", server.post("/v1/sessions")["id"]),
    ]
    for method, path, id in kept:
        server.await_metric(f"workings_{path.split('/')[2]}", 0)
        assert re.fullmatch("[0-9a-f]{32}", id)
        assert server.http.request(method, path + id).status_code == 404
    assert server.metric("workings_stored_bytes") == 0
    assert not list(server.server.service.folder.iterdir())


def test_what_is_kept_is_bounded(serve):
    server = serve(max_stored_mb=1, max_sessions=1)
    first, second, third = (server.upload("a.bin", b"x" * 400_000)["id"] for _ in range(3))
    assert server.http.get(f"/v1/uploads/{first}").status_code == 404
    server.upload("a.bin", b"x" * 2**21, 413)
    server.post("/v1/sessions", uploads=[second, third])
    server.upload("a.bin", b"x" * 400_000, 429)
    server.post("/v1/sessions", 429)


def test_the_description_is_true_and_the_pages_load_nothing_from_elsewhere(serve):
    server = serve(fenced("answer = t"))
    described = server.http.get("/openapi.json").json()
    upload = server.upload("t.csv", b"n\n1\n")
    answer = server.post("/v1/ask", question="Show it.", uploads=[upload["id"]], trace=True)
    for name, reply in {
        "Health": server.http.get("/health").json(),
        "ServerReply": server.http.get("/v1/server").json(),
        "UploadReply": upload,
        "AnswerReply": answer,
        "ReplayReply": server.post(f"/v1/records/{answer['record']}/replay"),
        "RunReply": server.post("/v1/run", code="open('a', 'w').write('b')"),
        "RunCodeReply": server.post("/run_code", code="1", language="python"),
        "VerdictReply": server.post("/v1/grade", prediction=1, gold=1),
        "ErrorReply": server.post("/v1/run", 400),
    }.items():
        schema = described["components"]["schemas"][name]
        jsonschema.validate(reply, schema | {"components": described["components"]})
        assert reply.keys() == schema["properties"].keys()
    for path in ("/", "/docs"):
        page = server.http.get(path)
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert not re.search(r'(src|href)="(https?:)?//', page.text)
    assert all(path in page.text for path in described["paths"])
    assert server.metric('workings_answers_total{status="answered"}') == 2
    assert server.metric('workings_runs_total{status="ok"}') == 2
    assert answer["record"] not in server.http.get("/metrics").text
