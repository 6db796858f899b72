"""Lets a process that waits for its program copy, meanwhile, the pages that it will write to.

A fork shares the server's memory, and stops to copy each page when it first writes there. With
SymPy or pandas loaded, that is half of a short program's time. The pages are learnt from an
exercise of ours, and never from a program, so they tell one run nothing about another.
"""

import contextlib
import marshal
import os
import re
import select
from collections.abc import Callable

from .. import wire
from ..confinement import linux

_PAGE = os.sysconf("SC_PAGESIZE")
_POPULATE_WRITE = 23  # from Linux 5.14
_OWN_PAGES = re.compile(rb"\x81+")  # an entry's top byte in `pagemap`: present, and not shared
_LARGEST_MAPPING = 2**28
_BATCH = 50  # ranges that are copied between two looks for the program

Ranges = list[tuple[int, int]]  # each with its address and its size


def pages_written_by(exercise: Callable[[], None], proc: int) -> Ranges:
    """Run `exercise` in a fork, and see. `proc` is /proc, open. Nothing, if it doesn't tell."""
    result, sink = os.pipe()
    if not (child := os.fork()):
        try:
            mappings = _writable_mappings(proc)
            exercise()
            with open(sink, "wb") as file:
                marshal.dump(_own_pages(mappings, proc), file)
        finally:
            os._exit(0)
    os.close(sink)
    with open(result, "rb") as file:
        data = file.read()
    os.waitpid(child, 0)
    return marshal.loads(data) if data else []


def _writable_mappings(proc: int) -> Ranges:
    with open(os.open("self/maps", os.O_RDONLY, dir_fd=proc), "rb") as file:
        found = re.findall(rb"(?m)^(\w+)-(\w+) rw-p", file.read())
    ranges = [(int(start, 16), int(end, 16) - int(start, 16)) for start, end in found]
    return [(start, size) for start, size in ranges if size <= _LARGEST_MAPPING]


def _own_pages(mappings: Ranges, proc: int) -> Ranges:
    pagemap = os.open("self/pagemap", os.O_RDONLY, dir_fd=proc)
    return [
        (start + found.start() * _PAGE, len(found[0]) * _PAGE)
        for start, size in mappings
        for found in _OWN_PAGES.finditer(
            os.pread(pagemap, size // _PAGE * 8, start // _PAGE * 8)[7::8]
        )
    ]


def copy_while_waiting(ranges: Ranges) -> None:
    """Copy them, until the program comes. It changes nothing that the program could read."""
    channel = select.poll()
    channel.register(wire.CHANNEL, select.POLLIN)
    for first in range(0, len(ranges), _BATCH):
        if channel.poll(0):
            return
        for start, size in ranges[first : first + _BATCH]:
            with contextlib.suppress(OSError):  # it was unmapped since, or the kernel is too old
                linux.call("madvise", start, size, _POPULATE_WRITE)
