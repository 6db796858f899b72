"""Hosted services on loopback. Each stand-in follows its service's protocol, and runs the code.

Each is a context manager that gives the environment variables which point a client at it.
"""

import contextlib
import http.server
import json
import os
import queue
import socket
import subprocess
import sys
import tempfile
import threading
import time
import types
import uuid
from pathlib import Path
from unittest import mock

DEPLOY = Path(__file__).parent.parent / "deploy"
NO_PROXY = {"NO_PROXY": "*", "no_proxy": "*"}


@contextlib.contextmanager
def serving(answer):
    """`answer(method, path, headers, body)` gives a status, a body and perhaps headers."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def handle_any(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            status, said, *headers = answer(self.command, self.path, self.headers, body)
            said = said if isinstance(said, bytes) else json.dumps(said).encode()
            with contextlib.suppress(OSError):  # the client has given up
                self.send_response(status)
                for name, value in dict(*headers, **{"content-length": len(said)}).items():
                    self.send_header(name, value)
                self.send_header("content-type", "application/json")
                self.end_headers()
                self.wfile.write(said)

        do_GET = do_POST = do_DELETE = handle_any

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextlib.contextmanager
def piston(*, body_bytes=102_400, output_bytes=1024, seconds=3, before=""):
    """The limits are Piston's defaults. `before` is Python that runs first, as its sandbox does."""

    def answer(method, path, headers, body):
        assert (method, path) == ("POST", "/api/v2/execute")
        if len(body) > body_bytes:
            return 400, {"stack": "PayloadTooLargeError: request entity too large"}
        request = json.loads(body)
        assert (request["language"], request["version"]) == ("python", ">=3.11")
        run = {"stdout": "", "stderr": "", "code": None, "signal": "SIGKILL", "status": "TO"}
        with tempfile.TemporaryDirectory() as folder:
            (file,) = request["files"]
            Path(folder, file["name"]).write_text(before + file["content"])
            with contextlib.suppress(subprocess.TimeoutExpired):
                done = subprocess.run(
                    [sys.executable, "-E", file["name"]],
                    cwd=folder,
                    env={"TMPDIR": folder},
                    capture_output=True,
                    text=True,
                    timeout=seconds() if callable(seconds) else seconds,
                )
                run |= {"stdout": done.stdout[:output_bytes], "stderr": done.stderr, "status": "OL"}
                if len(done.stdout) <= output_bytes:
                    run |= {"code": done.returncode, "signal": None, "status": None}
        return 200, {"language": "python", "version": "3.11.0", "run": run}

    with serving(answer) as url:
        yield {"WORKINGS_PISTON_URL": url}


@contextlib.contextmanager
def aws_lambda(seen=None):
    """Lambda's two APIs, between the real boto3 and the real runtime client with our handler."""
    events, replies = queue.Queue(), {}

    def answer(method, path, headers, body):
        match path.split("/")[1:]:
            case ["2015-03-31", "functions", "workings", "invocations"]:
                (seen if seen is not None else []).append(body)
                replies[number := str(uuid.uuid4())] = queue.Queue()
                events.put((number, body))
                outcome, said = replies[number].get()
                if len(said) > 6 * 2**20:
                    outcome, said = "error", {"errorType": "Function.ResponseSizeTooLarge"}
                return (
                    200,
                    said,
                    {"X-Amz-Function-Error": "Unhandled"} if outcome == "error" else {},
                )
            case ["2015-03-31", "functions", "busy", "invocations"]:
                seen.append(body)
                kind = {"x-amzn-ErrorType": "TooManyRequestsException"}
                return 429, {"message": "Rate Exceeded."}, kind
            case ["2018-06-01", "runtime", "invocation", "next"]:
                number, event = events.get()
                deadline = int(time.time() + 900) * 1000
                facts = {"Aws-Request-Id": number, "Deadline-Ms": deadline}
                facts["Invoked-Function-Arn"] = "arn:aws:lambda:eu-west-1:0:function:workings"
                return 200, event, {f"Lambda-Runtime-{name}": facts[name] for name in facts}
            case ["2018-06-01", "runtime", "invocation", number, outcome]:
                replies[number].put((outcome, body))
                return 202, {"status": "OK"}
        raise AssertionError(path)

    with serving(answer) as url, tempfile.TemporaryDirectory() as folder:
        variables = {"AWS_LAMBDA_RUNTIME_API": url.removeprefix("http://"), "TMPDIR": folder}
        command = [sys.executable, "-B", "-m", "awslambdaric", "handler.handler"]
        with subprocess.Popen(command, cwd=DEPLOY / "lambda", env=variables | NO_PROXY) as runtime:
            try:
                yield NO_PROXY | {
                    "WORKINGS_LAMBDA_FUNCTION": "workings",
                    "AWS_ENDPOINT_URL": url,
                    "AWS_ENDPOINT_URL_LAMBDA": url,
                    "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
                    "AWS_DEFAULT_REGION": "eu-west-1",
                    "AWS_ACCESS_KEY_ID": "dummy",
                    "AWS_SECRET_ACCESS_KEY": "dummy",
                    "AWS_EC2_METADATA_DISABLED": "true",
                    "AWS_CONFIG_FILE": os.devnull,
                    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
                }
            finally:
                runtime.kill()
                events.put(("", b"{}"))


