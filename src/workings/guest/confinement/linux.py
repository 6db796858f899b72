"""System calls that Python has no function for. Each is checked, and names itself on failure."""

import ctypes
import os
import struct

from .numbers import ARCHITECTURES

CLONE_THREAD = 0x10000
NEW_MOUNTS, NEW_CGROUP, NEW_HOSTNAME, NEW_IPC = 0x20000, 0x2000000, 0x4000000, 0x8000000
NEW_USERS, NEW_PIDS, NEW_NETWORK = 0x10000000, 0x20000000, 0x40000000
ALL_NAMESPACES = (
    NEW_MOUNTS | NEW_CGROUP | NEW_HOSTNAME | NEW_IPC | NEW_USERS | NEW_PIDS | NEW_NETWORK
)
SET_PARENT_DEATH_SIGNAL, SET_SECCOMP, SET_SECURE_BITS = 1, 22, 28
SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVILEGES, SET_AMBIENT = 36, 38, 47
AT_WORKING_DIRECTORY = -100

ARCHITECTURE, NUMBERS = ARCHITECTURES[os.uname().machine]
_CAPABILITY_HEADER = struct.pack("Ii", 0x20080522, 0)

# PyDLL keeps the interpreter's lock, as a call that forks must.
_syscall = ctypes.PyDLL(None, use_errno=True).syscall
_syscall.argtypes = [ctypes.c_void_p] * 7
_syscall.restype = ctypes.c_long

# The same function with no declared types, which passes its arguments with far less work.
_bare_syscall = ctypes.PyDLL(None, use_errno=True).syscall
_NAMES = {number: name for name, number in NUMBERS.items()}

Call = tuple[int | bytes, ...]  # a call's number, and five arguments
_Word = int | bytes | ctypes.Array[ctypes.c_char]


def call(
    name: str, a: _Word = 0, b: _Word = 0, c: _Word = 0, d: _Word = 0, e: _Word = 0, f: _Word = 0
) -> int:
    """Make a system call. Bytes are passed by address."""
    result: int = _syscall(NUMBERS[name], a, b, c, d, e, f)
    if result == -1:
        raise _failure(name)
    return result


def prepare(name: str, *arguments: int | bytes) -> Call:
    """A system call to be made later, by `call_all`.

    A fork pays for each page that Python's own bookkeeping writes to. So the calls that every run
    makes are worked out once, in the server, and a run only goes down the list.
    """
    if len(arguments) > 5 or any(type(a) is int and abs(a) >= 2**31 for a in arguments):
        raise ValueError(f"{name} can't be prepared with these arguments")
    return (NUMBERS[name], *arguments, 0, 0, 0, 0, 0)[:6]


def call_all(calls: list[Call]) -> int:
    """Make them in order, and stop at the first that fails. Returns the last one's result."""
    result = 0
    for each in calls:
        result = _bare_syscall(*each)
        if result == -1:
            raise _failure(_NAMES[int(each[0])])
    return result


def _failure(name: str) -> OSError:
    number = ctypes.get_errno()
    return OSError(number, f"{name}: {os.strerror(number)}")


def capabilities() -> int:
    """The first 32 of this process's effective capabilities, as bits."""
    sets = ctypes.create_string_buffer(24)
    call("capget", _CAPABILITY_HEADER, sets)
    return int.from_bytes(sets.raw[:4], "little")


def keep_only(bits: int) -> tuple[bytes, bytes]:
    """The arguments with which `capset` drops every other capability."""
    return _CAPABILITY_HEADER, struct.pack("6I", bits, bits, bits, 0, 0, 0)


def write_file(path: str, text: str) -> None:
    """Set one of the kernel's settings."""
    with open(path, "w") as file:
        file.write(text)
