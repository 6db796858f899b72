"""Loopback stand-ins for OpenAI's and Anthropic's code interpreters.

The model's part is scripted, and its code really runs, on the files that were uploaded. A turn is
a list of steps and then the closing words, in which `{}` is the last thing that was printed.
"""

import ast
import contextlib
import email
import functools
import io
import json
import os
import secrets
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Provider:
    """`stored` is what has not been deleted, and `uploaded` all that ever came."""

    def __init__(self, folder, *turns):
        self.folder, self.turns = folder, list(turns)
        self.stored, self.uploaded, self.asked = set(), {}, []
        self.refuses_to_delete = False
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                data = self.rfile.read(int(self.headers["Content-Length"]))
                kind = self.headers["Content-Type"]
                if kind.startswith("multipart"):
                    form = email.message_from_bytes(f"Content-Type: {kind}\n\n".encode() + data)
                    (file,) = (part for part in form.get_payload() if part.get_filename())
                    name, content = file.get_filename(), file.get_payload(decode=True)
                    outer.uploaded[name] = content
                    self.reply(200, outer.upload(name, content))
                else:
                    self.reply(*outer.post(self.path, json.loads(data)))

            def do_DELETE(self):
                if not outer.refuses_to_delete:
                    outer.stored.remove(self.path.rpartition("/")[2])
                self.reply(403 if outer.refuses_to_delete else 200, {})

            def reply(self, status, body):
                with contextlib.suppress(ConnectionError):  # a client that was stopped
                    self.send_response(status)
                    self.send_header("Content-Type", "application/json")
                    self.end_headers()
                    self.wfile.write(json.dumps(body).encode())

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def post(self, path, body):
        """A turn may be an HTTP status, or a function that gives the turn."""
        self.asked.append(body)
        turn = self.turns[min(len(self.asked), len(self.turns)) - 1]
        turn = turn() if callable(turn) else turn
        if isinstance(turn, int):
            return turn, {"error": {"message": "The account is closed."}}
        return 200, self.take_turn(body, *turn)

    def store(self, prefix):
        self.stored.add(id := f"{prefix}_{secrets.token_hex(8)}")
        return id


class OpenAI(Provider):
    """A step is a cell of a notebook, which keeps what a cell did before its error."""

    model = "openai:gpt-5"
    prefix = "0123456789abcdef" * 2 + "-"

    def post(self, path, body):
        if path == "/v1/containers":
            return 200, {"id": self.store("cntr")}
        return super().post(path, body)

    def upload(self, name, content):
        (self.folder / f"{self.prefix}{name}").write_bytes(content)
        return {"id": "cfile_1", "path": f"/mnt/data/{self.prefix}{name}"}

    def take_turn(self, body, cells, words):
        (tool,) = body["tools"]
        assert tool["container"] in self.stored and body["store"] is False
        names, output, logs = {"ONLY_THERE": 1}, [], ""
        for code in cells:
            logs = self._run(code.replace("/mnt/data", str(self.folder)), names)
            outputs = [{"type": "logs", "logs": logs}] * bool(logs)
            output.append({"type": "code_interpreter_call", "id": "ci_1", "code": code})
            output[-1]["outputs"] = outputs if body["include"] else None
        text = {"type": "output_text", "text": words.format(logs.strip())}
        output.append({"type": "message", "content": [text]})
        usage = {"input_tokens": 10, "output_tokens": 5}
        return {"status": "completed", "output": output, "usage": usage}

    def _run(self, code, names):
        names["print"] = show = functools.partial(print, file=(logs := io.StringIO()))
        *statements, last = ast.parse(code).body
        try:
            exec(compile(ast.Module(statements, []), "cell", "exec"), names)
            if not isinstance(last, ast.Expr):
                exec(ast.unparse(last), names)
            elif (value := eval(ast.unparse(last), names)) is not None:
                show(repr(value))
        except Exception as error:
            show(repr(error))
        return logs.getvalue()


class Anthropic(Provider):
    """A step is a command for Bash, or a dict for the file editor. With no words, a turn pauses."""

    model = "anthropic:claude-sonnet-5"

    def upload(self, name, content):
        (self.folder / name).write_bytes(content)
        return {"id": self.store("file")}

    def take_turn(self, body, steps, words):
        assert [tool["name"] for tool in body["tools"]] == ["code_execution"]
        content, result = [], {}
        for step in steps:
            is_edit = isinstance(step, dict)
            name = f"{'text_editor' if is_edit else 'bash'}_code_execution"
            id, result = secrets.token_hex(8), self._edit(step) if is_edit else self._run(step)
            given = step if is_edit else {"command": step}
            content += [
                {"type": "server_tool_use", "id": id, "name": name, "input": given},
                {"type": f"{name}_tool_result", "tool_use_id": id, "content": result},
            ]
        if words:
            content.append({"type": "text", "text": words.format(result.get("stdout", "").strip())})
        return {
            "content": content,
            "stop_reason": "end_turn" if words else "pause_turn",
            "container": {"id": "container_1"},
            "usage": {"input_tokens": 10, "output_tokens": 5},
        }

    def _edit(self, step):
        path = self.folder / Path(step["path"]).name
        is_new = step["command"] == "create"
        text = step["file_text"] if is_new else path.read_text()
        path.write_text(text if is_new else text.replace(step["old_str"], step["new_str"]))
        return {"type": f"text_editor_code_execution_{step['command']}_result"}

    def _run(self, command):
        before = set(self.folder.iterdir())
        path = os.pathsep.join((str(Path(sys.executable).parent), os.defpath))
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=self.folder,
            env={"PATH": path, "INPUT_DIR": str(self.folder)},
            capture_output=True,
            text=True,
            check=False,
        )
        made = [
            {"type": "bash_code_execution_output", "file_id": self.store("file")}
            for _ in set(self.folder.iterdir()) - before
        ]
        result = {"stdout": done.stdout, "stderr": done.stderr, "return_code": done.returncode}
        return {"type": "bash_code_execution_result", "content": made, **result}