# Stands in for a sandbox's kernel: it runs each line's code, and answers with what that printed.
_KERNEL = """
import contextlib, io, json, sys
for line in sys.stdin:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(json.loads(line), {})
    print(json.dumps(printed.getvalue()), flush=True)
"""


@contextlib.contextmanager
def e2b(state=None):
    """E2B's API and its sandboxes' `/execute`. `state` gets `created`, `alive` and `kill`."""
    state = state or types.SimpleNamespace()
    state.created, state.alive = [], {}

    def kill(name):
        with contextlib.suppress(OSError), state.alive.pop(name) as kernel:
            kernel.kill()

    def answer(method, path, headers, body):
        match method, *path.split("/")[1:]:
            case "POST", "execute":
                kernel = state.alive[headers["E2b-Sandbox-Id"]]
                print(json.dumps(json.loads(body)["code"]), file=kernel.stdin, flush=True)
                if not (line := kernel.stdout.readline()):
                    return 502, b"the sandbox was not found"
                return 200, {"type": "stdout", "text": json.loads(line), "timestamp": 0}
            case _ if headers["X-API-KEY"] != "e2b_dummy":
                return 401, {"code": 401, "message": "Invalid API key"}
            case "POST", "v2", "sandboxes":
                state.created.append(json.loads(body))
                state.alive[name := uuid.uuid4().hex] = subprocess.Popen(
                    [sys.executable, "-I", "-c", _KERNEL],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env={"TMPDIR": folder},
                    text=True,
                )
                about = {"templateID": "t", "clientID": "c", "envdVersion": "0.4.0"}
                return 201, about | {"sandboxID": name}
            case _, "sandboxes", name, *_ if name in state.alive:
                if method == "DELETE":
                    kill(name)
                return 204, b""
        return 404, {"code": 404, "message": "not found"}

    state.kill = kill
    with tempfile.TemporaryDirectory() as folder, serving(answer) as url:
        try:
            yield NO_PROXY | {
                "E2B_API_KEY": "e2b_dummy",
                "E2B_API_URL": url,
                "E2B_SANDBOX_URL": url,
                "E2B_DOMAIN": "localhost",
                "E2B_DEBUG": "false",
                "E2B_HTTP_VERSION": "1.1",
            }
        finally:
            for name in list(state.alive):
                kill(name)


@contextlib.contextmanager
def jupyter_server():
    """A real one."""
    token = os.urandom(16).hex()
    with tempfile.TemporaryDirectory() as folder:
        options = [
            *("--ip=127.0.0.1", "--port=0", "--no-browser", "--allow-root"),
            *(f"--IdentityProvider.token={token}", f"--ServerApp.root_dir={folder}"),
        ]
        private = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR", "TMPDIR")
        with subprocess.Popen(
            [sys.executable, "-m", "jupyter_server", *options],
            env=os.environ | dict.fromkeys(private, folder),
            stderr=subprocess.DEVNULL,
        ) as server:
            try:
                yield {"WORKINGS_JUPYTER_URL": _address(server, folder)} | {
                    "WORKINGS_JUPYTER_TOKEN": token
                }
            finally:
                server.terminate()


def _address(server, folder):
    while server.poll() is None:
        with contextlib.suppress(OSError, ValueError):
            port = json.loads(Path(folder, f"jpserver-{server.pid}.json").read_text())["port"]
            socket.create_connection(("127.0.0.1", port)).close()
            return f"http://127.0.0.1:{port}"
        time.sleep(0.1)
    raise AssertionError("the Jupyter server ended")


@contextlib.contextmanager
def pointed_at(service):
    """Run a service, with this process's environment pointing at it."""
    with service as variables, mock.patch.dict(os.environ, variables):
        yield
