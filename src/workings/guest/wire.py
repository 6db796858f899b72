"""The messages between the host and the sandbox.

The fork server's socket carries only the fixed-size records below, so the server never holds a
program or data that a later fork could inherit. Each run has a socket of its own, which carries
frames: a kind, a length and a body. Bodies that leave the sandbox are JSON or raw bytes.
"""

import os
import struct

# Host to server: an order, the run that it is about, and a run to start (0: none) with the three
# descriptors that come with the record. Server to host: the run, and its wait status.
ORDER = struct.Struct("<BII?")
REPLY = struct.Struct("<Ii")
NOTHING, DISCARD, END, INTERRUPT = range(4)
DISK_FULL = -1  # in place of a wait status

FRAME = struct.Struct("<BQ")
SETUP, CHUNK, TABLE, CELL, TOOL_REPLY, COMMIT = range(1, 7)  # from the host
HELLO, READY, BROKEN, BAD_INPUT, TOOL_CALL, ARTIFACT, DECLINED, RESULT = range(
    11, 19
)  # from the sandbox

STATUS = struct.Struct("<i")  # follows a session's mark, when its backup takes over
CALL_NUMBER = struct.Struct("<I")  # opens a tool call's body, and its reply repeats it
CHANNEL = 3  # a run's socket, inside the sandbox
MAX_FRAME_BYTES = 64 * 2**20
MAX_ARTIFACTS = 100
MAX_ARTIFACT_BYTES = 64 * 2**20
MAX_TOOL_CALL_BYTES = 8 * 2**20


class InputError(Exception):
    """One of the caller's files or tables can't be handed to the program."""


def send(kind: int, body: bytes = b"", descriptor: int = CHANNEL) -> None:
    """Write one frame."""
    data = FRAME.pack(kind, len(body)) + body
    sent = os.write(descriptor, data)
    while sent < len(data):
        sent += os.write(descriptor, memoryview(data)[sent:])


def receive() -> bytes | bytearray:
    """Read the body of the next frame. The process ends if the host has gone."""
    return _read(FRAME.unpack(_read(FRAME.size))[1])


def _read(size: int) -> bytes | bytearray:
    first = os.read(CHANNEL, min(size, 65536)) if size else b""
    if len(first) == size:
        return first
    whole, filled = bytearray(size), len(first)
    whole[:filled] = first
    while filled < size:
        count = os.readv(CHANNEL, [memoryview(whole)[filled:]])
        if not count:
            os._exit(0)
        filled += count
    return whole
