import gzip
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from models.servers import Provider, Reply

import workings
from workings.tools import http_tool

TOKEN = "canary-token-123"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.headers.get("Authorization"))
        route, _, query = self.path.partition("?")
        self.send_response({"/go": 302, "/loop": 302, "/gone": 404}.get(route, 200))
        self.send_header("Location", unquote(query) if route == "/go" else "/loop")
        self.end_headers()
        if route == "/slow":
            time.sleep(3)
        body = {"rate": 1.25, "query": query, "auth": self.headers.get("Authorization")}
        self.wfile.write(b"x" * 50_000 if route == "/big" else json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def servers():
    started = [ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2)]
    for server in started:
        server.seen, server.host = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield started
    for server in started:
        server.shutdown()
        server.server_close()


def tool_for(first, *others, **limits):
    hosts = [server.host for server in (first, *others)]
    return http_tool(hosts, headers={first.host: {"Authorization": f"Bearer {TOKEN}"}}, **limits)


def test_a_listed_host_is_fetched_with_credentials_that_the_program_never_sees(sandbox, servers):
    api, _ = servers
    run = sandbox.run(f"http_get('http://{api.host}/r?a=1', {{'b': 2}})", tools=[tool_for(api)])
    assert run.value == {"rate": 1.25, "query": "a=1&b=2", "auth": "Bearer [hidden]"}
    assert api.seen == [f"Bearer {TOKEN}"]


@pytest.mark.parametrize(
    "url",
    ["http://{other}/", "http://{api}/go?http://{other}/", "http://{api}@{other}/", "ftp://{api}/"],
)
def test_no_other_host_is_reached(sandbox, servers, url):
    api, other = servers
    address = url.format(api=api.host, other=other.host)
    assert "not allowed" in sandbox.run(f"http_get({address!r})", tools=[tool_for(api)]).error
    assert other.seen == []


def test_credentials_do_not_follow_a_redirect(sandbox, servers):
    api, other = servers
    code = f"http_get('http://{api.host}/go?http://{other.host}/')['rate']"
    assert sandbox.run(code, tools=[tool_for(api, other)]).value == 1.25
    assert other.seen == [None]


@pytest.mark.parametrize(
    ("route", "limits", "says"),
    [
        ("big", {"max_mb": 0.01}, "bytes"),
        ("slow", {"timeout": 0.3}, "seconds"),
        ("loop", {}, "redirected"),
        ("gone", {}, "404"),
    ],
)
def test_limits(sandbox, servers, route, limits, says):
    api, _ = servers
    run = sandbox.run(f"http_get('http://{api.host}/{route}')", tools=[tool_for(api, **limits)])
    assert says in run.error


@pytest.mark.parametrize("hosts", [[], ["*.example.test"], ["example.test/v1"], ["file:///x"]])
def test_hosts_must_be_named_exactly(hosts):
    with pytest.raises(workings.UsageError):
        http_tool(hosts)


async def test_a_compressed_response_is_unpacked_up_to_the_limit():
    bodies = ('\ufeff{"rate": 2}'.encode(), bytes(3 * 2**20))
    with Provider() as api:
        api.will(*(Reply(gzip.compress(b), headers={"Content-Encoding": "gzip"}) for b in bodies))
        tool = http_tool([api.url])
        assert await tool.call((api.url, {"all": True, "id": [1, 2]}), {}) == {"rate": 2}
        assert api.seen[0].path == "/?all=true&id=1&id=2"
        with pytest.raises(Exception, match="over 2,097,152 bytes"):
            await tool.call((api.url,), {})
