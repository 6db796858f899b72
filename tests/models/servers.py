"""Loopback stand-ins for a model hub and for a provider's API."""

import hashlib
import json
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from workings.core.chat import Message, Request


def asking(question="What is 6 times 7?", **options):
    return Request(messages=(Message("user", question),), **options)


@dataclass
class Reply:
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    send_only: int | None = None  # break off after this many bytes
    then_wait: threading.Event | None = None


@dataclass
class Seen:
    method: str
    path: str
    headers: object
    body: object


class Server:
    def __init__(self, protocol="HTTP/1.0"):  # 1.1 keeps connections open
        self.seen = []
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = protocol

            def serve(self):
                data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                seen = Seen(self.command, self.path, self.headers, json.loads(data or "null"))
                outer.seen.append(seen)
                reply = outer.answer(seen)
                body = reply.body if type(reply.body) is bytes else json.dumps(reply.body).encode()
                self.send_response(reply.status)
                for name, value in {"Content-Length": len(body), **reply.headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(body[: reply.send_only])
                if reply.then_wait:
                    reply.then_wait.wait(60)

            do_GET = do_POST = do_HEAD = serve

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


class Hub(Server):
    """Serves `repos`, which maps a repository's name to its files' names and contents."""

    def __init__(self):
        super().__init__()
        self.repos = {}
        self.status = None  # answers everything, if set
        self.breaks = []  # where each of the next downloads breaks off
        self.stall = None
        self.ranges = True
        self.corrupt = False

    @property
    def downloads(self):
        return [each for each in self.seen if each.method == "GET" and "/resolve/" in each.path]

    def answer(self, seen):
        listing = seen.path.startswith("/api/models/")
        owner, repo, _, _, *name = seen.path.removeprefix("/api/models")[1:].split("/")
        files = self.repos.get(f"{owner}/{repo}")
        if self.status or files is None:
            return Reply(status=self.status or 403)
        hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        if listing:
            return Reply([_entry(name, len(files[name]), hashes[name]) for name in files])
        if (data := files.get(name := "/".join(name))) is None:
            return Reply(status=404)
        headers = {"ETag": f'"{hashes[name]}"', "X-Repo-Commit": "c" * 40}
        reply = Reply(data[::-1] if self.corrupt else data, headers=headers)
        if self.ranges and (wanted := seen.headers.get("Range")):
            start = int(wanted.removeprefix("bytes=").rstrip("-"))
            if start >= len(data):
                return Reply(status=416, headers={"Content-Range": f"bytes */{len(data)}"})
            reply.body, reply.status = data[start:], 206
            reply.headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
        if self.breaks and seen.method == "GET":
            reply.send_only, reply.then_wait = self.breaks.pop(0), self.stall
        return reply


def _entry(name, size, sha256):
    lfs = {"oid": sha256, "size": size, "pointerSize": 134}
    return {"type": "file", "path": name, "size": size, "oid": sha256[:40], "lfs": lfs}


class Provider(Server):
    """Gives its replies in order, repeating the last. One may be a function of the request."""

    def will(self, *replies):
        self.replies = list(replies)

    def answer(self, seen):
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        reply = reply(seen.body) if callable(reply) else reply
        return reply if isinstance(reply, Reply) else Reply(reply)


def stream(*events):
    lines = [e if isinstance(e, str) else json.dumps(e, ensure_ascii=False) for e in events]
    body = ": keep-alive\n\n" + "".join(f"data: {line}\n\n" for line in lines)
    return Reply(body.encode(), headers={"Content-Type": "text/event-stream"})


class ClosedPort:
    """A loopback port that is ours, and on which nothing listens."""

    def __enter__(self):
        self._socket = socket.socket()
        self._socket.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{self._socket.getsockname()[1]}"

    def __exit__(self, *error):
        self._socket.close()
