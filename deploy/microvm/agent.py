"""A virtual machine's first process. It says that it is ready, and runs what the host then sends.

That brings the sandbox's own code with it, so one image serves every release of Workings.
"""

import glob
import json
import os
import socket
import sys


def serve(link):
    os.dup2(link, 0)
    os.dup2(link, 1)
    os.close(link)
    os.write(1, b".")
    source, sys.argv[1:] = json.loads(take(int.from_bytes(take(4), "big")))
    exec(source, {})


def take(size):
    data = b""
    while len(data) < size:
        data += os.read(0, size - len(data)) or sys.exit("The host has gone.")
    return data


def connect():
    """QEMU gives a serial port, and Firecracker a socket."""
    for port in glob.glob("/dev/vport*"):
        return os.open(port, os.O_RDWR)
    link = socket.socket(socket.AF_VSOCK)
    link.connect((socket.VMADDR_CID_HOST, 52))
    return link.detach()


if __name__ == "__main__":
    serve(connect())
