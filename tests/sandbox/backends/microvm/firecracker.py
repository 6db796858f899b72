"""Stands in for Firecracker: it holds requests to the published API, and has no virtual machine.

On InstanceStart it connects as a guest's vsock would, and runs the image's real agent.
"""

import http.server
import json
import os
import runpy
import socket
import socketserver
import sys
from pathlib import Path

AGENT = Path(__file__).parents[4] / "deploy" / "microvm" / "agent.py"
# Each resource's required fields, from Firecracker's OpenAPI file, and the others that we may send.
RESOURCES = {
    "/machine-config": ({"vcpu_count": int, "mem_size_mib": int}, {}),
    "/boot-source": ({"kernel_image_path": str}, {"boot_args": str, "initrd_path": str}),
    "/drives/root": (
        {"drive_id": str, "is_root_device": bool},
        {"path_on_host": str, "is_read_only": bool},
    ),
    "/vsock": ({"guest_cid": int, "uds_path": str}, {}),
    "/actions": ({"action_type": str}, {}),
}
given = {}


def fault(path, body):
    required, optional = RESOURCES[path]
    if required.keys() - body.keys():
        return "missing field"
    if any(type(value) is not (required | optional).get(name) for name, value in body.items()):
        return "unknown field, or invalid type"
    for name in ("kernel_image_path", "initrd_path", "path_on_host"):
        if name in body and not os.path.getsize(body[name]):
            return "Invalid Elf magic number"
    if path == "/actions" and given.keys() != RESOURCES.keys() - {path}:
        return "the machine is not configured"
    return None


class Api(http.server.BaseHTTPRequestHandler):
    def do_PUT(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        problem = fault(self.path, body)
        given[self.path] = body
        self.send_response(400 if problem else 204)
        self.end_headers()
        if problem:
            self.wfile.write(json.dumps({"fault_message": problem}).encode())

    def log_message(self, *arguments):
        pass


flag, path = sys.argv[1:]
assert flag == "--api-sock"
with socketserver.UnixStreamServer(path, Api) as api:
    while given.get("/actions") != {"action_type": "InstanceStart"}:
        api.handle_request()
with open(Path(given["/drives/root"]["path_on_host"]).with_name("boots"), "a") as log:
    print(json.dumps(given | {"process": os.getpid()}), file=log)
link = socket.socket(socket.AF_UNIX)
link.connect(given["/vsock"]["uds_path"] + "_52")
os.chdir(os.path.dirname(path))
runpy.run_path(str(AGENT))["serve"](link.detach())
